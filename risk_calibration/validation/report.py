"""A validation as a page for a committee."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from risk_calibration.measures import Measures, Tally
from risk_calibration.reports.blocks import Block, Section, Table
from risk_calibration.reports.calibration import calibration_plot
from risk_calibration.reports.measure_tables import FURTHER, MAIN
from risk_calibration.reports.page import render
from risk_calibration.reports.ranking import ranking_plot
from risk_calibration.validation import plots, tables
from risk_calibration.validation.results import Validated

if TYPE_CHECKING:
    from risk_calibration.validation.running import Validation

_MOST_LISTED, _MOST_PANELS = 40, 16
_GLOSSARY = Table(
    "What the measures mean",
    ("Measure", "Meaning", "Ideal"),
    (
        ("O/E", "Deaths observed over deaths predicted, with an exact Poisson interval", "1"),
        ("AUC", "How often a patient who died is ranked above one who survived, with DeLong's interval", "1"),
        (
            "Area under precision-recall (AUPR)",
            "Among patients ranked at least as high as a death, the mean share who died",
            "1",
        ),
        (
            "Calibration-in-the-large",
            "The shift in log odds that would put the total right. Below 0, risks are too high",
            "0",
        ),
        ("Calibration slope", "Below 1, risks are too extreme; above 1, too alike", "1"),
        ("Brier score, log loss", "The mean squared error of the risks, and their mean logarithmic error", "0"),
        ("Scaled Brier score", "The gain over giving everyone the average risk. Below 0, that would do better", "1"),
        ("Yates slope", "The mean risk of those who died, less that of the survivors", "1"),
        (
            "Hosmer-Lemeshow (H-L)",
            "Tests of fit, by tenth of the patients (C) and by steps of 10% in risk (H). "
            "In a large table even a harmless misfit gives a small p",
            "Large\N{NO-BREAK SPACE}p",
        ),
    ),
    text_columns=3,
)


def report(validation: Validation) -> str:
    scores = validation.scores
    facts: dict[str, dict[str, None]] = {}
    for name, fact in (fact for each in scores for fact in each.predictions.facts().items()):
        facts.setdefault(name, {})[fact] = None
    titles = dict.fromkeys(each.predictions.title for each in scores)
    return render(
        f"Validation: {', '.join(titles)}",
        conclusion=validation.conclusion,
        cautions=validation.cautions,
        facts={name: "; ".join(each) for name, each in facts.items()},
        sections=[section for section in _sections(validation) if section.blocks],
    )


def _sections(validation: Validation) -> Iterator[Section]:
    scores, shared = validation.scores, validation.shared

    def of(heading: str, score: Validated) -> str:
        return f"{heading}: {score.name}" if len(scores) > 1 else heading

    for score in scores:
        yield Section(of("Predicted against observed", score), list(_calibration(score)))
    if shared:
        series = {each.name: each.result.scenarios[0].rows for each in shared}
        with_risk = {each.name: series[each.name] for each in shared if each.result.has_risk}
        yield Section("Side by side", [*_usefulness(series, with_risk), tables.side_by_side(shared)])
    for score in () if shared else scores:
        series = _series(score)
        yield Section(
            of("Ranking and usefulness", score), list(_usefulness(series, series if score.overall.has_risk else {}))
        )
    bounds = (table for score in scores for cells in (MAIN, FURTHER) for table in tables.bounds(score, cells))
    yield Section("The figures", [*tables.every_measure(scores), *bounds])
    for score in scores:
        yield from (
            Section(of(f"By {grouping}", score), list(_groups(score, grouping))) for grouping in score.groupings
        )
    yield Section("Details", [*(table for score in scores for table in _details(score)), _GLOSSARY])


def _series(score: Validated) -> dict[str, Tally]:
    """The complete rows if they are enough to judge by, and otherwise all rows at both ends."""
    first, *others = (each for each in score.overall.scenarios if each.empty_outcomes == "left out")
    shown = others if others and not first.measures.can_judge else [first]
    return {tables.scenario_name(each, score.overall).capitalize() or score.name: each.rows for each in shown}


def _calibration(score: Validated) -> Iterator[Block]:
    result = score.overall
    if result.has_risk:
        # One kind of bound at a time can be read. The tables have every pairing.
        shown = (
            [each for each in result.filled if each.empty_outcomes == "left out"] if result.ranges else result.filled
        )
        yield calibration_plot(
            {tables.scenario_name(each, result).capitalize() or score.name: each.rows for each in shown}
        )
    if result.point_totals:
        yield plots.points_plot(result.point_totals)


def _usefulness(series: Mapping[str, Tally], with_risk: Mapping[str, Tally]) -> Iterator[Block]:
    if all(Measures.of_ranking(rows).can_judge for rows in series.values()):
        yield ranking_plot(series)
        if with_risk:
            yield plots.decision_plot(with_risk)


def _groups(score: Validated, grouping: str) -> Iterator[Block]:
    judged = {group: each.scenarios[0] for group, each in score.by[grouping].items() if each.measures.can_judge}
    if 1 < len(judged) <= _MOST_LISTED and any(each.measures.auc_ci for each in judged.values()):
        yield plots.groups_plot(grouping, [(group, each.measures) for group, each in judged.items()])
    yield tables.by_group(score, grouping, MAIN)
    yield tables.by_group(score, grouping, FURTHER)
    if not 1 < len(judged) <= _MOST_PANELS:
        return
    if score.overall.point_totals:
        yield plots.group_points_plot(grouping, {group: score.by[grouping][group].point_totals for group in judged})
    if score.overall.has_risk:
        series = {group: each.rows for group, each in judged.items()}
        yield plots.group_calibration_plot(grouping, series)
        yield plots.group_decision_plot(grouping, series)


def _details(score: Validated) -> Iterator[Table]:
    if tenths := score.overall.measures.hl_c:
        yield tables.risk_groups(score.name, tenths)
    if score.overall.point_totals:
        yield tables.point_totals(score)
