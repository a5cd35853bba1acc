"""`periop validate` and `periop compare`."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cds_service.cli import table_options as options
from cds_service.cli.options import AsJson, print_json
from cds_service.extras import needing

if TYPE_CHECKING:
    from risk_calibration.centres import Compared
    from risk_calibration.reports.blocks import Table
    from risk_calibration.validation import Validation

commands = typer.Typer()


class Form(StrEnum):
    SLOPE = "slope"
    OFFSET = "offset"


@commands.command()
def validate(
    table: options.Table,
    score: Annotated[
        list[str], typer.Option(metavar="SCORE", help="A score's name, or a derived score's file. Repeatable.")
    ],
    outcome: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Who died. By default, each score's own column of a cohort.")
    ] = None,
    subgroup: options.Subgroup = None,
    centre: options.Centre = None,
    year: options.Year = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Any other column to group by. Repeatable.")
    ] = None,
    years: options.Years = None,
    update: options.Update = None,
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
    """Measure how well scores fit your own outcomes.

    Gives discrimination and calibration overall, and for each subgroup, centre or year whose column is named.
    """
    with needing("analysis"):
        from risk_calibration import validation
        from risk_calibration.validation.tables import short
    from cds_service.cli.terminal import progress

    _check_report(report, table, update, *map(Path, score))
    scores = [options.find_score(name) for name in dict.fromkeys(score)]
    if equation:
        choosing = [each for each in scores if each.equations] or scores
        scores = [each.using(equation) if each in choosing else each for each in scores]
    with progress("Validating"):
        found = validation.validate(
            table,
            scores,
            outcome,
            update=options.find_update(update, scores[0]) if update else None,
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
    score: options.ScoreName,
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
    chosen = options.find_score(score, equation)
    with progress("Comparing"):
        found = centres.compare(
            table,
            chosen,
            outcome,
            centre,
            form=form.value,
            incomplete=incomplete,
            update=options.find_update(update, chosen) if update else None,
            years=options.period(years),
            layout=options.layout_of(points=points, columns=columns, units=units, assumed=assumed, sheet=sheet),
            death=death,
            year=year,
            subgroup=subgroup,
        )
    _present(found, [found.table], report, as_json)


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
        terminal.say(*found.conclusion)
        for table in tables:
            terminal.print_table(table)
        terminal.say(*(f"Note: {caution}" for caution in found.cautions))
    if report:
        terminal.note(f"Wrote {report}")
