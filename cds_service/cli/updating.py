"""`periop update` and `periop study`."""

import typer

commands = typer.Typer()
