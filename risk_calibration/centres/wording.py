"""A comparison of centres in plain words, and as a table."""

import math
from collections.abc import Iterator, Mapping, Sequence

from risk_calibration.centres.comparison import Centre, Comparison
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.numbers import count, counted, fixed, percent, signed, with_interval

_FEW_CENTRES = 5
_MOST_DESCRIBED, _MOST_LISTED = 5, 8


def conclusion(comparison: Comparison, event: str) -> Iterator[str]:
    centres, tau = comparison.centres, comparison.tau
    sides = (("higher", comparison.outliers("high")), ("lower", comparison.outliers("low")))
    if found := [f"{word} than average at {_listed(names)}" for word, names in sides if names]:
        yield f"At equal risk, {'mortality' if event == 'death' else 'the rate of events'} is {', and '.join(found)}."
        outliers = sorted((each for each in centres if each.outlier), key=lambda each: -abs(each.effect))
        yield from (_described(each, event) for each in outliers[:_MOST_DESCRIBED])
    else:
        yield f"None of the {len(centres)} centres is shown to stand out from the others at equal risk."
    if tau:
        yield (
            f"Two centres in three can be expected to lie between {fixed(math.exp(-tau))} and {fixed(math.exp(tau))} "
            f"times the average odds: the standard deviation between centres is {fixed(tau)} in log odds."
        )
    else:
        yield "They differ no more than chance would have it, so every effect is 0. That does not prove them equal."


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_LISTED:
        return f"{', '.join(names[: _MOST_LISTED - 1])} and {len(names) - _MOST_LISTED + 1} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _described(centre: Centre, event: str) -> str:
    return (
        f"At {centre.centre} there {'was' if centre.observed == 1 else 'were'} {counted(centre.observed, event)}, "
        f"against {count(centre.expected_at_average)} expected. Its odds are {_odds(centre)} times the average."
    )


def _odds(centre: Centre) -> str:
    low, high = map(math.exp, centre.effect_ci)
    return with_interval(math.exp(centre.effect), (low, high) if centre.cond_sd else None)


def cautions(comparison: Comparison) -> Iterator[str]:
    if any(each.outlier for each in comparison.centres):
        yield (
            "An outlier is a reason to look closer, and no verdict on care. Chance, differences in coding and "
            "risks that the score does not see all make outliers."
        )
    if len(comparison.centres) < _FEW_CENTRES:
        yield f"The spread between only {len(comparison.centres)} centres is poorly known, and so are the intervals."


def gaps(unfollowed: Mapping[str, float], doubted: Sequence[str], incomplete: Mapping[str, float]) -> Iterator[str]:
    """The mappings hold the share of a centre's rows with an empty outcome, and with a range."""
    if unfollowed:
        yield f"The outcome is often empty at {_with_shares(unfollowed)}, so mortality there may be higher or lower."
    if doubted:
        yield f"Not called an outlier, as the empty outcomes could explain it: {_listed(doubted)}."
    if incomplete:
        yield f"The result is often a range at {_with_shares(incomplete)}. Try each --incomplete rule."


def _with_shares(shares: Mapping[str, float]) -> str:
    return _listed([f"{centre} ({percent(share)})" for centre, share in shares.items()])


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
