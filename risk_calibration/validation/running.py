"""From a table and scores to a validation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from risk_calibration.predictions import Predictions, Years, read_predictions
from risk_calibration.sample import Layout
from risk_calibration.tables import Source, as_frame
from risk_calibration.tables.header import plain_name
from risk_calibration.validation import wording
from risk_calibration.validation.pairs import Paired, on_shared_rows
from risk_calibration.validation.results import Validated
from risk_scores import InputError, Score, score_named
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

    def as_json(self) -> Json:
        """The first score's figures stand at the top. With several scores, `scores` has those of each."""
        scores = [each.as_json() for each in self.scores]
        several = {"scores": scores, "on_shared_rows": [each.as_json() for each in self.shared]}
        words = {"conclusion": self.conclusion, "cautions": self.cautions}
        return words | scores[0] | (several if len(scores) > 1 else {})

    def report(self) -> str:
        """One HTML page."""
        from risk_calibration.validation.report import report

        return report(self)


def validate(
    table: Source,
    score: Score | str | Sequence[Score | str],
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

    With no `outcome`, each score is judged on its own column of a cohort. An updated score stands before the
    published one, and both are judged on the rows that the update holds for.
    """
    named = [score] if isinstance(score, Score | str) else score
    scores = list(dict.fromkeys(score_named(each) if isinstance(each, str) else each for each in named))
    layout, by = layout or Layout(), [by] if isinstance(by, str) else list(by)
    if not scores or (layout.points and len(scores) > 1):
        raise InputError("Name one score for a column of ready totals." if scores else "Name a score.")
    if update and update.score not in (each.id for each in scores):
        raise InputError(f"The update is for {update.score}, which is not among the scores.")

    plans = [(each, outcome or _own_outcome(each), _layout_for(each, scores, layout)) for each in scores]
    wanted = [name for each, column, own in plans for name in (*own.wanted(each), column)]
    frame = as_frame(table, *wanted, *filter(None, (year, centre, subgroup, *by)), sheet=layout.sheet)
    read = partial(read_predictions, frame, years=years, death=death, year=year, centre=centre, by=by)
    found: list[Predictions] = []
    for each, column, own in plans:
        if update and update.score == each.id:
            subgroup_column = subgroup or ("subgroup" if update.subgroups else None)
            updated = read(each, column, layout=own, subgroup=subgroup_column, update=update)
            start = each.using(update.equation) if update.equation else each
            published = read(start, column, layout=own, subgroup=subgroup_column)
            same = published.where(np.isin(published.sample.rows, updated.sample.rows))
            found += (updated, replace(same, sample=replace(same.sample, notes=updated.sample.notes)))
        else:
            found.append(read(each, column, layout=own, subgroup=subgroup))
    return validate_predictions(*found)


def validate_predictions(*scores: Predictions) -> Validation:
    """For samples of one table, such as `Predictions(sample_from_design(...))` for a model that is not ours."""
    validated = tuple(map(Validated.of, scores))
    if empty := next((each for each in validated if each.overall.empty_outcomes == each.overall.rows), None):
        raise InputError(f"{empty.predictions.sample.outcome_name} is empty in every row that has a figure.")
    return Validation(validated, on_shared_rows(scores))


def _own_outcome(score: Score) -> str:
    if score.outcome_column is None:
        raise InputError(f"{score.id} predicts {score.outcome}. Name that column with --outcome.")
    return score.outcome_column


def _layout_for(score: Score, scores: Sequence[Score], layout: Layout) -> Layout:
    """Less what is meant for the other scores. A name that none of them knows stays, to be refused."""
    known = {each: set(map(plain_name, Layout().wanted(each))) for each in scores}
    others = set.union(*known.values()) - known[score]
    columns, units, assumed = (
        {name: value for name, value in option.items() if plain_name(name) not in others}
        for option in (layout.columns, layout.units, layout.assumed)
    )
    return replace(layout, columns=columns, units=units, assumed=assumed)
