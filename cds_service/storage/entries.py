"""Keep what clinicians enter in the app. Rows are only added, so the table is also the record of who said what."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sql

from cds_service.storage.database import Database, storable
from cds_service.storage.schema import entries
from risk_scores.entries import Entry, Subject
from risk_scores.span import Span

_OLDEST_FIRST = sql.select(entries).order_by(entries.c.id)
_OF_A_PATIENT = _OLDEST_FIRST.where(
    entries.c.patient == sql.bindparam("patient"), entries.c.issuer == sql.bindparam("issuer")
)


class EntryBook:
    """A patient is a reference, `Patient/id`, and means something only beside the owner of its id: see `Settings`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, issuer: str, patient: str) -> list[Entry]:
        with self._database.connection() as connection:
            return [_entry(row) for row in connection.execute(_OF_A_PATIENT, {"issuer": issuer, "patient": patient})]

    def by_issuer_and_patient(self) -> dict[str, dict[str, list[Entry]]]:
        """Every entry, for a command. A database from before the app has none, and is left as it is."""
        found: defaultdict[str, dict[str, list[Entry]]] = defaultdict(dict)
        with self._database.explaining() as connection:
            if sql.inspect(connection).has_table(entries.name):
                for row in connection.execute(_OLDEST_FIRST):
                    found[row.issuer].setdefault(row.patient, []).append(_entry(row))
        return dict(found)

    def add(self, issuer: str, patient: str, made: Iterable[Entry]) -> None:
        """All of them or none."""
        if rows := [{"issuer": issuer, "patient": patient, **_row(entry)} for entry in made]:
            with self._database.connection() as connection, self._database.durably(connection):
                connection.execute(entries.insert(), rows)


def _row(entry: Entry) -> dict[str, object]:
    (low, high), (charted_low, charted_high) = entry.span or (None, None), entry.charted or (None, None)
    return {
        "at": entry.at,
        "subject_names": sorted(entry.subject.names),
        "subject_began": entry.subject.began,
        "input": entry.input,
        "low": low,
        "high": high,
        "charted_low": charted_low,
        "charted_high": charted_high,
        "author": entry.author and storable(entry.author),
        "author_name": entry.author_name and storable(entry.author_name),
        "written": entry.written,
        "withdrawn": entry.withdrawn,
    }


def _entry(row: sql.Row[*tuple[Any, ...]]) -> Entry:
    return Entry(
        Subject(frozenset(row.subject_names), row.subject_began),
        row.input,
        None if row.low is None else Span(row.low, row.high),
        None if row.charted_low is None else Span(row.charted_low, row.charted_high),
        row.author,
        row.author_name,
        row.at,
        row.written,
        row.withdrawn,
    )
