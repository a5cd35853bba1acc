"""Inputs that are numbers: measured, or worked out from others."""

import math
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, override

from risk_scores.errors import InputError
from risk_scores.inputs import Input, Spans
from risk_scores.span import EDGE_TOLERANCE, STRICT_STEP, Span
from risk_scores.units import Units

# A comma before exactly three digits could group thousands, so it is not read as a decimal comma.
_DIGITS = r"-?(?:\d++(?:\.\d++|,(?!\d{3}(?!\d))\d++)?|\.\d++)(?:[eE][+-]?\d++)?"
_WRITTEN_NUMBER = re.compile(
    rf"(?P<comparator>[<>]=?|[≤≥])?\s*+(?P<low>{_DIGITS})"
    rf"(?:\s*+%?\s*+(?:-|\N{{EN DASH}}|to)\s*+(?P<high>{_DIGITS}))?\s*+(?P<unit>[^\d\s,.].*)?"
)


class Reading(NamedTuple):
    """A number as it was written, before its unit is converted."""

    low: float
    high: float
    comparator: str | None = None
    unit: str | None = None

    @classmethod
    def parse(cls, text: str) -> Reading | None:
        """Read "1.4", "1,4 mg/dL", "<20" or "30-35%"."""
        if not (written := _WRITTEN_NUMBER.fullmatch(text.strip())):
            return None
        low, high = (float(end.replace(",", ".")) for end in (written["low"], written["high"] or written["low"]))
        return cls(low, high, written["comparator"], written["unit"])


@dataclass(frozen=True, eq=False)
class Number(Input):
    """A measurement. A `whole` one, such as age, is cut down to completed units."""

    units: Units
    plausible: Span
    _: KW_ONLY
    whole: bool = False

    @property
    @override
    def limits(self) -> Span:
        return self.plausible

    @property
    @override
    def accepts(self) -> str:
        return self.show(self.plausible)

    def convert(self, reading: Reading) -> Span:
        """The reading in the declared unit, with a bound kept as a span. Never guesses from magnitude."""
        low, high = self._bounded(*self.in_declared_unit(reading), reading.comparator)
        if not self.is_plausible(low, high):
            raise InputError(f"is implausible, outside {self.accepts}")
        return Span(math.floor(low), math.floor(high)) if self.whole else Span(low, high)

    def in_declared_unit(self, reading: Reading) -> Span:
        """Arithmetic alone, so that it also runs on arrays."""
        conversion = self.units.conversion(reading.unit or self.units.declared)
        if conversion is None:
            raise InputError(f"has a unit that does not convert to {self.units.declared or 'a plain number'}")
        return Span(conversion.apply(reading.low), conversion.apply(reading.high))

    def is_plausible(self, low: float, high: float) -> bool:
        """Written with `&`, so that it also runs on arrays."""
        least, most = self.plausible
        return (least - EDGE_TOLERANCE <= low) & (low <= high) & (high <= most + EDGE_TOLERANCE)

    def _bounded(self, low: float, high: float, comparator: str | None) -> Span:
        match comparator:
            case None:
                return Span(low, high)
            case "<":
                return Span(self.plausible.low, high - STRICT_STEP)
            case "<=" | "≤":
                return Span(self.plausible.low, high)
            case ">":
                return Span(low + STRICT_STEP, self.plausible.high)
            case ">=" | "≥":
                return Span(low, self.plausible.high)
        raise InputError("has a comparator other than <, <=, >= and >")

    @override
    def read(self, text: str) -> Span:
        if (reading := Reading.parse(text)) is None:
            raise self._refuse()
        return self.convert(reading)

    @override
    def show(self, span: Span) -> str:
        low, high = (f"{end:.4g}" if end < 1000 else f"{end:.0f}" for end in span)
        if span.is_point:
            figure = low
        elif self.whole or (span.low == self.plausible.low) == (span.high == self.plausible.high):
            figure = f"{low} to {high}"
        elif span.low == self.plausible.low:
            figure = f"<{high}" if _is_just_below(span.high, float(high)) else f"≤{high}"
        else:
            figure = f">{low}" if _is_just_below(float(low), span.low) else f"≥{low}"
        unit = self.units.declared.removesuffix("s") if figure == "1" else self.units.declared
        return f"{figure}%" if unit == "%" else f"{figure} {unit}".rstrip()


def _is_just_below(value: float, bound: float) -> bool:
    return math.isclose(bound - value, STRICT_STEP, rel_tol=0.01)


@dataclass(frozen=True, eq=False)
class OxygenShare(Number):
    """Written as 40 or as 0.4. That is no guess from magnitude: nobody breathes less than room air's 21%."""

    @override
    def in_declared_unit(self, reading: Reading) -> Span:
        scale = 1 + 99 * (reading.high <= 1)
        return super().in_declared_unit(reading._replace(low=scale * reading.low, high=scale * reading.high))


@dataclass(frozen=True, eq=False)
class Derived(Number):
    """A number that is worked out from other inputs, unless it is given directly.

    The formula takes the inputs by name. It must rise with each of `rises_with` and fall with each of
    `falls_with`, so that two corners bound it, and use arithmetic alone, so that it also runs on arrays.
    """

    _: KW_ONLY
    formula: Callable[..., float]
    rises_with: tuple[Input, ...]
    falls_with: tuple[Input, ...]

    @property
    def sources(self) -> tuple[Input, ...]:
        return self.falls_with + self.rises_with

    def derive(self, spans: Spans) -> Span:
        corners = {source.name: tuple(spans[source.name]) for source in self.rises_with}
        corners |= {source.name: spans[source.name][::-1] for source in self.falls_with}
        return Span(*(self.formula(**{name: ends[end] for name, ends in corners.items()}) for end in (0, 1)))
