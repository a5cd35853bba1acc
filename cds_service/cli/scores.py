"""`periop scores` and `periop score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cds_service.cli import table_options as options
from cds_service.cli.options import AsJson, print_json
from cds_service.extras import needing
from risk_scores import SCORES, InputError, Score
from risk_scores.scoring import assess
from risk_scores.typed import typed_findings

if TYPE_CHECKING:
    from risk_calibration.tables import Layout
    from risk_scores.local import Update

_MOST_LISTED = 8

commands = typer.Typer()


@commands.command()
def scores(
    name: Annotated[str | None, typer.Argument(metavar="SCORE", help="A score, or a derived one's file.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the Markdown itself.")] = False,
) -> None:
    """List the scores, or one score's facts and inputs."""
    from cards.reference import score_index, score_page
    from cds_service.cli.display import print_markdown

    page = score_page(options.find_score(name)) if name else score_index(SCORES.values())
    if markdown:
        print(page, end="")
    else:
        print_markdown(page)


@commands.command()
def score(
    name: Annotated[str, typer.Argument(metavar="SCORE", help="A score's name, or a derived score's file.")],
    values: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="name=value... | TABLE",
            help="Such as age=71 asa=III creatinine=130umol/L 'lvef=<30'; or a .csv, .tsv, .xlsx or .parquet file.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Where to write the scored table.")] = None,
    equation: options.Equation = None,
    update: options.Update = None,
    subgroup: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For an update by subgroup: the patient's, or the table's column of them."),
    ] = None,
    as_json: AsJson = False,
    points: options.Points = None,
    columns: options.Columns = None,
    units: options.Units = None,
    assumed: options.Assumed = None,
    sheet: options.Sheet = None,
) -> None:
    """Score one patient from typed values, or each row of a table.

    For one patient, a diagnosis that is left out is assumed absent; anything else is unknown, and gives a range.

    In a table, every empty cell is unknown.
    """
    values = values or []
    is_table = bool(values) and all(_names_a_table(each, out) for each in values)
    if is_table and len(values) > 1:
        raise InputError(f"Name one table at a time, and not {len(values)}.")
    given = {} if is_table else options.pairs(values, f"name=value. `periop scores {name}` lists the inputs")
    declared = options.find_score(name, given.pop("equation", equation))
    local = options.find_update(update, declared) if update else None
    if subgroup and not (local and local.subgroups):
        raise InputError("--subgroup goes with an --update that was fitted by subgroup.")
    if not is_table:
        if out or points or columns or units or assumed or sheet:
            raise InputError("--out, --points, --column, --unit, --assume and --sheet go with a table.")
        return _score_patient(_with_update(declared, local, subgroup), given, as_json)
    if out is None:
        raise InputError("Say where to write the scored table, with --out FILE.")
    layout = options.layout_of(points=points, columns=columns, units=units, assumed=assumed, sheet=sheet)
    return _score_table(declared, Path(values[0]), out, layout, local, subgroup, as_json)


def _names_a_table(argument: str, out: Path | None) -> bool:
    if "=" in argument:  # as a folder named year=2024 has
        return out is not None and Path(argument).is_file()
    return out is not None or "." in argument


def _with_update(score: Score, update: Update | None, subgroup: str | None) -> Score:
    if update is None:
        return score
    own = update.subgroup_of(subgroup) if subgroup else None
    if update.subgroups and own is None:
        raise InputError(
            f"The update holds only for {', '.join(update.subgroups)}. Name the patient's with --subgroup."
        )
    return update.riding_on(score, own)


def _score_patient(score: Score, values: dict[str, str], as_json: bool) -> None:
    assessment = assess(score, typed_findings(score, values))
    if as_json:
        print_json(assessment.to_json())
    else:
        from cards.plain import plain_text

        print(plain_text(assessment))


def _score_table(
    score: Score, table: Path, out: Path, layout: Layout, update: Update | None, subgroup: str | None, as_json: bool
) -> None:
    with needing("analysis"):
        from risk_calibration.tables.results import score_file

    summary = score_file(score, table, out, layout, update=update, subgroup=subgroup or "subgroup")
    if as_json:
        print_json(summary._asdict())
        return
    statuses = ", ".join(f"{rows:,} {status.replace('_', ' ')}" for status, rows in summary.statuses.items())
    print(f"Wrote {summary.rows:,} row{'s' * (summary.rows != 1)} to {out}: {statuses}.", *summary.notes, sep="\n")
    if summary.missing:
        listed = ", ".join(f"{name} ({rows:,})" for name, rows in list(summary.missing.items())[:_MOST_LISTED])
        print(f"Most often missing: {listed}.")
