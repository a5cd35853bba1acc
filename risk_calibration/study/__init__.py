"""Siregar (2016) from end to end: every method fitted on earlier years and tested on the next, and the centres.

    found = study(read_sample("registry.csv", "euroscore-logistic", "died", year="year", subgroup="subgroup"))
    found.verdicts["all"].chosen

It builds on `updating` and `centres`. `report` and `plots` load matplotlib, so import them only when they are needed.
"""

from risk_calibration.study.running import WINDOWS, Study, study

__all__ = ["WINDOWS", "Study", "study"]
