"""Time `periop study`, `periop update` and one fit, beside statsmodels and glum. All times are CPU time.

    python benchmarks/updating.py [--quick] [REGISTRY]

REGISTRY is a CSV with the columns of `periop simulate`, which makes one by default.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import Cost, Row, call, in_turn, periop, print_table, python

from risk_calibration.sample import Sample, read_sample
from risk_calibration.simulation import simulate_registry
from risk_calibration.solver import Floats, one_thread
from risk_calibration.study import study
from risk_calibration.updating import Bayes, update
from risk_calibration.updating.methods import Refit
from risk_calibration.updating.patients import Pool
from risk_calibration.updating.starts import factors_of, start_of

RIVAL = Path(__file__).with_name("updating_statsmodels.py")
SCORE = "euroscore-logistic"
OPTIONS = "--score", SCORE, "--outcome", "died"
GROUPS = "--year", "year", "--subgroup", "subgroup", "--centre", "centre"


def rows(quick: bool, registry: Path | None = None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = pl.read_csv(registry) if registry else simulate_registry(24_000 if quick else 96_000, seed=7)
        table.write_csv(usual := folder / "usual.csv")
        size, rounds = f"{len(table):,} rows", 1 if quick else 3

        def updating(path: Path) -> Cost:
            return periop("update", path, *OPTIONS, "--out", folder / "update.json")

        def studying(path: Path, *options: object) -> Cost:
            return periop("study", path, *OPTIONS, *GROUPS, *options)

        rival = partial(python, RIVAL, "update", usual, folder / "theirs.json")
        updated, theirs = in_turn(partial(updating, usual), rival, rounds=rounds)
        _check_agreement(folder / "update.json", folder / "theirs.json")
        yield _row("`periop update`", size, updated, "pandas and statsmodels", theirs, 2)

        (studied,) = in_turn(partial(studying, usual), rounds=rounds)
        theirs = python(RIVAL, "study", usual, folder / "theirs.json")
        yield _row("`periop study`", size, studied, "statsmodels, the methods alone", theirs)
        yield _row("`periop study --report`", size, studying(usual, "--report", folder / "study.html"))
        yield from _in_python(table, size)
        if not quick:
            # New patients, since copies would merge into the rows that they were copied from.
            simulate_registry(10 * len(table), seed=8).write_csv(large := folder / "large.csv")
            for path, run, once in (("update", updating, updated), ("study", studying, studied)):
                ten_times = once._replace(cpu_seconds=10 * once.cpu_seconds)
                yield _row(
                    f"`periop {path}`", f"{10 * len(table):,} rows", run(large), "ten times a tenth", ten_times, 1
                )


def _in_python(table: pl.DataFrame, size: str) -> Iterator[Row]:
    sample = read_sample(table, SCORE, "died", year="year", subgroup="subgroup", centre="centre")
    for job in (update, study):
        yield _row(f"`{job.__name__}(sample)`", size, *in_turn(partial(call, partial(job, sample))))
    if sys.version_info < (3, 15):  # glum has no later build
        yield from _one_fit(sample, size)


def _one_fit(sample: Sample, size: str) -> Iterator[Row]:
    """From the table's rows, so our time includes merging them. The prior is a ridge about the published score."""
    from glum import GeneralizedLinearRegressor

    start, factors = start_of(sample), factors_of(sample)
    design = np.column_stack([np.ones(len(sample)), *factors])
    for method, penalty in (("revision", 0), ("bayes", 1 / Bayes().sd ** 2 / len(sample))):
        model = GeneralizedLinearRegressor(family="binomial", alpha=penalty, fit_intercept=False, gradient_tol=1e-8)

        def by_us(method: str = method) -> Floats:
            return Refit(start, Pool.of(factors, sample.outcome).everyone).by(method).coefficients

        by_glum = partial(model.fit, design, sample.outcome, offset=design @ start.coefficients)
        with one_thread():
            np.testing.assert_allclose(by_us(), start.coefficients + by_glum().coef_, atol=1e-4)
            ours, theirs = in_turn(partial(call, by_us), partial(call, by_glum), rounds=7)
        yield _row(f"One fit, {method}", size, ours, "glum", theirs, 2)


def _check_agreement(*files: Path) -> None:
    ours, theirs = (json.loads(file.read_text("utf-8"))["coefficients"] for file in files)
    np.testing.assert_allclose([ours[name] for name in theirs], list(theirs.values()), atol=1e-4)


def _row(
    path: str, size: str, ours: Cost, against: str | None = None, theirs: Cost | None = None, goal: float | None = None
) -> Row:
    return Row(f"{path}, CPU", size, ours.cpu_seconds, against, theirs and theirs.cpu_seconds, goal, ours.megabytes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", nargs="?", type=Path)
    parser.add_argument("--quick", action="store_true")
    print_table(rows(**vars(parser.parse_args())))
