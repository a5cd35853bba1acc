"""Derive a new points score from a table, by the methods that made the published ones.

It needs the `derive` extra, and so Python 3.14. The file that it writes needs neither.

    derivation = derive("cohort.csv", "died_30d", Plan(split_by_time="year"))
    derivation.save("score.json")

`material` reads and screens the columns, `choosing` is Chae's search, `points` turns bins into points, and `wording`,
`tables` and `report` put a `Derivation` into words.
"""

try:
    from risk_calibration.deriving.derivation import Derivation
    from risk_calibration.deriving.plan import Plan
    from risk_calibration.deriving.running import derive
except ModuleNotFoundError as error:
    error.add_note("Deriving needs the derive extra on Python 3.14: OptBinning does not install on a later one yet.")
    raise

__all__ = ["Derivation", "Plan", "derive"]
