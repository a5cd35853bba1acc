"""Chae's search, on the training rows alone: the best model, the best day, and the fewest features."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from risk_calibration.deriving.columns import Column
from risk_calibration.deriving.models import BOOSTING, candidates
from risk_calibration.deriving.trials import Folds, Shap, Trial, best, losses
from risk_calibration.progress import Progress
from risk_calibration.solver import Floats, Indices
from risk_scores.errors import InputError

GAIN_TO_KEEP = 0.95
NEAR_ENOUGH = 1.05
"""A single day stands for all days if its log loss is no more than this many times theirs."""

MOST_FEATURES = 25
FEWEST_PER_COEFFICIENT = 5
_LEVELLED_OFF = 0.04
"""When two more features add less than this share of the gain, no more are tried."""


class ColumnSet(NamedTuple):
    name: str
    columns: Sequence[Column]
    trial: Trial


class Days(NamedTuple):
    first: ColumnSet
    later: Sequence[ColumnSet]
    """Each with the first set's columns."""

    together: ColumnSet

    @property
    def best_day(self) -> ColumnSet:
        return min(self.later, key=lambda day: day.trial.log_loss)

    @property
    def chosen(self) -> ColumnSet:
        is_near = self.best_day.trial.log_loss <= NEAR_ENOUGH * self.together.trial.log_loss
        return self.best_day if is_near else self.together


class Selection(NamedTuple):
    columns: Sequence[Column]
    died: Floats
    """In the order of each trial's risks."""

    constant_loss: float
    trials: Sequence[Trial]
    """The best of each kind of model."""

    importances: Mapping[str, float]
    """Most important first."""

    gains: Sequence[float]
    """The share of the best model's gain that it holds with the first feature, the first two, and so on."""

    shap: Shap
    days: Days | None

    @property
    def features(self) -> list[str]:
        fewest = next((count for count, gain in enumerate(self.gains, 1) if gain >= GAIN_TO_KEEP), len(self.gains))
        return list(self.importances)[:fewest]


@dataclass(frozen=True)
class Search:
    died: Floats
    hands: Indices
    """The fold of each row."""

    pool: Executor
    seed: int
    progress: Progress

    def choose(self, columns: Sequence[Column], sets: Mapping[str, Sequence[str]]) -> Selection:
        folds, trials = self._compare(columns, "Comparing models")
        days = self._days(ColumnSet("all together", columns, best(trials)), sets) if sets else None
        if days and len(days.chosen.columns) < len(columns):
            columns = days.chosen.columns
            folds, trials = self._compare(columns, f"Comparing models on {days.chosen.name}")
        winner = best(trials)
        _refuse_chance(folds.constant_losses - losses(winner.risks, folds.died))

        importances = []
        for done, importance in enumerate(folds.importances(winner), 1):
            self.progress("Ranking features", done, len(columns))
            importances.append(importance)
        ranked = sorted(range(len(columns)), key=lambda place: -importances[place])
        return Selection(
            columns,
            folds.died,
            float(folds.constant_losses.mean()),
            trials,
            {columns[place].name: importances[place] for place in ranked},
            self._gains(folds, winner, ranked),
            folds.shap(next(trial for trial in trials if trial.model.family == BOOSTING)),
            days,
        )

    def _folds(self, columns: Sequence[Column]) -> Folds:
        return Folds.of(columns, self.died, self.hands, self.pool, self.seed)

    def _compare(self, columns: Sequence[Column], doing: str) -> tuple[Folds, list[Trial]]:
        models, trials = list(candidates()), []
        self.progress(doing, 0, len(models))
        folds = self._folds(columns)
        for done, model in enumerate(models, 1):
            trials.append(folds.trial(model))
            self.progress(doing, done, len(models))
        return folds, [best(tried) for _, tried in groupby(trials, lambda trial: trial.model.family)]

    def _days(self, together: ColumnSet, sets: Mapping[str, Sequence[str]]) -> Days:
        """Each set is imputed by itself, so that a later day's values never fill an earlier gap."""
        known_before, tried = next(iter(sets.values())), []
        for done, (name, own) in enumerate(sets.items()):
            self.progress("Comparing the sets of columns", done, len(sets))
            columns = [each for each in together.columns if each.name in (*known_before, *own)]
            tried.append(ColumnSet(name, columns, self._folds(columns).trial(together.trial.model)))
        return Days(tried[0], tried[1:], together)

    def _gains(self, folds: Folds, winner: Trial, ranked: Sequence[int]) -> list[float]:
        """Noise drags a model down, so it may be at its best with only the first features.

        The gain is then measured against that best. Against the model with all columns, a true factor would be lost.
        """
        constant, gains = float(folds.constant_losses.mean()), []
        most = min(len(ranked), MOST_FEATURES, int(self.died.sum()) // FEWEST_PER_COEFFICIENT)
        for count in range(1, most + 1):
            self.progress("Finding the fewest features")
            trial = winner if count == len(ranked) else folds.keeping(ranked[:count]).trial(winner.model)
            gains.append((constant - trial.log_loss) / (constant - winner.log_loss))
            if count > 2 and gains[-1] >= GAIN_TO_KEEP and gains[-1] - gains[-3] < _LEVELLED_OFF:
                break
        return [gain / max(1, *gains) for gain in gains]


def _refuse_chance(gains: Floats) -> None:
    if gains.mean() <= gains.std() / np.sqrt(len(gains)):
        raise InputError(
            "No model predicts the outcome from these columns clearly better than one risk for everyone, "
            "so there is no score to derive."
        )
