"""What is kept, on SQLite and on PostgreSQL."""

import sqlite3
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cds_service.storage.database import Database, StorageError
from cds_service.storage.schema import metadata
from cds_service.storage.store import Feedback, Store
from risk_scores.entries import Entry, Subject
from risk_scores.errors import InputError
from risk_scores.span import Span
from tests.support.deployments import PATIENCE, overridden, python
from tests.support.hooks import ORDER_SIGN, request_for
from tests.support.resources import COLECTOMY, HEART_FAILURE, condition, order, patient
from tests.support.signing import NORTH, token

UPGRADE_ON_A_SIGNAL = """
import sys, alembic.command
from cds_service.storage.database import Database
database = Database(sys.argv[1], for_calls=False)
print(flush=True)
sys.stdin.read()
database.upgrade()
"""


@pytest.fixture
def service(deploy, database_url):
    return deploy(database_url=database_url)


def rows(service):
    return [service.execute(f"SELECT count(*) FROM {table}")[0][0] for table in ("used_tokens", "calls", "feedback")]


def test_the_migrations_build_the_schema_and_may_be_run_again(service):
    service.card(order())
    service.database.upgrade()
    with service.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert rows(service) == [1, 1, 0]


def test_replicas_may_upgrade_an_empty_database_at_the_same_moment(database_url):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    replicas = [python("-c", UPGRADE_ON_A_SIGNAL, database_url, **pipes) for _ in range(3)]
    for replica in replicas:
        replica.stdout.readline()
    with ThreadPoolExecutor(len(replicas)) as threads:
        errors = list(threads.map(lambda replica: replica.communicate(timeout=PATIENCE)[1], replicas))
    assert [replica.returncode for replica in replicas] == [0, 0, 0], errors


def test_a_failed_upgrade_leaves_nothing_half_done(database_url):
    with closing(Database(database_url)) as database:
        with database.explaining() as connection:
            connection.exec_driver_sql("CREATE TABLE feedback (theirs TEXT)")
        with pytest.raises(InputError, match="feedback"):
            database.upgrade()
        with database.explaining() as connection:
            assert database.engine.dialect.get_table_names(connection) == ["feedback"]


def test_a_database_of_a_later_release_is_refused(service):
    service.execute("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(InputError, match="later release"):
        service.database.upgrade()


def test_two_services_on_one_database_share_jtis_and_overrides(deploy, database_url):
    one, other = (deploy(database_url=database_url) for _ in range(2))
    bearer = token("/cds-services")
    with ThreadPoolExecutor(8) as threads:
        statuses = threads.map(lambda service: service.get(bearer=bearer).status_code, [one, other] * 4)
    assert sorted(statuses) == [200] + [401] * 7
    assert other.feedback(overridden(one.card(order()))).status_code == 200
    assert (one.card(order()), other.card(order())) == (None, None)


def test_a_record_tells_when_for_whom_and_from_what_a_card_was_made(service):
    card = service.card(order(), condition(HEART_FAILURE, id="the-evidence"))
    service.card(order(COLECTOMY))
    (record,) = service.command("records", "--card", card["uuid"].upper(), "--json").json["records"]
    expected = {"issuer": NORTH, "service": ORDER_SIGN, "patient": "Patient/p1", "user": "Practitioner/made-up"}
    assert record.items() >= (expected | {"card": card, "shown": True}).items()
    assert record["time"]
    assert "Condition/the-evidence" in str(record)
    assert card.of("pospom")["version"]


def test_odd_text_and_repeats_in_feedback_are_kept_once(service):
    card = service.card(order(), userId="Practitioner/a\0b")
    item = overridden(card, None, overrideReason={"reason": {"code": "x\0'--"}, "userComment": "é\0" * 5000})
    assert [service.feedback(item, item, item | {"card": "\0"}).status_code for _ in range(2)] == [200, 200]
    assert service.command("alerts", "--json").json["override_reasons"] == {"x'--": 1}


def test_a_batch_that_fails_is_not_half_kept_and_spoils_no_later_write(service):
    uuid = service.card(order())["uuid"]
    sound = Feedback(uuid, "accepted", "today", None, None)
    with pytest.raises(StorageError):
        service.store.add_feedback(NORTH, [sound, sound._replace(outcome="overridden", sent_at=None)])
    service.card(order())
    assert service.command("alerts", "--json").json.items() >= {"calls": 2, "accepted": 0}.items()


def test_records_feedback_and_used_tokens_are_deleted_when_their_time_has_passed(service, days_pass, monkeypatch):
    monkeypatch.setattr("cds_service.storage.database._DELETED_AT_ONCE", 2)
    service.feedback(*[overridden(service.card(order())) for _ in range(5)])
    service.store.purge(30, 3650)
    assert rows(service) == [6, 5, 5]
    days_pass(29)
    service.store.purge(30, 3650)
    assert rows(service) == [0, 5, 5]
    days_pass(2)
    service.card(order(COLECTOMY))
    service.store.purge(30, 3650)
    assert rows(service) == [1, 1, 0]


@pytest.mark.parametrize(("table", "job"), [("calls", "record"), ("feedback", "overrides")])
def test_a_failing_record_still_gives_the_card_and_tells_the_operator(service, caplog, table, job):
    service.execute(f"DROP TABLE {table}")
    assert service.card(order())
    assert service.count("periop_storage_failures_total", job=job) == 1
    assert [record.facts["job"] for record in caplog.records if record.levelname == "ERROR"] == [job]


def test_feedback_that_cannot_be_kept_is_not_acknowledged(service):
    card = service.card(order())
    service.execute("DROP TABLE feedback")
    assert service.feedback(overridden(card)).status_code == 503


def test_a_jti_that_cannot_be_checked_refuses_the_call(service):
    service.execute("DROP TABLE used_tokens")
    assert service.post(request_for(order())).status_code == 503
    assert [service.get(path).status_code for path in ("/health", "/ready")] == [200, 503]


def test_a_locked_database_refuses_the_call_and_does_not_hold_it(deploy, database_url, monkeypatch):
    monkeypatch.setattr("cds_service.storage.database.WAIT_SECONDS", 1)
    service = deploy(database_url=database_url)
    with closing(Database(database_url)) as other, other.engine.connect() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if other.is_sqlite else "BEGIN; LOCK TABLE used_tokens")
        assert service.get().status_code == 503
    assert service.get().status_code == 200


@pytest.mark.service
def test_postgresql_connections_that_were_cut_are_made_again(deploy, postgres_url):
    service, other = (deploy(database_url=postgres_url) for _ in range(2))
    other.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
    )
    assert service.card(order())


@pytest.mark.service
def test_options_in_a_postgresql_url_hold_for_calls_as_for_commands(deploy, postgres_url):
    with closing(Database(postgres_url)) as database, database.explaining() as connection:
        connection.exec_driver_sql("CREATE SCHEMA own")
    service = deploy(database_url=f"{postgres_url}?options=-csearch_path%3Down")
    assert service.card(order())
    assert service.command("alerts", "--json").json["cards"] == 1


@pytest.mark.parametrize("exists", [False, True])
def test_sqlites_files_are_readable_by_their_owner_alone(deploy, tmp_path, exists):
    if exists:
        (tmp_path / "kept.db").touch(0o644)
    assert deploy(database_url=f"sqlite:///{tmp_path}/kept.db").card(order())
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("kept.db*")} == {0o600}


def test_neither_a_name_nor_a_birth_date_nor_a_token_is_kept(deploy):
    service, bearer = deploy(), token(f"/cds-services/{ORDER_SIGN}", jti="planted-jti")
    service.card_for(request_for(order(), patient(birthDate="1951-02-17")), bearer=bearer)
    kept = service.command("records", "--patient", "p1", "--json").out
    kept += str([service.execute(f"SELECT * FROM {table}") for table in metadata.tables])
    assert not [secret for secret in ("Madeup", "1951-02-17", "planted-jti", bearer) if secret in kept]


def test_a_backup_that_is_reading_sqlite_holds_up_neither_the_purge_nor_calls(deploy, monkeypatch):
    monkeypatch.setattr("cds_service.storage.database.WAIT_SECONDS", 20)
    service = deploy()
    with closing(sqlite3.connect(service.database.file)) as backup:
        backup.executescript("BEGIN; SELECT * FROM calls")
        assert service.card(order())
        began = time.monotonic()
        service.store.purge(1, 3650)
        assert time.monotonic() - began < 10
    assert service.execute("PRAGMA busy_timeout") == [(20_000,)]


def test_what_has_passed_its_time_is_gone_from_sqlites_files(deploy, days_pass):
    service = deploy()
    service.card(order(), userId="Practitioner/planted")
    days_pass(2)
    service.store.purge(1, 3650)
    assert not [path for path in service.config.parent.glob("periop.db*") if b"planted" in path.read_bytes()]


def test_entries_outlive_records_and_are_deleted_after_their_own_time(service, days_pass):
    def enter(name):
        entry = Entry(Subject(frozenset({"colectomy"}), None), name, Span(3, 3), None, None, None, time.time(), "")
        service.store.entries.add(NORTH, "Patient/p1", [entry])

    def kept_after(days):
        days_pass(days)
        service.store.purge(1, 30)
        return [one.input for one in service.store.entries.of(NORTH, "Patient/p1")]

    enter("asa")
    assert kept_after(29) == ["asa"]
    enter("nyha")
    assert kept_after(2) == ["nyha"]


def test_replicas_and_restarts_share_the_key_that_the_first_start_made(database_url):
    def key_at_a_start(url):
        with closing(Database(url, for_calls=False)) as database:
            return Store(database).sessions.service_key()

    with closing(Database(database_url)) as database:
        database.upgrade()
    with ThreadPoolExecutor(4) as starts:
        [key] = set(starts.map(key_at_a_start, [database_url] * 8))
    assert key != key_at_a_start(None)
