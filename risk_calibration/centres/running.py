"""From a table to a comparison of its centres, in figures and in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from risk_calibration.centres.comparison import Centre, Comparison, Form, fit_centres
from risk_calibration.predictions import Predictions, Years, read_predictions
from risk_calibration.reports.blocks import Section, Table
from risk_calibration.reports.numbers import count, counted, fixed, signed, with_interval
from risk_calibration.sample import NO_LABEL, Incomplete, Layout
from risk_calibration.tables import Source
from risk_scores import InputError, Score, score_named
from risk_scores.assessment import Json
from risk_scores.local import Update

_FEW_CENTRES = 5
_MOST_DESCRIBED = 5
_FORMS = {
    "slope": "A random intercept for each centre, with the score's intercept and slope fitted again",
    "offset": "A random intercept for each centre, with the score's intercept fitted again and its slope held at 1",
}


@dataclass(frozen=True)
class Compared:
    predictions: Predictions
    comparison: Comparison

    @property
    def conclusion(self) -> list[str]:
        return list(self._conclusion())

    def _conclusion(self) -> Iterator[str]:
        centres, tau = self.comparison.centres, self.comparison.tau
        outliers = sorted((each for each in centres if each.outlier), key=lambda each: -abs(each.effect))
        found = [
            f"{word} than average at {', '.join(names)}"
            for word, names in (
                ("higher", self.comparison.outliers("high")),
                ("lower", self.comparison.outliers("low")),
            )
            if names
        ]
        if found:
            yield f"At equal risk, mortality is {'; and '.join(found)}."
            yield " ".join(map(_described, outliers[:_MOST_DESCRIBED]))
        else:
            yield f"None of the {len(centres)} centres stands out from the others at equal risk."
        if tau:
            yield (
                f"Between the {len(centres)} centres, the standard deviation in log odds is {fixed(tau)}: one that "
                f"lies so far above the average has {fixed(math.exp(tau))} times its odds of death."
            )
        else:
            yield "They differ no more than chance would have it, so every effect is 0. That does not prove them equal."

    @property
    def cautions(self) -> list[str]:
        centres = self.comparison.centres
        cautions = list(self.predictions.cautions())
        if any(each.outlier for each in centres):
            cautions.append(
                "An outlier is a reason to look closer, and no verdict on care. Chance, differences in coding and "
                "risks that the score does not see all make outliers."
            )
        if len(centres) < _FEW_CENTRES:
            cautions.append(
                f"The spread between only {len(centres)} centres is poorly known, and so are the intervals."
            )
        return cautions

    @property
    def table(self) -> Table:
        rows = [
            (
                each.centre,
                count(each.n),
                count(each.observed),
                fixed(each.expected_at_average, 1),
                fixed(each.observed / each.expected_at_average),
                with_interval(each.effect, each.effect_ci if self.comparison.tau else None, signed),
                each.outlier or "",
            )
            for each in sorted(self.comparison.centres, key=lambda each: -each.effect)
        ]
        return Table(
            f"Centres, by {self.predictions.name}",
            ("Centre", "Patients", "Deaths", "Expected", "O/E", "Effect", "Outlier"),
            rows,
            "Expected deaths are by the score refitted to all centres together. Effects are in log odds.",
        )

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
        patients = f"{count(len(sample))}, with {counted(int(sample.outcome.sum()), 'death')}"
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


def _described(centre: Centre) -> str:
    low, high = map(math.exp, centre.effect_ci)
    return (
        f"{centre.centre} had {counted(centre.observed, 'death')} where {count(centre.expected_at_average)} were "
        f"expected, and {with_interval(math.exp(centre.effect), (low, high))} times the average odds."
    )


def compare(
    table: Source,
    score: Score | str,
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
    """Compare the centres of a file or a frame, under the published score or a local update of it."""
    predictions = read_predictions(
        table,
        score_named(score) if isinstance(score, str) else score,
        outcome,
        update=update,
        years=years,
        layout=layout,
        death=death,
        year=year,
        centre=centre,
        subgroup=subgroup,
    )
    return compare_predictions(predictions, form=form, incomplete=incomplete)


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
    sample = settled.sample
    comparison = fit_centres(settled.log_odds(), sample.outcome, sample.groups["centre"], form=form)
    if not settled.has_risk:
        comparison = comparison._replace(centres=tuple(each._replace(expected=None) for each in comparison.centres))
    return Compared(settled, comparison)
