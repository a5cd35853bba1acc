"""Siregar (2016) from end to end: every method fitted on earlier years and tested on the next, and the centres.

    found = study(read_sample("registry.csv", "euroscore-logistic", "died", year="year", subgroup="subgroup"))
    found.verdicts["all"].chosen

It builds on `updating` and `centres`. Only `report` and `plots` load matplotlib.
"""

from risk_calibration.study.results import Study
from risk_calibration.study.running import WINDOWS, study

__all__ = ["WINDOWS", "Study", "study"]
