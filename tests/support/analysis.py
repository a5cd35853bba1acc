"""Small made-up tables for the tests of `validate` and `compare`."""

import numpy as np
import polars as pl

EUROSCORE = "euroscore-logistic"


def saps3_risk(points):
    """Moreno's global equation."""
    return 1 / (1 + np.exp(32.6659 - 7.3068 * np.log(np.asarray(points) + 20.5958)))


def icu(rows=2000, *, odds=(1, 1, 1, 1, 1), seed=0):
    """SAPS 3 totals from units "Unit 1" and up, in each of which the odds of death are so many times the published."""
    random = np.random.default_rng(seed)
    points, unit = random.integers(25, 85, rows), np.arange(rows) % len(odds)
    raised = saps3_risk(points) * np.take(odds, unit)
    died = random.random(rows) < raised / (raised + 1 - saps3_risk(points))
    return pl.DataFrame({"total": points, "unit": [f"Unit {each + 1}" for each in unit], "died": died.astype(int)})


def surgery(*groups):
    """For S-MPM. A group is an ASA class (or None), its patients who survived, who died, and of unknown fate."""
    rows = [
        (asa, "intermediate", "no", died)
        for asa, *numbers in groups
        for died, number in zip((0, 1, None), numbers, strict=True)
        for _ in range(number)
    ]
    schema = {"asa": pl.Int8, "procedure_risk": pl.String, "emergency": pl.String, "died_30d": pl.Int8}
    return pl.DataFrame(rows, schema, orient="row")


def saved_table(path, table):
    table.write_csv(path)
    return path
