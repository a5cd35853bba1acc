"""Run the study on a sample."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from risk_calibration.centres import Comparison, fit_centres
from risk_calibration.measures import Measures
from risk_calibration.predictions import Predictions, Years, period_text
from risk_calibration.reports.numbers import counted
from risk_calibration.sample import NO_LABEL, Incomplete, Sample
from risk_calibration.solver import Floats, Mask, merge_equal, one_thread
from risk_calibration.study.cases import ALL, Case, Window, measured, run_case
from risk_calibration.study.verdicts import Verdict, judge
from risk_calibration.updating import subgroups
from risk_calibration.updating.bayes import Bayes
from risk_calibration.updating.held_out import brief
from risk_calibration.updating.methods import ORIGINAL, Refit, Start
from risk_calibration.updating.patients import Pool
from risk_calibration.updating.refusals import Flaw, flaws
from risk_calibration.updating.starts import factors_of, start_of
from risk_calibration.updating.years import in_years
from risk_scores.assessment import Json
from risk_scores.declaration import Score
from risk_scores.errors import InputError
from risk_scores.local import Method

type Progress = Callable[[str, int, int], None]
"""Is told what is being done, and how many of how many steps are done."""

WINDOWS = (1, 3)
FOR_CENTRES = (Method.REVISION, Method.CLOSED_TEST, Method.BAYES)
"""Beside the published score. An intercept update or a recalibration cannot change a comparison of centres."""


class WithSubgroup(NamedTuple):
    """A revision on all rows, with subgroup as a variable."""

    window: Window
    coefficients: Mapping[str, float]
    flaws: list[Flaw]
    measures: Mapping[str, Measures]
    """On all rows, and on each subgroup."""

    def as_json(self) -> Json:
        tested = {name: brief(each) for name, each in self.measures.items()}
        return {**self.window.as_json(), "flaws": self.flaws, "coefficients": self.coefficients, "validation": tested}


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


@dataclass(frozen=True, kw_only=True)
class Study:
    score: Score | None
    outcome: str
    period: Years
    rows: int
    deaths: int
    start: Start
    cases: Sequence[Case]
    with_subgroup: Sequence[WithSubgroup]
    benchmarks: Sequence[Benchmark]
    verdicts: Mapping[str, Verdict]
    """For all rows, then for each subgroup."""

    notes: Sequence[str]
    facts: Mapping[str, str]
    """What was analysed, for the report."""

    @property
    def whole_period(self) -> Benchmark | None:
        """The centres over all the years, under the published score."""
        return next((each for each in self.benchmarks if each.years == self.period), None)

    def cases_of(self, subgroup: str) -> list[Case]:
        return [case for case in self.cases if case.subgroup == subgroup]

    def as_json(self) -> Json:
        return {
            "score": self.score and self.score.id,
            "outcome": self.outcome,
            "period": self.period,
            "n": self.rows,
            "deaths": self.deaths,
            "notes": self.notes,
            "cases": [each.as_json() for each in self.cases],
            "subgroup_as_variable": [each.as_json() for each in self.with_subgroup],
            "centres": [each.as_json() for each in self.benchmarks],
            "verdicts": {name: each.as_json() for name, each in self.verdicts.items()},
        }


@one_thread()
def study(
    sample: Sample,
    *,
    windows: Iterable[int] = WINDOWS,
    years: Years | None = None,
    incomplete: Incomplete | str | None = None,
    bayes: Bayes | None = None,
    progress: Progress = lambda doing, done, total: None,
) -> Study:
    """The sample needs years. With subgroups it is also studied by subgroup, and with centres they are compared."""
    run = _Run(in_years(sample, years).for_fitting(incomplete), sorted(set(windows)), bayes)
    tasks = [(name, window) for name in run.groups for window in run.windows]
    cases: list[Case] = []
    for done, (name, window) in enumerate(tasks):
        progress(f"Fitting {name}, to test on {window.test_year}", done, len(tasks) + 1)
        cases += run.case(name, window)
    by_group = {name: own for name in run.groups if (own := [case for case in cases if case.subgroup == name])}
    if ALL not in by_group:
        raise InputError("No window of years holds both deaths and survivors, so nothing can be fitted.")
    progress("Fitting subgroups together, and comparing centres", len(tasks), len(tasks) + 1)
    return Study(
        score=sample.score,
        outcome=sample.outcome_name,
        period=run.period,
        rows=run.pool.everyone.size,
        deaths=run.pool.everyone.dead,
        start=run.start,
        cases=cases,
        with_subgroup=list(run.with_subgroup(by_group[ALL])),
        benchmarks=list(run.benchmarks(by_group[ALL])),
        verdicts={name: judge(own) for name, own in by_group.items()},
        notes=run.notes,
        facts=Predictions(run.sample).facts(),
    )


class _Run:
    def __init__(self, sample: Sample, lengths: Sequence[int], bayes: Bayes | None) -> None:
        if (years := sample.groups.get("year")) is None:
            raise InputError("A study needs the column of years: name it with --year.")
        self.sample, self.years, self.bayes, self.notes = sample, years, bayes, list(Predictions(sample).cautions())
        self.present: list[int] = np.unique(years).tolist()
        self.period = self.present[0], self.present[-1]
        self.windows = self._windows(lengths)
        self.start, self.pool = start_of(sample), Pool.of(factors_of(sample), sample.outcome)
        labels = sample.groups.get("subgroup")
        self.subgroups = {} if labels is None else subgroups.split(labels)
        if len(self.subgroups) == 1:
            self.notes.append("Every row is of one subgroup, so there are none to study apart.")
        if ALL in self.subgroups:
            raise InputError(f"A subgroup is named {ALL!r}, which the study uses for every row. Rename it.")
        self.groups = {ALL: np.ones(len(sample), np.bool_)} | (self.subgroups if len(self.subgroups) > 1 else {})

    def _windows(self, lengths: Sequence[int]) -> list[Window]:
        if not lengths or lengths[0] < 1:
            raise InputError("A window is at least one year.")
        windows = [
            Window(length, year)
            for length in lengths
            for year, earlier in zip(self.present[length:], self.present, strict=False)
            if year - earlier == length
        ]
        if not windows:
            raise InputError(
                f"A study needs {lengths[0] + 1} years in a row, to fit and then to test. "
                f"These rows are from {', '.join(map(str, self.present))}."
            )
        unused = sorted(set(lengths) - {window.years for window in windows})
        self.notes += [f"There are too few years in a row for a window of {length}." for length in unused]
        return windows

    def _rows(self, name: str, first: int, last: int) -> Mask:
        return self.groups[name] & (self.years >= first) & (self.years <= last)

    def case(self, name: str, window: Window) -> Iterator[Case]:
        fitted_on = self.pool.where(self._rows(name, window.first, window.last))
        tested_on = self.pool.where(self._rows(name, window.test_year, window.test_year))
        if fitted_on.events and tested_on.size:
            yield run_case(name, window, Refit(self.start, fitted_on, self.bayes), tested_on)
        else:
            lack = "no rows to test on" if not tested_on.size else "no deaths, or no survivors, to fit on"
            self.notes.append(
                f"Left out: {name} in {window.test_year} from {counted(window.years, 'year')}, with {lack}."
            )

    def with_subgroup(self, cases: Sequence[Case]) -> Iterator[WithSubgroup]:
        if len(self.subgroups) < 2:
            return
        start, factors = subgroups.as_variable(self.start, factors_of(self.sample), self.subgroups)
        pool = Pool.of(factors, self.sample.outcome)
        for window in (case.window for case in cases):
            refit = Refit(start, pool.where(self._rows(ALL, window.first, window.last)))
            coefficients = refit.revision.coefficients
            tested = {name: pool.where(self._rows(name, window.test_year, window.test_year)) for name in self.groups}
            yield WithSubgroup(
                window,
                dict(zip(start.terms, coefficients.tolist(), strict=True)),
                flaws(refit, Method.REVISION),
                {name: measured(patients, coefficients) for name, patients in tested.items() if patients.size},
            )

    def benchmarks(self, cases: Sequence[Case]) -> Iterator[Benchmark]:
        if (centres := self.sample.groups.get("centre")) is None:
            return
        if not (is_named := centres != NO_LABEL).all():
            self.notes.append(f"The centre is empty in {counted(int((~is_named).sum()), 'row')}: not compared.")
        merged = merge_equal([self.years, centres, self.pool.kind])
        deaths, counts = merged.total(self.pool.died), merged.total()
        for model, window, years, found, coefficients in self._models(cases):
            chosen = (self._rows(ALL, *years) & is_named)[merged.rows]
            rows = merged.rows[chosen]
            log_odds = self.pool.everyone.log_odds(coefficients)[self.pool.kind[rows]]
            try:
                comparison = fit_centres(log_odds, deaths[chosen], centres[rows], counts[chosen])
            except InputError as error:
                if (note := f"Centres were not compared in {period_text(years)}. {error}") not in self.notes:
                    self.notes.append(note)
            else:
                yield Benchmark(model, window, years, found, comparison)

    def _models(self, cases: Sequence[Case]) -> Iterator[tuple[str, Window | None, Years, list[Flaw], Floats]]:
        for period in (self.period, *((year, year) for year in self.present)):
            yield ORIGINAL, None, period, [], self.start.coefficients
        for case in cases:
            for method in FOR_CENTRES:
                trial, year = case.trials[method], case.window.test_year
                yield method.value, case.window, (year, year), trial.flaws, trial.fitted.coefficients
