"""A score's coefficients, as refitted on a hospital's own outcomes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, ClassVar, Self, override

from risk_scores.assessment import Json
from risk_scores.declaration import LocalFit, Score
from risk_scores.design import INTERCEPT, design_of
from risk_scores.errors import InputError, unknown_name
from risk_scores.inputs import snake_case
from risk_scores.local import fields
from risk_scores.local.fields import Fields, Versioned


class Method(StrEnum):
    INTERCEPT = "intercept"
    RECALIBRATION = "recalibration"
    REVISION = "revision"
    SHRINKAGE = "shrinkage"
    CLOSED_TEST = "closed-test"
    BAYES = "bayes"


class Subgroup(StrEnum):
    """The kinds of heart surgery that Siregar (2016) updated apart, and that the card can tell from an operation."""

    CABG = "cabg"
    AVR = "avr"
    AVR_CABG = "avr_cabg"
    OTHER = "other"

    @classmethod
    def name_for(cls, label: str) -> str:
        """Our name for a table's label, such as "AVR + CABG" or "Isolated CABG". Any other label stays as it is."""
        words = set(re.findall(r"[^\s_+&-]+", label.casefold())) - {"and", "with", "plus", "isolated"}
        return next((each.value for each in cls if words == set(each.split("_"))), label)


@dataclass(frozen=True, kw_only=True)
class Update(Versioned):
    FORMAT: ClassVar[str] = "periop-cds/update/1"

    score: str
    score_version: int | str
    equation: str | None = None
    """The key of the equation that it started from, for a score that has several."""

    method: Method
    outcome: str
    """The column that it was fitted on."""

    period: tuple[int, int] | None = None
    """The first and last year."""

    rows: int
    deaths: int
    coefficients: Mapping[str, float]
    """On the logit scale: the intercept, and every column of the score's design."""

    subgroup: str | None = None
    """It was fitted on this subgroup alone, and holds for no other."""

    subgroup_effects: Mapping[str, float] = field(default_factory=dict)
    """With subgroup as a variable: what each adds to the intercept, the reference's 0 included."""

    performance: Mapping[str, Any] = field(default_factory=dict)
    """Of a separate fit that held rows out."""

    details: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the method reports, for people to read."""

    def __post_init__(self) -> None:
        if self.subgroup and self.subgroup_effects:
            raise InputError("An update has either a subgroup or subgroup_effects, not both.")
        if not 0 < self.deaths < self.rows:
            raise InputError("deaths must be more than none, and fewer than rows.")

    @classmethod
    def from_json(cls, plain: object) -> Self:
        given = Fields(plain)
        given.take("format", fields.one_of(cls.FORMAT))
        update = cls(
            score=given.take("score", fields.text),
            score_version=given.take("score_version", _version),
            equation=given.maybe("equation", fields.text),
            method=given.take("method", fields.one_of(*Method)),
            outcome=given.take("outcome", fields.text),
            period=given.maybe("period", _period),
            rows=given.take("rows", fields.whole),
            deaths=given.take("deaths", fields.whole),
            coefficients=given.take("coefficients", fields.numbers_by_name),
            subgroup=given.maybe("subgroup", fields.text),
            subgroup_effects=given.maybe("subgroup_effects", fields.numbers_by_name) or {},
            performance=given.maybe("performance", fields.document) or {},
            details=given.maybe("details", fields.document) or {},
        )
        given.finish(update.version)
        return update

    @override
    def _content(self) -> Json:
        return fields.stated(
            score=self.score,
            score_version=self.score_version,
            equation=self.equation,
            method=self.method.value,
            outcome=self.outcome,
            period=[int(year) for year in self.period or ()],
            rows=int(self.rows),
            deaths=int(self.deaths),
            coefficients={name: float(value) for name, value in self.coefficients.items()},
            subgroup=self.subgroup,
            subgroup_effects={name: float(value) for name, value in self.subgroup_effects.items()},
            performance=dict(self.performance),
            details=dict(self.details),
        )

    @property
    def subgroups(self) -> tuple[str, ...]:
        """Those that it holds for. Empty if it holds for every patient."""
        return (self.subgroup,) if self.subgroup else tuple(self.subgroup_effects)

    def subgroup_of(self, label: str) -> str | None:
        """The one of `subgroups` that a table's label names."""
        spelt = snake_case(Subgroup.name_for(label))
        return next((name for name in self.subgroups if snake_case(name) == spelt), None)

    def model(self, score: Score, subgroup: str | None = None) -> Score:
        """An ordinary score that gives the local risk. With subgroup as a variable, each subgroup has its own."""
        if score.id != self.score:
            raise InputError(f"It updates {self.score}, not {score.id}.")
        if score.version != self.score_version:
            raise InputError(f"It updates version {self.score_version} of {score.id}, which is now {score.version}.")
        if score.equations and not self.equation:
            raise InputError(f"It does not say which equation of {score.id} it started from.")
        design = design_of(score.using(self.equation) if self.equation else score)
        if unknown := [name for name in self.coefficients if name not in design.coefficients]:
            raise unknown_name(f"{score.id} term", unknown[0], design.coefficients)
        if absent := [name for name in design.coefficients if name not in self.coefficients]:
            raise InputError(f"It has no coefficient for {', '.join(absent)}.")
        if (self.subgroup_effects or (self.subgroup and subgroup)) and subgroup not in self.subgroups:
            raise InputError(f"It holds only for the subgroups {', '.join(self.subgroups)}.")
        effect = self.subgroup_effects.get(subgroup or "", 0)
        return design.model({**self.coefficients, INTERCEPT: self.coefficients[INTERCEPT] + effect})

    def riding_on(self, score: Score, subgroup: str | None = None) -> Score:
        """The score as published, whose assessments also hold the local risk."""
        own = (subgroup or self.subgroup) if self.subgroups else None
        model = replace(self.model(score, subgroup), title=f"local {score.title}")
        return replace(score, local=LocalFit(model, self, own))


def _version(value: object, name: str) -> int | str:
    return fields.text(value, name) if isinstance(value, str) else fields.whole(value, name)


def _period(value: object, name: str) -> tuple[int, int]:
    match fields.several(fields.whole)(value, name):
        case (first, last) if first <= last:
            return first, last
    raise InputError(f"{name} must be the first year and the last.")
