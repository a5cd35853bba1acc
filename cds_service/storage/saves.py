"""The latest record that the app wrote to a chart for each operation or stay, so that it is written once."""

import time
from typing import NamedTuple

import sqlalchemy as sql

from cds_service.storage.database import Database
from cds_service.storage.schema import saves


class Save(NamedTuple):
    content: str
    """A digest of what it says."""

    identifier: str
    is_confirmed: bool = False
    reference: str | None = None


class Saves:
    def __init__(self, database: Database) -> None:
        self._database = database

    def latest(self, subject: str) -> Save | None:
        latest = sql.select(*(saves.c[name] for name in Save._fields)).where(saves.c.subject == subject)
        with self._database.connection() as connection:
            row = connection.execute(latest).first()
        return Save(*row) if row else None

    def set_latest(self, subject: str, save: Save | None) -> None:
        with self._database.connection() as connection, self._database.durably(connection):
            connection.execute(saves.delete().where(saves.c.subject == subject))
            if save:
                connection.execute(saves.insert().values(subject=subject, at=time.time(), **save._asdict()))
