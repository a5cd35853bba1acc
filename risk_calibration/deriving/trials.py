"""Four-fold cross-validation on the training rows: of models, and of the features that a model leans on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from risk_calibration.deriving.columns import Column
from risk_calibration.deriving.models import Model, risks
from risk_calibration.deriving.preparing import Fold, prepare
from risk_calibration.solver import Floats, Indices

FOLDS = 4
_SHUFFLED_ROWS, _MOST_SHUFFLES = 8000, 5
"""A small fold is shuffled several times, until about this many rows have been."""

_EXPLAINED_ROWS = 500


class Trial(NamedTuple):
    model: Model
    fits: Sequence[Any]
    """One for each fold."""

    risks: Floats
    """Each row's, from the fit that did not see it, in the order of `Folds.died`."""

    log_loss: float


class Shap(NamedTuple):
    """For a sample of rows: what each feature adds to the log odds, and its standardised value (NaN for a category)."""

    contributions: Floats
    values: Floats


def losses(risk: Floats, died: Floats) -> Floats:
    return -np.log(np.where(died == 1, risk, 1 - risk))


@dataclass(frozen=True)
class Folds:
    folds: Sequence[Fold]
    pool: Executor
    seed: int

    @classmethod
    def of(cls, columns: Sequence[Column], died: Floats, hands: Indices, pool: Executor, seed: int) -> Self:
        folds = pool.map(lambda hand: prepare(columns, died, hands != hand, hands == hand, seed), range(FOLDS))
        return cls(list(folds), pool, seed)

    @property
    def died(self) -> Floats:
        return np.concatenate([fold.trial_died for fold in self.folds])

    @property
    def constant_losses(self) -> Floats:
        """Each row's log loss when everyone is given the same risk."""
        return losses(
            np.concatenate([np.full(len(each.trial_died), each.died.mean()) for each in self.folds]), self.died
        )

    def keeping(self, features: Sequence[int]) -> Self:
        return replace(self, folds=[fold.keeping(features) for fold in self.folds])

    def trial(self, model: Model) -> Trial:
        def attempt(fold: Fold) -> tuple[Any, Floats]:
            fitted = model.fit(fold, self.seed)
            return fitted, risks(fitted, fold.trial_x)

        fits, parts = zip(*self.pool.map(attempt, self.folds), strict=True)
        risk = np.concatenate(parts)
        return Trial(model, fits, risk, float(losses(risk, self.died).mean()))

    def importances(self, trial: Trial) -> Iterator[float]:
        """For each feature in turn, how far the log loss rises when its values are shuffled among the rows."""
        for feature in np.unique(self.folds[0].owners):
            yield float(np.mean(self._each_fold(self._loss_if_shuffled, trial, feature))) - trial.log_loss

    def _loss_if_shuffled(self, fold: Fold, fitted: Any, feature: int) -> float:
        shuffles = int(np.clip(_SHUFFLED_ROWS // len(fold.trial_died), 1, _MOST_SHUFFLES))
        x, died = np.tile(fold.trial_x, (shuffles, 1)), np.tile(fold.trial_died, shuffles)
        own = fold.owners == feature
        x[:, own] = np.random.default_rng([self.seed, feature]).permutation(x[:, own])
        return float(losses(risks(fitted, x), died).sum() / shuffles * FOLDS / len(self.died))

    def shap(self, boosting: Trial) -> Shap:
        return Shap(*map(np.vstack, zip(*self._each_fold(self._explained, boosting), strict=True)))

    def _explained(self, fold: Fold, fitted: Any) -> Shap:
        x = np.random.default_rng(self.seed).permutation(fold.trial_x)[:_EXPLAINED_ROWS]
        _, firsts, widths = np.unique(fold.owners, return_index=True, return_counts=True)
        contributions = np.add.reduceat(fitted.predict(x, pred_contrib=True)[:, :-1], firsts, axis=1)
        return Shap(contributions, np.where(widths == 1, x[:, firsts], np.nan))

    def _each_fold[T](self, work: Callable[..., T], trial: Trial, *more: object) -> list[T]:
        return list(self.pool.map(lambda fold, fitted: work(fold, fitted, *more), self.folds, trial.fits))


def best(trials: Iterable[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.log_loss)
