"""Which method suits the data: the simplest that predicted the following years as well as the best did."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from risk_calibration.distributions import Z
from risk_calibration.measures import Measures
from risk_calibration.solver import Floats
from risk_calibration.study.cases import Case
from risk_calibration.updating.methods import ORIGINAL
from risk_calibration.updating.patients import tally_under
from risk_calibration.updating.refusals import Flaw
from risk_scores.assessment import Json
from risk_scores.local import Method

SIMPLEST_FIRST = (
    ORIGINAL,
    Method.INTERCEPT,
    Method.RECALIBRATION,
    Method.BAYES,
    Method.SHRINKAGE,
    Method.CLOSED_TEST,
    Method.REVISION,
)
"""By how far each lets chance in one hospital's data move the published coefficients."""


class Candidate(NamedTuple):
    """A method on a window, over all the test years. The first three measures are means of the years'."""

    method: str
    window: int | None
    """None for the published score."""

    auc: float | None
    citl: float | None
    slope: float | None
    log_loss: float
    excess: float
    """Its log loss above the best of those with no flaw."""

    excess_se: float
    flaws: list[Flaw]


class Verdict(NamedTuple):
    test_years: list[int]
    """Those that every window reaches, so that all candidates face the same patients."""

    deaths: int
    candidates: list[Candidate]
    best: Candidate | None
    chosen: Candidate | None
    """None where `update` would refuse every method, or the best ranks patients no better than chance."""

    def as_json(self) -> Json:
        return {
            "method": self.chosen and self.chosen.method,
            "window": self.chosen and self.chosen.window,
            "test_years": self.test_years,
            "deaths": self.deaths,
            "candidates": [each._asdict() for each in self.candidates],
        }


def judge(cases: Sequence[Case]) -> Verdict:
    """From the cases of one subgroup. "As well" is within the 95% interval of the difference, paired by patient."""
    by_window: dict[int, dict[int, Case]] = {}
    for case in cases:
        by_window.setdefault(case.window.years, {})[case.window.test_year] = case
    # Where deaths are so rare that the windows share no test year, the shorter ones drop out.
    while not (years := sorted(set.intersection(*map(set, by_window.values())))):
        del by_window[min(by_window)]
    entrants = {
        (method, None if method == ORIGINAL else window): [own[year] for year in years]
        for method in cases[0].trials
        for window, own in by_window.items()
    }
    tested = [case.tested_on for case in next(iter(entrants.values()))]
    weights = np.concatenate([part for each in tested for part in (each.deaths, each.counts - each.deaths)])
    losses = {key: _losses(key[0], own) for key, own in entrants.items()}
    found = {
        key: [flaw for flaw in Flaw if any(flaw in case.trials[key[0]].flaws for case in own)]
        for key, own in entrants.items()
    }
    least = losses[min(entrants, key=lambda key: (bool(found[key]), weights @ losses[key]))]

    candidates = []
    for (method, window), own in entrants.items():
        measures, loss = [case.trials[method].measures for case in own], losses[method, window]
        excess = float(np.average(loss - least, weights=weights))
        candidates.append(
            Candidate(
                method,
                window,
                _mean(each.auc for each in measures),
                _mean(each.citl for each in measures),
                _mean(each.slope for each in measures),
                float(np.average(loss, weights=weights)),
                excess,
                math.sqrt(weights @ np.square(loss - least - excess)) / float(weights.sum()),
                found[method, window],
            )
        )
    best, chosen = _best_and_chosen(candidates)
    if best and not _beats_chance(best.method, entrants[best.method, best.window]):
        chosen = None
    return Verdict(years, sum(each.dead for each in tested), candidates, best, chosen)


def _beats_chance(method: str, cases: Sequence[Case]) -> bool:
    models = ((case.tested_on, case.trials[method].fitted.coefficients) for case in cases)
    return Measures.of_ranking(tally_under(models)).beats_chance


def _best_and_chosen(candidates: Sequence[Candidate]) -> tuple[Candidate, Candidate] | tuple[None, None]:
    """The chosen one is the simplest method that matches the best, on the window on which that method did best."""
    sound = [each for each in candidates if not each.flaws]
    if all(each.method == ORIGINAL for each in sound):
        return None, None
    sound.sort(key=lambda each: (round(each.excess, 10), SIMPLEST_FIRST.index(each.method)))
    method = min((each.method for each in sound if each.excess <= Z * each.excess_se + 1e-10), key=SIMPLEST_FIRST.index)
    return sound[0], next(each for each in sound if each.method == method)


def _losses(method: str, cases: Sequence[Case]) -> Floats:
    """For each kind of patient, the log loss of a death and then of a survival."""
    predicted = (case.tested_on.log_odds(case.trials[method].fitted.coefficients) for case in cases)
    return np.logaddexp(0, np.concatenate([part for log_odds in predicted for part in (-log_odds, log_odds)]))


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
