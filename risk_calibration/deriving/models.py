"""The six kinds of model that Chae compared, each with a few settings to try."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from risk_calibration.deriving.preparing import Fold
from risk_calibration.solver import Floats

BOOSTING = "LightGBM"
_ROWS_FOR_A_TREE = 4000
_SUREST = 1e-4
"""A forest can say 0 or 1, and one such mistake would make its log loss infinite."""


class Model(NamedTuple):
    family: str
    build: Callable[..., Any]
    settings: Mapping[str, float]

    def fit(self, fold: Fold, seed: int) -> Any:
        return self.build(fold, seed, **self.settings).fit(fold.x, fold.died)


def risks(fitted: Any, x: Floats) -> Floats:
    predicted: Floats = fitted.predict_proba(x)[:, 1]
    return predicted.clip(_SUREST, 1 - _SUREST)


def _penalised(fold: Fold, seed: int, *, penalty: float, l1_ratio: float) -> Any:
    # Noise moves a standardised coefficient's gradient by the root of this information. So scaled, one grid suits
    # every table.
    information = len(fold.died) * fold.died.var()
    alpha = penalty * np.sqrt(information) * (1 if l1_ratio else 2)
    return LogisticRegression(
        alpha=alpha, l1_ratio=l1_ratio, solver="newton-cd-gram" if l1_ratio else "newton-cholesky"
    )


def _forest(fold: Fold, seed: int, *, deaths_in_a_leaf: float) -> Any:
    rows = min(len(fold.died), _ROWS_FOR_A_TREE)
    leaf = np.clip(round(deaths_in_a_leaf / fold.died.mean()), 5, max(5, rows // 20))
    return RandomForestClassifier(60, min_samples_leaf=leaf, max_samples=rows, max_features=0.3, random_state=seed)


def _support_vectors(fold: Fold, seed: int, *, gamma: float) -> Any:
    """A radial kernel by Nyström's approximation, whose cost is linear in the rows, and Platt's scaling."""
    kernel = Nystroem(gamma=gamma / fold.x.shape[1], n_components=min(100, len(fold.died)), random_state=seed)
    halves = StratifiedKFold(2, shuffle=True, random_state=seed)  # a table may be sorted by age, or by anything
    machine = LinearSVC(class_weight="balanced", dual=False, tol=0.01)
    return make_pipeline(kernel, CalibratedClassifierCV(machine, cv=halves))


def _boosting(fold: Fold, seed: int, *, leaves: int, trees: int) -> Any:
    return LGBMClassifier(
        num_leaves=leaves,
        n_estimators=trees,
        learning_rate=0.08,
        reg_lambda=10,
        max_bin=63,
        deterministic=True,
        force_col_wise=True,
        n_jobs=1,
        random_state=seed,
        verbose=-1,
    )


def candidates() -> Iterator[Model]:
    for family, l1_ratio in (("LASSO", 1), ("Ridge", 0), ("Elastic net", 0.5)):
        build = partial(_penalised, l1_ratio=l1_ratio)
        yield from (Model(family, build, {"penalty": penalty}) for penalty in (0.1, 0.5, 1.5, 4))
    yield from (Model("Random forest", _forest, {"deaths_in_a_leaf": deaths}) for deaths in (1, 3))
    yield from (Model("Support vector machine", _support_vectors, {"gamma": gamma}) for gamma in (0.1, 0.5))
    for leaves, trees in ((4, 60), (4, 200), (12, 80)):
        yield Model(BOOSTING, _boosting, {"leaves": leaves, "trees": trees})
