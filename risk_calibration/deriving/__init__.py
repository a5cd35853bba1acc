"""Derive a new points score from a table, by the methods that made the published ones.

It needs the `derive` extra, and so Python 3.14. The file that it writes needs neither.

    derivation = derive("cohort.csv", "died_30d", Plan(split_by_time="year"))
    derivation.write("score.json")

`material` reads and screens the columns, `choosing` is Chae's search, `points` turns bins into points, and `summary`
and `report` put a `Derivation` into words.
"""

from risk_calibration.deriving.derivation import Derivation
from risk_calibration.deriving.plan import Plan
from risk_calibration.deriving.steps import derive

__all__ = ["Derivation", "Plan", "derive"]
