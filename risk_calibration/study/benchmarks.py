"""The study's comparisons of centres: over the whole period, and in each year under each model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from risk_calibration.centres import Comparison, Unfollowed, fit_centres
from risk_calibration.centres import wording as centres_wording
from risk_calibration.periods import Years, is_within
from risk_calibration.reports.numbers import counted, listed
from risk_calibration.sample import NO_LABEL
from risk_calibration.solver import Floats, merge_equal
from risk_calibration.study.cases import ALL, Case, Window
from risk_calibration.study.rows import Rows
from risk_calibration.updating.methods import ORIGINAL
from risk_calibration.updating.refusals import Flaw
from risk_scores.assessment import Json
from risk_scores.errors import InputError
from risk_scores.local import Method

FOR_CENTRES = (Method.REVISION, Method.CLOSED_TEST, Method.BAYES)
"""Beside the published score. An intercept update or a recalibration cannot change a comparison of centres."""


class Benchmark(NamedTuple):
    model: str
    window: Window | None
    """What the model was fitted on. None for the published score."""

    years: Years
    flaws: list[Flaw]
    comparison: Comparison

    def as_json(self) -> Json:
        fitted = self.window.as_json() if self.window else {}
        return {"model": self.model, **fitted, "years": self.years, "flaws": self.flaws, **self.comparison.as_json()}


def compare_centres(rows: Rows, cases: Sequence[Case]) -> tuple[list[Benchmark], list[str]]:
    """The comparisons that `compare` would make, and what must be said of them."""
    if (centres := rows.sample.groups.get("centre")) is None:
        return [], []
    pool, lost = rows.pool, rows.lost
    merged = merge_equal([rows.sample.groups["year"], centres, pool.kind])
    deaths, counts, is_named = merged.total(pool.died), merged.total(), centres != NO_LABEL

    def compared(years: Years, coefficients: Floats) -> Comparison:
        chosen = (is_within(rows.sample, years) & is_named)[merged.rows]
        places, theirs = merged.rows[chosen], is_within(lost, years)
        unfollowed = Unfollowed(rows.log_odds_of_lost(coefficients)[theirs], lost.groups["centre"][theirs])
        log_odds = pool.everyone.log_odds(coefficients)[pool.kind[places]]
        return fit_centres(log_odds, deaths[chosen], centres[places], counts[chosen], unfollowed=unfollowed)

    try:
        whole = compared(rows.period, rows.start.coefficients)
    except InputError as error:
        # Nor by year: a revision would learn a backwards outcome, and so pass the check on it.
        return [], [f"Centres were not compared. {error}"]
    found = [Benchmark(ORIGINAL, None, rows.period, [], whole)]
    refused: dict[int, InputError] = {}
    for model, window, year, flaws, coefficients in _yearly_models(rows, cases):
        try:
            found.append(Benchmark(model, window, (year, year), flaws, compared((year, year), coefficients)))
        except InputError as error:
            refused.setdefault(year, error)
    if not rows.start.is_published:
        found = [
            each if each.window else each._replace(comparison=each.comparison.without_expected()) for each in found
        ]

    cautions = [*centres_wording.gaps(rows.given), *centres_wording.cautions(whole)]
    if not is_named.all():
        cautions.append(f"The centre is empty in {counted(int((~is_named).sum()), 'row')}: not compared.")
    if refused:
        first, years = min(refused), listed(list(map(str, sorted(refused))))
        cautions.append(f"Centres were not compared under every model in {years}. In {first}: {refused[first]}")
    return found, cautions


def _yearly_models(rows: Rows, cases: Sequence[Case]) -> Iterator[tuple[str, Window | None, int, list[Flaw], Floats]]:
    for year in rows.years:
        if rows.are_followed(ALL, (year, year)):
            yield ORIGINAL, None, year, [], rows.start.coefficients
    for case in cases:
        for method in FOR_CENTRES:
            trial = case.trials[method]
            yield method.value, case.window, case.window.test_year, trial.flaws, trial.fitted.coefficients
