"""Text that repeats is held as an `Enum`: a byte or two for each cell, and each distinct text once."""

import polars as pl

from risk_calibration.tables.threads import in_threads

TEXT = pl.selectors.string() | pl.selectors.enum()
SAMPLED = 5000

_FEW = 8


def with_repeats_coded(table: pl.DataFrame | pl.LazyFrame) -> pl.DataFrame:
    """On every core, and piece by piece, so that a file's cells are never all held as text.

    The first rows only pick the way of coding. Every way holds any cell.
    """
    top = table.lazy().head(SAMPLED).collect()
    # By place, since Polars takes a name such as "^x$" for a pattern.
    cells = [pl.nth(place) for place in range(top.width)]
    coding = {
        place: _coded(cells[place], kinds if len(top) == SAMPLED else [])
        for place, column in enumerate(top)
        if column.dtype == pl.String and 0 < len(kinds := kinds_of(column).drop_nulls().unique()) <= column.count() / 2
    }
    if not coding:
        return table.lazy().collect()
    coded = table.lazy().select(coding.get(place, cell).alias(str(place)) for place, cell in enumerate(cells))
    columns = coded.collect(engine="streaming").get_columns()
    for place, column in zip(coding, in_threads(_as_enum, [columns[place] for place in coding]), strict=True):
        columns[place] = column
    return pl.DataFrame(dict(zip(top.columns, columns, strict=True)))


def _coded(cell: pl.Expr, likely: pl.Series | list[str]) -> pl.Expr:
    coded = pl.Categorical(pl.Categories.random())
    if not 0 < len(likely) <= _FEW:
        return cell.cast(coded)
    # In a long table, comparing with a few texts is many times faster than hashing, which is left for the other cells.
    known = pl.coalesce(pl.when(cell == text).then(pl.lit(text, coded)) for text in likely)
    return pl.coalesce(known, pl.when(known.is_null()).then(cell).cast(coded))


def _as_enum(cells: pl.Series) -> pl.Series:
    assert isinstance(cells.dtype, pl.Categorical)
    if len(kinds := cells.dtype.categories.to_series()) > len(cells) / 2:  # only its first rows repeat
        return cells.cast(pl.String)
    enum = pl.Enum(kinds)
    narrow = pl.Series(dtype=enum).to_physical().dtype  # it holds every code, so the cast needs no check
    return cells.to_physical().cast(narrow, wrap_numerical=True).rechunk().cat.to(enum)


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column.cast(pl.String) if column.dtype == pl.Enum else column for column in frame])


def kinds_of(cells: pl.Series) -> pl.Series:
    """Every text of a column at least once, without the column's name, which might be taken for a pattern."""
    return cells.dtype.categories if isinstance(cells.dtype, pl.Enum) else cells.alias("")


def by_cell(cells: pl.Series, of_kinds: pl.Series) -> pl.Series:
    """From a value for each of `kinds_of(cells)` to one for each cell."""
    return of_kinds.gather(cells.alias("").to_physical()) if cells.dtype == pl.Enum else of_kinds
