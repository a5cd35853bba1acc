"""The `periop` command. Only the module of the subcommand that is run is loaded, so that all start quickly."""

import io
import sys
from copy import copy
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption
from typer.models import CommandInfo

from cds_service.extras import DISTRIBUTION
from risk_scores.errors import InputError

# Each role's commands: the module that holds one, and its line in --help.
_ROLES = {
    "For clinicians": {
        "demo": ("running", "See a card for a made-up patient."),
        "score": ("scores", "Score one patient from typed values, or a table."),
        "scores": ("scores", "List the scores, or one score's facts and inputs."),
    },
    "For connecting an EHR": {
        "setup": ("operating", "Print what to enter in the EHR."),
        "assess": ("charts", "Score saved charts, and explain each input and silence."),
        "codes": ("charts", "List the codes and units that nothing maps."),
    },
    "For running the service": {
        "check": ("operating", "Test the settings, the keys and the database."),
        "serve": ("running", "Run the service on a production server."),
        "alerts": ("operating", "Report calls, cards, overrides and silences."),
        "records": ("operating", "Look up what a card said, to whom, and why."),
    },
    "For analysts: getting a table": {
        "export-key": ("exporting", "Make the key with which `export` signs in."),
        "export": ("exporting", "Fetch a Bulk Data export from the EHR."),
        "cohort": ("cohorts", "Turn an export into a table of operations or ICU stays."),
        "simulate": ("simulating", "Write a simulated registry to practise on."),
    },
    "For analysts: using it": {
        "validate": ("validating", "Measure a score's discrimination and calibration."),
        "update": ("updating", "Fit a local update of a score."),
        "compare": ("validating", "Compare centres, adjusted for risk."),
        "study": ("updating", "Find which way of updating suits your data."),
        "derive": ("deriving", "Derive a new points score."),
    },
}
_MODULES = {name: module for commands in _ROLES.values() for name, (module, _) in commands.items()}


class _PlainHelp:
    def get_params(self, ctx: Any) -> list[Any]:
        """Help shows no Python type: `<list[Path]>` tells a user nothing, and `--json <bool>` seems to take a value."""
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for each in parameters:
            if isinstance(each, TyperOption) and each.is_flag:
                each.metavar = ""
            elif isinstance(each, TyperArgument):
                each.display_type_rich = lambda ctx: None  # type: ignore[method-assign]
        return parameters


class _Command(_PlainHelp, TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """`PATH...` as the manual writes it, for Typer's `{PATH...}...`."""
        arguments = (each for each in self.params if isinstance(each, TyperArgument))
        return ["[OPTIONS]", *(str(each.metavar) if each.required else f"[{each.metavar}]" for each in arguments)]


class _Group(_PlainHelp, TyperGroup): ...


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(DISTRIBUTION, version(DISTRIBUTION))
        raise typer.Exit


def _before_any_command(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None: ...


def _application(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        cls=_Group,
        help="Perioperative mortality risk from a FHIR chart. Not a certified medical device.",
        epilog="`periop COMMAND --help` tells more.",
        callback=_before_any_command,
        context_settings={"help_option_names": ["--help", "-h"]},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they would print local variables, and so patient data
    )
    asked = next((each for each in arguments if not each.startswith("-")), None)
    only = asked if asked in _MODULES and arguments[0] == asked else None
    for role, commands in _ROLES.items():
        for name, (_, line) in commands.items():
            if only in (name, None):
                command = _loaded(name) if name == asked else CommandInfo(name, callback=lambda: None)
                command.cls, command.rich_help_panel, command.short_help = _Command, role, line
                app.registered_commands.append(command)
    return app


def _loaded(name: str) -> CommandInfo:
    held: list[CommandInfo] = import_module(f"{__name__}.{_MODULES[name]}").commands.registered_commands
    return next(
        copy(each) for each in held if each.callback and (each.name or each.callback.__name__.replace("_", "-")) == name
    )


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale cannot spell must not end the run
    try:
        _application(sys.argv[1:])(prog_name="periop")
    except InputError as error:
        sys.exit(f"periop: {error}")
