"""Missing data that fall unevenly. A gap that is small in the whole table can be most of one year or one centre."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from risk_calibration.measures import FEWEST_TO_JUDGE
from risk_calibration.reports.numbers import listed, percent
from risk_calibration.sample import MOST_EMPTY_OUTCOMES, Incomplete, Sample
from risk_calibration.solver import Mask
from risk_scores.errors import InputError


def without_outcome(sample: Sample, incomplete: Incomplete | str | None) -> Sample:
    """The rows that `for_fitting` leaves out only because their outcome is empty."""
    if not (is_empty := np.isnan(sample.outcome)).any():
        return sample.where(is_empty)
    settled = replace(sample, outcome=np.zeros(len(sample))).for_fitting(incomplete)
    return settled.where(np.isin(settled.rows, sample.rows[is_empty]))


def often_in(sample: Sample, grouping: str, rows: Mask) -> dict[str, float]:
    """The groups in which these rows are more than a twentieth, the highest share first."""
    if grouping not in sample.groups or not rows.any():
        return {}
    names, places = np.unique(sample.groups[grouping], return_inverse=True)
    shares = np.bincount(places, rows) / np.bincount(places)
    ranked = np.argsort(-shares, kind="stable")
    return {str(names[place]): float(shares[place]) for place in ranked if shares[place] > MOST_EMPTY_OUTCOMES}


def with_shares(shares: Mapping[str, float]) -> str:
    return listed([f"{group} ({percent(share)})" for group, share in shares.items()])


def unrecorded_deaths(sample: Sample) -> str | None:
    """What to say of years with no death at all, where the other years' mortality would have given ten.

    Chance does that once in 22,000 times. A registry whose death records come late does it every year.
    """
    if (years := sample.groups.get("year")) is None or not (died := sample.outcome == 1).any():
        return None
    patients = np.bincount(years[~np.isnan(sample.outcome)])
    has_deaths = np.bincount(years[died], minlength=len(patients)) > 0
    expected = patients * ~has_deaths * (died.sum() / patients[has_deaths].sum())
    if not (silent := np.flatnonzero(expected >= FEWEST_TO_JUDGE)).size:
        return None
    return (
        f"{sample.outcome_name} marks nobody in {listed(list(map(str, silent)))}, where the other years' rate would "
        f"give {expected[silent].sum():,.0f}. Outcomes that were never entered make every risk look too high: fill "
        "them in, or choose other years with --years."
    )


def refuse_unrecorded_deaths(sample: Sample) -> None:
    if cause := unrecorded_deaths(sample):
        raise InputError(cause)
