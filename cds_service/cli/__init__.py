"""The `periop` command. Each subcommand imports what it needs only when it runs, so that all start quickly."""

import sys

import typer

from cds_service.cli import charts, cohorts, deriving, exporting, operating, running, scores, updating, validating
from risk_scores.errors import InputError

app = typer.Typer(
    help="Perioperative mortality risk from a FHIR chart. Not a certified medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so patient data
)
for group in (running, operating, charts, scores, exporting, cohorts, validating, updating, deriving):
    app.add_typer(group.commands)


def main() -> None:
    try:
        app(prog_name="periop")
    except InputError as error:
        sys.exit(f"periop: {error}")
