"""The study in plain words, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import TYPE_CHECKING

from risk_calibration.centres.comparison import Side
from risk_calibration.measures import ENOUGH_TO_BE_PRECISE
from risk_calibration.periods import period_text
from risk_calibration.reports.numbers import NONE, capitalised, count, counted, fixed, listed
from risk_calibration.study.cases import ALL
from risk_calibration.study.verdicts import SIMPLEST_FIRST, Candidate, Verdict
from risk_calibration.updating.methods import ORIGINAL, in_words
from risk_calibration.updating.refusals import Flaw
from risk_scores.local import Method

if TYPE_CHECKING:
    from risk_calibration.study.results import Study

_FLAWS = {
    Flaw.FEW_DEATHS: "under 10 deaths",
    Flaw.BACKWARDS: "risk runs backwards",
    Flaw.FEW_DEATHS_PER_COEFFICIENT: "few deaths",
    Flaw.SEPARATION: "separation",
    Flaw.NO_ESTIMATE: "no estimate",
}
_MOST_NAMED = 5
_SIDES: dict[Side, str] = {"high": "more", "low": "fewer"}
DESIGN = (
    "Each method starts from the published score, is fitted on the latest year or years, and is then tested on the "
    "following year, which it has not seen. That is how an update would be used."
)


def flaws_text(flaws: list[Flaw]) -> str:
    return ", ".join(_FLAWS[flaw] for flaw in flaws)


def group_name(name: str) -> str:
    return "All rows" if name == ALL else f"Subgroup {name}"


def title(study: Study) -> str:
    return study.score.title if study.score else "The model"


def scope(study: Study) -> str:
    return (
        f"{title(study)}: {counted(study.rows, 'row')}, {counted(study.deaths, 'death')}, {period_text(study.period)}."
    )


def conclusion(study: Study) -> list[str]:
    verdict = study.verdicts[ALL]
    if verdict.best and not verdict.chosen:
        return [
            "No method can be recommended: none is shown to rank these patients better than chance.",
            "Collect more years, and check that the inputs and the outcome are those of the same patients.",
        ]
    if not (verdict.chosen and verdict.best):
        causes = flaws_text(min((each.flaws for each in verdict.candidates if each.flaws), key=len))
        return [f"No method can be trusted on these data ({causes}). Collect more years, and check the outcome."]
    chosen = verdict.chosen
    headline = (
        "The published score suits these data as it is: no update did clearly better."
        if chosen.method == ORIGINAL
        else f"{capitalised(_named(chosen))} suits these data."
    )
    return [headline, " ".join(_reasons(study, verdict, chosen, verdict.best))]


def _reasons(study: Study, verdict: Verdict, chosen: Candidate, best: Candidate) -> Iterator[str]:
    yield f"Each method had to predict {tested_years(verdict)} ({counted(verdict.deaths, 'death')}) from earlier years."
    if chosen is best:
        among = " of those that are not marked" * any(each.flaws and each.excess < 0 for each in verdict.candidates)
        yield f"This one did best{among} (log loss {fixed(chosen.log_loss, 5)})."
    else:
        yield (
            f"{capitalised(_named(best))} did best, but by no more than chance (log loss {fixed(best.log_loss, 5)} "
            f"against {fixed(chosen.log_loss, 5)}), and this one is simpler."
        )
    sound = {each.method for each in verdict.candidates if not each.flaws}
    if simpler := [in_words(each) for each in SIMPLEST_FIRST[: SIMPLEST_FIRST.index(chosen.method)] if each in sound]:
        yield f"These simpler ones did clearly worse than the best: {', '.join(simpler)}."
    if chosen.method != ORIGINAL and study.start.is_published:
        published = verdict.candidates[0]
        before, after = (_ratio(study, verdict, each) for each in (published, chosen))
        yield (
            f"For every 100 deaths, the published score expected {before}, and this update {after}. "
            f"The AUC was {fixed(published.auc, 3)} before, and {fixed(chosen.auc, 3)} after."
        )
    if verdict.deaths < ENOUGH_TO_BE_PRECISE:
        yield f"With under {ENOUGH_TO_BE_PRECISE} deaths to test on, chance has a large part in this choice."


def _ratio(study: Study, verdict: Verdict, candidate: Candidate) -> str:
    by_year = {
        case.window.test_year: case.trials[candidate.method].measures.expected or 0
        for case in study.cases_of(ALL)
        if candidate.window in (None, case.window.years)
    }
    return count(100 * sum(by_year[year] for year in verdict.test_years) / verdict.deaths) if verdict.deaths else NONE


def findings(study: Study) -> Iterator[str]:
    """What the study found besides."""
    marked = [case for case in study.cases if case.trials[Method.REVISION].flaws]
    if marked:
        yield (
            f"In {len(marked)} of {len(study.cases)} revisions there were too few deaths, or no finite estimate. "
            "Those are marked, and are never chosen."
        )
    if (losses := subgroup_losses(study).get(ALL)) and not any(each.flaws for each in study.with_subgroup):
        plain, _, with_variable = (fixed(loss, 5) for loss in losses)
        yield f"With subgroup as a variable, a revision's log loss was {with_variable}, against {plain} without."
    if study.benchmarks:
        yield " ".join(_centres(study))


def subgroup_losses(study: Study) -> dict[str, tuple[float, float, float]]:
    """Mean log loss of three revisions, over the cases that have all three: on all rows with no term for subgroup,
    on the subgroup alone, and on all rows with subgroup as a variable."""
    together = {each.window: each for each in study.with_subgroup}
    overall = {case.window: case.trials[Method.REVISION].fitted for case in study.cases_of(ALL)}
    found: dict[str, list[tuple[float, float, float]]] = {}
    for case in study.cases:
        if case.window in together:
            plain = case.tested_on.deviance(overall[case.window].coefficients) / 2 / case.tested_on.size
            own, shared = case.trials[Method.REVISION].measures, together[case.window].measures[case.subgroup]
            found.setdefault(case.subgroup, []).append((plain, own.log_loss or 0, shared.log_loss or 0))
    return {
        name: (fmean(a for a, _, _ in rows), fmean(b for _, b, _ in rows), fmean(c for _, _, c in rows))
        for name, rows in found.items()
    }


def _centres(study: Study) -> Iterator[str]:
    if whole := study.whole_period:
        for side, word in _SIDES.items():
            if names := whole.comparison.outliers(side):
                yield f"Over the whole period, at equal risk, {word} died than on average at: {listed(names)}."
        if not any(each.outlier for each in whole.comparison.centres):
            yield "Over the whole period, no centre stood out from the average."
    if yearly := [each for each in study.benchmarks if each is not whole and not each.flaws]:
        centres = (centre for each in yearly for centre in each.comparison.centres)
        ranked = Counter((each.centre, each.outlier) for each in centres if each.outlier).most_common()
        said = "; ".join(f"{centre} was {side} in {number}" for (centre, side), number in ranked[:_MOST_NAMED])
        more = f"; and {len(ranked) - _MOST_NAMED} more, no more often" * (len(ranked) > _MOST_NAMED)
        yield f"Of {counted(len(yearly), 'comparison')} by year and model, {said or 'none found an outlier'}{more}."


def next_step(study: Study) -> str | None:
    chosen, last = study.verdicts[ALL].chosen, study.last_followed
    if not (chosen and chosen.window):
        return None
    years = "-".join(map(str, dict.fromkeys((last - chosen.window + 1, last))))
    return f"To fit it on the latest years, run `periop update` with --method {chosen.method} --years {years}."


def _named(candidate: Candidate) -> str:
    window = candidate.window
    return in_words(candidate.method) + (f" on {'one year' if window == 1 else f'{window} years'}" if window else "")


def tested_years(verdict: Verdict) -> str:
    return period_text((verdict.test_years[0], verdict.test_years[-1]))
