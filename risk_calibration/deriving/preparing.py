"""Standardise and impute. Both are learnt from the rows that a model is fitted on, and from no others."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.impute import IterativeImputer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from risk_calibration.deriving.columns import Column
from risk_calibration.solver import Floats, Indices, Mask

_ROUNDS, _MOST_PREDICTORS = 4, 30
_FURTHEST = 10
"""Standard deviations. Beyond this, one mistyped value would decide a linear model's log loss."""


class Fold(NamedTuple):
    """Rows to fit a model on, and rows to try it on."""

    x: Floats
    died: Floats
    trial_x: Floats
    trial_died: Floats
    owners: Indices
    """For each column of `x`, the place of the feature that it encodes."""

    def keeping(self, features: Iterable[int]) -> Fold:
        kept = np.isin(self.owners, list(features))
        return self._replace(x=self.x[:, kept], trial_x=self.trial_x[:, kept], owners=self.owners[kept])


def prepare(columns: Sequence[Column], died: Floats, fitted: Mask, tried: Mask, seed: int) -> Fold:
    blocks = [column.encoded() for column in columns]
    x = np.hstack(blocks)
    x[:, np.isnan(x[fitted]).all(axis=0)] = 0
    x = StandardScaler().fit(x[fitted]).transform(x).clip(-_FURTHEST, _FURTHEST)
    x = imputed(x, fitted, seed)
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return Fold(x[fitted], died[fitted], x[tried], died[tried], owners)


def imputed(x: Floats, fitted: Mask, seed: int) -> Floats:
    """Fill the gaps by chained equations. The outcome is no predictor, as a new patient has none."""
    if not (has_gap := np.isnan(x).any(axis=1)).any():
        return x
    imputer = IterativeImputer(
        Ridge(),
        max_iter=_ROUNDS,
        n_nearest_features=_MOST_PREDICTORS,
        skip_complete=True,
        keep_empty_features=True,
        random_state=seed,
    )
    filled = x.copy()
    filled[fitted] = imputer.fit_transform(x[fitted])
    if (others := has_gap & ~fitted).any():
        filled[others] = imputer.transform(x[others])
    return filled
