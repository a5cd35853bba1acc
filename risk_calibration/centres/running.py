"""From a table to a comparison of its centres."""

from dataclasses import dataclass, replace

from risk_calibration.centres import wording
from risk_calibration.centres.comparison import Comparison, Form, Unfollowed, fit_centres
from risk_calibration.gaps import without_outcome
from risk_calibration.models import Named, models_of
from risk_calibration.periods import Years
from risk_calibration.predictions import Predictions, read_predictions
from risk_calibration.reports.blocks import Section, Table
from risk_calibration.reports.numbers import count, counted
from risk_calibration.sample import NO_LABEL, Incomplete, Layout
from risk_calibration.solver import one_thread
from risk_calibration.tables import Source
from risk_scores import InputError
from risk_scores.assessment import Json
from risk_scores.local import Update

_FORMS = {
    "slope": "A random intercept for each centre, with the score's intercept and slope fitted again",
    "offset": "A random intercept for each centre, with the score's intercept fitted again and its slope held at 1",
}


@dataclass(frozen=True)
class Compared:
    predictions: Predictions
    comparison: Comparison
    gaps: tuple[str, ...] = ()
    """Where the missing data fall unevenly on the centres, as sentences."""

    @property
    def conclusion(self) -> list[str]:
        return list(wording.conclusion(self.comparison, self.predictions.event))

    @property
    def cautions(self) -> list[str]:
        return [*self.predictions.cautions(), *self.gaps, *wording.cautions(self.comparison)]

    @property
    def table(self) -> Table:
        return wording.table(self.comparison, self.predictions.name)

    def as_json(self) -> Json:
        centres = self.comparison.centres
        return {
            "conclusion": self.conclusion,
            "cautions": self.cautions,
            **self.predictions.as_json(),
            "n": sum(each.n for each in centres),
            "deaths": sum(each.observed for each in centres),
            **self.comparison.as_json(),
        }

    def report(self) -> str:
        """One HTML page."""
        from risk_calibration.centres.plots import caterpillar_plot, funnel_plot
        from risk_calibration.reports.page import render

        sample = self.predictions.sample
        patients = f"{count(len(sample))}, with {counted(int(sample.outcome.sum()), self.predictions.event)}"
        caterpillar = [caterpillar_plot({"": self.comparison})] if self.comparison.tau else []
        return render(
            "Comparison of centres",
            conclusion=self.conclusion,
            cautions=self.cautions,
            facts={**self.predictions.facts(), "Patients": patients, "Model": _FORMS[self.comparison.form]},
            sections=[
                Section("Each centre against the average", [*caterpillar, funnel_plot(self.comparison)]),
                Section("The figures", [self.table]),
            ],
        )


def compare(
    table: Source,
    score: Named,
    outcome: str,
    centre: str,
    *,
    form: Form = "slope",
    incomplete: Incomplete | str | None = None,
    update: Update | None = None,
    years: Years | None = None,
    layout: Layout | None = None,
    death: str | None = None,
    year: str | None = None,
    subgroup: str | None = None,
) -> Compared:
    """Compare the centres of a file or a frame, under a published or derived score, or a local update of one."""
    model, *_ = models_of(score, update)
    predictions = read_predictions(
        table, model, outcome, years=years, layout=layout, death=death, year=year, centre=centre, subgroup=subgroup
    )
    return compare_predictions(predictions, form=form, incomplete=incomplete)


@one_thread()
def compare_predictions(
    predictions: Predictions, *, form: Form = "slope", incomplete: Incomplete | str | None = None
) -> Compared:
    """For a sample that has the group `centre`."""
    if "centre" not in predictions.sample.groups:
        raise InputError("Name the column that holds each row's centre.")
    if form == "offset" and not predictions.has_risk:
        raise InputError(f"{predictions.name} gives no probability, so its slope must be fitted. Use the form slope.")
    named = predictions.keeping(predictions.sample.groups["centre"] != NO_LABEL, "of no named centre")
    settled = replace(named, sample=named.sample.for_fitting(incomplete))
    lost = replace(named, sample=without_outcome(named.sample, incomplete))
    unfollowed = Unfollowed(lost.log_odds(), lost.sample.groups["centre"]) if len(lost.sample) else None
    sample = settled.sample
    found = fit_centres(settled.log_odds(), sample.outcome, sample.groups["centre"], form=form, unfollowed=unfollowed)
    return Compared(settled, found if settled.has_risk else found.without_expected(), tuple(wording.gaps(named.sample)))
