"""Figures as people read them, in a report or a terminal. One that cannot be estimated is a dash."""

from collections.abc import Callable, Sequence

NONE = "\N{EN DASH}"
_MOST_LISTED = 8


def count(value: float | None) -> str:
    return NONE if value is None else f"{value:,.0f}"


def fixed(value: float | None, decimals: int = 2) -> str:
    return NONE if value is None else f"{value:z,.{decimals}f}"


def signed(value: float | None, decimals: int = 2) -> str:
    return NONE if value is None else f"{value:+z.{decimals}f}"


def percent(value: float | None) -> str:
    """A small risk keeps a second decimal, and is never shown as none."""
    if value is None:
        return NONE
    if 0 < value < 0.0001:
        return "<0.01%"
    return f"{value:.2%}" if 0 < value < 0.01 else f"{value:.1%}"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else fixed(value, 3)


def with_interval(
    value: float | None, interval: tuple[float, float] | None, show: Callable[[float | None], str] = fixed
) -> str:
    return f"{show(value)} ({show(interval[0])} to {show(interval[1])})" if interval else show(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_LISTED:
        return f"{', '.join(names[: _MOST_LISTED - 1])} and {len(names) - _MOST_LISTED + 1} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
