"""How fast `periop score` is on one patient and on tables. Run `python benchmarks/tables.py [--quick]`."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import Row, call, in_turn, main, periop, python

from risk_calibration.simulation import simulate_registry
from risk_calibration.tables import score_table, write_table
from risk_scores import SCORES
from risk_scores.inputs import Choice, Input
from risk_scores.numbers import Derived, Number

_DICT_READER = "import csv, sys\nfor row in csv.DictReader(open(sys.argv[1], newline='')): pass"
_EMPTY_SHARE = 0.05


def _column(of: Input, rows: int, random: np.random.Generator) -> pl.Series:
    if isinstance(of, Number):
        low, high = of.limits
        values = pl.Series(random.triangular(low, low + (high - low) / 3, high, rows))
        values = values.cast(pl.Int64) if of.whole else values.round_sig_figs(3).clip(low, high)
    elif isinstance(of, Choice):
        values = pl.Series(of.levels).gather(random.integers(len(of.levels), size=rows))
    else:
        values = pl.Series(["No", "Yes"]).gather((random.random(rows) < 0.1).astype(np.uint8))
    return values.scatter(np.flatnonzero(random.random(rows) < _EMPTY_SHARE), None).alias(of.name)


def untidy_table(score_id: str, rows: int) -> pl.DataFrame:
    """Words and measurements, with one cell in twenty empty, so that many results are ranges."""
    random = np.random.default_rng(0)
    inputs = (each for each in SCORES[score_id].inputs if not isinstance(each, Derived))
    return pl.select(patient=pl.format("made-up-{}", pl.int_range(rows))).hstack(
        [_column(each, rows, random) for each in inputs]
    )


def _with_little_repeated(table: pl.DataFrame) -> pl.DataFrame:
    """As a warehouse exports it: record numbers, times, quoted notes, and measurements with every digit."""
    random, rows = np.random.default_rng(1), len(table)
    return table.with_columns(
        weight=pl.Series(random.uniform(50, 120, rows)).round(3),
        creatinine=pl.Series(random.uniform(0.5, 3, rows)).round(6),
        record=pl.Series(random.integers(10**8, 10**9, rows)),
        time=pl.Series(random.integers(16 * 10**14, 17 * 10**14, rows)).cast(pl.Datetime),
        note=pl.format("Équipe {}, bed {}", *map(pl.Series, random.integers(300, size=(2, rows)))),
    )


def _to_parquet(score_id: str, table: pl.DataFrame, folder: Path, goal: float | None, kind: str = "") -> Row:
    write_table(table, path := folder / "table.csv")
    ours, theirs = in_turn(
        partial(periop, "score", score_id, path, "--out", folder / "scored.parquet"),
        partial(python, "-c", _DICT_READER, path),
    )
    return Row(
        f"`periop score {score_id}`, CSV to Parquet",
        f"{len(table):,} rows, {table.width} columns{kind}",
        ours.seconds,
        "`csv.DictReader` reading it",
        theirs.seconds,
        goal,
        ours.megabytes,
    )


def rows(quick: bool) -> Iterator[Row]:
    *commands, theirs = in_turn(
        partial(periop, "score", "s-mpm", "asa=3"),
        partial(periop, "--help"),
        partial(python, "-c", "import flask, numpy"),
        rounds=5 if quick else 21,
    )
    for command, ours, goal in zip(("score s-mpm asa=3", "--help"), commands, (1, None), strict=True):
        yield Row(
            f"`periop {command}`", "", ours.seconds, "`import flask, numpy`", theirs.seconds, goal, ours.megabytes
        )

    many, goal = (100_000, None) if quick else (1_000_000, 1)
    with tempfile.TemporaryDirectory() as folder:
        for size, own_goal in ((many // 10, None), (many, goal)):
            yield _to_parquet("euroscore-logistic", simulate_registry(size), Path(folder), own_goal)
        for score_id in ("euroscore-ii",) if quick else ("s-mpm", "euroscore-ii", "saps3"):
            yield _to_parquet(score_id, untidy_table(score_id, many), Path(folder), goal)
        frame = untidy_table("euroscore-ii", many)
        yield _to_parquet("euroscore-ii", _with_little_repeated(frame), Path(folder), goal, ", with notes and times")

    for library, table in (("Polars", frame), ("pandas", frame.to_pandas())):
        (ours,) = in_turn(partial(call, partial(score_table, "euroscore-ii", table)))
        yield Row(f"`score_table` on a {library} frame, EuroSCORE II", f"{many:,} rows", ours.seconds)


if __name__ == "__main__":
    main(rows)
