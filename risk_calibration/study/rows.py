"""The rows of a study, merged once and then chosen by subgroup and years."""

import numpy as np

from risk_calibration.gaps import refuse_unrecorded_deaths, without_outcome
from risk_calibration.periods import Years, is_within
from risk_calibration.sample import MOST_EMPTY_OUTCOMES, Incomplete, Sample
from risk_calibration.solver import Floats, Mask
from risk_calibration.study.cases import ALL
from risk_calibration.updating import subgroups
from risk_calibration.updating.patients import Pool
from risk_calibration.updating.starts import factors_of, start_of
from risk_scores.errors import InputError


class Rows:
    def __init__(self, given: Sample, incomplete: Incomplete | str | None) -> None:
        if "year" not in given.groups:
            raise InputError("A study needs the column of years: name it with --year.")
        self.given, self.sample = given, given.for_fitting(incomplete)
        self.lost = without_outcome(given, incomplete)
        refuse_unrecorded_deaths(self.sample)
        self.years: list[int] = np.unique(self.sample.groups["year"]).tolist()
        self.period = self.years[0], self.years[-1]
        self.start, self.pool = start_of(self.sample), Pool.of(factors_of(self.sample), self.sample.outcome)
        self.subgroups, self._lost_subgroups = _subgroups(self.sample), _subgroups(self.lost)
        if ALL in self.subgroups:
            raise InputError(f"A subgroup is named {ALL!r}, which the study uses for every row. Rename it.")

    @property
    def names(self) -> list[str]:
        """What is studied: all rows, then each subgroup if there are several."""
        return [ALL, *(self.subgroups if len(self.subgroups) > 1 else ())]

    def of(self, name: str, years: Years) -> Mask:
        return is_within(self.sample, years) & self.subgroups.get(name, True)

    def are_followed(self, name: str, years: Years) -> bool:
        """Whether so few outcomes are empty that `update` and `compare` would take these rows alone."""
        empty = int((is_within(self.lost, years) & self._lost_subgroups.get(name, name == ALL)).sum())
        return not empty or empty <= MOST_EMPTY_OUTCOMES * (empty + int(self.of(name, years).sum()))

    def log_odds_of_lost(self, coefficients: Floats) -> Floats:
        log_odds: Floats = coefficients @ np.array([np.ones(len(self.lost)), *factors_of(self.lost)])
        return log_odds


def _subgroups(sample: Sample) -> dict[str, Mask]:
    return subgroups.split(sample.groups["subgroup"]) if "subgroup" in sample.groups else {}
