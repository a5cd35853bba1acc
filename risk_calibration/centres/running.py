"""From a table to a comparison of its centres."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from risk_calibration.centres import wording
from risk_calibration.centres.comparison import Comparison, Form, fit_centres
from risk_calibration.measures import Measures, tally
from risk_calibration.models import Named, models_of
from risk_calibration.predictions import Predictions, Years, in_natural_order, read_predictions
from risk_calibration.reports.blocks import Section, Table
from risk_calibration.reports.numbers import count, counted
from risk_calibration.sample import MOST_EMPTY_OUTCOMES, NO_LABEL, Incomplete, Layout, Sample
from risk_calibration.solver import Mask, one_thread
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
    if Measures.of_ranking(tally(settled.log_odds(), settled.sample.outcome)).is_backwards:
        raise InputError(
            f"{settled.name} ranks these patients backwards, which would turn the best centre into the worst. Check "
            f"which value of {settled.sample.outcome_name} means death, and name it with --death."
        )
    comparison = _fit(settled, form)
    unfollowed = _shares(named.sample, np.isnan(named.sample.outcome))
    doubted = list(_doubted(named, comparison, unfollowed, incomplete))
    centres = (
        each._replace(
            expected=each.expected if settled.has_risk else None,
            outlier=None if each.centre in doubted else each.outlier,
        )
        for each in sorted(comparison.centres, key=lambda each: in_natural_order(each.centre))
    )
    gaps = wording.gaps(unfollowed, doubted, _shares(named.sample, ~named.sample.is_complete))
    return Compared(settled, comparison._replace(centres=tuple(centres)), tuple(gaps))


def _fit(settled: Predictions, form: Form) -> Comparison:
    return fit_centres(settled.log_odds(), settled.sample.outcome, settled.sample.groups["centre"], form=form)


def _shares(sample: Sample, rows: Mask) -> dict[str, float]:
    """The centres in which these rows are more than a twentieth, the highest first."""
    if not rows.any():
        return {}
    names, places = np.unique(sample.groups["centre"], return_inverse=True)
    shares = np.bincount(places, rows) / np.bincount(places)
    return {
        str(names[place]): float(shares[place]) for place in np.argsort(-shares) if shares[place] > MOST_EMPTY_OUTCOMES
    }


def _doubted(
    named: Predictions, comparison: Comparison, unfollowed: dict[str, float], incomplete: Incomplete | str | None
) -> Iterator[str]:
    """Outliers that would be none if their empty outcomes fell the other way.

    A centre that records its deaths and not its survivors looks deadly, however few rows of the table that is.
    """
    sample = named.sample
    for side, outcome in (("high", 0), ("low", 1)):
        if suspects := [
            each.centre for each in comparison.centres if each.outlier == side and each.centre in unfollowed
        ]:
            is_filled = np.isnan(sample.outcome) & np.isin(sample.groups["centre"], suspects)
            filled = replace(sample, outcome=np.where(is_filled, outcome, sample.outcome))
            again = _fit(replace(named, sample=filled.for_fitting(incomplete)), comparison.form)
            yield from (each.centre for each in again.centres if each.centre in suspects and each.outlier != side)
