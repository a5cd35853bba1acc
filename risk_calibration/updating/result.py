"""A fitted update: what it says of itself, and its file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from risk_calibration.documents import save_json
from risk_calibration.periods import Years, period_text
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.measure_tables import HELD_OUT, listing
from risk_calibration.reports.numbers import counted, fixed
from risk_calibration.updating.held_out import Performance
from risk_calibration.updating.methods import short_name
from risk_scores.assessment import Json
from risk_scores.declaration import Score
from risk_scores.design import INTERCEPT
from risk_scores.errors import InputError
from risk_scores.local import Method, Update


@dataclass(frozen=True, kw_only=True)
class Updated:
    score: Score | None
    """None for a model that was given as a matrix."""

    outcome: str
    method: Method
    period: Years | None
    subgroup: str | None
    rows: int
    deaths: int
    published: Mapping[str, float]
    """Empty for a score with no equation."""

    coefficients: Mapping[str, float]
    subgroup_effects: Mapping[str, float]
    fixed_terms: tuple[str, ...]
    """Factors that were the same for every patient."""

    reversed_terms: tuple[str, ...]
    """Factors that now move the risk the other way."""

    details: Json
    """What the method reports of itself."""

    performance: Performance
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    """What a committee must read before it approves."""

    @property
    def file(self) -> Update:
        """`file.model(score)` is an ordinary score that gives the local risk."""
        if self.score is None:
            raise InputError("Only the update of a score has a file. Take this model's `coefficients`.")
        said = {
            "fixed_terms": self.fixed_terms,
            "reversed_terms": self.reversed_terms,
            "cautions": self.cautions,
            "notes": self.notes,
        }
        return Update(
            score=self.score.id,
            score_version=self.score.version,
            equation=self.score.equation_key,
            method=self.method,
            outcome=self.outcome,
            period=self.period,
            rows=self.rows,
            deaths=self.deaths,
            coefficients=self.coefficients,
            subgroup=self.subgroup,
            subgroup_effects=self.subgroup_effects,
            performance=self.performance.as_json(),
            details=self.details | {name: list(lines) for name, lines in said.items()},
        )

    def save(self, path: str | Path) -> None:
        save_json(path, self.file.to_json())

    @property
    def headline(self) -> str:
        period = self.period and period_text(self.period)
        scope = ", ".join(
            filter(None, (counted(self.rows, "row"), counted(self.deaths, "death"), period, self.subgroup))
        )
        return f"{self.score.title if self.score else 'The model'}, updated by {self.method}: {scope}."

    def tables(self) -> Iterator[Table]:
        """The coefficients that changed, and the performance."""
        changed = {name: value for name, value in self.coefficients.items() if value != self.published.get(name)}
        rows = [
            (name, fixed(self.published.get(name), 3), fixed(value, 3), "reversed" * (name in self.reversed_terms))
            for name, value in (changed or {INTERCEPT: self.coefficients[INTERCEPT]}).items()
        ]
        rows += [
            (f"subgroup {name}", fixed(None), fixed(value, 3), "") for name, value in self.subgroup_effects.items()
        ]
        rest = "The others are as published." * (len(changed) < len(self.coefficients))
        yield Table("Coefficients, in log odds", ("Term", "Published", "Local", ""), rows, rest)

        held = self.performance
        models = {**held.rivals, self.method: held.updated}
        named = [(short_name(name), measures) for name, measures in models.items()]
        yield listing(f"On held-out rows: {held.held_out}", "Model", named, HELD_OUT)
