"""`periop export` and `periop export-key`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cds_service.cli.options import AsJson, Config, print_json
from risk_scores.assessment import Json
from risk_scores.errors import InputError, unknown_name

if TYPE_CHECKING:
    from cds_service.export.manifest import Coverage
    from cds_service.export.state import State

_INTERRUPTED = 130

commands = typer.Typer()


@commands.command()
def export(
    server: Annotated[str, typer.Argument(metavar="SERVER", help="The FHIR server's base URL.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder, or that of an export to resume.")],
    group: Annotated[str | None, typer.Option(metavar="ID", help="A Group's id. By default, all patients.")] = None,
    client_id: Annotated[str | None, typer.Option(metavar="ID", help="As registered with the server.")] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="The private key; see export-key.")] = None,
    key_id: Annotated[str | None, typer.Option(metavar="KID", help="By default, as export-key prints it.")] = None,
    token_url: Annotated[str | None, typer.Option(metavar="URL", help="By default, the server is asked.")] = None,
    scope: Annotated[str | None, typer.Option(metavar="SCOPES", help="By default, one to read each type.")] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="Leave out a type, which is then unread. Repeatable.")
    ] = None,
    trust: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Another host that may be sent the token. Repeatable.")
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, max=16, metavar="N", help="Files to fetch at once.")] = 4,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Fetch a Bulk Data export of the types that the scores need. Run it again to resume."""
    from urllib3.util import parse_url

    from cds_service.addresses import is_loopback
    from cds_service.auth.signing import SigningKey
    from cds_service.export import run
    from cds_service.export.manifest import coverage_of
    from cds_service.export.progress import showing_progress
    from cds_service.export.tokens import Client
    from cds_service.settings import load_settings

    _check_address("SERVER", server)
    if token_url:
        _check_address("--token-url", token_url)
    for host in trust or ():
        _check_address("--trust", host)
    if group is not None and not (group := group.removeprefix("Group/")).strip(". "):
        raise InputError("--group is not an id. Leave it out to export all patients.")
    is_local = is_loopback(parse_url(server).host)
    if not (client_id and key) and (not is_local or any((client_id, key, key_id, token_url, scope))):
        raise InputError("Give --client-id and --key. Only an open server on loopback needs neither.")
    client = Client(client_id, SigningKey(key, key_id), token_url, scope) if client_id and key else None
    settings = load_settings(config)
    site = settings.site()
    types = run.types_needed(site)
    if unknown := set(without or ()) - set(types[1:]):
        raise unknown_name("type to leave out", min(unknown), types[1:])
    asked = [name for name in types if name not in (without or ())]
    order = run.Order(server, group, asked, client, trust or [], parallel, settings.ca_bundle)
    try:
        with showing_progress() as display:
            state = run.export(order, out, site, display)
    except KeyboardInterrupt:
        print("periop: The export was stopped. Run the same command again to go on.", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    summary = _summary(state, coverage_of(state, out, site), types)
    (print_json if as_json else _print_summary)(summary)
    if not state.complete:
        advice = "Run the same command again to fetch the rest." if state.status_url else f"Any report is in {out}."
        raise InputError(f"The export is incomplete, and `periop cohort` takes those types as unread. {advice}")


@commands.command()
def export_key(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The private key. It is made if it does not exist.")],
    algorithm: Annotated[Literal["RS384", "ES384"], typer.Option(help="For a new key.")] = "RS384",
) -> None:
    """Make a key for `periop export`, and print the public key set to register with the server."""
    from cds_service.auth.signing import SigningKey
    from cds_service.export.keys import make_key

    if not file.exists():
        make_key(file, algorithm)
        print(f"Made {file}. Keep it secret, and register the key set below.", file=sys.stderr)
    print_json({"keys": [SigningKey(file).public]})


def _check_address(name: str, address: str) -> None:
    from cds_service.addresses import checked_address

    try:
        checked_address(address)
    except ValueError as error:
        raise InputError(f"{name} {error}.") from None


def _summary(state: State, coverage: Coverage, types: list[str]) -> Json:
    def row(name: str) -> Json:
        standing, cause = coverage.of(name)
        sizes = [file.size for file in state.files or () if file.type == name and file.size is not None]
        return {"status": standing.value, "files": len(sizes), "bytes": sum(sizes)} | (
            {"cause": cause} if cause else {}
        )

    return {
        "complete": state.complete,
        "transaction_time": state.transaction_time,
        "types": {name: row(name) for name in types},
    }


def _print_summary(summary: Json) -> None:
    from rich.filesize import decimal

    print(f"{'Type':26}{'Files':>7}{'Size':>12}  Status")
    for name, row in summary["types"].items():
        cause = f": {row['cause']}" if row["status"] == "incomplete" else ""
        print(f"{name:26}{row['files']:>7,}{decimal(row['bytes']) if row['files'] else '':>12}  {row['status']}{cause}")
