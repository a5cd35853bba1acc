"""Periods of whole years."""

from risk_calibration.sample import Sample
from risk_calibration.solver import Mask
from risk_scores.errors import InputError

type Years = tuple[int, int]
"""The first and the last."""


def period_text(years: Years) -> str:
    return " to ".join(map(str, dict.fromkeys(years)))


def period_of(sample: Sample) -> Years | None:
    years = sample.groups.get("year")
    return None if years is None else (int(years.min()), int(years.max()))


def is_within(sample: Sample, years: Years) -> Mask:
    known = sample.groups["year"]
    rows: Mask = (known >= years[0]) & (known <= years[1])
    return rows


def in_years(sample: Sample, years: Years | None) -> Sample:
    if years is None:
        return sample
    if (period := period_of(sample)) is None:
        raise InputError("A window of years needs their column: name it with --year.")
    if not (rows := is_within(sample, years)).any():
        raise InputError(f"No row is from {period_text(years)}. The table runs from {period_text(period)}.")
    return sample.where(rows)
