"""Tables as registries really keep them. No analysis may draw a conclusion from a gap in the records."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from risk_calibration.centres import compare_predictions
from risk_calibration.predictions import Predictions
from risk_calibration.sample import Layout, read_sample
from risk_calibration.study import study, wording
from risk_calibration.updating import update
from risk_calibration.validation import validate_predictions
from risk_scores import InputError
from tests.support.samples import made_up

ROWS = 6000


def in_centres(**truth):
    """Four years, five centres of a size, and a small sixth."""
    centres = np.random.default_rng(5).choice([*"ABCDEF"], ROWS, p=[0.19] * 5 + [0.05])
    return made_up(ROWS, years=4, groups={"centre": centres}, **truth)


def with_outcome(sample, rows, outcome):
    return replace(sample, outcome=np.where(rows, outcome, sample.outcome))


def said(found):
    return " ".join(found.cautions)


def test_a_year_whose_deaths_were_never_entered_is_not_fitted_and_is_named_in_a_validation():
    sample = in_centres()
    sample = with_outcome(sample, sample.groups["year"] == 2023, 0)
    for fit in (update, study):
        with pytest.raises(InputError, match="marks nobody in 2023"):
            fit(sample)
    assert "marks nobody in 2023" in said(validate_predictions(Predictions(sample)))
    assert update(sample, years=(2020, 2022)).period == (2020, 2022)


def test_a_year_too_small_to_expect_ten_deaths_may_have_none():
    sample = in_centres()
    is_last = sample.groups["year"] == 2023
    sample = with_outcome(sample, is_last, 0).where(~is_last | (sample.rows < 80))
    assert update(sample).period == (2020, 2023)


def test_a_year_that_is_not_yet_followed_up_is_left_out_of_the_study_and_named_by_an_update():
    sample = in_centres(intercept=-2.6)
    sample = with_outcome(sample, (sample.groups["year"] == 2023) & (sample.rows < 1000), np.nan)  # 250 of 1,500
    found = study(sample)
    assert [tuple(case.window) for case in found.cases] == [(1, 2021), (1, 2022)]
    assert all(each.years != (2023, 2023) for each in found.benchmarks)
    assert "more than 5% of outcomes empty: all in 2023 from 1 year" in said(found)
    assert wording.next_step(found).endswith("--years 2022.")
    assert "often empty in 2023 (16.7%)" in said(update(sample))


def test_the_study_calls_no_centre_deadly_for_recording_only_its_deaths():
    sample = in_centres()
    lost = (sample.groups["centre"] == "F") & (sample.outcome == 0) & (sample.rows % 5 > 0)
    assert study(sample.where(~lost)).whole_period.comparison.outliers("high") == ["F"]
    found = study(with_outcome(sample, lost, np.nan))
    assert not any("F" in each.comparison.outliers("high") for each in found.benchmarks)
    assert "the empty outcomes could explain it: F." in said(found)


def test_the_study_compares_no_centres_when_the_outcome_marks_survivors():
    sample = in_centres()
    found = study(replace(sample, outcome=1 - sample.outcome))
    assert found.benchmarks == []
    assert "ranks these patients backwards" in said(found)


def test_the_study_says_once_that_one_centre_cannot_be_compared():
    found = study(made_up(2000, years=4, groups={"centre": ["A"] * 2000}))
    assert said(found).count("at least two centres") == 1


def test_a_centre_with_no_deaths_at_all_is_asked_about():
    sample = in_centres()
    found = compare_predictions(Predictions(with_outcome(sample, sample.groups["centre"] == "B", 0)))
    assert "No death at all is recorded at B." in said(found)


def test_a_score_that_ranks_no_better_than_chance_is_never_said_to_suit():
    sample = in_centres(a=0, b=0, c=0)
    assert "not shown to rank" in validate_predictions(Predictions(sample)).conclusion[0]
    assert "not shown to rank" in said(update(sample, "intercept"))
    found = study(sample)
    assert found.verdicts["all"].chosen is None
    assert found.conclusion[0].startswith("No method can be recommended")


def test_an_update_says_when_recalibration_would_have_done_better():
    """SAPS 3's coefficients are so large that the paper's prior all but holds its slope."""
    random = np.random.default_rng(0)
    points = random.integers(20, 100, ROWS)
    table = pl.DataFrame({"total": points, "died": random.random(ROWS) < 1 / (1 + np.exp(3 - points / 30))})
    found = update(read_sample(table, "saps3", "died", layout=Layout(points="total")))
    assert "Recalibration would have done better than bayes" in said(found)
    assert found.file.performance["recalibration"]["log_loss"] < found.file.performance["log_loss"]
