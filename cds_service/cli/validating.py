"""`periop validate` and `periop compare`."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cds_service.cli import table_options as options
from cds_service.cli.options import AsJson, print_json
from cds_service.extras import needing
from risk_scores import InputError, Score

if TYPE_CHECKING:
    from risk_calibration.centres import Compared
    from risk_calibration.models import Named
    from risk_calibration.reports.blocks import Table
    from risk_calibration.validation import Validation
    from risk_scores.local import Update

commands = typer.Typer()


class Form(StrEnum):
    SLOPE = "slope"
    OFFSET = "offset"


@commands.command()
def validate(
    table: options.Table,
    score: Annotated[
        list[str],
        typer.Option(
            "--score", metavar="SCORE", help="A score's name, or the file of a derived score or an update. Repeatable."
        ),
    ],
    outcome: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Who died. Default: the score's own column of a cohort.")
    ] = None,
    subgroup: options.Subgroup = None,
    centre: options.Centre = None,
    year: options.Year = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Any other column to group by. Repeatable.")
    ] = None,
    years: options.Years = None,
    update: options.Update = None,
    equations: Annotated[
        list[str] | None,
        typer.Option("--equation", metavar="NAME", help="One of SAPS 3's regional equations. Repeatable."),
    ] = None,
    report: options.Report = None,
    as_json: AsJson = False,
    death: options.Death = None,
    points: options.Points = None,
    columns: options.Columns = None,
    units: options.Units = None,
    assumed: options.Assumed = None,
    sheet: options.Sheet = None,
) -> None:
    """Measure how well scores fit your own outcomes.

    Gives discrimination and calibration overall, and for each subgroup, centre or year whose column is named.
    """
    with needing("analysis"):
        from risk_calibration import validation
        from risk_calibration.validation.tables import short
    from cds_service.cli.terminal import progress

    _check_report(report, table, update, *map(Path, score))
    scores = _named(score, equations or [])
    with progress("Validating"):
        found = validation.validate(
            table,
            scores,
            outcome,
            update=_update(update),
            years=options.period(years),
            layout=options.layout_of(points=points, columns=columns, units=units, assumed=assumed, sheet=sheet),
            death=death,
            year=year,
            centre=centre,
            subgroup=subgroup,
            by=by or (),
        )
    _present(found, short(found.scores, found.shared), report, as_json)


@commands.command()
def compare(
    table: options.Table,
    score: Annotated[
        str,
        typer.Option("--score", metavar="SCORE", help="A score's name, or the file of a derived score or an update."),
    ],
    outcome: options.Outcome,
    centre: Annotated[str, typer.Option("--centre", "--center", metavar="COLUMN", help="The hospital or unit.")],
    form: Annotated[Form, typer.Option(help="Fit the score's slope again, or hold it at 1.")] = Form.SLOPE,
    incomplete: options.IncompleteRule = None,
    year: options.Year = None,
    years: options.Years = None,
    update: options.Update = None,
    subgroup: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The kind of operation, if the update needs it.")
    ] = None,
    equation: options.Equation = None,
    report: options.Report = None,
    as_json: AsJson = False,
    death: options.Death = None,
    points: options.Points = None,
    columns: options.Columns = None,
    units: options.Units = None,
    assumed: options.Assumed = None,
    sheet: options.Sheet = None,
) -> None:
    """Compare centres' mortality at equal risk.

    Fits a random intercept for each centre. One whose 95% interval leaves out 0 is an outlier.
    """
    with needing("analysis"):
        from risk_calibration import centres
    from cds_service.cli.terminal import progress

    _check_report(report, table, update, Path(score))
    (chosen,) = _named([score], [equation] if equation else [])
    with progress("Comparing"):
        found = centres.compare(
            table,
            chosen,
            outcome,
            centre,
            form=form.value,
            incomplete=incomplete,
            update=_update(update),
            years=options.period(years),
            layout=options.layout_of(points=points, columns=columns, units=units, assumed=assumed, sheet=sheet),
            death=death,
            year=year,
            subgroup=subgroup,
        )
    _present(found, [found.table], report, as_json)


def _named(names: list[str], equations: list[str]) -> list[Named]:
    """A score that has a choice of equations stands once for each that is named."""
    named = list(map(options.find_named, names))
    if equations and not any(isinstance(each, Score) and each.equations for each in named):
        raise InputError(f"--equation has no use with {', '.join(names)}: it is for a score that has several.")
    found: list[Named] = []
    for each in named:
        found += map(each.using, equations) if equations and isinstance(each, Score) and each.equations else [each]
    return found


def _update(path: Path | None) -> Update | None:
    if path is None:
        return None
    from risk_scores.local import Update

    if not isinstance(found := options.find_named(str(path)), Update):
        raise InputError(f"{path} is a score, not an update. Give it with --score.")
    return found


def _check_report(report: Path | None, *inputs: Path | None) -> None:
    from risk_calibration.files import check_output

    if report:
        check_output(report, *filter(None, inputs))


def _present(found: Validation | Compared, tables: Iterable[Table], report: Path | None, as_json: bool) -> None:
    from cds_service.cli import terminal
    from risk_calibration.files import write_text

    if report:
        with terminal.progress("Drawing the report"), needing("analysis"):
            write_text(report, found.report())
    if as_json:
        print_json(found.as_json())
    else:
        headline, *rest = found.conclusion
        terminal.say(headline, *(line for paragraph in rest for line in ("", paragraph)))
        for table in tables:
            terminal.print_table(table)
        terminal.say(*(f"Note: {caution}" for caution in found.cautions))
    if report:
        terminal.note(f"Wrote {report}")
