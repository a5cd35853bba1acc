"""Read and write CSV files that people keep in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from risk_calibration.files import STARTS_A_FORMULA, decoded
from risk_scores.errors import InputError
from risk_scores.inputs import snake_case


def read_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number. The header is the first row that holds the required columns, in any case,
    and the separator is the one that makes it so."""
    try:
        text = decoded(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
        header: list[str] = []
        try:
            for cells in rows:
                if header:
                    if any(cell.strip() for cell in cells[len(header) :]):
                        raise InputError(f"{path}, line {rows.line_num}: there are more cells than columns.")
                    yield (
                        rows.line_num,
                        dict.fromkeys(header, "") | dict(zip(header, map(_as_typed, cells), strict=False)),
                    )
                elif set(required) <= set(names := [snake_case(cell) for cell in cells]):
                    header = names
        except csv.Error as error:
            if header:
                raise InputError(f"{path}, line {rows.line_num}: {error}.") from None
        if header:
            return
    raise InputError(f"{path}: no row has the columns {', '.join(required)}. It must be saved as CSV.")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that could be taken for a formula gets an apostrophe, which `read_rows` takes off again."""
    text = io.StringIO()
    guarded = ([f"'{cell}" if str(cell).startswith(STARTS_A_FORMULA) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([header, *guarded])
    return text.getvalue()


def _as_typed(cell: str) -> str:
    return cell.strip().removeprefix("'")
