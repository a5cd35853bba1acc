"""The app's sessions. What they hold comes here already encrypted."""

import secrets
import time
from typing import NamedTuple

import sqlalchemy as sql

from cds_service.storage.database import Database
from cds_service.storage.schema import keys, sessions
from fhir_mapping.times import HOUR

IDLE_SECONDS = 15 * 60
LONGEST_SECONDS = 8 * HOUR

_IS_IT = sessions.c.digest == sql.bindparam("key")
_READ = sql.select(sessions.c.ends_at, sessions.c.launched, sessions.c.tokens, sessions.c.kept).where(_IS_IT)
_CHANGE = sessions.update().where(_IS_IT)
_IDLE_UNTIL = sql.bindparam("idle_until", type_=sql.Double)
_TOUCH = _CHANGE.values(
    ends_at=sql.case((sessions.c.last_moment > _IDLE_UNTIL, _IDLE_UNTIL), else_=sessions.c.last_moment)
)


class SessionRow(NamedTuple):
    ends_at: float
    launched: bytes
    tokens: bytes
    kept: bytes | None


class SessionRows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def service_key(self) -> str:
        """Made on the first start. Of several replicas that start at once, the first wins."""
        made = self._database.insert(keys).values(purpose="sessions", secret=secrets.token_urlsafe())
        with self._database.connection() as connection:
            connection.execute(made.on_conflict_do_nothing())
            return str(connection.scalar(sql.select(keys.c.secret).where(keys.c.purpose == "sessions")))

    def add(self, key: str, launched: bytes, tokens: bytes) -> None:
        now = time.time()
        times = {"ends_at": now + IDLE_SECONDS, "last_moment": now + LONGEST_SECONDS}
        self._write(sessions.insert(), digest=key, launched=launched, tokens=tokens, **times)

    def live(self, key: str) -> SessionRow | None:
        """One that has ended is deleted here, without waiting for the purge."""
        with self._database.connection() as connection:
            row = connection.execute(_READ, {"key": key}).first()
        if row and row.ends_at <= time.time():
            self.delete(key)
            return None
        return SessionRow(*row) if row else None

    def touch(self, key: str) -> None:
        self._write(_TOUCH, key=key, idle_until=time.time() + IDLE_SECONDS)

    def change(self, key: str, **columns: bytes) -> None:
        self._write(_CHANGE, key=key, **columns)

    def delete(self, key: str) -> None:
        self._write(sessions.delete().where(_IS_IT), key=key)

    def _write(self, statement: sql.Executable, **values: object) -> None:
        with self._database.connection() as connection:
            connection.execute(statement, values)
