"""A score's inputs: flags and choices here, and the rest in `numbers`.

Every value is a `Span` of numbers, whatever its kind. Comparing an input with a number gives a `Criterion`,
so that a score reads like its paper: `LVEF < 30`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, override

from risk_scores.errors import InputError
from risk_scores.span import EDGE_TOLERANCE, NO, YES, Span

type Spans = Mapping[str, Span]
"""Values by input name."""


class Criterion(NamedTuple):
    """`start <= value < stop`, with the tolerance at the edges already applied."""

    input: Input
    start: float
    stop: float
    text: str

    def is_certain(self, spans: Spans) -> bool:
        """Written with `&`, so that it also runs on arrays."""
        low, high = spans[self.input.name]
        return (low >= self.start) & (high < self.stop)


@dataclass(frozen=True, eq=False)
class Input(ABC):
    name: str
    label: str
    definition: str

    @property
    @abstractmethod
    def limits(self) -> Span:
        """Every plausible value: the span of an input that is unknown."""

    @property
    @abstractmethod
    def accepts(self) -> str:
        """The values that may be typed, for a person to read."""

    @abstractmethod
    def read(self, text: str) -> Span:
        """Understand a typed value, or raise `InputError`."""

    @abstractmethod
    def show(self, span: Span) -> str:
        """Write a value for a person. `read` takes it back."""

    def _refuse(self) -> InputError:
        return InputError(f"is not one of the values that it takes: {self.accepts}")

    def _criterion(self, start: float, stop: float, relation: str, edge: float) -> Criterion:
        return Criterion(self, start, stop, f"{self.name} {relation} {self.show(Span.point(edge))}")

    def __lt__(self, edge: float) -> Criterion:
        return self._criterion(-math.inf, edge - EDGE_TOLERANCE, "<", edge)

    def __le__(self, edge: float) -> Criterion:
        return self._criterion(-math.inf, edge + EDGE_TOLERANCE, "≤", edge)

    def __gt__(self, edge: float) -> Criterion:
        return self._criterion(edge + EDGE_TOLERANCE, math.inf, ">", edge)

    def __ge__(self, edge: float) -> Criterion:
        return self._criterion(edge - EDGE_TOLERANCE, math.inf, "≥", edge)

    def _equals(self, value: float) -> Criterion:
        return self._criterion(value - EDGE_TOLERANCE, value + EDGE_TOLERANCE, "=", value)


ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), YES) | dict.fromkeys(("no", "n", "false", "0"), NO)


@dataclass(frozen=True, eq=False)
class Flag(Input):
    """Yes or no. A diagnosis or past event is absent unless charted; a judgement is unknown."""

    _: KW_ONLY
    absent_unless_charted: bool = True

    @property
    @override
    def limits(self) -> Span:
        return Span(0, 1)

    @property
    @override
    def accepts(self) -> str:
        return "yes or no"

    @property
    def yes(self) -> Criterion:
        return self._equals(1)

    @property
    def no(self) -> Criterion:
        return self._equals(0)

    @override
    def read(self, text: str) -> Span:
        if (answer := ANSWERS.get(text.strip().casefold())) is None:
            raise self._refuse()
        return answer

    @override
    def show(self, span: Span) -> str:
        return {YES: "yes", NO: "no"}.get(span, "unknown")


def is_absent_unless_charted(of: Input) -> bool:
    return isinstance(of, Flag) and of.absent_unless_charted


def snake_case(text: str) -> str:
    return "_".join(text.casefold().replace("-", " ").split())


@dataclass(frozen=True, eq=False)
class Choice(Input):
    """One of several levels, held as its place from 1. They run from least to most risk, so a span of
    them has a meaning. The levels of a `graded` choice are Roman numerals, and may be typed as digits."""

    levels: tuple[str, ...]
    _: KW_ONLY
    graded: bool = False

    @property
    @override
    def limits(self) -> Span:
        return Span(1, len(self.levels))

    @property
    @override
    def accepts(self) -> str:
        return ", ".join(self.levels) + (f", or 1 to {len(self.levels)}" if self.graded else "")

    def span(self, first: str, last: str | None = None) -> Span:
        """One level, or those from `first` to `last`."""
        return Span(self.levels.index(first) + 1, self.levels.index(last or first) + 1)

    def is_(self, level: str) -> Criterion:
        return self._equals(self.span(level).low)

    @override
    def read(self, text: str) -> Span:
        places = {snake_case(level): place for place, level in enumerate(self.levels, 1)}
        if not self.graded and (place := places.get(snake_case(text))):
            return Span.point(place)
        if self.graded:
            places |= {str(place): place for place in places.values()}
            text = text.replace("-", " to ")
        ends = [places.get(end, 0) for end in snake_case(text).split("_to_", 1)]
        if not 0 < ends[0] <= ends[-1]:
            raise self._refuse()
        return Span(ends[0], ends[-1])

    @override
    def show(self, span: Span) -> str:
        first, last = (self.levels[int(end) - 1] for end in span)
        return first if span.is_point else f"{first} to {last}"
