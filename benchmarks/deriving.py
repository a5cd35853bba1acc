"""`periop derive`, start to finish, by each of its methods. The goal is two minutes for 20,000 rows and 30 columns."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import Row, main, periop

from tests.support.planted import from_pospom, from_s_mpm, planted, with_gaps

_SEED = 2718
_GOAL_ROWS, _GOAL_SECONDS = 20_000, 120


def rows(quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def timed(table, *options):
            table.write_csv(folder / "table.csv")
            files = "--out", folder / "score.json", "--report", folder / "score.html"
            cost = periop("derive", folder / "table.csv", "--outcome", "died", *files, *options)
            path = " ".join(("`periop derive", *options[:2])) + "`, with its report"
            return Row(path, f"{len(table):,} rows, {table.width - 1} columns", cost.seconds, megabytes=cost.megabytes)

        for size in (_GOAL_ROWS,) if quick else (2_000, _GOAL_ROWS, 100_000):
            row = timed(with_gaps(planted(size, 25, _SEED), 0.1, _SEED, ["albumin", "asa", "noise_3", "noise_4"]))
            yield (
                row._replace(against="two minutes", their_seconds=_GOAL_SECONDS, goal=1) if size == _GOAL_ROWS else row
            )
        for size in (30_000,) if quick else (30_000, 300_000):
            yield timed(
                from_s_mpm(size, _SEED), "--method", "s-mpm", "--features", "asa,emergency", "--procedure", "operation"
            )
            yield timed(
                from_pospom(size, _SEED), "--method", "pospom", "--features", "*", "--procedure", "surgery_group"
            )


if __name__ == "__main__":
    main(rows)
