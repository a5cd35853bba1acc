"""A window of whole years."""

from risk_calibration.predictions import Years, period_text
from risk_calibration.sample import Sample
from risk_scores.errors import InputError


def in_years(sample: Sample, years: Years | None) -> Sample:
    if years is None:
        return sample
    if (known := sample.groups.get("year")) is None:
        raise InputError("A window of years needs their column: name it with --year.")
    first, last = years
    if not (rows := (known >= first) & (known <= last)).any():
        raise InputError(f"No row is from {period_text(years)}. The table runs from {known.min()} to {known.max()}.")
    return sample.where(rows)
