"""`periop validate` and `periop compare`."""

import typer

commands = typer.Typer()
