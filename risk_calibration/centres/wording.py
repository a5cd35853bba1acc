"""A comparison of centres in plain words, and as a table."""

import math
from collections.abc import Iterator

import numpy as np

from risk_calibration.centres.comparison import Centre, Comparison
from risk_calibration.gaps import often_in, with_shares
from risk_calibration.measures import FEWEST_TO_JUDGE
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.numbers import count, counted, fixed, listed, signed, with_interval
from risk_calibration.sample import Sample

_FEW_CENTRES = 5
_MOST_DESCRIBED = 5


def conclusion(comparison: Comparison, event: str) -> Iterator[str]:
    centres, tau = comparison.centres, comparison.tau
    sides = (("higher", comparison.outliers("high")), ("lower", comparison.outliers("low")))
    if found := [f"{word} than average at {listed(names)}" for word, names in sides if names]:
        yield f"At equal risk, {'mortality' if event == 'death' else 'the rate of events'} is {', and '.join(found)}."
        outliers = sorted((each for each in centres if each.outlier), key=lambda each: -abs(each.effect))
        yield from (_described(each, event) for each in outliers[:_MOST_DESCRIBED])
    else:
        yield f"None of the {len(centres)} centres is shown to stand out from the others at equal risk."
    if tau:
        yield (
            f"By the best estimate, two centres in three lie between {fixed(math.exp(-tau))} and "
            f"{fixed(math.exp(tau))} times the average odds: the standard deviation between centres is {fixed(tau)} "
            "in log odds."
        )
    else:
        yield "They differ no more than chance would have it, so every effect is 0. That does not prove them equal."


def _described(centre: Centre, event: str) -> str:
    return (
        f"At {centre.centre} there {'was' if centre.observed == 1 else 'were'} {counted(centre.observed, event)}, "
        f"against {count(centre.expected_at_average)} expected. Its odds are {_odds(centre)} times the average."
    )


def _odds(centre: Centre) -> str:
    low, high = map(math.exp, centre.effect_ci)
    return with_interval(math.exp(centre.effect), (low, high) if centre.cond_sd else None)


def cautions(comparison: Comparison) -> Iterator[str]:
    if comparison.doubted:
        yield f"Not called an outlier, as the empty outcomes could explain it: {listed(comparison.doubted)}."
    centres = comparison.centres
    if silent := [each.centre for each in centres if not each.observed and each.expected_at_average >= FEWEST_TO_JUDGE]:
        yield f"No death at all is recorded at {listed(silent)}. Check that outcomes are entered there."
    if any(each.outlier for each in centres):
        yield (
            "An outlier is a reason to look closer, and no verdict on care. Chance, differences in coding and "
            "risks that the score does not see all make outliers."
        )
    if len(comparison.centres) < _FEW_CENTRES:
        yield f"The spread between only {len(comparison.centres)} centres is poorly known, and so are the intervals."


def gaps(sample: Sample) -> Iterator[str]:
    """Of a sample that still has its empty outcomes and its ranges."""
    if shares := often_in(sample, "centre", np.isnan(sample.outcome)):
        yield f"The outcome is often empty at {with_shares(shares)}, so mortality there may be higher or lower."
    if shares := often_in(sample, "centre", ~sample.is_complete):
        yield f"The result is often a range at {with_shares(shares)}. Try each --incomplete rule."


def table(comparison: Comparison, score: str) -> Table:
    rows = [
        (
            each.centre,
            count(each.n),
            count(each.observed),
            fixed(each.expected_at_average, 1),
            fixed(each.observed / each.expected_at_average),
            signed(each.effect),
            _odds(each),
            each.outlier or "",
        )
        for each in sorted(comparison.centres, key=lambda each: -each.effect)
    ]
    return Table(
        f"Centres, adjusted by {score}",
        ("Centre", "Patients", "Deaths", "Expected", "O/E", "Effect", "Odds ratio", "Outlier"),
        rows,
        "Expected deaths are by the score refitted to all centres together. The odds ratio is against the average "
        "centre, and the effect is its logarithm.",
    )
