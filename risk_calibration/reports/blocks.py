"""The parts of a report. All text in them is plain: the page escapes it, and a terminal can print a table too."""

from collections.abc import Sequence
from typing import NamedTuple


class Table(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1
    """How many columns, from the left, hold words. The rest hold figures and are set to the right."""


class Plot(NamedTuple):
    png: bytes
    alt: str
    """What the plot shows, for a reader who cannot see it."""

    caption: str


type Block = str | Table | Plot


class Section(NamedTuple):
    heading: str
    blocks: Sequence[Block]
    """In order. A string is a paragraph."""
