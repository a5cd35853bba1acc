"""`periop derive`."""

import typer

commands = typer.Typer()
