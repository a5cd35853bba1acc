"""A validation in plain words. Nothing is claimed that the intervals, or the bounds on missing data, leave open."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from risk_calibration.measures import ENOUGH_TO_BE_PRECISE, FEWEST_TO_JUDGE, Interval, Measures
from risk_calibration.predictions import CHECK_DEATH
from risk_calibration.reports.measure_tables import auc_text
from risk_calibration.reports.numbers import count, counted, fixed, percent, with_interval
from risk_calibration.validation.pairs import Difference, Paired
from risk_calibration.validation.results import Result, Validated


def conclusion(scores: Sequence[Validated], shared: Sequence[Paired]) -> Iterator[str]:
    """Paragraphs. Of several scores, each gets only its verdict."""
    for each in scores:
        found = each.overall.measures
        if found.is_backwards:
            yield f"{each.name} ranks patients backwards here, with an AUC of {auc_text(found)}. {CHECK_DEATH}"
        elif found.can_judge and not found.beats_chance:
            is_precise = min(found.deaths, found.n - found.deaths) >= ENOUGH_TO_BE_PRECISE
            yield (
                f"{each.name} is not shown to rank patients better than chance here, with an AUC of {auc_text(found)}"
                f"{_basis(each.overall)}."
                + " Check that its inputs and the outcome are those of the same patients."
                * is_precise
            )
            yield _verdict(each)
        elif len(scores) > 1:
            yield _verdict(each) + (f" Its AUC is {auc_text(found)}{_basis(each.overall)}." if found.can_judge else "")
        else:
            yield _verdict(each)
            yield from filter(None, map(" ".join, _details(each)))
    if shared and (patients := shared[0].result.measures).can_judge:
        rankings = "; ".join(_ranking(each.name, each.against_first) for each in shared if each.against_first)
        if rankings:
            yield f"Against {shared[0].name}, on the {patients.n:,} patients that the scores share: {rankings}."
        losses = {each.name: loss for each in shared if (loss := each.result.measures.log_loss) is not None}
        if len(losses) > 1:
            best, *others = sorted(losses, key=losses.__getitem__)
            yield (
                f"The log loss, which counts every error in the risks, is lowest for {best}: {fixed(losses[best], 4)} "
                f"against {' and '.join(fixed(losses[each], 4) for each in others)}."
            )


def _verdict(score: Validated) -> str:
    name, result, event = score.name, score.overall, score.predictions.event
    found = max(
        (each.measures for each in result.scenarios if each.empty_outcomes == "left out"), key=lambda each: each.n
    )
    if not found.can_judge:
        which = " whose outcome is known" if result.empty_outcomes else ""
        return (
            f"{name} cannot be judged on {counted(found.deaths, event)} in {counted(found.n, 'patient')}{which}: "
            f"that takes at least {FEWEST_TO_JUDGE} patients with each outcome."
        )
    if not result.has_risk:
        return f"{name} gives points and no probability, so only its ranking of patients can be judged."
    sides = {_side(each.measures.oe_ci, 1) for each in result.extremes}
    verdicts = {
        -1: f"{name} predicts too many {event}s here",
        0: f"{name} shows no clear error in the number of {event}s that it predicts",
        1: f"{name} predicts too few {event}s here",
    }
    if (ratios := result.ratio_bounds) is None:
        had = "died" if event == "death" else "had one"
        seen = f"{found.deaths:,} of {found.n:,} patients {had}"
        return f"{verdicts[sides.pop()]}: {seen}, and it expected {count(found.expected)}."
    bounds = f"from {fixed(ratios[0])} to {fixed(ratios[1])} times those predicted"
    if len(sides) > 1:
        return (
            f"Missing data leave open whether {name} predicts the right number of {event}s: before allowing for "
            f"chance, they may be {bounds}."
        )
    return f"{verdicts[sides.pop()]}, at either bound of the missing data: {event}s are {bounds}."


def _side(interval: Interval | None, ideal: float) -> int:
    return 0 if interval is None else (interval[0] > ideal) - (interval[1] < ideal)


def _basis(result: Result) -> str:
    return f" on the {result.measures.n:,} complete rows with a known outcome" if len(result.scenarios) > 1 else ""


def _details(score: Validated) -> Iterator[Iterable[str]]:
    """The sentences of each paragraph."""
    result, predictions = score.overall, score.predictions
    if not (found := result.measures).can_judge:
        return
    if basis := _basis(result):
        yield [f"What follows rests{basis}, which may differ from the rest."]
    yield _calibration(found, predictions.event)
    if found.auc is not None:
        pair = "who died and one who survived" if predictions.event == "death" else "with an event and one without"
        yield [
            f"Given one patient {pair}, it rates the first higher {100 * found.auc:.0f} times in 100, where chance "
            f"gives 50. That is an AUC of {auc_text(found)}."
        ]
    yield _across_groups(score)
    if predictions.sample.score and not basis:
        if not result.has_risk:
            yield ["A local update (periop update) can fit a probability to its points."]
        elif _side(found.oe_ci, 1) or _side(found.slope_ci, 1):
            yield ["A local update (periop update) can fit its figures to these patients."]


def _calibration(found: Measures, event: str) -> Iterator[str]:
    if found.oe is not None:
        yield f"The ratio of observed to expected {event}s (O/E) is {with_interval(found.oe, found.oe_ci)}; 1 is ideal."
    if found.slope_ci:
        spread = {
            -1: "It sets high and low risks too far apart",
            0: "It shows no clear error in how far apart it sets high and low risks",
            1: "It sets high and low risks too close together",
        }[_side(found.slope_ci, 1)]
        yield f"{spread}: the calibration slope is {with_interval(found.slope, found.slope_ci)}."


def _across_groups(score: Validated) -> Iterator[str]:
    what = "O/E" if score.overall.has_risk else "the AUC"
    for grouping, results in score.by.items():
        judged = {group: each.measures for group, each in results.items() if each.measures.can_judge}
        values = [(value, group) for group, each in judged.items() if (value := each.oe or each.auc) is not None]
        if len(values) > 1:
            (low, lowest), (high, highest) = min(values, key=itemgetter(0)), max(values, key=itemgetter(0))
            which = "" if len(judged) == len(results) else f", where there are ten {score.predictions.event}s or more"
            yield f"By {grouping}{which}, {what} runs from {fixed(low)} ({lowest}) to {fixed(high)} ({highest})."


def _ranking(name: str, gap: Difference) -> str:
    if gap.auc_difference_ci == (0, 0):
        return f"{name} ranks them just the same"
    how = {-1: "worse", 0: "neither clearly better nor worse", 1: "better"}[_side(gap.auc_difference_ci, 0)]
    return f"{name} ranks them {how}, with a difference in AUC of {gap.in_words}"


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
        if result.has_outcome_bounds:
            yield (
                f"{opening}. An empty outcome is not survival, and leaving those rows out inflates mortality, so "
                "measures are also given as if all of them survived and as if all died."
            )
        else:
            yield f"{opening}, left out of every measure."
    if 0 < min(found.deaths, found.n - found.deaths) < ENOUGH_TO_BE_PRECISE:
        yield f"A precise validation takes about {ENOUGH_TO_BE_PRECISE} of each outcome, so mind the intervals."
