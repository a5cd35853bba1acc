"""`periop derive`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cds_service.cli.options import AsJson, print_json
from cds_service.cli.table_options import Death, Outcome, Report, Sheet, Table, pairs
from cds_service.extras import how_to_install, needing
from risk_calibration.files import check_output, write_text
from risk_scores.errors import InputError

if TYPE_CHECKING:
    from risk_calibration.deriving import Derivation
    from risk_calibration.progress import Progress

commands = typer.Typer()

_IS_PAST_3_14 = sys.version_info >= (3, 15)
_COLUMNS, _TEST, _FILE = "Choosing the columns", "Holding rows out", "Naming the score"


def _option(panel: str, metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


@commands.command()
def derive(
    table: Table,
    outcome: Outcome,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the score, as JSON.")],
    method: Annotated[Literal["chae", "s-mpm", "pospom"], typer.Option(help="Whose way to follow.")] = "chae",
    features: Annotated[
        list[str] | None, _option(_COLUMNS, "COLUMNS", "Only these, with commas between. * stands for any text.")
    ] = None,
    exclude: Annotated[list[str] | None, _option(_COLUMNS, "COLUMNS", "Never these.")] = None,
    categories: Annotated[list[str] | None, _option(_COLUMNS, "COLUMNS", "Numbers that are codes.")] = None,
    sets: Annotated[
        list[str] | None,
        _option(_COLUMNS, "NAME=COLUMNS", "First those known before surgery, then again for each day.", "--set"),
    ] = None,
    procedure: Annotated[
        str | None, _option(_COLUMNS, "COLUMN", "The procedure, for s-mpm. The surgery group, for pospom.")
    ] = None,
    age: Annotated[str, _option(_COLUMNS, "COLUMN", "Years of age, for pospom. By default, age.")] = "age",
    split_by_centre: Annotated[str | None, _option(_TEST, "COLUMN", "Hold out whole centres.")] = None,
    split_by_time: Annotated[str | None, _option(_TEST, "COLUMN", "Hold out the latest years or dates.")] = None,
    patient: Annotated[
        str | None, _option(_TEST, "COLUMN", "Keep a patient's rows together. By default, patient.")
    ] = None,
    score_id: Annotated[str | None, _option(_FILE, "NAME", "Small letters, digits and hyphens.", "--id")] = None,
    title: Annotated[str | None, _option(_FILE, "TEXT", "As the card shows it.")] = None,
    horizon: Annotated[str | None, _option(_FILE, "TEXT", 'Such as "within 90 days".')] = None,
    population: Annotated[str | None, _option(_FILE, "TEXT", "Whom the table holds.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same score.")] = 0,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Threads. By default, one a core.")] = None,
    death: Death = None,
    sheet: Sheet = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Derive a new points score from a table."""
    _check_python()
    check_output(out, table)
    if report:
        check_output(report, table)
        if report.resolve() == out.resolve():
            raise InputError("The score and its report need a file each.")

    with _shown_progress() as progress:
        with needing("derive"):
            from risk_calibration import deriving

        plan = deriving.Plan(
            method=method,
            features=_names(features),
            exclude=_names(exclude),
            categories=_names(categories),
            sets={name: _names([own]) for name, own in pairs(sets, "NAME=COLUMNS").items()},
            procedure=procedure,
            age=age,
            split_by_centre=split_by_centre,
            split_by_time=split_by_time,
            patient=patient,
            seed=seed,
            workers=workers,
            id=score_id,
            title=title,
            horizon=horizon,
            population=population,
        )
        derivation = deriving.derive(table, outcome, plan, death=death, sheet=sheet, progress=progress)
        derivation.save(out)
        if report:
            progress("Drawing the report")
            write_text(report, derivation.report())
    if as_json:
        print_json(derivation.as_json())
    else:
        _print(derivation, out, report)


def _check_python() -> None:
    if _IS_PAST_3_14 and not find_spec("optbinning"):
        installer = "uv venv --python 3.14 .venv-derive && uv pip install --python .venv-derive"
        raise InputError(
            "derive needs Python 3.14, as OptBinning does not install on a later one yet. "
            f"The tool uv fetches it. {how_to_install(installer, 'derive')}\n"
            "  .venv-derive/bin/periop derive ...\n"
            "The score's file then works on this Python too."
        )


def _names(given: Iterable[str] | None) -> list[str]:
    return [name.strip() for several in given or () for name in several.split(",") if name.strip()]


@contextmanager
def _shown_progress() -> Iterator[Progress]:
    """A bar in a terminal. In a log, a line for each stage."""
    from cds_service.cli.terminal import note, progress

    stages = set()

    def log(doing: str, done: int | None = None, total: int | None = None) -> None:
        if doing not in stages:
            stages.add(doing)
            note(f"{doing}...")

    with progress("Loading") as bar:
        yield bar if sys.stderr.isatty() else log


def _print(derivation: Derivation, out: Path, report: Path | None) -> None:
    from cds_service.cli.terminal import print_table, say
    from risk_calibration.deriving import tables, wording

    say(*derivation.conclusion)
    print_table(tables.points_table(derivation))
    print_table(tables.held_out_table(derivation))
    if derivation.selection and derivation.selection.days:
        print_table(tables.sets_table(derivation, derivation.selection.days))
    if derivation.left_out:
        print_table(tables.left_out_table(derivation))
    say(*(f"Caution: {each}" for each in derivation.cautions))
    say(f"Wrote {out}{f' and {report}' if report else ''}. {wording.on_the_card(derivation)}")
