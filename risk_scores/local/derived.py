"""A points score that a hospital derived from its own outcomes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self, override

from risk_scores.assessment import Json
from risk_scores.declaration import OUTCOME_COLUMNS, Score
from risk_scores.equations import Logistic
from risk_scores.errors import InputError
from risk_scores.inputs import snake_case
from risk_scores.local import fields
from risk_scores.local.features import Feature, unseen_levels
from risk_scores.local.fields import Fields, Versioned
from risk_scores.published import SCORES

_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")
_MOST_FEATURES = 200
_IF_EMPTY = "range"
"""An empty value is unknown, and gives the range of its points. The file says so to whoever reads it elsewhere."""


@dataclass(frozen=True, kw_only=True)
class DerivedScore(Versioned):
    FORMAT: ClassVar[str] = "periop-cds/derived-score/1"

    id: str
    title: str
    outcome: str
    """As the card words it, such as "death"."""

    horizon: str
    """Such as "within 30 days"."""

    outcome_column: str
    population: str
    method: str
    rows: int
    deaths: int
    features: tuple[Feature, ...]
    equation: Logistic
    """From the points to the risk."""

    performance: Mapping[str, Any] = field(default_factory=dict)
    """On the rows that were held out."""

    details: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the method reports, for people to read."""

    def __post_init__(self) -> None:
        if not _ID.fullmatch(self.id):
            raise InputError(f"The id {self.id!r:.60} must be at most 40 small letters, digits and hyphens.")
        if self.id in SCORES:
            raise InputError(f"The id {self.id} is that of a published score.")
        if not 0 < len({snake_case(each.name) for each in self.features}) == len(self.features) <= _MOST_FEATURES:
            raise InputError(f"A score needs from 1 to {_MOST_FEATURES} features, each with a name of its own.")
        if not self.equation.slope > 0:
            raise InputError("The equation's slope must be above 0, so that risk rises with the points.")
        if len({term.label for term in self.score.terms}) < len(self.features):
            raise InputError("Two features would be shown under one label. Rename the column that is the table's own.")

    @classmethod
    def from_json(cls, plain: object) -> Self:
        given = Fields(plain)
        given.take("format", fields.one_of(cls.FORMAT))
        given.take("if_empty", fields.one_of(_IF_EMPTY))
        derived = cls(
            id=given.take("id", fields.text),
            title=given.take("title", fields.text),
            outcome=given.take("outcome", fields.text),
            horizon=given.take("horizon", fields.text),
            outcome_column=given.take("outcome_column", fields.text),
            population=given.take("population", fields.text),
            method=given.take("method", fields.text),
            rows=given.take("rows", fields.whole),
            deaths=given.take("deaths", fields.whole),
            features=given.take("features", fields.several(Feature.from_json)),
            equation=given.take("equation", _equation),
            performance=given.maybe("performance", fields.document) or {},
            details=given.maybe("details", fields.document) or {},
        )
        given.finish(derived.version)
        return derived

    def __reduce__(self) -> tuple[object, ...]:
        """Inputs are known by identity, so another process builds its own score."""
        return self.from_json, (self.to_json(),)

    @override
    def _content(self) -> Json:
        return fields.stated(
            id=self.id,
            title=self.title,
            outcome=self.outcome,
            horizon=self.horizon,
            outcome_column=self.outcome_column,
            population=self.population,
            method=self.method,
            rows=int(self.rows),
            deaths=int(self.deaths),
            features=[each.to_json() for each in self.features],
            if_empty=_IF_EMPTY,
            equation={name: float(value) for name, value in self.equation._asdict().items()},
            performance=dict(self.performance),
            details=dict(self.details),
        )

    @cached_property
    def score(self) -> Score:
        terms = tuple(each.table() for each in self.features)
        return Score(
            id=self.id,
            title=self.title,
            version=self.version,
            citation=f"Derived locally from {self.rows:,} rows, {self.deaths:,} with the outcome; not published",
            outcome=self.outcome,
            horizon=self.horizon,
            outcome_column=next((each for each in OUTCOME_COLUMNS if each == self.outcome_column), None),
            population=self.population,
            terms=terms,
            has_points=True,
            equation=self.equation,
            exclusions=tuple(provision for term in terms for provision in unseen_levels(term)),
            is_derived=True,
        )


def _equation(plain: object, name: str) -> Logistic:
    given = Fields(plain, name)
    equation = Logistic(given.take("intercept", fields.number), given.take("slope", fields.number))
    given.finish()
    return equation
