"""What a workbook's reader does not tell: how far a sheet's cells lie apart, and which of them hold a fault."""

import re
from pathlib import PurePosixPath
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from risk_scores.errors import InputError

_FREE_AREA = 2_000_000
_MOST_AREA_PER_CELL = 50
_ERROR = re.compile(rb' t="e"(?=[^<>]*+>)')
_NEVER_CALCULATED = re.compile(rb'(?<=\d)"><f\b[^<]*+</f>(?:<v ?/>|<v></v>)?(?=</c>)')

_COLUMN = re.compile(rb' r="([A-Z]+)\d++"[^<>/]*+>')
_CELL = re.compile(rb' r="([A-Z]+(\d++))"[^<>/]*+>')
_ERROR = re.compile(rb' t="e"(?=[^<>]*+>)')
_NEVER_CALCULATED = re.compile(rb'(?<=\d)"><f\b[^<]*+</f>(?:<v ?/>|<v></v>)?(?=</c>)')


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """The place of each sheet in the archive, by its name."""
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    book = fromstring(archive.read("xl/workbook.xml"))
    parts = {link.attrib["Id"]: str(PurePosixPath("/xl", link.attrib["Target"]))[1:] for link in links}
    return {
        sheet.attrib["name"]: parts[value]
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def check_area(name: str, xml: bytes) -> None:
    """A sheet is read as a full grid, so one cell in a far corner could take all of the machine's memory."""
    columns: list[bytes] = _COLUMN.findall(xml)
    if not columns:
        return
    widest = max(set(columns), key=_column_number)
    # Rows come in order, and those after the last value may hold formats alone.
    last_value = max(xml.rfind(end) for end in (b"v>", b"is>"))
    cell, row = _cell_before(xml, last_value)
    if _column_number(widest) * row > max(_FREE_AREA, _MOST_AREA_PER_CELL * len(columns)):
        raise InputError(
            f"the sheet {name!r} is mostly empty, yet reaches to column {widest.decode()} and down to cell {cell}. "
            "Delete the cells that stand apart, or name another sheet with --sheet"
        )


def with_faults_as_text(xml: bytes) -> bytes:
    """The reader gives an error, or a formula with no result, as empty. That would pass for "never measured"."""
    if b"f>" in xml:
        xml = _NEVER_CALCULATED.sub(rb'" t="str"><v>#NOT CALCULATED</v>', xml)
    return _ERROR.sub(b' t="str"', xml)


def _cell_before(xml: bytes, end: int) -> tuple[str, int]:
    start = end
    while (start := xml.rfind(b' r="', 0, start)) >= 0:
        if found := _CELL.match(xml, start):
            return found[1].decode(), int(found[2])
    return "A1", 1


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
