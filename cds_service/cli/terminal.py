"""Short tables, sentences and progress in a terminal. Nothing is read as markup or as an escape code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

if TYPE_CHECKING:
    from risk_calibration.reports.blocks import Table

_WIDEST = 110


def console() -> Console:
    made = Console(highlight=False, markup=False, emoji=False)
    made.width = min(made.width, _WIDEST) if made.is_terminal else _WIDEST
    return made


def plain(text: str) -> Text:
    return Text("".join(filter(str.isprintable, text)))


def say(*paragraphs: str) -> None:
    out = console()
    for paragraph in paragraphs:
        out.print(plain(paragraph), soft_wrap=not out.is_terminal)


def note(*lines: str) -> None:
    """On standard error, so that it may stand beside `--json`."""
    for line in lines:
        Console(stderr=True).print(plain(line), soft_wrap=True)


def print_table(table: Table) -> None:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, heading in enumerate(table.header):
        grid.add_column(plain(heading), justify="left" if place < table.text_columns else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(plain, row))
    console().print("", plain(table.caption), grid, "", sep="\n")
    if table.note:
        say(table.note, "")


@contextmanager
def progress(doing: str) -> Iterator[Callable[..., None]]:
    """Show long work on standard error, if that is a terminal. Yields `step(doing, done=None, total=None)`."""
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    errors = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(doing, total=None)

        def step(doing: str, done: int | None = None, total: int | None = None) -> None:
            bar.update(task, description=plain(doing).plain, completed=done, total=total)

        yield step
