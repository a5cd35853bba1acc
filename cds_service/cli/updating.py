"""`periop update` and `periop study`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cds_service.cli import table_options as table
from cds_service.cli.options import AsJson, print_json
from cds_service.extras import needing
from risk_calibration.files import check_output, write_text
from risk_scores import InputError
from risk_scores.local import Method

if TYPE_CHECKING:
    from risk_calibration.updating import Bayes

commands = typer.Typer()


class Estimate(StrEnum):
    MODE = "mode"
    MEAN = "mean"


def _bayesian(name: str, text: str, metavar: str | None = None) -> object:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Bayesian updating")


PriorWidth = Annotated[
    float | None,
    _bayesian(
        "--prior-width", "Each odds ratio is 95% likely within this factor of the published one. Default 4.", "X"
    ),
]
Posterior = Annotated[
    Estimate | None, _bayesian("--posterior", "The mode (default), or the mean by importance sampling.")
]
FreeIntercept = Annotated[bool, _bayesian("--free-intercept", "Put no prior on the intercept.")]


@commands.command()
def update(
    path: table.Table,
    score: table.ScoreName,
    outcome: table.Outcome,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The update file to write, in JSON.")],
    method: Annotated[
        Method | None,
        typer.Option(
            metavar="METHOD",
            help=f"{', '.join(Method)}. Default: bayes from ten deaths for each coefficient, and intercept below "
            "that; recalibration for a score with no equation.",
        ),
    ] = None,
    year: Annotated[
        str | None, typer.Option("--year", metavar="COLUMN", help="Years, or dates. Default: a column named year.")
    ] = None,
    years: table.Years = None,
    subgroup: table.Subgroup = None,
    only: Annotated[str | None, typer.Option(metavar="SUBGROUP", help="Fit this subgroup alone.")] = None,
    as_variable: Annotated[
        bool, typer.Option("--subgroup-as-variable", help="Fit all rows, with a coefficient for each subgroup.")
    ] = False,
    incomplete: table.IncompleteRule = None,
    equation: table.Equation = None,
    as_json: AsJson = False,
    prior_width: PriorWidth = None,
    posterior: Posterior = None,
    free_intercept: FreeIntercept = False,
    death: table.Death = None,
    points: table.Points = None,
    columns: table.Columns = None,
    units: table.Units = None,
    assumed: table.Assumed = None,
    sheet: table.Sheet = None,
) -> None:
    """Fit a local update of a score, for the card."""
    check_output(out, path, Path(score))
    if subgroup and not (only or as_variable):
        raise InputError("With --subgroup, say how to use it: --only SUBGROUP, or --subgroup-as-variable.")
    with needing("analysis"):
        from cds_service.cli.terminal import note, print_table, progress, say
        from risk_calibration import updating
        from risk_calibration.sample import read_sample
        from risk_calibration.tables import as_frame, find_column

    period, bayes = table.period(years), _bayes(prior_width, posterior, free_intercept)
    published = table.find_score(score, equation)
    layout = table.layout_of(points=points, columns=columns, units=units, assumed=assumed, sheet=sheet)
    with progress("Reading the table") as step:
        frame = as_frame(path, *layout.wanted(published), outcome, *filter(None, (year, subgroup)), sheet=sheet)
        year = year or find_column(frame, "year")
        subgroup = subgroup or (find_column(frame, "subgroup") if only or as_variable else None)
        sample = read_sample(frame, published, outcome, layout=layout, death=death, year=year, subgroup=subgroup)
        step("Fitting")
        found = updating.update(
            sample,
            method,
            years=period,
            only=only,
            subgroup_as_variable=as_variable,
            incomplete=incomplete,
            bayes=bayes,
        )
    found.save(out)
    cautions = [f"Caution: {caution}" for caution in found.cautions]
    if as_json:
        note(*cautions)
        print_json(found.file.to_json())
        return
    say(found.headline, *found.notes)
    for each in found.tables():
        print_table(each)
    say(*cautions, f"Wrote {out}, version {found.file.version}. Once it is approved, name it in update_files.")


@commands.command()
def study(
    path: table.Table,
    score: table.ScoreName,
    outcome: table.Outcome,
    year: Annotated[str, typer.Option("--year", metavar="COLUMN", help="Years, or dates.")],
    subgroup: table.Subgroup = None,
    centre: table.Centre = None,
    windows: Annotated[
        list[int] | None,
        typer.Option("--window", metavar="N", min=1, help="Years to fit on. Repeatable. Default: 1 and 3."),
    ] = None,
    years: table.Years = None,
    incomplete: table.IncompleteRule = None,
    equation: table.Equation = None,
    as_json: AsJson = False,
    report: table.Report = None,
    prior_width: PriorWidth = None,
    posterior: Posterior = None,
    free_intercept: FreeIntercept = False,
    death: table.Death = None,
    points: table.Points = None,
    columns: table.Columns = None,
    units: table.Units = None,
    assumed: table.Assumed = None,
    sheet: table.Sheet = None,
) -> None:
    """Find which way of updating suits your data."""
    if report:
        check_output(report, path, Path(score))
    with needing("analysis"):
        from cds_service.cli.terminal import print_table, progress, say
        from risk_calibration.study import WINDOWS, tables, wording
        from risk_calibration.study import study as run

    period, bayes = table.period(years), _bayes(prior_width, posterior, free_intercept)
    with progress("Reading the table") as step:
        sample = table.load_sample(
            path,
            table.find_score(score, equation),
            outcome,
            death=death,
            points=points,
            columns=columns,
            units=units,
            assumed=assumed,
            sheet=sheet,
            year=year,
            centre=centre,
            subgroup=subgroup,
        )
        found = run(sample, windows=windows or WINDOWS, years=period, incomplete=incomplete, bayes=bayes, progress=step)
        if report:
            step("Drawing the report")
            with needing("analysis"):
                write_text(report, found.report())
    if as_json:
        print_json(found.as_json())
        return
    say(wording.scope(found), *found.cautions, *[f"Wrote {report}."] * bool(report))
    print_table(tables.candidates(*next(iter(found.verdicts.items()))))
    if len(found.verdicts) > 1:
        print_table(tables.subgroups(found))
    say(*wording.findings(found), "", *found.conclusion, *filter(None, [wording.next_step(found)]))


def _bayes(width: float | None, posterior: Estimate | None, free_intercept: bool) -> Bayes | None:
    from risk_calibration.updating import Bayes

    options: dict[str, Any] = {"width": width, "posterior": posterior, "free_intercept": free_intercept or None}
    given = {name: value for name, value in options.items() if value is not None}
    return Bayes(**given) if given else None
