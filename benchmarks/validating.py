"""Time `periop validate` and `periop compare`, start to finish, beside pandas with statsmodels. Times are CPU time.

python benchmarks/validating.py [--quick]
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from timing import Cost, Row, in_turn, main, periop, python

RIVAL = Path(__file__).with_name("validating_statsmodels.py")
OPTIONS = "--score", "euroscore-logistic", "--outcome", "died"
GROUPS = "year", "subgroup", "centre"
# Each job's command, our further arguments, and the rival's.
JOBS = {
    "`periop validate`": ("validate", (), ()),
    "`periop validate`, 26 groups": ("validate", [word for each in GROUPS for word in (f"--{each}", each)], GROUPS),
    "`periop compare`": ("compare", ("--centre", "centre"), ()),
}


def rows(quick: bool) -> Iterator[Row]:
    usual, rounds = (24_000, 1) if quick else (96_000, 3)
    with tempfile.TemporaryDirectory() as folder:
        # Each size has new patients, since copies would merge into the rows that they were copied from.
        tables = {size: Path(folder, f"{size}.csv") for size in ((usual,) if quick else (3_000, usual, 10 * usual))}
        for size, table in tables.items():
            periop("simulate", "--rows", size, "--seed", size, "--out", table)
        for name, (command, own, theirs) in JOBS.items():
            costs: dict[int, Cost] = {}
            for size, table in tables.items():
                ours, rival = (command, table, *OPTIONS, *own), (RIVAL, command, table, *theirs)
                if size == usual:
                    _check_agreement(_answer("-m", "cds_service", *ours, "--json"), _answer(*rival))
                if command == "compare" and size > usual:  # the rival would take minutes
                    costs[size] = periop(*ours)
                else:
                    costs[size], other = in_turn(partial(periop, *ours), partial(python, *rival), rounds=rounds)
                    yield _row(name, size, costs[size], "pandas and statsmodels", other.cpu_seconds, 2)
                if size > usual:
                    yield _row(name, size, costs[size], "ten times a tenth", 10 * costs[usual].cpu_seconds, 1)
            with_report = periop(command, tables[usual], *OPTIONS, *own, "--report", Path(folder, "report.html"))
            yield _row(f"{name}, with `--report`", usual, with_report)


def _answer(*arguments: object) -> Any:
    return json.loads(subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True).stdout)


def _check_agreement(ours: Any, theirs: Any) -> None:
    """The two did the same job. Centres are fitted by two methods, so they agree only roughly."""
    if "centres" in theirs:
        gaps = [a["effect"] - b["effect"] for a, b in zip(ours["centres"], theirs["centres"], strict=True)]
    else:
        gaps = [ours[name] - value for name, value in theirs.items() if isinstance(value, float)]
    if max(map(abs, gaps)) > (0.1 if "centres" in theirs else 1e-4):
        raise RuntimeError(f"The yardstick gives other answers, by {gaps}")


def _row(name: str, size: int, ours: Cost, *against: Any) -> Row:
    return Row(f"{name}, CPU", f"{size:,} rows", ours.cpu_seconds, *against)._replace(megabytes=ours.megabytes)


if __name__ == "__main__":
    main(rows)
