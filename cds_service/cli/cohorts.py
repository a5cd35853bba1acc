"""`periop cohort`."""

import typer

commands = typer.Typer()
