"""Periods of whole years, as the first and the last."""

from risk_calibration.sample import Sample
from risk_scores.errors import InputError


def in_years(sample: Sample, years: tuple[int, int] | None) -> Sample:
    if years is None:
        return sample
    if (known := sample.groups.get("year")) is None:
        raise InputError("A window of years needs their column: name it with --year.")
    first, last = years
    if not (rows := (known >= first) & (known <= last)).any():
        raise InputError(f"No row is from {first} to {last}. The table runs from {known.min()} to {known.max()}.")
    return sample.where(rows)


def period_text(years: tuple[int, int]) -> str:
    return " to ".join(map(str, dict.fromkeys(years)))
