"""What is known of a value: it lies between two ends."""

from typing import NamedTuple, Self

EDGE_TOLERANCE = 1e-9
"""A value this near to a band's edge is on it. In floating point, 55 / 0.55 is just under 100."""

STRICT_STEP = 1e-6
"""How far "<" and ">" move a bound: beyond the tolerance, and below what anyone measures."""


class Span(NamedTuple):
    """A closed interval. A known value has equal ends."""

    low: float
    high: float

    @classmethod
    def point(cls, value: float) -> Self:
        return cls(value, value)

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    def holds(self, inner: Span) -> bool:
        return self.low <= inner.low and inner.high <= self.high

    @property
    def width(self) -> float:
        return self.high - self.low


NO = Span(0, 0)
YES = Span(1, 1)
