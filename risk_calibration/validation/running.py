"""From a table and scores to a validation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from risk_calibration.models import Named, models_of
from risk_calibration.periods import Years
from risk_calibration.predictions import Predictions, read_predictions
from risk_calibration.sample import Layout
from risk_calibration.solver import one_thread
from risk_calibration.tables import Source, as_frame, find_column
from risk_calibration.tables.header import plain_name
from risk_calibration.validation import wording
from risk_calibration.validation.pairs import Paired, on_shared_rows
from risk_calibration.validation.results import Validated
from risk_scores import InputError, Score
from risk_scores.assessment import Json
from risk_scores.local import Update


@dataclass(frozen=True)
class Validation:
    scores: tuple[Validated, ...]
    shared: tuple[Paired, ...]
    """The scores on the rows that they have in common, where there are several."""

    @property
    def conclusion(self) -> list[str]:
        return list(wording.conclusion(self.scores, self.shared))

    @property
    def cautions(self) -> list[str]:
        return wording.cautions(self.scores)

    @one_thread()
    def as_json(self) -> Json:
        """The first score's figures stand at the top. With several scores, `scores` has those of each."""
        scores = [each.as_json() for each in self.scores]
        several = {"scores": scores, "on_shared_rows": [each.as_json() for each in self.shared]}
        words = {"conclusion": self.conclusion, "cautions": self.cautions}
        return words | scores[0] | (several if len(scores) > 1 else {})

    @one_thread()
    def report(self) -> str:
        """One HTML page."""
        from risk_calibration.validation.report import report

        return report(self)


def validate(
    table: Source,
    score: Named | Sequence[Named],
    outcome: str | None = None,
    *,
    update: Update | None = None,
    years: Years | None = None,
    layout: Layout | None = None,
    death: str | None = None,
    year: str | None = None,
    centre: str | None = None,
    subgroup: str | None = None,
    by: Iterable[str] = (),
) -> Validation:
    """Validate one or several scores on a file or a frame, overall and by each column that is named as a group.

    A score is a name, a `Score`, a `DerivedScore` or an `Update`. An update stands before the score that it started
    from. With no `outcome`, each is judged on its own: a cohort's column, or the one that it was fitted on.
    """
    models = models_of(score, update)
    scores = list({each.score.id: each.score for each in models}.values())
    layout, by = layout or Layout(), [by] if isinstance(by, str) else list(by)
    if layout.points and len(scores) > 1:
        raise InputError("A column of ready totals is of one score. Name only that score.")
    if any(each.update and each.update.subgroups for each in models):
        subgroup = subgroup or "subgroup"

    leading = {each.score.id: each for each in reversed(models)}  # a score is judged on the outcome of its update
    plans = [
        (each, outcome or leading[each.score.id].own_outcome, _layout_for(each.score, scores, layout))
        for each in models
    ]
    wanted = [name for each, column, own in plans for name in (*own.wanted(each.score), column)]
    frame = as_frame(table, *wanted, *filter(None, (year, centre, subgroup, *by)), sheet=layout.sheet)
    for each, column, _ in plans:
        if not (outcome or find_column(frame, column)):
            raise InputError(f"The table has no column {column}, the outcome of {each.score.id}. Use --outcome.")
    read = partial(
        read_predictions, frame, years=years, death=death, year=year, centre=centre, subgroup=subgroup, by=by
    )
    found = [read(each, column, layout=own) for each, column, own in plans]
    return validate_predictions(*(_on_rows_of_updates(each, found) for each in found))


@one_thread()
def validate_predictions(*scores: Predictions) -> Validation:
    """For samples of one table, such as `Predictions(sample_from_design(...))` for a model that is not ours."""
    scores = tuple(_told_apart(scores))
    validated = tuple(map(Validated.of, scores))
    if empty := next((each for each in validated if each.overall.empty_outcomes == each.overall.rows), None):
        raise InputError(
            f"{empty.predictions.sample.outcome_name} is empty in every row that has a figure, and an empty outcome "
            "is not survival. For a cohort whose death records are complete, make it again with --deaths-known-until."
        )
    return Validation(validated, on_shared_rows(scores))


def _on_rows_of_updates(start: Predictions, everything: Sequence[Predictions]) -> Predictions:
    """A score stands beside its updates on the same patients, even where they hold for a subgroup alone."""
    updates = [each.update for each in everything if each.update and each.title == start.title]
    if start.update or not updates or not all(each.subgroups for each in updates):
        return start
    return start.covered_by(updates)


def _told_apart(scores: Sequence[Predictions]) -> list[Predictions]:
    """Those that share a name get the first thing in which they all differ."""
    found = list(scores)
    for name in {each.name for each in scores}:
        alike = {place: each for place, each in enumerate(scores) if each.name == name}
        marks = (
            [each.update and each.update.method for each in alike.values()],
            [each.equation for each in alike.values()],
            [
                each.update.version if each.update else each.sample.score and each.sample.score.version
                for each in alike.values()
            ],
            [place + 1 for place in alike],
        )
        if len(alike) > 1:
            chosen = next(each for each in marks if len(set(each) - {None}) == len(alike))
            for (place, each), mark in zip(alike.items(), chosen, strict=True):
                found[place] = replace(each, distinction=str(mark))
    return found


def _layout_for(score: Score, scores: Sequence[Score], layout: Layout) -> Layout:
    """Less what is meant for the other scores. A name that none of them knows stays, to be refused."""
    known = {each.id: set(map(plain_name, Layout().wanted(each))) for each in scores}
    others = set.union(*known.values()) - known[score.id]
    columns, units, assumed = (
        {name: value for name, value in option.items() if plain_name(name) not in others}
        for option in (layout.columns, layout.units, layout.assumed)
    )
    return replace(layout, columns=columns, units=units, assumed=assumed)
