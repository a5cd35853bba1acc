"""`periop cohort`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated

import typer

from cds_service.cli.charts import Issuer
from cds_service.cli.options import AsJson, Config, print_json
from cds_service.extras import needing
from risk_scores.errors import InputError

_RUNNING = "Running it"

commands = typer.Typer()


def _running(name: str, metavar: str | None, text: str, least: int | None = None) -> object:
    return typer.Option(name, metavar=metavar, help=text, min=least, rich_help_panel=_RUNNING)


@commands.command()
def cohort(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="NDJSON or Bundles, plain or gzipped; or folders of them.")
    ],
    score: Annotated[
        str, typer.Option("--score", metavar="SCORE", help="A score's name, or that of a derived one in the settings.")
    ],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="A .csv or .tsv (also .gz), .xlsx or .parquet.")],
    config: Config = None,
    all_inputs: Annotated[
        bool, typer.Option("--all-inputs", help="Add every input that is mapped at the score's stage.")
    ] = False,
    deaths_known_until: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Every death up to this day is on record, wherever it took place."),
    ] = None,
    ehr: Issuer = None,
    as_json: AsJson = False,
    skip_broken: Annotated[
        bool, _running("--skip-broken", None, "Skip and count NDJSON lines that are broken.")
    ] = False,
    workers: Annotated[int | None, _running("--workers", "N", "Processes. By default up to one a core.", 1)] = None,
    scheduler: Annotated[str | None, _running("--scheduler", "ADDRESS", "Run on this Dask cluster.")] = None,
    spill: Annotated[
        Path | None, _running("--spill", "FOLDER", "Where charts wait during the run. By default the temporary folder.")
    ] = None,
) -> None:
    """Turn a Bulk Data export, or Bundles, into a table with one row for each operation or ICU stay.

    Each row is scored as of its own time, by the mapping that serves the hooks. An empty outcome is not survival.
    """
    with needing("analysis"):
        from cds_service.cohort.building import Running, build
        from risk_calibration.tables import check_table_name, write_table
    from cds_service.cli import terminal
    from cds_service.cohort import summary
    from cds_service.cohort.rows import Definition
    from cds_service.saved.entered import entries_in
    from cds_service.saved.inputs import find_inputs
    from cds_service.saved.reading import BrokenLineError
    from cds_service.settings import load_settings
    from fhir_mapping.times import AsOf
    from risk_calibration.files import check_output

    check_table_name(out)
    settings = load_settings(config, default_database=config is not None)
    now = AsOf.at(datetime.now(UTC).astimezone(settings.timezone), live=True)
    definition = Definition.of(settings.site(), score, now, all_inputs, _day(deaths_known_until))
    inputs = find_inputs(paths, definition.site)
    check_output(out, *paths, *settings.code_files)
    if not (entered := entries_in(settings, ehr)) and any(one.launches_app for one in settings.ehr):
        terminal.note("No entry that a clinician made in the app was found. Is database_url the service's own?")
    try:
        with _cleaning_up_if_terminated(), terminal.progress("Starting") as step:
            made = build(inputs, definition, entered, Running(workers, scheduler, spill, skip_broken), step)
    except BrokenLineError as error:
        raise InputError(f"{error} Mend it, or skip and count such lines with --skip-broken.") from None
    if not made.flow.rows:
        raise InputError(summary.why_empty(made, definition))
    write_table(made.table, out)
    if as_json:
        return print_json(summary.to_json(made, definition))
    for block in summary.blocks(made, definition):
        terminal.say(block) if isinstance(block, str) else terminal.print_table(block)
    return terminal.say(*summary.next_step(made, definition, out))


def _day(text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"--deaths-known-until {text!r} is not a date such as 2026-03-31.") from None


@contextmanager
def _cleaning_up_if_terminated() -> Iterator[None]:
    """A batch system ends a job with SIGTERM, which would otherwise leave charts in the spill."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
