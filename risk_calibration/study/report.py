"""The study as one page for a committee."""

from collections.abc import Iterator

from risk_calibration.centres.plots import caterpillar_plot, funnel_plot
from risk_calibration.periods import period_text
from risk_calibration.reports.blocks import Block, Section
from risk_calibration.reports.page import render
from risk_calibration.study import tables, wording
from risk_calibration.study.cases import ALL
from risk_calibration.study.plots import coefficients_plot, measures_plot
from risk_calibration.study.results import Study
from risk_calibration.updating.methods import short_name


def report(study: Study) -> str:
    sections = [
        Section("The methods compared", [wording.DESIGN, tables.METHODS, *_methods(study, ALL)]),
        Section("Coefficients over the years", list(_coefficients(study))),
        *_subgroups(study),
        Section("The centres", list(_centres(study))),
        Section("Details", [tables.cases(name, study.cases_of(name)) for name in study.verdicts]),
    ]
    return render(
        f"Updating study: {wording.title(study)}",
        conclusion=[*study.conclusion, *wording.findings(study)],
        cautions=study.cautions,
        facts={**study.facts, "Rows": f"{study.rows:,}, with {study.deaths:,} deaths"},
        sections=[section for section in sections if section.blocks],
    )


def _methods(study: Study, name: str) -> Iterator[Block]:
    yield measures_plot(study.cases_of(name))
    yield tables.candidates(name, study.verdicts[name])._replace(note=tables.HOW_TO_READ * (name == ALL))


def _coefficients(study: Study) -> Iterator[Block]:
    yield "A coefficient that stays away from the published one has changed. One that jumps about is following chance."
    cases = study.cases_of(ALL)
    for length in sorted({case.window.years for case in cases}):
        yield coefficients_plot(study.start, [case for case in cases if case.window.years == length])


def _subgroups(study: Study) -> Iterator[Section]:
    if names := [name for name in study.verdicts if name != ALL]:
        yield Section("By subgroup", [tables.subgroups(study), tables.subgroup_as_variable(study)])
        yield from (Section(wording.group_name(name), list(_methods(study, name))) for name in names)


def _centres(study: Study) -> Iterator[Block]:
    if not study.benchmarks:
        return
    yield (
        "Each centre is compared with the average centre, at equal risk. An intercept update or a recalibration cannot "
        "change this comparison, so only the methods that weigh factors anew are shown."
    )
    yield tables.outliers(study)
    if whole := study.whole_period:
        yield caterpillar_plot({f"{period_text(whole.years)}, published score": whole.comparison})
        yield funnel_plot(whole.comparison)
    if updated := [each for each in study.benchmarks if each.window]:
        last = max(updated, key=lambda each: (each.years, each.window))
        shown = [each for each in study.benchmarks if each.years == last.years and each.window in (None, last.window)]
        plot = caterpillar_plot({short_name(each.model): each.comparison for each in shown})
        assert last.window
        fitted_on = period_text(last.window.fitted)
        yield plot._replace(
            caption=f"{period_text(last.years)}, with the updates fitted on {fitted_on}. {plot.caption}"
        )
