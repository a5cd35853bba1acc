"""The yardstick: `validate` and `compare` as an analyst would write them, in pandas with statsmodels.

    python benchmarks/validating_statsmodels.py validate|compare REGISTRY [GROUP...]

It checks no cell and draws no curve. statsmodels has no `glmer`, so centres are fitted by its variational Bayes: its
posterior mode can shrink every effect to 0, and then misses the outlier.
"""

import json
import sys

import numpy as np
import pandas as pd
from scipy import sparse, special, stats
from statsmodels.discrete.discrete_model import Logit
from threadpoolctl import threadpool_limits

from risk_scores.design import design_of
from risk_scores.published.euroscore import EUROSCORE_LOGISTIC


def delong(rows):
    rank = rows["risk"].rank()
    below = rank - rows.groupby("died")["risk"].rank()
    of_deaths, of_survivors = below[rows["died"] == 1], below[rows["died"] == 0]
    of_deaths, of_survivors = of_deaths / len(of_survivors), of_survivors / len(of_deaths)
    half = stats.norm.ppf(0.975) * np.hypot(of_deaths.sem(), of_survivors.sem())
    return {"auc": of_deaths.mean(), "auc_ci": [of_deaths.mean() - half, of_deaths.mean() + half]}


def hosmer_lemeshow(rows, groups):
    sums = rows.groupby(groups, observed=True).agg(n=("died", "size"), died=("died", "sum"), risk=("risk", "sum"))
    chi2 = ((sums["died"] - sums["risk"]) ** 2 / (sums["risk"] * (1 - sums["risk"] / sums["n"]))).sum()
    return {"chi2": chi2, "p_value": stats.chi2.sf(chi2, len(sums))}


def measures(rows):
    died, risk, log_odds = (rows[name].to_numpy(float) for name in ("died", "risk", "log_odds"))
    ones, deaths, brier = np.ones(len(rows)), died.sum(), np.mean((died - risk) ** 2)
    from_the_top = rows.groupby("risk")["died"].agg(["sum", "size"])[::-1]
    return delong(rows) | {
        "aupr": from_the_top["sum"] @ (from_the_top["sum"].cumsum() / from_the_top["size"].cumsum()) / deaths,
        "oe": deaths / risk.sum(),
        "oe_ci": list(stats.chi2.ppf([0.025, 0.975], [2 * deaths, 2 * deaths + 2]) / 2 / risk.sum()),
        "citl": Logit(died, ones, offset=log_odds).fit(disp=False).params[0],
        "slope": Logit(died, np.column_stack([ones, log_odds])).fit(disp=False).params[1],
        "brier": brier,
        "scaled_brier": 1 - brier / died.var(),
        "log_loss": np.mean(np.logaddexp(0, log_odds) - died * log_odds),
        "yates_slope": risk[died == 1].mean() - risk[died == 0].mean(),
        "hl_c": hosmer_lemeshow(rows, pd.qcut(risk, 10, duplicates="drop")),
        "hl_h": hosmer_lemeshow(rows, pd.cut(risk, np.linspace(0, 1, 11))),
    }


def validate(table, *groupings):
    return measures(table) | {"by": {name: [measures(rows) for _, rows in table.groupby(name)] for name in groupings}}


def compare(table):
    from statsmodels.genmod.bayes_mixed_glm import BinomialBayesMixedGLM

    centres = pd.get_dummies(table["centre"], dtype=float)
    fixed = np.column_stack([np.ones(len(table)), table["log_odds"]])
    model = BinomialBayesMixedGLM(table["died"], fixed, sparse.csr_array(centres), np.zeros(centres.shape[1], int))
    fit = model.fit_vb()
    return {"centres": [{"effect": effect, "cond_sd": sd} for effect, sd in zip(fit.vc_mean, fit.vc_sd, strict=True)]}


if __name__ == "__main__":
    job, registry, *groupings = sys.argv[1:]
    published = pd.Series(design_of(EUROSCORE_LOGISTIC).coefficients)
    table = pd.read_csv(registry).assign(intercept=1, age=lambda table: (table["age"] - 58).clip(lower=1))
    table["log_odds"] = sum(table[term] * coefficient for term, coefficient in published.items())
    table["risk"] = special.expit(table["log_odds"])
    with threadpool_limits(1):
        print(json.dumps({"validate": validate, "compare": compare}[job](table, *groupings)))
