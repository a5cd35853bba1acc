"""Rows with outcomes, the rules on incomplete ones, and the simulated registry."""

import math

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

from risk_calibration import simulation
from risk_calibration.sample import Counts, read_sample
from risk_calibration.tables import Layout, read_table
from risk_scores import SCORES, InputError
from risk_scores.numbers import Derived
from tests.support.commands import periop


def patients(asa=(), died=(), complete=40):
    """Each scores 4 unless the class is given; of the complete ones, every fourth died."""
    fates = [int(place % 4 == 0) for place in range(complete)]
    columns = {"asa": ["3"] * complete + list(asa), "died": fates + list(died)}
    return pl.DataFrame(columns).with_columns(procedure_risk=pl.lit("low"), emergency=0)


def unknown_but(score, **columns):
    """A table, and the layout in which every other input is unknown."""
    names = (each.name for each in SCORES[score].factors if not isinstance(each, Derived))
    sources = (one.name for each in SCORES[score].inputs if isinstance(each, Derived) for one in each.sources)
    return pl.DataFrame(columns), Layout(
        assumed={name: "unknown" for name in (*names, *sources) if name not in columns}
    )


def test_every_row_is_counted():
    sample = read_sample(patients([None, "6", "3"], [0, 1, None]), "s-mpm", "died")
    assert sample.counts == Counts(
        rows=43, complete=41, range=1, insufficient_data=0, not_applicable=1, empty_outcome=1, taken_as_normal=0
    )
    assert sample.rows[-2:].tolist() == [40, 42]


def test_a_range_stops_a_fit_until_a_rule_is_named():
    with pytest.raises(InputError, match=r"1 row has a range.*--incomplete"):
        read_sample(patients([None], [1]), "s-mpm", "died").for_fitting()


@pytest.mark.parametrize(
    ("rule", "totals", "note"), [("complete", [], "left out"), ("low", [0], "low end"), ("high", [6], "high end")]
)
def test_a_rule_leaves_a_range_out_or_takes_one_end_and_says_so(rule, totals, note):
    sample = read_sample(patients([None], [1]), "s-mpm", "died").for_fitting(rule)
    assert sample.low[40:].tolist() == sample.high[40:].tolist() == totals
    design = np.column_stack([low for low, _ in sample.columns.values()])
    assert (design @ [2, 4, 5, 6, 1, 2, 1])[40:].tolist() == totals  # the paper's points
    assert note in sample.notes[-1]


def test_the_high_end_is_that_of_the_risk_where_few_points_are_bad():
    table, layout = unknown_but("surgical-apgar", died=[0])
    sample = read_sample(table, "surgical-apgar", "died", layout=layout)
    assert [sample.for_fitting(end).low[0] for end in ("low", "high")] == [10, 0]


def test_an_empty_outcome_is_not_survival_and_above_one_in_twenty_stops_a_fit():
    few = read_sample(patients("33", [None] * 2, complete=38), "s-mpm", "died").for_fitting()
    assert (len(few), few.notes[-1]) == (38, "2 rows have an empty outcome: left out.")
    with pytest.raises(InputError, match=r"died is empty in 3 of 43 rows.*not survival"):
        read_sample(patients("333", [None] * 3), "s-mpm", "died").for_fitting("complete")


def test_saps3_takes_unmeasured_as_normal_and_says_so():
    known = {each.name: [each.show(each.limits._replace(high=each.limits.low))] * 3 for each in SCORES["saps3"].factors}
    known |= {"age": ["50"] * 3, "bilirubin": ["1", None, "<3"], "died": ["0"] * 3}
    table, layout = unknown_but("saps3", **known)
    sample = read_sample(table, "saps3", "died", layout=layout)
    assert (sample.high - sample.low[0]).tolist() == [0, 0, 4]  # a bound was measured, so it stays a range
    assert sample.counts.taken_as_normal == 1
    assert "unmeasured is normal" in sample.notes[0]


def test_the_score_for_those_alive_at_one_week_leaves_out_the_others():
    table = pl.DataFrame({"total": [9, 9], "died": [1, 1], "died_7d": [1, 0]})
    sample = read_sample(table, "chae-1month", "died", layout=Layout(points="total"))
    assert (sample.rows.tolist(), sample.counts.not_applicable) == ([1], 1)


def test_a_cohorts_row_without_a_figure_gets_none_from_its_inputs():
    table = patients(complete=2).with_columns(
        score=pl.lit("s-mpm"), status=pl.Series(["complete", "insufficient_data"])
    )
    sample = read_sample(table, "s-mpm", "died")
    assert sample.rows.tolist() == [0]
    with pytest.raises(InputError, match="1 row has no figure, for lack of data"):
        sample.for_fitting()


def test_an_empty_year_is_refused_and_an_empty_centre_is_a_group():
    table = patients(complete=2).with_columns(when=pl.Series(["2020", None]))
    with pytest.raises(InputError, match="Row 2, column when: the year is empty"):
        read_sample(table, "s-mpm", "died", year="when")
    assert read_sample(table, "s-mpm", "died", centre="when").groups["centre"].tolist() == ["2020", "(empty)"]


def test_the_simulated_registry_holds_the_truth_that_it_states():
    registry = simulation.simulate_registry(150_000)
    sample = read_sample(registry, "euroscore-logistic", "died")
    truth = {"drift": simulation.YEARLY_DRIFT, "outlier": simulation.OUTLIER_EFFECT, **simulation.CHANGED_FACTORS}
    columns = registry.with_columns(drift=pl.col("year") - 2019, outlier=pl.col("centre") == "A")[list(truth)]
    design = sm.add_constant(columns.to_numpy().astype(float))
    fit = sm.Logit(sample.outcome, design, offset=sample.logit()).fit(disp=False)
    assert np.abs((fit.params - [simulation.FIRST_SHIFT, *truth.values()]) / fit.bse).max() < 3
    assert math.isclose(sample.outcome.mean(), 0.03, abs_tol=0.01)


def test_a_seed_gives_the_same_registry_and_each_row_is_marked_as_simulated(tmp_path):
    def simulated(seed):
        out = tmp_path / "registry.csv"
        assert periop("simulate", "--out", out, "--rows", 50, "--seed", seed).status == 0
        return read_table(out)

    assert simulated(1).equals(simulated(1))
    assert not simulated(1).equals(simulated(2))
    assert simulated(1)["patient"].str.starts_with("simulated-").all()
