"""What a call reads from and writes to the database."""

import hashlib
import time
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import sqlalchemy as sql

from cards.alerts import RiskBand
from cds_service.storage.database import Database, storable
from cds_service.storage.entries import EntryBook
from cds_service.storage.leases import Leases
from cds_service.storage.saves import Saves
from cds_service.storage.schema import calls, entries, feedback, leases, saves, sessions, used_tokens
from cds_service.storage.sessions import SessionRows
from fhir_mapping.times import DAY, HOUR
from risk_scores.assessment import Json


class CardRecord(NamedTuple):
    card: Json
    patient: str
    user: str | None
    subject: str | None
    """Who saw it, and what it is about, as one digest. None where no user was named."""

    band: RiskBand
    missing: Sequence[str]


class Feedback(NamedTuple):
    card: str
    outcome: str
    sent_at: str
    reason: str | None
    comment: str | None


def digest(*parts: str | None) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.entries = EntryBook(database)
        self.sessions = SessionRows(database)
        self.saves = Saves(database)
        self.leases = Leases(database)
        insert = database.insert
        self._add_token = insert(used_tokens).on_conflict_do_nothing().execution_options(preserve_rowcount=True)
        self._add_feedback = insert(feedback).on_conflict_do_nothing()
        self._add_call = calls.insert().inline()
        self._overrides = sql.select(feedback.c.band_low, feedback.c.band_high).where(
            feedback.c.subject == sql.bindparam("subject"),
            feedback.c.outcome == "overridden",
            feedback.c.at > sql.bindparam("since"),
        )

    def check(self) -> None:
        with self._database.connection() as connection:
            connection.execute(sql.select(used_tokens.c.digest).limit(1)).all()

    def use_token(self, issuer: str, jti: str, expires_at: float) -> bool:
        """True the first time only, across every worker and replica."""
        with self._database.connection() as connection:
            row = {"digest": digest(issuer, jti), "expires_at": float(expires_at)}
            return connection.execute(self._add_token, row).rowcount == 1

    def overridden_bands(self, subject: str, since: float) -> list[RiskBand]:
        with self._database.connection() as connection:
            return [RiskBand(*row) for row in connection.execute(self._overrides, {"subject": subject, "since": since})]

    def record(self, issuer: str, service: str, outcome: str, card: CardRecord | None) -> None:
        row: Json = {"at": time.time(), "issuer": issuer, "service": service, "outcome": outcome}
        if card:
            row |= {
                "card": card.card["uuid"],
                "patient": card.patient,
                "user_id": card.user and storable(card.user),
                "subject": card.subject,
                "band_low": card.band.low,
                "band_high": card.band.high,
                "missing": " ".join(card.missing),
                # No command could ever read it from memory.
                "record": None if self._database.is_in_memory else zlib.compress(msgspec.json.encode(card.card), 1),
            }
        with self._database.connection() as connection:
            connection.execute(self._add_call, row)

    def add_feedback(self, issuer: str, items: Sequence[Feedback]) -> None:
        """Feedback on a card that this issuer was not shown is dropped. A repeat changes nothing."""
        copied = (calls.c.card, calls.c.service, calls.c.subject, calls.c.band_low, calls.c.band_high)
        own = sql.select(*copied).where(
            calls.c.issuer == issuer, calls.c.card.in_({storable(one.card) for one in items})
        )
        with self._database.connection() as connection:
            cards = {row.card: row._asdict() for row in connection.execute(own)}
            rows = [
                {name: text and storable(text) for name, text in item._asdict().items()}
                | cards[item.card]
                | {"at": time.time()}
                for item in sorted(items, key=lambda one: one[:3])  # by key, or two batches could deadlock
                if item.card in cards
            ]
            if rows:
                with self._database.durably(connection):
                    connection.execute(self._add_feedback, rows)

    def purge(self, retention_days: float, entry_retention_days: float) -> None:
        now = time.time()
        oldest = now - retention_days * DAY
        for key, is_old in (
            (used_tokens.c.digest, used_tokens.c.expires_at < now - HOUR),  # replicas' clocks may differ
            (sessions.c.digest, sessions.c.ends_at < now),
            (leases.c.digest, leases.c.expires_at < now - HOUR),
            (entries.c.id, entries.c.at < now - entry_retention_days * DAY),
            (saves.c.subject, saves.c.at < oldest),
            (feedback.c.at, feedback.c.at < oldest),
            (calls.c.id, calls.c.at < oldest),
        ):
            self._database.delete(key, is_old)
        if self._database.file:
            self._empty_the_log()

    def _empty_the_log(self) -> None:
        """SQLite's log holds copies of what was deleted. Waiting for a reader, such as a backup, would stop calls."""
        with self._database.connection() as connection:
            wait = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
            connection.exec_driver_sql("PRAGMA busy_timeout = 0")
            try:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {wait}")
