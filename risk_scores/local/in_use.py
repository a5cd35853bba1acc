"""The scores that one hospital serves at each stage, with its own updates and derived scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import NamedTuple, Self

from risk_scores.appraisal import Stage
from risk_scores.declaration import OUTCOME_COLUMNS, Score
from risk_scores.errors import InputError, unknown_name
from risk_scores.local.derived import DerivedScore
from risk_scores.local.update import Subgroup, Update
from risk_scores.published import BY_STAGE, SAPS3, SCORES, score_named
from risk_scores.published.common import NON_CARDIAC_ONLY


class Derivation(NamedTuple):
    derived: DerivedScore
    patients_of: str
    """The published score whose stage, days and exclusions it takes. A table does not say whom it held."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoresInUse:
    """Raises `InputError` for an update or a derived score that cannot be served."""

    saps3_equation: str = "global"
    turned_on: tuple[str, ...] = ()
    derivations: tuple[Derivation, ...] = ()
    updates: tuple[Update, ...] = ()
    only: str | None = None
    """The one score that is worked out, where the others are of no interest."""

    _stages: dict[str, Stage] = field(init=False, repr=False, default_factory=dict)
    _scores: dict[tuple[str, str | None], Score] = field(init=False, repr=False, default_factory=dict)
    """By id and subgroup."""

    def __post_init__(self) -> None:
        turned_on = {score_named(name).id for name in self.turned_on}
        for score in SCORES.values():
            if not score.optional or score.id in turned_on:
                self._add(score.using(self.saps3_equation) if score is SAPS3 else score, _STAGES[score.id])
        for derived, patients_of in self.derivations:
            like = score_named(patients_of)
            self._add(_for_the_patients_of(like, derived.score), _STAGES[like.id])
        for update in self.updates:
            self._carry(update)

    def __reduce__(self) -> tuple[object, ...]:
        """Inputs are known by identity, so another process builds its own scores."""
        return partial(ScoresInUse, **{one.name: getattr(self, one.name) for one in fields(self) if one.init}), ()

    def of(self, stage: Stage, subgroup: str | None = None) -> tuple[Score, ...]:
        """Each carries the update for this subgroup, or else the one for all patients, if there is one."""
        names = (name for name, own in self._stages.items() if own is stage and self.only in (None, name))
        return tuple(self.named(name, subgroup) for name in names)

    def named(self, score_id: str, subgroup: str | None = None) -> Score:
        if score_id not in self._stages:
            raise self._not_in_use(score_id)
        return self._scores.get((score_id, subgroup)) or self._scores[score_id, None]

    def stage_of(self, score_id: str) -> Stage:
        """Of any published score, or of a derived one that is in use."""
        return self._stages.get(score_id) or _STAGES[score_named(score_id).id]

    def alone(self, score_id: str) -> Self:
        """This score and no other, even if it is a published one that was off."""
        turned_on = self.turned_on if score_id in self._stages else (*self.turned_on, score_id)
        return replace(self, turned_on=turned_on, only=score_id)

    def _add(self, score: Score, stage: Stage) -> None:
        if score.id in self._stages:
            raise InputError(f"Another derived score has the id {score.id}.")
        self._stages[score.id] = stage
        self._scores[score.id, None] = score

    def _carry(self, update: Update) -> None:
        score = self.named(update.score)
        if update.outcome in OUTCOME_COLUMNS and update.outcome != score.outcome_column:
            raise InputError(f"It was fitted on {update.outcome}, and {score.id} is for {score.prediction}.")
        if update.subgroups and (
            self._stages[score.id] is not Stage.BEFORE_SURGERY or NON_CARDIAC_ONLY in score.exclusions
        ):
            raise InputError("It is for a subgroup, and the card tells subgroups only before heart surgery.")
        if unknown := [name for name in update.subgroups if name not in Subgroup]:
            raise unknown_name("subgroup that the card can tell called", unknown[0], Subgroup)
        for subgroup in update.subgroups or (None,):
            if (taken := self._scores.get((score.id, subgroup))) and taken.local:
                whom = f"the subgroup {subgroup}" if subgroup else "all patients"
                raise InputError(f"Another file already updates {score.id} for {whom}. Name only one.")
            self._scores[score.id, subgroup] = update.riding_on(score, subgroup)

    def _not_in_use(self, score_id: str) -> InputError:
        if score_id in SCORES:
            return InputError(f"The score {score_id} is off. Name it in optional_scores.")
        return unknown_name("score in use called", score_id, self._stages)


_STAGES: Mapping[str, Stage] = {score.id: stage for stage, scores in BY_STAGE.items() for score in scores}


def _for_the_patients_of(like: Score, derived: Score) -> Score:
    return replace(
        derived,
        exclusions=like.exclusions + derived.exclusions,
        offer=like.offer and like.offer._replace(headline=None),
        if_alive_at_one_week=like.if_alive_at_one_week,
    )
