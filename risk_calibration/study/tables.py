"""The study's tables, for the terminal and the report alike."""

from collections.abc import Sequence

from risk_calibration.periods import period_text
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.numbers import NONE, count, fixed, signed
from risk_calibration.study.benchmarks import FOR_CENTRES, Benchmark
from risk_calibration.study.cases import Case
from risk_calibration.study.results import Study
from risk_calibration.study.verdicts import Verdict
from risk_calibration.study.wording import flaws_text, group_name, subgroup_losses, tested_years
from risk_calibration.updating.methods import ORIGINAL, short_name
from risk_scores.local import Method

HOW_TO_READ = (
    "AUC, calibration-in-the-large (ideally 0) and slope (ideally 1) are means over the test years. Log loss is the "
    "error of the risks, all in one figure: lower is better. A method marked in these years is never chosen."
)
METHODS = Table(
    "The six methods of Siregar (2016)",
    ("Method", "What it does"),
    (
        (Method.INTERCEPT, "Moves every risk up or down together, so that the total is right"),
        (Method.RECALIBRATION, "Also spreads the risks out or draws them together. The ranking stays the same"),
        (Method.REVISION, "Weighs every factor anew, from these data alone. It needs ten deaths for each coefficient"),
        (Method.SHRINKAGE, "Goes from recalibration towards revision, by the share of the gain that is not chance"),
        (Method.CLOSED_TEST, "Takes the first of published, intercept and recalibration that revision does not beat"),
        (Method.BAYES, "Starts from the published weights, and moves each only as far as the data justify"),
    ),
    text_columns=2,
)


def candidates(name: str, verdict: Verdict) -> Table:
    rows = [
        (
            short_name(each.method),
            "suits" if each is verdict.chosen else flaws_text(each.flaws),
            count(each.window),
            fixed(each.auc, 3),
            signed(each.citl),
            fixed(each.slope),
            fixed(each.log_loss, 5),
        )
        for each in verdict.candidates
    ]
    header = ("Method", "Verdict", "Years fitted", "AUC", "In the large", "Slope", "Log loss")
    return Table(f"{group_name(name)}, tested on {tested_years(verdict)}", header, rows, text_columns=2)


def subgroups(study: Study) -> Table:
    rows = []
    for name, verdict in study.verdicts.items():
        chosen = verdict.chosen
        refused = dict.fromkeys(each.method for each in verdict.candidates if each.flaws)
        method = short_name(chosen.method) if chosen else "none"
        rows.append((name, method, ", ".join(refused), count(chosen and chosen.window), count(verdict.deaths)))
    header = ("Subgroup", "Suits", "Marked in some window", "Years fitted", "Deaths tested on")
    return Table("What suits each subgroup", header, rows, text_columns=3)


def subgroup_as_variable(study: Study) -> Table:
    return Table(
        "Three ways for a revision to treat subgroups: mean log loss in the following year",
        ("Tested on", "Fitted on all rows", "On the subgroup alone", "With subgroup as a variable"),
        [(name, *(fixed(loss, 5) for loss in losses)) for name, losses in subgroup_losses(study).items()],
        "Lower is better. Fits that are marked count too.",
    )


def cases(name: str, own: Sequence[Case]) -> Table:
    rows = [
        (
            period_text(case.window.fitted),
            short_name(case.trials[Method.CLOSED_TEST].fitted.details["chosen"]),
            flaws_text(case.trials[Method.REVISION].flaws),
            fixed(case.trials[Method.SHRINKAGE].fitted.details["factor"]),
            count(case.rows),
            count(case.deaths),
        )
        for case in own
    ]
    header = ("Fitted on", "The closed test chose", "Revision is marked for", "Shrinkage factor", "Rows", "Deaths")
    return Table(f"{group_name(name)}: each fit", header, rows, text_columns=3)


def outliers(study: Study) -> Table:
    found = {(each.years, each.window, each.model): each for each in study.benchmarks}
    fits = sorted(
        {(years, window) for years, window, _ in found}, key=lambda fit: (fit[0] == study.period, fit[0], fit[1] or ())
    )
    updated = {years for years, window in fits if window}
    rows = [
        (
            period_text(years),
            period_text(window.fitted) if window else NONE,
            _outliers(found.get((years, None, ORIGINAL))),
            *(_outliers(found.get((years, window, method))) for method in FOR_CENTRES),
        )
        for years, window in fits
        if window or years not in updated
    ]
    header = ("Year", "Updated on", *map(short_name, (ORIGINAL, *FOR_CENTRES)))
    return Table("Outliers under each model", header, rows, text_columns=len(header))


def _outliers(benchmark: Benchmark | None) -> str:
    if benchmark is None:
        return NONE
    said = ", ".join(f"{each.centre} {each.outlier}" for each in benchmark.comparison.centres if each.outlier)
    return (said or "none") + f" ({flaws_text(benchmark.flaws)})" * bool(benchmark.flaws)
