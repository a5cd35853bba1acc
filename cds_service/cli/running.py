"""`periop serve` and `periop demo`."""

from typing import Annotated

import typer

from cds_service.cli.options import Config, Port
from risk_scores.errors import InputError

_PORT = 8000

commands = typer.Typer()


@commands.command()
def serve(
    config: Config = None,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Port = _PORT,
    workers: Annotated[
        int, typer.Option(min=1, metavar="N", help="Worker processes; one for each core is enough.")
    ] = 1,
    no_auth: Annotated[bool, typer.Option("--no-auth", help="Take unsigned calls, on loopback only.")] = False,
) -> None:
    """Run the service on a production server."""
    from cds_service import server
    from cds_service.addresses import is_loopback
    from cds_service.checks import check_before_serving
    from cds_service.settings import load_settings

    settings = load_settings(config, default_database=not no_auth)
    if no_auth and not is_loopback(host):
        raise InputError("--no-auth listens on loopback only. Leave out --host.")
    check_before_serving(settings, no_auth=no_auth)
    server.serve(settings, "127.0.0.1" if host == "localhost" else host, port, workers, no_auth=no_auth)


@commands.command()
def demo(
    port: Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help="By default, any free port.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Exit after the card.")] = False,
) -> None:
    """Try the cards and the app in a sample EHR, with made-up patients."""
    from cds_service.cli.display import print_card
    from cds_service.demo import running_demo

    with running_demo(port or 0) as running:
        story, card = running.first_card()
        print(f"{story}\n")
        print_card(card)
        if once:
            print(f"\nThe demo ran at {running.url}. Leave out --once to open it in a browser.")
        else:
            print(f"\nOpen {running.url} to try it in a sample EHR. Press Ctrl+C to stop.", flush=True)
            running.wait()
