"""Connect to SQLite or PostgreSQL, and bring the tables up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from cds_service.extras import adding
from cds_service.storage.schema import metadata
from risk_scores.errors import InputError

WAIT_SECONDS = 2
"""The longest that a call waits for a connection, a lock or a statement."""

_COMMANDS_WAIT_SECONDS = 60
_DELETED_AT_ONCE = 500
_OWNER_ONLY = 0o600
_MIGRATION_LOCK = 0x7065_7269_6F70


class StorageError(Exception):
    """Its message is the kind of failure alone, since a driver's may quote what was being written."""


class Database:
    """With no URL it lives in memory, for this process alone."""

    def __init__(self, url: str | None, *, for_calls: bool = True) -> None:
        """A command may take its time, which a call may not."""
        try:
            self.url = sql.make_url(url or "sqlite://")
        except ArgumentError, ValueError:
            raise InputError(
                "database_url must look like sqlite:///periop.db or postgresql://user@host/name."
            ) from None
        backend = self.url.get_backend_name()
        if backend not in {"sqlite", "postgresql", "postgres"}:
            raise InputError(f"database_url names {backend}, and only sqlite and postgresql are supported.")
        self.is_sqlite = backend == "sqlite"
        self.file = (
            Path(self.url.database) if self.is_sqlite and self.url.database not in {None, "", ":memory:"} else None
        )
        self.is_in_memory = self.is_sqlite and self.file is None
        self.engine = self._sqlite_engine(for_calls) if self.is_sqlite else self._postgresql_engine(for_calls)
        if self.is_in_memory:
            metadata.create_all(self.engine)

    @property
    def name(self) -> str:
        """Without its password, wherever in the URL that is."""
        return str(self.file or self.url.set(query={}).render_as_string(hide_password=True))

    def _sqlite_engine(self, for_calls: bool) -> sql.Engine:
        # One connection, which threads take in turn: SQLite's own wait for its lock sleeps in long steps.
        engine = sql.create_engine(
            self.url,
            poolclass=sql.QueuePool,
            pool_size=1,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            connect_args={"timeout": WAIT_SECONDS if for_calls else _COMMANDS_WAIT_SECONDS, "check_same_thread": False},
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )
        sql.event.listen(engine, "connect", _tune_sqlite)
        return engine

    def _postgresql_engine(self, for_calls: bool) -> sql.Engine:
        try:
            engine = sql.create_engine(
                self.url.set(drivername="postgresql+psycopg"),
                pool_size=8,
                max_overflow=8,
                pool_timeout=WAIT_SECONDS,
                pool_pre_ping=True,
                connect_args={"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": 2000 * WAIT_SECONDS},
                isolation_level="AUTOCOMMIT",
                hide_parameters=True,
            )
        except ImportError:
            raise InputError(f"PostgreSQL needs the postgres extra. {adding('postgres')}") from None
        if for_calls:
            sql.event.listen(engine, "connect", _limit_statements)
        return engine

    def insert(self, table: sql.Table) -> sqlite.Insert | postgresql.Insert:
        """One that can say what to do on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    @contextmanager
    def connection(self) -> Iterator[sql.Connection]:
        """A connection for a call."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            raise StorageError(type(error.orig if isinstance(error, DBAPIError) else error).__name__) from None

    @contextmanager
    def durably(self, connection: sql.Connection) -> Iterator[None]:
        """In one commit that is on the disk before it is acknowledged."""
        if self.is_sqlite:
            connection.exec_driver_sql("PRAGMA synchronous = FULL")
        connection.exec_driver_sql("BEGIN")
        yield  # on a failure, the pool rolls back
        connection.exec_driver_sql("COMMIT")
        if self.is_sqlite:
            connection.exec_driver_sql("PRAGMA synchronous = NORMAL")

    def delete(self, key: sql.Column[Any], where: sql.ColumnElement[bool]) -> None:
        """A few rows at a time, so that no call waits long behind it."""
        delete = key.table.delete().where(key.in_(sql.select(key).where(where).limit(_DELETED_AT_ONCE)))
        deleted = _DELETED_AT_ONCE
        while deleted >= _DELETED_AT_ONCE:
            with self.connection() as connection:
                deleted = connection.execute(delete).rowcount

    @contextmanager
    def explaining(self) -> Iterator[sql.Connection]:
        """A connection for a command, whose failure is the user's to mend."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (SQLAlchemyError, OSError) as error:
            cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
            raise InputError(f"The database {self.name} cannot be used: {cause}") from None

    def upgrade(self) -> None:
        """Safe to run on every start, and from several replicas at once."""
        from alembic import command  # slow to import, and workers do not need it
        from alembic.config import Config
        from alembic.util import CommandError

        if self.is_in_memory:
            return
        self._make_private()
        with self.explaining() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            if not self.is_sqlite:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "cds_service.storage:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise InputError(
                    "The database was written by a later release. Run that one, or restore a backup."
                ) from None
            connection.exec_driver_sql("COMMIT")

    def _make_private(self) -> None:
        """SQLite gives its log files the mode of the database."""
        try:
            if self.file:
                self.file.touch(_OWNER_ONLY)
                self.file.chmod(_OWNER_ONLY)
        except OSError as error:
            raise InputError(f"The database {self.file} cannot be used: {error.strerror}.") from None

    def close(self) -> None:
        self.engine.dispose()


def storable(text: str) -> str:
    return text.replace("\0", "")  # PostgreSQL refuses it


def _limit_statements(connection: DBAPIConnection, _: object) -> None:
    # Not among the connection's `options`, which would replace those in the URL.
    connection.cursor().execute(f"SET statement_timeout = {1000 * WAIT_SECONDS}")


def _tune_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # What is committed survives a killed process. `durably` asks for more where a power cut must not lose it either.
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA secure_delete = ON")  # what has passed its time is gone from the file too
