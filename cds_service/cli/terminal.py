"""Short tables, sentences and progress for the analysis commands. Nothing is read as markup or as an escape code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table as Grid

from cds_service.cli.display import _console, _plain
from risk_calibration.reports.blocks import Table


def say(*paragraphs: str) -> None:
    console = _console()
    for paragraph in paragraphs:
        console.print(_plain(paragraph), soft_wrap=not console.is_terminal)


def note(*lines: str) -> None:
    """On standard error, so that it may stand beside `--json`."""
    for line in lines:
        Console(stderr=True).print(_plain(line), soft_wrap=True)


def print_table(table: Table) -> None:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, heading in enumerate(table.header):
        grid.add_column(_plain(heading), justify="left" if place < table.text_columns else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_plain, row))
    _console().print("", _plain(table.caption), grid, "", sep="\n")
    if table.note:
        say(table.note, "")


@contextmanager
def progress(doing: str) -> Iterator[Callable[..., None]]:
    """Show long work on standard error, if that is a terminal. Yields `step(doing, done=None, total=None)`."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(doing, total=None)

        def step(doing: str, done: int | None = None, total: int | None = None) -> None:
            bar.update(task, description=_plain(doing).plain, completed=done, total=total)

        yield step
