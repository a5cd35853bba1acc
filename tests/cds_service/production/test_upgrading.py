"""A database of the first release. `first_release.json` holds the rows that it wrote for a made-up patient."""

import base64
import json
import time
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sql
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from cds_service.storage.database import Database
from cds_service.storage.schema import metadata
from tests.support.resources import COLECTOMY, asa, order
from tests.support.signing import token

WRITTEN = json.loads(Path(__file__).with_name("first_release.json").read_text("utf-8"))


def _as_if_just_written(row):
    later = time.time() - WRITTEN["tables"]["calls"][-1]["at"] - 1
    moved = {name: row[name] + later for name in row.keys() & {"at", "expires_at"}}
    record = {"record": row["record"] and base64.b64decode(row["record"])} if "record" in row else {}
    return {name: value for name, value in row.items() if name != "id"} | moved | record


def _contents(database):
    with database.explaining() as connection:
        return {name: connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in WRITTEN["tables"]}


@pytest.fixture
def released(database_url):
    with closing(Database(database_url)) as database:
        with database.explaining() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "cds_service.storage:migrations")
            command.upgrade(config, "1")
            for name, rows in WRITTEN["tables"].items():
                table = sql.Table(name, sql.MetaData(), autoload_with=connection)
                connection.execute(table.insert(), list(map(_as_if_just_written, rows)))
        yield database


def test_a_database_of_the_first_release_opens_whole(released, deploy, database_url):
    before = _contents(released)
    service = deploy(database_url=database_url)
    assert _contents(released) == before
    with released.explaining() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []

    [record] = service.command("records", "--patient", "p1", "--json").json["records"]
    assert record["card"]["summary"] == WRITTEN["summary"]
    assert "Made-up remark" in service.command("records", "--patient", "p1").out
    assert service.command("alerts", "--json").json.items() >= {"calls": 2, "cards": 1, "overrides": 1}.items()
    assert service.get(bearer=token("/cds-services", jti="used-before")).status_code == 401
    assert service.card(order(), asa("III")) is None, "the override still holds"
    assert service.card(order(COLECTOMY))
