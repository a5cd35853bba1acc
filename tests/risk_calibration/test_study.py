"""The study's verdict, its marks and its report. Its figures are checked against R in test_expected_updates."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risk_calibration.sample import Layout, read_sample
from risk_calibration.study import study, wording
from risk_calibration.updating import Method, update
from risk_scores import InputError
from tests.support.commands import periop
from tests.support.samples import EUROSCORE, made_up, of_registry, registry


@pytest.mark.parametrize(
    ("truth", "method"),
    [
        ({}, "original"),
        ({"intercept": -3}, "intercept"),
        ({"intercept": -2, "a": 0.2, "b": 0.4, "c": 0.32}, "recalibration"),
        ({"a": 1.5, "b": 0.1}, "bayes"),
    ],
)
def test_the_verdict_is_the_simplest_method_that_can_mend_what_is_wrong(truth, method):
    assert study(made_up(30_000, years=6, **truth)).verdicts["all"].chosen.method == method


def test_where_mortality_keeps_falling_the_short_window_wins():
    sample = made_up(30_000, years=6)
    spared = np.random.default_rng(1).random(len(sample)) > 0.7 ** (sample.groups["year"] - 2020)
    found = study(replace(sample, outcome=sample.outcome * ~spared))
    assert found.verdicts["all"].chosen.window == 1
    assert wording.next_step(found).endswith("--years 2025.")


def test_each_case_is_the_update_of_its_window_and_is_tested_on_the_next_year_alone():
    sample = made_up(5000, years=5, a=1.2)
    cases = study(sample).cases
    assert [tuple(case.window) for case in cases] == [(1, 2021), (1, 2022), (1, 2023), (1, 2024), (3, 2023), (3, 2024)]
    last = cases[-1]
    assert last.tested_on.dead == sample.outcome[sample.groups["year"] == 2024].sum()
    for method in Method:
        alone = update(sample, method, years=(2021, 2023)).coefficients
        assert last.trials[method].fitted.coefficients.tolist() == pytest.approx(list(alone.values()))


def test_a_fit_that_update_refuses_is_made_and_marked_and_never_chosen():
    found = study(made_up(600, years=4, a=2.5, b=0, intercept=-3), windows=[1])
    revisions = [case.trials["revision"] for case in found.cases]
    assert all("too_few_deaths_per_coefficient" in each.flaws and each.measures.auc for each in revisions)
    assert found.verdicts["all"].chosen.method not in ("revision", "shrinkage")


def test_with_too_few_deaths_for_any_method_none_is_recommended():
    found = study(made_up(200, years=4, intercept=-4.5))
    assert found.verdicts["all"].chosen is None
    assert found.conclusion[0].startswith("No method can be trusted")


def test_a_missing_year_is_never_bridged():
    sample = made_up(5000, years=5)
    found = study(sample.where(sample.groups["year"] != 2022))
    assert [tuple(case.window) for case in found.cases] == [(1, 2021), (1, 2024)]
    assert "too few years in a row for a window of 3" in " ".join(found.cautions)
    with pytest.raises(InputError, match="2 years in a row"):
        study(sample.where(sample.groups["year"] % 2 == 0))


@settings(max_examples=15)
@given(seed=st.integers(0, 9999), rows=st.integers(20, 300), intercept=st.sampled_from([-5, -3, 0]))
def test_the_smallest_table_gives_a_whole_result_or_a_refusal(seed, rows, intercept):
    random = np.random.default_rng(seed)
    groups = {"subgroup": random.choice(["cabg", "avr"], rows, p=[0.9, 0.1]), "centre": random.choice([*"AB"], rows)}
    sample = made_up(rows, seed=seed, years=4, groups=groups, intercept=intercept)
    if not sample.outcome[sample.groups["year"] < 2023].any():
        with pytest.raises(InputError, match="nothing can be fitted"):
            study(sample)
    else:
        found = study(sample)
        assert json.dumps([found.as_json(), found.conclusion, *wording.findings(found)], allow_nan=False)


def test_points_with_no_equation_are_studied_by_the_methods_that_give_them_a_probability():
    random = np.random.default_rng(0)
    points = random.integers(5, 50, 4000)
    table = pl.DataFrame({"total": points, "died": random.random(4000) < points / 200, "year": [2020, 2021] * 2000})
    found = study(read_sample(table, "chae-1week", "died", year="year", layout=Layout(points="total")))
    assert list(found.cases[0].trials) == ["recalibration", "revision", "shrinkage", "closed-test", "bayes"]
    assert found.verdicts["all"].chosen.method == "recalibration"
    assert found.report().count("<img") == 2


def test_the_command_ends_with_the_method_and_its_report_opens_with_it(tmp_path):
    hostile = "<b>$x$</b>"
    table = registry().filter(pl.col("year") > 2022, pl.col("subgroup").is_in(["cabg", "other"]))
    table.with_columns(pl.col("subgroup", "centre").replace({"A": hostile, "other": hostile})).write_csv(
        tmp_path / "registry.csv"
    )
    columns = "--outcome", "died", "--year", "year", "--subgroup", "subgroup", "--centre", "centre"
    run = periop(
        "study", tmp_path / "registry.csv", "--score", EUROSCORE, *columns, "--report", tmp_path / "study.html"
    )
    page = (tmp_path / "study.html").read_text("utf-8")

    headline, why, next_step = run.out.splitlines()[-3:]
    assert headline == "The intercept update on one year suits these data."
    assert "clearly worse than the best: the published score." in why
    assert "--method intercept --years 2024" in next_step
    assert page.index(headline) < page.index("<img")
    plots = re.findall(r'<img src="data:[^"]+" alt="([^"]+)"', page)
    kinds = [
        "All rows: AUC",
        "19 coefficients",
        "Subgroup cabg",
        "Subgroup &lt;b&gt;",
        "Caterpillar",
        "Funnel",
        "Caterpillar",
    ]
    assert [alt[: len(kind)] for alt, kind in zip(plots, kinds, strict=True)] == kinds
    assert hostile not in page
    assert "&lt;b&gt;$x$&lt;/b&gt;" in page
    assert "http" not in re.sub(r'"data:[^"]+"|http-equiv', "", page)


def test_a_row_with_no_centre_is_studied_but_not_compared():
    table = registry().with_columns(pl.when(pl.col("centre") != "B").then("centre").alias("centre"))
    found = study(of_registry(table, subgroup=None, centre="centre"), years=(2023, 2024))
    compared = found.whole_period.comparison.centres
    assert found.rows - sum(each.n for each in compared) == table.filter(pl.col("year") > 2022)["centre"].null_count()
    assert "not compared" in " ".join(found.cautions)
