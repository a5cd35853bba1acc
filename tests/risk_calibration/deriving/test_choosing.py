"""Chae's method: what it finds, what it may look at, and what it reports."""

import numpy as np
import polars as pl
import pytest

pytest.importorskip("optbinning", reason="derive needs Python 3.14, for OptBinning")

from sklearn import metrics

from risk_calibration.deriving import Plan, derive
from risk_calibration.deriving.choosing import ColumnSet, Days
from risk_calibration.deriving.columns import Column
from risk_calibration.deriving.models import candidates, risks
from risk_calibration.deriving.preparing import prepare
from risk_calibration.deriving.trials import Trial
from risk_calibration.tables import read_table
from risk_scores import InputError
from tests.support.planted import PLANTED, deaths, planted


def by_the_file(document, table):
    """The totals, worked out from the file's text alone. NaN where a feature is empty."""
    totals = np.zeros(len(table))
    for feature in document["features"]:
        values = table[feature["name"]].cast(pl.Float64).to_numpy()
        places = np.digitize(values, feature["edges"]) if "edges" in feature else values - (feature["name"] == "asa")
        totals += np.where(np.isnan(values), np.nan, np.take(feature["points"], np.nan_to_num(places).astype(int)))
    return totals


def test_planted_factors_are_found_among_noise(derivation):
    assert set(derivation.features) >= PLANTED
    assert len(derivation.features) <= len(PLANTED) + 2


def test_a_factor_that_is_bad_at_both_ends_gets_points_at_both(derivation):
    [marker] = (each for each in derivation.file.features if each.name == "marker")
    low, middle, high = np.take(marker.points, np.digitize([-2, 0, 2], marker.edges))
    assert min(low, high) - middle >= 8  # the truth is 1.7, or 12 points


def test_the_best_of_six_models_is_chosen_by_log_loss(derivation):
    models = derivation.as_json()["models"]
    assert list(models) == ["LASSO", "Ridge", "Elastic net", "Random forest", "Support vector machine", "LightGBM"]
    assert derivation.best_model == min(models, key=lambda name: models[name]["log_loss"])
    assert derivation.best_model in {"LightGBM", "Random forest", "Support vector machine"}  # no line fits `marker`


def test_the_fewest_features_that_hold_95_percent_of_the_gain_are_kept(derivation):
    gains, kept = derivation.selection.gains, len(derivation.selection.features)
    assert max(gains[: kept - 1]) < 0.95 <= gains[kept - 1] <= 1


def test_shap_values_agree_on_the_planted_factors(derivation):
    shap = derivation.as_json()["mean_absolute_shap"]
    assert set(sorted(shap, key=shap.get)[-len(PLANTED) :]) == PLANTED


def test_the_held_out_figures_are_scikit_learns_for_the_file_on_a_fifth_of_the_rows(derivation, table):
    held_out, document = table.filter(~derivation.material.rows.training), derivation.file.to_json()
    totals = by_the_file(document, held_out)
    died, totals = held_out["died"].to_numpy()[~np.isnan(totals)], totals[~np.isnan(totals)]
    risks = 1 / (1 + np.exp(-document["equation"]["intercept"] - document["equation"]["slope"] * totals))
    expected = {
        "n": len(died),
        "rows_with_a_range": held_out["albumin"].null_count(),
        "auc": metrics.roc_auc_score(died, risks),
        "aupr": metrics.average_precision_score(died, risks),
        "brier": metrics.brier_score_loss(died, risks),
        "log_loss": metrics.log_loss(died, risks),
    }
    assert len(held_out) == len(table) / 5
    assert {name: document["performance"][name] for name in expected} == pytest.approx(expected)
    assert derivation.auc == pytest.approx(expected["auc"])


def test_neither_the_held_out_rows_nor_the_threads_change_the_score():
    table = planted(1500, 1, seed=3).with_columns(year=pl.int_range(pl.len()) % 5)
    other = planted(1500, 1, seed=4).with_columns(year=pl.int_range(pl.len()) % 5).filter(year=4)
    other = other.with_columns(pl.col("marker") * 50, albumin=pl.when(pl.col("age") > 60).then("albumin"))
    table = table.sort("year", maintain_order=True)
    first, second = (
        derive(rows, "died", Plan(split_by_time="year", workers=workers))
        for rows, workers in ((table, 1), (pl.concat([table.filter(pl.col("year") < 4), other]), 3))
    )
    assert first.auc != second.auc
    assert first.selection.importances == second.selection.importances
    assert (first.file.features, first.file.equation) == (second.file.features, second.file.equation)


def test_a_gap_is_filled_from_the_other_columns_of_the_fitted_rows():
    one = np.random.default_rng(0).normal(size=400)
    twin, is_fitted = np.where(np.arange(400) % 10, 3 * one + 7, np.nan), np.arange(400) < 300
    twin[~is_fitted] += 100 * (np.arange(100) % 2)  # nothing may be learnt from these
    fold = prepare([Column("one", one), Column("twin", twin)], np.zeros(400), is_fitted, ~is_fitted, seed=0)
    assert fold.x[:, 0].mean() == pytest.approx(0, abs=1e-9)
    assert fold.trial_x[::10, 1] == pytest.approx(fold.trial_x[::10, 0], abs=0.15)


def test_the_support_vector_machine_is_not_misled_by_a_sorted_table():
    random = np.random.default_rng(1)
    age = np.sort(random.normal(size=1500))
    died, is_fitted = deaths(random, 1.5 * age - 2), np.arange(1500) % 2 == 0
    fold = prepare([Column("age", age)], died, is_fitted, ~is_fitted, seed=0)
    truth = metrics.log_loss(fold.trial_died, 1 / (1 + np.exp(2 - 1.5 * age[~is_fitted])))
    machine = next(each for each in candidates() if each.family == "Support vector machine").fit(fold, seed=0)
    assert metrics.log_loss(fold.trial_died, risks(machine, fold.trial_x)) < 1.05 * truth


def test_noise_alone_gives_no_score():
    random = np.random.default_rng(5)
    table = pl.DataFrame(random.normal(size=(800, 3))).with_columns(died=deaths(random, np.full(800, -2)))
    with pytest.raises(InputError, match="no score to derive"):
        derive(table, "died")


def test_the_day_that_tells_most_is_taken_with_what_was_known_before():
    random = np.random.default_rng(6)
    before, state = random.normal(size=(2, 2000))
    days = {
        f"crp_day{day}": (state + random.normal(0, blur, 2000)).round(2) for day, blur in ((1, 3), (3, 0.1), (5, 2))
    }
    table = pl.DataFrame({"frailty": before.round(2), **days, "died": deaths(random, before + 1.3 * state - 2.5)})
    sets = {"before": ["frailty"], **{f"day {day}": [f"*_day{day}"] for day in (1, 3, 5)}}
    derived = derive(table, "died", Plan(sets=sets))
    loss = {each["name"]: each["log_loss"] for each in derived.as_json()["sets"]}
    assert derived.as_json()["chosen_set"] == "day 3"
    assert set(derived.features) == {"frailty", "crp_day3"}
    assert loss["day 3"] < loss["day 5"] < loss["before"]
    assert "The best single set to add is day 3" in derived.report()


@pytest.mark.parametrize(("best_day", "chosen"), [(0.209, "day 2"), (0.211, "all")])
def test_a_single_day_is_taken_only_within_5_percent_of_all_together(best_day, chosen):
    first, *later, together = (
        ColumnSet(name, (), Trial(None, (), None, loss))
        for name, loss in (("before", 0.3), ("day 1", 0.25), ("day 2", best_day), ("all", 0.2))
    )
    assert Days(first, later, together).chosen.name == chosen


def test_on_gusto_the_points_are_within_3_hundredths_of_the_best_models_auc(data):
    """Every third row, since all 40,830 take half a minute."""
    derived = derive(read_table(data / "cohorts" / "gusto.csv.gz").gather_every(3), "day30")
    assert derived.held_out.model.measures.auc > 0.75
    assert derived.auc > derived.held_out.model.measures.auc - 0.03
    assert derived.features[0] == "age"
