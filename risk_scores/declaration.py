"""What it takes to declare a score."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from risk_scores.equations import Equation, LogScore
from risk_scores.errors import InputError, unknown_name
from risk_scores.inputs import Criterion, Input, snake_case
from risk_scores.numbers import Derived
from risk_scores.span import Span
from risk_scores.terms import Term

if TYPE_CHECKING:
    from risk_scores.local.update import Update


class Quote(NamedTuple):
    """A risk as people are told it. Where a paper gives only a band or a bound, so do we."""

    probability: float
    qualifier: Literal["under", "about", "more than"] | None = None


class Band(NamedTuple):
    """A published group of totals, and what is quoted for it in place of the equation's value."""

    lowest: float
    highest: float
    name: str | None = None
    quote: Quote | None = None


class Provision(NamedTuple):
    """Something that must be said when a criterion holds."""

    criterion: Criterion
    text: str
    essential: bool = False
    """An exclusion that holds for most patients, so there is no result while its input could not be read."""


class Offer(NamedTuple):
    """When and how a score is shown after surgery. The operation's own day is day 0."""

    days: Span
    moment: str
    """Its place in the patient's course, such as "Day 5"."""

    headline: str | None = None
    """For a card's one line, where the title, outcome and horizon are too long."""

    provisional_through_day: int | None = None


type OutcomeColumn = Literal["died_in_hospital", "died_7d", "died_30d"]

OUTCOME_COLUMNS: tuple[OutcomeColumn, ...] = get_args(OutcomeColumn.__value__)


class LocalFit(NamedTuple):
    """A hospital's update, as it rides on the score that it updates."""

    model: Score
    """The same inputs under the local coefficients."""

    update: Update
    subgroup: str | None
    """The kind of operation for which `model` holds, where it does not hold for all."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Score:
    id: str
    title: str
    version: int | str
    """Rises whenever the same inputs would give another result. A derived score's is the digest of its file."""

    citation: str
    outcome: str
    horizon: str
    outcome_column: OutcomeColumn | None
    """The column of a cohort that holds the outcome, if one does."""

    if_alive_at_one_week: bool = False
    """Those who died in the first week are no part of its population."""

    population: str
    performance: str | None = None

    terms: tuple[Term, ...]
    has_points: bool
    low_is_bad: bool = False
    """Risk falls as the total rises."""

    equation: Equation | None
    equations: Mapping[str, LogScore] = field(default_factory=dict)
    """Those that a site may choose from, where the paper gives several."""

    bands: tuple[Band, ...] = ()
    decimals: int | None = None
    """Decimals of the percentage, for a score that users compare with an official calculator."""

    remark: str | None = None
    """Said with every result."""

    normal_if_unmeasured: tuple[Term, ...] = ()
    """Terms that the study scored as normal where they were not measured."""

    offer: Offer | None = None
    """For a score that is used after surgery."""

    optional: bool = False
    """It is on no card until a site turns it on."""

    exclusions: tuple[Provision, ...]
    caveats: tuple[Provision, ...] = ()
    overestimates: bool = False
    """Known to be too high today: shown for reference, and never a reason to warn."""

    substitutes: tuple[str, ...] = ()
    """What stands in for parts of the paper that were not available."""

    judgements: tuple[str, ...] = ()
    """What we chose where the sources are silent or differ."""

    is_derived: bool = False
    """Made from a hospital's own outcomes, and never published."""

    local: LocalFit | None = None

    @cached_property
    def factors(self) -> tuple[Input, ...]:
        """The inputs that bear on the total. A derived one follows those that it is worked out from."""
        ordered: list[Input] = []
        for each in (each for term in self.terms for each in term.inputs):
            ordered += (*each.sources, each) if isinstance(each, Derived) else (each,)
        return tuple(dict.fromkeys(ordered))

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """The factors, then the inputs that only decide whether the score applies."""
        others = (provision.criterion.input for provision in self.exclusions + self.caveats)
        return tuple(dict.fromkeys((*self.factors, *others)))

    @cached_property
    def scale(self) -> Span:
        """The least and the greatest total."""
        limits = {each.name: each.limits for each in self.factors}
        return Span(*map(sum, zip(*(term.weight(limits) for term in self.terms), strict=True)))

    @property
    def prediction(self) -> str:
        """Such as "death within 30 days"."""
        return f"{self.outcome} {self.horizon}"

    @property
    def equation_name(self) -> str | None:
        return self.equation.name if isinstance(self.equation, LogScore) else None

    @property
    def equation_key(self) -> str | None:
        """What `using` takes to choose the equation that is in use."""
        return next((key for key, equation in self.equations.items() if equation == self.equation), None)

    def using(self, equation: str) -> Score:
        if not self.equations:
            raise InputError(f"{self.id} has no choice of equation.")
        if snake_case(equation) not in self.equations:
            raise unknown_name(f"{self.id} equation", equation, self.equations)
        return replace(self, equation=self.equations[snake_case(equation)])

    def risk_of(self, total: Span) -> Span | None:
        return Span(*sorted(map(self.equation.probability, total))) if self.equation else None

    def band(self, total: float) -> Band | None:
        return next((band for band in self.bands if band.lowest <= total <= band.highest), None)

    def quote(self, total: float) -> Quote | None:
        if (band := self.band(total)) and band.quote:
            return band.quote
        return Quote(self.equation.probability(total)) if self.equation else None
