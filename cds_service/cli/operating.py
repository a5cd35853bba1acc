"""`periop check`, `setup`, `alerts` and `records`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cds_service.cli.options import AsJson, Config, print_json
from risk_scores.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

_USUAL_PERIOD = timedelta(days=30)

commands = typer.Typer()


@commands.command()
def check(config: Config = None) -> None:
    """Test the settings, keys, app and database, and say what to fix. The database is created or upgraded."""
    from cds_service.checks import run_checks
    from cds_service.settings import load_settings

    checks = list(run_checks(load_settings(config)))
    for subject, passed, message in checks:
        print(f"{'ok  ' if passed else 'FIX '} {subject}: {message}")
    raise typer.Exit(0 if all(one.passed for one in checks) else 1)


@commands.command()
def setup(config: Config = None) -> None:
    """Print what to enter in Epic or another EHR: service URLs, prefetch, scopes, and the app's addresses."""
    from cds_service.settings import load_settings
    from cds_service.setup_sheet import setup_sheet

    print("\n".join(setup_sheet(load_settings(config))))


@commands.command()
def alerts(
    config: Config = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="By default, 30 days before the end.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="By default, now. It is not included.")] = None,
    as_json: AsJson = False,
) -> None:
    """Report calls, cards, would-be cards, overrides, what was missing, and why calls gave no card."""
    from cds_service.cli.reporting import print_alert_report
    from cds_service.storage.reports import alert_report

    end = _time("--until", until) if until else datetime.now(UTC).astimezone()
    start = _time("--since", since) if since else end - _USUAL_PERIOD
    if start >= end:
        raise InputError("--since must come before --until.")
    with _connection(config) as connection:
        report = alert_report(connection, start, end)
    (print_json if as_json else print_alert_report)(report)


@commands.command()
def records(
    config: Config = None,
    card: Annotated[str | None, typer.Option(metavar="UUID", help="One card.")] = None,
    patient: Annotated[str | None, typer.Option(metavar="ID", help="One patient's cards.")] = None,
    last: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="How many to show, the newest first.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Look up what a card said, to whom, and why. With --json, every input with its source."""
    from cds_service.cli.reporting import print_record
    from cds_service.storage.reports import card_records

    if not (card or patient):
        raise InputError("Say which records: give --card or --patient.")
    with _connection(config) as connection:
        found = card_records(connection, card, patient, last)
    if as_json:
        print_json({"records": found})
    elif not found:
        print("There is no such record. It may be older than retention_days.")
    else:
        for record in found:
            print_record(record)


@contextmanager
def _connection(config: Path | None) -> Iterator[Connection]:
    from cds_service.settings import load_settings
    from cds_service.storage.database import Database

    with closing(Database(load_settings(config).database_url, for_calls=False)) as database:
        if database.file and not database.file.exists():
            raise InputError(f"There is no database at {database.file}. Pass the --config that the service runs with.")
        with database.explaining() as connection:
            yield connection


def _time(option: str, text: str) -> datetime:
    try:
        return datetime.fromtimestamp(max(0, datetime.fromisoformat(text).timestamp()), UTC).astimezone()
    except ValueError, OverflowError:
        raise InputError(f"{option} {text!r} is not a date or a time, such as 2026-03-01.") from None
