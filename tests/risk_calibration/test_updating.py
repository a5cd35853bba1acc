"""What `update` chooses, refuses and says. Its arithmetic is checked against R in test_expected_updates."""

import json
import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk_calibration.sample import Layout, read_sample
from risk_calibration.tables import score_rows, score_table
from risk_calibration.updating import Bayes, Method, update
from risk_scores import SCORES, InputError
from risk_scores.inputs import Choice, Flag
from risk_scores.local import parse
from risk_scores.numbers import Derived
from tests.support.samples import PUBLISHED, counted_out, made_up, of_registry, registry, relabelled

every_method = pytest.mark.parametrize("method", Method)


def with_deaths(deaths):
    """Four coefficients, and a risk that rises with each factor."""
    cells = (0, 0, 0, 400, deaths - 8), (1, 0, 0, 20, 2), (0, 1, 0, 20, 3), (0, 0, 1, 20, 3)
    return counted_out(*cells)


def cautions(found):
    return " ".join(found.cautions)


@pytest.mark.parametrize(("deaths", "method"), [(10, "intercept"), (39, "intercept"), (40, "bayes")])
def test_the_default_is_bayes_from_ten_deaths_for_each_coefficient(deaths, method):
    assert update(with_deaths(deaths)).method == method


@every_method
def test_every_method_refuses_fewer_than_ten_deaths(method):
    with pytest.raises(InputError, match="460 rows hold 9 deaths"):
        update(with_deaths(9), method)


def test_few_survivors_limit_a_fit_as_few_deaths_do():
    with pytest.raises(InputError, match="hold 9 survivors"):
        update(counted_out((0, 0, 0, 100, 94), (1, 1, 1, 100, 97)))


@pytest.mark.parametrize("method", ["revision", "shrinkage"])
def test_a_revision_needs_ten_deaths_for_each_coefficient_and_says_what_to_use(method):
    with pytest.raises(InputError, match=r"39 deaths\. It needs 40.*Use --method intercept"):
        update(with_deaths(39), method)
    assert update(with_deaths(40), method).deaths == 40


@pytest.mark.parametrize("method", ["revision", "shrinkage", "closed-test"])
def test_separation_is_refused_however_many_died(method):
    sample = counted_out((0, 0, 0, 900, 90), (1, 0, 0, 90, 0), (0, 1, 0, 500, 150), (0, 0, 1, 500, 130))
    with pytest.raises(InputError, match=r"370 deaths.*separation.* for a:.*Use --method bayes"):
        update(sample, method)


def test_the_closed_test_never_ends_in_a_revision_on_too_few_deaths():
    sample = counted_out((0, 0, 0, 300, 2), (1, 0, 0, 30, 20), (0, 1, 0, 100, 4), (0, 0, 1, 100, 4))
    with pytest.raises(InputError, match=r"closed test ends in a revision.*30 deaths"):
        update(sample, "closed-test")


@every_method
def test_a_column_of_survivors_is_not_taken_for_deaths(method):
    with pytest.raises(InputError, match="which value of the outcome means death"):
        update(made_up(2000, intercept=2, a=-0.5, b=-1, c=-0.8), method)


def test_no_recalibration_turns_the_score_upside_down_even_by_chance():
    sample = counted_out((0, 0, 0, 100, 8), (1, 1, 1, 100, 7))
    with pytest.raises(InputError, match="the fewer of these patients died"):
        update(sample, "recalibration")
    assert update(sample).coefficients["b"] == PUBLISHED["b"]


@pytest.mark.parametrize("method", ["revision", "bayes"])
def test_a_factor_whose_sign_was_reversed_is_named(method):
    found = update(made_up(4000, a=-0.7), method)
    assert found.reversed_terms == ("a",)
    assert "reversed, against the published score, for: a." in cautions(found)


@every_method
def test_a_factor_that_nobody_has_keeps_its_coefficient(method):
    found = update(counted_out((0, 0, 0, 900, 30), (1, 0, 0, 500, 50), (0, 1, 0, 500, 90)), method)
    assert (found.coefficients["c"], found.fixed_terms) == (PUBLISHED["c"], ("c",))


@given(seed=st.integers(0, 999), method=st.sampled_from(["intercept", "recalibration", "revision", "shrinkage"]))
def test_a_fit_by_maximum_likelihood_expects_as_many_deaths_as_there_were(seed, method):
    sample = made_up(600, seed=seed, intercept=-1.5, b=1.5)
    log_odds = sum(
        value * (sample.columns[name][0] if name in sample.columns else 1)
        for name, value in update(sample, method).coefficients.items()
    )
    assert (1 / (1 + np.exp(-log_odds))).sum() == pytest.approx(sample.outcome.sum())


def test_the_priors_width_runs_from_the_published_score_to_a_revision():
    sample = made_up(3000, a=1.2)
    assert update(sample, bayes=Bayes(width=1.0001)).coefficients == pytest.approx(PUBLISHED, abs=1e-4)
    revised = update(sample, "revision").coefficients
    assert update(sample, bayes=Bayes(width=100)).coefficients == pytest.approx(revised, abs=0.01)


@pytest.mark.parametrize("width", [1, 0, -2, 101, math.nan])
def test_a_prior_that_is_no_prior_is_refused(width):
    with pytest.raises(InputError, match="width"):
        Bayes(width=width)


def test_the_same_rows_in_any_order_give_the_same_file():
    tables = (table := registry().head(3000)), table.reverse()
    one, other = (update(of_registry(table, year=None), bayes=Bayes(posterior="mean")).file for table in tables)
    assert one.version == other.version


def test_the_coefficients_take_every_chosen_year_and_the_performance_holds_the_last_one_out():
    sample = made_up(8000, years=4, intercept=-2.6)
    found = update(sample, "revision", years=(2021, 2023))
    earlier = update(sample, "revision", years=(2021, 2022)).coefficients
    year = sample.groups["year"]
    assert (found.period, found.rows) == ((2021, 2023), 6000)
    assert found.coefficients == update(sample.where(year > 2020), "revision").coefficients != earlier

    last = sample.where(year == 2023)
    log_odds = earlier["intercept"] + sum(earlier[name] * last.columns[name][0] for name in "abc")
    assert found.performance.test_year == 2023
    assert found.performance.updated.expected == pytest.approx((1 / (1 + np.exp(-log_odds))).sum())


def test_without_a_year_to_spare_every_row_is_held_out_once():
    sample = made_up(500)
    found = update(sample, "revision")
    tested = found.performance.updated
    log_odds = found.coefficients["intercept"] + sum(found.coefficients[n] * sample.columns[n][0] for n in "abc")
    apparent = np.mean(np.logaddexp(0, log_odds) - sample.outcome * log_odds)
    assert (found.performance.test_year, tested.n, tested.deaths) == (None, 500, sample.outcome.sum())
    assert tested.log_loss > apparent


def test_it_says_when_the_intercept_update_would_have_done_better():
    def two_years(first, second):
        """The same 2,000 patients in each year, with these deaths among those who have `a`."""
        cells = [
            ((0, 0, 0, 500, 60), (1, 0, 0, 500, n), (0, 1, 0, 500, 135), (0, 0, 1, 500, 116)) for n in (first, second)
        ]
        return replace(counted_out(*cells[0], *cells[1]), groups={"year": np.repeat([2020, 2021], 2000)})

    assert "intercept update would have done better" in cautions(update(two_years(200, 91), "revision"))
    assert not update(two_years(200, 200), "revision").cautions


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "ridge"}, "method"),
        ({"method": "intercept", "bayes": Bayes(width=2)}, "belong to the method bayes"),
        ({"years": (1990, 1991)}, "runs from 2019 to 2024"),
        ({"only": "mitral"}, "subgroup"),
        ({"only": "avr", "subgroup_as_variable": True}, "not both"),
        ({"method": "intercept", "subgroup_as_variable": True}, "does not fit"),
    ],
)
def test_a_mistaken_option_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        update(of_registry(), **options)


def test_a_subgroup_alone_takes_its_own_rows_under_the_cards_name():
    found = update(of_registry(relabelled(avr_cabg="AVR + CABG")), "intercept", only="CABG with AVR")
    own = registry().filter(subgroup="avr_cabg")
    assert (found.file.subgroup, found.rows, found.deaths) == ("avr_cabg", len(own), own["died"].sum())


def test_subgroup_as_a_variable_puts_each_subgroups_total_right():
    table = relabelled(cabg="Isolated CABG")
    file = update(of_registry(table), "revision", subgroup_as_variable=True).file
    totals = (
        score_table(SCORES[file.score], table, update=file).group_by("subgroup").agg(pl.sum("died", "local_risk_low"))
    )
    assert totals["local_risk_low"].to_list() == pytest.approx(totals["died"].to_list())


def test_it_says_at_once_that_the_service_would_refuse_the_file():
    assert "service will refuse" in cautions(update(of_registry(relabelled(other="mitral")), only="mitral"))
    other_outcome = read_sample(registry().rename({"died": "died_7d"}), "euroscore-logistic", "died_7d")
    assert "service will refuse" in cautions(update(other_outcome))
    assert "service will refuse" not in cautions(update(of_registry(), only="other"))


def patients_for(score, rows=1500):
    """Any value of each input. Deaths follow the rank of the total, whatever the score's own equation says."""
    random, columns = np.random.default_rng(3), {}
    for of in (each for each in score.inputs if not isinstance(each, Derived)):
        if isinstance(of, Flag):
            columns[of.name] = random.random(rows) < 0.2
        elif isinstance(of, Choice):
            columns[of.name] = random.choice(of.levels, rows)
        else:
            columns[of.name] = random.uniform(*of.limits, rows).round(0 if of.whole else 2).clip(*of.limits)
    table = pl.DataFrame(columns)
    totals = np.nan_to_num(score_rows(score, table).low) * (-1 if score.low_is_bad else 1)
    return table.with_columns(dead=random.random(rows) < 0.05 + 0.5 * totals.argsort().argsort() / rows)


@pytest.mark.parametrize("score", SCORES.values(), ids=SCORES)
def test_every_score_can_be_updated_and_its_file_gives_the_risks_that_were_fitted(score):
    table = patients_for(score)
    sample = read_sample(table, score, "dead")
    for method in ("recalibration", "bayes"):
        found = update(
            sample, method, incomplete="complete", bayes=Bayes(free_intercept=True) if method == "bayes" else None
        )
        file = parse(json.dumps(found.file.to_json(), allow_nan=False).encode())
        scored = score_table(score, table, update=file).filter(status="complete")
        assert scored["local_risk_low"].sum() == pytest.approx(scored["dead"].sum())


def test_points_with_no_equation_get_a_probability_by_recalibration_and_have_no_intercept_to_shift():
    sample = read_sample(patients_for(SCORES["chae-1week"]), "chae-1week", "dead")
    assert update(sample, incomplete="complete").method == "recalibration"
    with pytest.raises(InputError, match="no published equation"):
        update(sample, "intercept", incomplete="complete")


@pytest.mark.parametrize("name", ["saps3", "chae-1week", "pospom"])
def test_ready_totals_give_the_same_recalibration_as_their_inputs(name):
    scored = score_table(SCORES[name], patients_for(SCORES[name])).filter(status="complete")
    totals = read_sample(scored.select("dead", total="points_low"), name, "dead", layout=Layout(points="total"))
    inputs = read_sample(scored, name, "dead")
    assert not update(inputs, "recalibration").fixed_terms
    assert update(totals, "recalibration").coefficients == pytest.approx(update(inputs, "recalibration").coefficients)
    assert name != "saps3" or list(update(inputs).coefficients) == ["intercept", "log_score"]
