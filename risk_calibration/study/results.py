"""What a study found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from risk_calibration.measures import Measures
from risk_calibration.periods import Years
from risk_calibration.study import wording
from risk_calibration.study.benchmarks import Benchmark
from risk_calibration.study.cases import Case, Window
from risk_calibration.study.verdicts import Verdict
from risk_calibration.updating.methods import Start
from risk_calibration.updating.refusals import Flaw
from risk_scores.assessment import Json
from risk_scores.declaration import Score


class WithSubgroup(NamedTuple):
    """A revision on all rows, with subgroup as a variable."""

    window: Window
    coefficients: Mapping[str, float]
    flaws: list[Flaw]
    measures: Mapping[str, Measures]
    """On all rows, and on each subgroup."""

    def as_json(self) -> Json:
        tested = {name: each.in_brief() for name, each in self.measures.items()}
        return {**self.window.as_json(), "flaws": self.flaws, "coefficients": self.coefficients, "validation": tested}


@dataclass(frozen=True, kw_only=True)
class Study:
    score: Score | None
    outcome: str
    period: Years
    last_followed: int
    """The latest year whose outcomes are known well enough to fit on."""

    rows: int
    deaths: int
    start: Start
    cases: Sequence[Case]
    with_subgroup: Sequence[WithSubgroup]
    benchmarks: Sequence[Benchmark]
    verdicts: Mapping[str, Verdict]
    """For all rows, then for each subgroup."""

    cautions: Sequence[str]
    facts: Mapping[str, str]
    """What was analysed, for the report."""

    @property
    def conclusion(self) -> list[str]:
        """Which method suits these data, and why. The first paragraph is the answer."""
        return wording.conclusion(self)

    @property
    def whole_period(self) -> Benchmark | None:
        """The centres over all the years, under the published score."""
        return next((each for each in self.benchmarks if each.years == self.period), None)

    def cases_of(self, subgroup: str) -> list[Case]:
        return [case for case in self.cases if case.subgroup == subgroup]

    def as_json(self) -> Json:
        return {
            "conclusion": self.conclusion,
            "cautions": self.cautions,
            "score": self.score and self.score.id,
            "outcome": self.outcome,
            "period": self.period,
            "n": self.rows,
            "deaths": self.deaths,
            "cases": [each.as_json() for each in self.cases],
            "subgroup_as_variable": [each.as_json() for each in self.with_subgroup],
            "centres": [each.as_json() for each in self.benchmarks],
            "verdicts": {name: each.as_json() for name, each in self.verdicts.items()},
        }

    def report(self) -> str:
        """One HTML page."""
        from risk_calibration.study.report import report

        return report(self)
