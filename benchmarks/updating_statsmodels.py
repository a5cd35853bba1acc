"""The yardstick: `update` and the study's fits as an analyst would write them, in pandas with statsmodels.

    python benchmarks/updating_statsmodels.py update|study REGISTRY OUT

It checks no cell, gives no intervals and compares no centres, and it runs on one thread as we do.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import chi2, rankdata
from statsmodels.discrete.discrete_model import Logit
from threadpoolctl import threadpool_limits

from risk_scores.design import design_of
from risk_scores.published.euroscore import EUROSCORE_LOGISTIC

PUBLISHED = pd.Series(design_of(EUROSCORE_LOGISTIC).coefficients)
PRECISION = (1.96 / np.log(4)) ** 2


def fit(y, x, offset=None):
    return Logit(y, x, offset=offset).fit(disp=False, warn_convergence=False)


def shifted(y, x, start):
    return start + np.eye(len(start))[0] * fit(y, x[:, :1], x @ start).params[0]


def bayes(y, x, start):
    """Newton's method on statsmodels' score and Hessian, which is quicker than its `fit_regularized`."""
    model, change = Logit(y, x, offset=x @ start, check_rank=False), np.zeros(len(start))
    while True:
        information = PRECISION * np.eye(len(start)) - model.hessian(change)
        change += (step := np.linalg.solve(information, model.score(change) - PRECISION * change))
        if np.abs(step).max() < 1e-8:
            return start + change


def six_methods(y, x, start):
    line = fit(y, np.column_stack([x[:, 0], x @ start]))
    recalibrated = line.params[1] * start + np.eye(len(start))[0] * line.params[0]
    revised = fit(y, x, x @ start)
    simpler = [start, shifted(y, x, start), recalibrated]
    gains = [2 * (revised.llf - revised.model.loglike(each - start)) for each in simpler]
    factor = max(0, 1 - (len(start) - 2) / gains[2])
    kept = [each for n, each in enumerate(simpler) if chi2.sf(gains[n], len(start) - n) >= 0.05]
    revision = start + revised.params
    shrunk = shifted(y, x, recalibrated + factor * (revision - recalibrated))
    return [*simpler, revision, shrunk, [*kept, revision][0], bayes(y, x, start)]


def measures(y, log_odds):
    deaths = y.sum()
    return {
        "auc": (rankdata(log_odds) @ y - deaths * (deaths + 1) / 2) / deaths / (len(y) - deaths),
        "citl": fit(y, np.ones(len(y)), log_odds).params[0],
        "slope": fit(y, np.column_stack([np.ones(len(y)), log_odds])).params[1],
        "log_loss": np.mean(np.logaddexp(0, log_odds) - y * log_odds),
    }


def arrays(table, start=PUBLISHED):
    return table["died"].to_numpy(float), table[start.index].to_numpy(float), start.to_numpy()


def update(table):
    is_last = table["year"] == table["year"].max()
    earlier, (y, x, start) = arrays(table[~is_last]), arrays(table[is_last])
    return {
        "coefficients": dict(zip(PUBLISHED.index, bayes(*arrays(table)), strict=True)),
        "performance": [measures(y, x @ each) for each in (start, shifted(*earlier), bayes(*earlier))],
    }


def study(table):
    found = []
    for rows in (table, *(own for _, own in table.groupby("subgroup"))):
        for window in (1, 3):
            for year in range(rows["year"].min() + window, rows["year"].max() + 1):
                earlier = rows[rows["year"].between(year - window, year - 1)]
                is_fixed = (earlier[PUBLISHED.index].nunique() == 1) & (PUBLISHED.index != "intercept")
                start = PUBLISHED[~is_fixed].copy()
                start["intercept"] += earlier[PUBLISHED.index[is_fixed]].iloc[0] @ PUBLISHED[is_fixed]
                y, x, _ = arrays(rows[rows["year"] == year], start)
                found += [measures(y, x @ each) for each in six_methods(*arrays(earlier, start))]
    return found


if __name__ == "__main__":
    job, registry, out = sys.argv[1:]
    table = pd.read_csv(registry).assign(intercept=1, age=lambda table: (table["age"] - 58).clip(lower=1))
    with threadpool_limits(1):
        Path(out).write_text(json.dumps({"update": update, "study": study}[job](table)))
