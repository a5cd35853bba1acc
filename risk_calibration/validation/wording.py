"""A validation in plain words. Nothing is claimed that the intervals, or the bounds on missing data, leave open."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from risk_calibration.measures import Interval, Measures
from risk_calibration.reports.numbers import count, counted, fixed, percent, signed, with_interval
from risk_calibration.validation.pairs import Paired
from risk_calibration.validation.results import Result, Validated

_FEWEST_TO_JUDGE = 10
_ENOUGH = 100  # of each outcome, for a precise validation (Vergouwe 2005)


def conclusion(scores: Sequence[Validated], shared: Sequence[Paired]) -> Iterator[str]:
    for each in scores:
        yield headline(each.name, each.overall)
        if can_judge(each.overall.measures):
            yield " ".join(_details(each))
    for paired in shared[1:]:
        if (gap := paired.against_first) and can_judge(paired.result.measures):
            yield _ranking_against(shared[0].name, paired, gap.auc_difference, gap.auc_difference_ci)


def headline(name: str, result: Result) -> str:
    first, filled = result.measures, [each.measures for each in result.filled]
    known = max((each.measures for each in result.filled if each.empty_outcomes == "left out"), key=lambda each: each.n)
    if not can_judge(known):
        return f"{name} cannot be judged on {counted(known.deaths, 'death')} in {counted(known.n, 'patient')}."
    if not result.has_risk:
        return f"{name} gives points and no probability, so only its ranking of patients can be judged."
    ratios = [each.oe for each in filled if each.oe is not None]
    sides = {_side(each.oe_ci, 1) for each in filled}
    bounds = f"from {fixed(min(ratios))} to {fixed(max(ratios))} times those predicted"
    if len(sides) > 1:
        return f"Missing data leave open whether {name} predicts the right number of deaths: they may be {bounds}."
    verdict = {
        -1: f"{name} predicts too many deaths here",
        0: f"{name} shows no clear error in the number of deaths that it predicts",
        1: f"{name} predicts too few deaths here",
    }[sides.pop()]
    if len(result.scenarios) > 1:
        return f"{verdict}, however the missing data are taken: deaths are {bounds}."
    return f"{verdict}: {first.deaths:,} of {first.n:,} patients died, and it expected {count(first.expected)}."


def can_judge(measures: Measures) -> bool:
    return min(measures.deaths, measures.n - measures.deaths) >= _FEWEST_TO_JUDGE


def _side(interval: Interval | None, ideal: float) -> int:
    return 0 if interval is None else (interval[0] > ideal) - (interval[1] < ideal)


def _details(score: Validated) -> Iterator[str]:
    found = score.overall.measures
    if len(score.overall.scenarios) > 1:
        yield f"What follows holds for the {found.n:,} complete rows with a known outcome."
    if found.oe is not None:
        yield f"Observed over expected deaths (O/E) is {with_interval(found.oe, found.oe_ci)}."
    if found.auc is not None:
        area = with_interval(found.auc, found.auc_ci, lambda value: fixed(value, 3))
        yield (
            f"Of one patient who died and one who survived, it rates the first higher {100 * found.auc:.0f} times in "
            f"100, where chance gives 50: the AUC is {area}."
        )
    if found.slope_ci:
        spread = {
            -1: "are spread too widely",
            0: "are not clearly too spread or too close",
            1: "lie too close together",
        }
        slope = with_interval(found.slope, found.slope_ci)
        yield f"Its high and low risks {spread[_side(found.slope_ci, 1)]}: the calibration slope is {slope}."
    yield from _across_groups(score)
    if not score.predictions.update and score.predictions.sample.score:
        if not score.overall.has_risk:
            yield "`periop update` can fit a probability to its points."
        elif len(score.overall.scenarios) == 1 and (_side(found.oe_ci, 1) or _side(found.slope_ci, 1)):
            yield "`periop update` can correct its figures for these patients."


def _across_groups(score: Validated) -> Iterator[str]:
    what = "O/E" if score.overall.has_risk else "the AUC"
    for grouping, results in score.by.items():
        judged = {group: each.measures for group, each in results.items() if can_judge(each.measures)}
        values = [(value, group) for group, each in judged.items() if (value := each.oe or each.auc) is not None]
        if len(values) > 1:
            (low, lowest), (high, highest) = min(values, key=itemgetter(0)), max(values, key=itemgetter(0))
            which = "" if len(judged) == len(results) else ", where there are ten deaths or more"
            yield f"By {grouping}{which}, {what} runs from {fixed(low)} ({lowest}) to {fixed(high)} ({highest})."


def _ranking_against(first: str, other: Paired, difference: float, interval: Interval) -> str:
    opening = f"On the {other.result.measures.n:,} patients that the scores share,"
    if interval == (0, 0):
        return f"{opening} {other.name} ranks them just as {first} does."
    how = {-1: "worse", 0: "not clearly better or worse", 1: "better"}[_side(interval, 0)]
    gap = with_interval(difference, interval, lambda value: signed(value, 3))
    return f"{opening} {other.name} ranks them {how} than {first}: the AUC differs by {gap}."


def cautions(scores: Sequence[Validated]) -> list[str]:
    """One that holds for only some of the scores names them."""
    holders = defaultdict(list)
    for score in scores:
        for caution in (*score.predictions.cautions(), *_gaps(score)):
            holders[caution].append(score.name)
    return [
        caution if len(names) == len(scores) or caution.startswith(names[0]) else f"{' and '.join(names)}: {caution}"
        for caution, names in holders.items()
    ]


def _gaps(score: Validated) -> Iterator[str]:
    result, found = score.overall, score.overall.measures
    if result.ranges:
        yield (
            f"The result is a range in {result.ranges:,} of {counted(result.rows, 'row')}, as an input is unknown. "
            "Measures are given for the complete rows, and for all rows at the low and at the high end."
        )
    if result.empty_outcomes:
        share = percent(result.empty_outcomes / result.rows)
        opening = f"The outcome is empty in {counted(result.empty_outcomes, 'row')} ({share})"
        if any(each.empty_outcomes != "left out" for each in result.scenarios):
            yield (
                f"{opening}. An empty outcome is not survival, and leaving those rows out inflates mortality, so "
                "measures are also given as if all of them survived and as if all died."
            )
        else:
            yield f"{opening}, left out of every measure."
    if 0 < min(found.deaths, found.n - found.deaths) < _ENOUGH:
        yield f"A precise validation takes about {_ENOUGH} deaths and as many survivors, so mind the intervals."
