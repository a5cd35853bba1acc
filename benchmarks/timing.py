"""What the benchmarks share: timing two ways of doing a job in turn, and the table of their ratios."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float | None = None


class Row(NamedTuple):
    path: str
    size: str
    seconds: float
    against: str | None = None
    """The other way of doing the job, timed in the same run."""

    their_seconds: float | None = None
    goal: float | None = None
    """The least that their time over ours should be."""

    megabytes: float | None = None

    def __str__(self) -> str:
        ratio = self.their_seconds and self.their_seconds / self.seconds
        is_missed = ratio and self.goal and ratio < self.goal
        cells = (
            self.path,
            self.size,
            f"{1000 * self.seconds:.1f} ms" if self.seconds < 0.1 else f"{self.seconds:.2f} s",
            self.against,
            ratio and f"{ratio:.2f}",
            self.goal and f"{self.goal:.3g}{' **missed**' if is_missed else ''}",
            self.megabytes and f"{self.megabytes:.0f}",
        )
        return f"| {' | '.join(cell or '' for cell in cells)} |"


# A process's peak memory starts at its parent's, so the parent must be a small one.
_LAUNCHER = """
import os, sys, time
began, quiet = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


def python(*arguments: object) -> Cost:
    """A new interpreter, from start to finish. Memory is the peak of its largest process."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        raise RuntimeError(f"{arguments} failed: {run.stderr[-2000:]}")
    return Cost(*map(float, run.stdout.split()))


def periop(*arguments: object) -> Cost:
    return python("-m", "cds_service", *arguments)


def call(function: Callable[[], object]) -> Cost:
    """In this process."""
    began, cpu_began = time.perf_counter(), time.process_time()
    function()
    return Cost(time.perf_counter() - began, time.process_time() - cpu_began)


def in_turn(*ways: Callable[[], Cost], rounds: int = 3) -> list[Cost]:
    """Each way's median. They alternate, so that a machine whose speed drifts favours none."""
    costs = zip(*([way() for way in ways] for _ in range(rounds)), strict=True)
    return [Cost(*(field[0] and statistics.median(field) for field in zip(*own, strict=True))) for own in costs]


def print_table(rows: Iterable[Row]) -> None:
    print("| Path | Size | Time | Against | Times faster | Goal | Peak MB |\n|---|--:|--:|---|--:|--:|--:|")
    for row in rows:
        print(row, flush=True)


def main(rows: Callable[[bool], Iterable[Row]]) -> None:
    print_table(rows("--quick" in sys.argv))
