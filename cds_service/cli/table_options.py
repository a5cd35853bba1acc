"""The options of the commands that read a table, and the way from them to a score and a sample."""

import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cds_service.extras import needing
from risk_scores import SCORES, InputError, Score, score_named

if TYPE_CHECKING:
    from risk_calibration.sample import Sample
    from risk_calibration.tables import Layout, Source
    from risk_scores import local

_READING = "Reading the table"


class Rule(StrEnum):
    COMPLETE = "complete"
    LOW = "low"
    HIGH = "high"


def _reading(name: str, metavar: str, text: str) -> object:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=_READING)


def _not_a_document(report: Path | None) -> Path | None:
    """HTML under such a name would not open."""
    if report and report.suffix.lower() in {".pdf", ".doc", ".docx", ".xlsx", ".pptx"}:
        raise InputError(f"A report is HTML. Name it {report.with_suffix('.html')}; a browser can print it as a PDF.")
    return report


Table = Annotated[Path, typer.Argument(metavar="TABLE", help="A .csv or .tsv (also .gz), .xlsx or .parquet file.")]
ScoreName = Annotated[str, typer.Option("--score", metavar="SCORE", help="A score's name, or a derived score's file.")]
Equation = Annotated[str | None, typer.Option("--equation", metavar="NAME", help="One of SAPS 3's regional equations.")]
Update = Annotated[Path | None, typer.Option("--update", metavar="FILE", help="A local update, from `periop update`.")]
Outcome = Annotated[str, typer.Option("--outcome", metavar="COLUMN", help="Who died: 1/0, yes/no or died/survived.")]
Year = Annotated[str | None, typer.Option("--year", metavar="COLUMN", help="Years, or dates.")]
Years = Annotated[str | None, typer.Option("--years", metavar="FIRST-LAST", help="Use only these years, or one year.")]
Centre = Annotated[str | None, typer.Option("--centre", "--center", metavar="COLUMN", help="The hospital or unit.")]
Subgroup = Annotated[str | None, typer.Option("--subgroup", metavar="COLUMN", help="The kind of operation.")]
Report = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE", callback=_not_a_document, help="Write a report, as one HTML file."),
]
IncompleteRule = Annotated[
    Rule | None,
    typer.Option("--incomplete", help="For rows whose result is a range: keep complete rows only, or take one end."),
]
Death = Annotated[str | None, _reading("--death", "VALUE", "The outcome's value for death. Any other is survival.")]
Points = Annotated[str | None, _reading("--points", "COLUMN", "Ready totals, in place of the inputs.")]
Columns = Annotated[list[str] | None, _reading("--column", "INPUT=COLUMN", "An input under another name. Repeatable.")]
Units = Annotated[list[str] | None, _reading("--unit", "INPUT=UNIT", "An input in another unit. Repeatable.")]
Assumed = Annotated[
    list[str] | None, _reading("--assume", "INPUT=VALUE", "Every row's value, for an input with no column. Repeatable.")
]
Sheet = Annotated[str | None, _reading("--sheet", "NAME", "The workbook's sheet, if several hold the columns.")]


def pairs(given: Iterable[str] | None, form: str = "name=value") -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{pair!r} is not of the form {form}.")
        if name in found:
            raise InputError(f"{name} is given twice.")
        found[name] = value
    return found


def period(years: str | None) -> tuple[int, int] | None:
    if years is None:
        return None
    written = re.fullmatch(r"\s*([0-9]{4})(?:\s*[-\N{EN DASH}:]\s*([0-9]{4}))?\s*", years)
    if not written or (first := int(written[1])) > (last := int(written[2] or first)):
        raise InputError(f"--years is one year, or the first and the last, such as 2010-2012. It is not {years!r}.")
    return first, last


def find_named(name: str) -> Score | local.Update | local.DerivedScore:
    """A published score by its name, or what a file holds."""
    if not name.lower().endswith(".json") and (name in SCORES or not Path(name).is_file()):
        return score_named(name)
    from cds_service.local_files import reading

    with reading(Path(name)) as content:
        return content


def find_score(name: str, equation: str | None = None, update: Path | None = None) -> Score:
    """A published score by its name, or a derived one by its file. With an update, the score that gives its risk."""
    found = find_named(name)
    score = found if isinstance(found, Score) else found.score
    if isinstance(score, str):
        raise InputError(f"{name} is an update, not a score. Name {score}, and give it with --update.")
    score = score.using(equation) if equation else score
    return find_update(update, score).model(score) if update else score


def find_update(path: Path, score: Score) -> local.Update:
    from cds_service.local_files import reading
    from risk_scores.local import Update

    with reading(path) as update:
        if not isinstance(update, Update):
            raise InputError("It is a derived score, not an update.")
        update.model(score, next(iter(update.subgroups), None))
        return update


def layout_of(
    *,
    points: str | None = None,
    columns: list[str] | None = None,
    units: list[str] | None = None,
    assumed: list[str] | None = None,
    sheet: str | None = None,
) -> Layout:
    with needing("analysis"):
        from risk_calibration.tables import Layout

    return Layout(
        points=points,
        columns=pairs(columns, "INPUT=COLUMN"),
        units=pairs(units, "INPUT=UNIT"),
        assumed=pairs(assumed, "INPUT=VALUE"),
        sheet=sheet,
    )


def load_sample(
    table: Source,
    score: Score | str,
    outcome: str,
    *,
    death: str | None = None,
    points: str | None = None,
    columns: list[str] | None = None,
    units: list[str] | None = None,
    assumed: list[str] | None = None,
    sheet: str | None = None,
    year: str | None = None,
    centre: str | None = None,
    subgroup: str | None = None,
    by: Iterable[str] | None = None,
) -> Sample:
    with needing("analysis"):
        from risk_calibration.sample import read_sample

    return read_sample(
        table,
        find_score(score) if isinstance(score, str) else score,
        outcome,
        layout=layout_of(points=points, columns=columns, units=units, assumed=assumed, sheet=sheet),
        death=death,
        year=year,
        centre=centre,
        subgroup=subgroup,
        by=by or (),
    )
