"""`periop scores` and `periop score`."""

from typing import Annotated

import typer

from cds_service.cli.options import AsJson, print_json
from risk_scores import SCORES, InputError, score_named
from risk_scores import score as score_values

commands = typer.Typer()


@commands.command()
def scores(
    name: Annotated[str | None, typer.Argument(metavar="[SCORE]", help="A score to describe in full.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the Markdown itself.")] = False,
) -> None:
    """List the scores, or one score's facts and inputs."""
    from cards.reference import score_index, score_page
    from cds_service.cli.display import print_markdown

    page = score_page(score_named(name)) if name else score_index(SCORES.values())
    if markdown:
        print(page, end="")
    else:
        print_markdown(page)


@commands.command()
def score(
    name: Annotated[str, typer.Argument(metavar="SCORE", help="One of those that `periop scores` lists.")],
    values: Annotated[
        list[str] | None,
        typer.Argument(metavar="name=value...", help="Such as age=71 asa=III creatinine=130umol/L 'lvef=<30'."),
    ] = None,
    equation: Annotated[str | None, typer.Option(metavar="NAME", help="One of SAPS 3's regional equations.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score one patient from typed values.

    A diagnosis that is left out is assumed absent. Anything else that is left out is unknown, and gives a range.
    """
    given: dict[str, str] = {}
    for pair in values or ():
        input_name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{pair!r} is not of the form name=value. `periop scores {name}` lists the inputs.")
        if input_name in given:
            raise InputError(f"{input_name} is given twice.")
        given[input_name] = value
    assessment = score_values(name, **{"equation": equation, **given})
    if as_json:
        print_json(assessment.to_json())
    else:
        from cards.plain import plain_text

        print(plain_text(assessment))
