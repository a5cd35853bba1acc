"""Names that one worker holds at a time, across all replicas. A lease lapses, so one that dies blocks nobody long."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sql

from cds_service.storage.database import Database, StorageError
from cds_service.storage.schema import leases

_POLL_SECONDS = 0.05


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, key: str, seconds: float) -> bool:
        now = time.time()
        until = {"expires_at": now + seconds}
        taking = (
            self._database.insert(leases)
            .values(digest=key, **until)
            .on_conflict_do_update(index_elements=["digest"], set_=until, where=leases.c.expires_at <= now)
        )
        with self._database.connection() as connection:
            return connection.execute(taking.execution_options(preserve_rowcount=True)).rowcount == 1

    def is_held(self, key: str) -> bool:
        held = sql.select(leases).where(leases.c.digest == key, leases.c.expires_at > time.time())
        with self._database.connection() as connection:
            return connection.execute(held).first() is not None

    def release(self, key: str) -> None:
        with self._database.connection() as connection:
            connection.execute(leases.delete().where(leases.c.digest == key))

    @contextmanager
    def holding(self, key: str, seconds: float) -> Iterator[None]:
        """For a job that surely ends within `seconds`. It waits as long for its turn."""
        deadline = time.monotonic() + seconds
        while not self.take(key, seconds):
            if time.monotonic() > deadline:
                raise StorageError("another worker has not finished")
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            self.release(key)
