"""The two file formats: what they hold, what they refuse, and the scores that they become."""

import json
import math
import pickle

import pytest

from risk_scores import SCORES, InputError
from risk_scores.appraisal import Stage
from risk_scores.equations import Logistic
from risk_scores.local import MOST_BYTES, Feature, parse
from risk_scores.local.in_use import Derivation, ScoresInUse
from risk_scores.published.common import AGE
from risk_scores.scoring import assess
from risk_scores.typed import typed_findings
from tests.support.local_files import derived, update


def expit(logit):
    return 1 / (1 + math.exp(-logit))


def scored(declared, **values):
    return assess(declared, typed_findings(declared, values))


def parsed(content, **changes):
    """As if edited by hand, with the stated version taken out."""
    plain = {
        key: value for key, value in (content.to_json() | {"version": None} | changes).items() if value is not None
    }
    return parse(json.dumps(plain).encode())


@pytest.mark.parametrize("content", [update(subgroup="avr", performance={"auc": 0.8}), update("saps3"), derived()])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_back_as_it_was_written(content, encoding):
    read = parse(json.dumps(content.to_json(), indent=2, sort_keys=True).encode(encoding))
    assert (read, read.version) == (content, content.version)


def test_any_change_gives_another_version_and_an_edited_file_is_refused():
    assert len({one.version for one in (update(), update(shift=-0.9), update(period=(2019, 2022)))}) == 3
    edited = update().to_json()
    edited["coefficients"]["age"] = 0
    with pytest.raises(InputError, match="changed since it was written"):
        parse(json.dumps(edited).encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"year,died\n", "not JSON"),
        (b"\xff\xfe\xfd", "not JSON"),
        (b"[" * 200_000, "not JSON"),
        (b"[]", "format is None"),
        (b'{"format": "periop-cds/update/2"}', "periop-cds/update/2"),
        (b" " * (MOST_BYTES + 1), "larger than"),
    ],
    ids=["a table", "not text", "nested", "a list", "a later format", "too large"],
)
def test_what_is_not_one_of_our_files_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        parse(content)


@pytest.mark.parametrize(
    ("content", "changes", "cause"),
    [
        (update(), {"method": "guess"}, "method must be"),
        (update(), {"rows": None}, "rows is missing"),
        (update(), {"rows": True}, "rows must be a finite number"),
        (update(), {"deaths": 0}, "deaths must be"),
        (update(), {"period": [2021, 2019]}, "first year and the last"),
        (update(), {"coefficients": {"intercept": math.nan}}, "coefficients.intercept must be a finite"),
        (update(), {"coefficients": {"intercept": "-5"}}, "coefficients.intercept must be a finite"),
        (update(), {"performance": {"auc": math.inf}}, "not finite"),
        (update(), {"sub_group": "avr"}, "'sub_group' is not a key"),
        (update(), {"subgroup": "avr", "subgroup_effects": {"avr": 1}}, "not both"),
        (derived(), {"id": "pospom"}, "published score"),
        (derived(), {"id": "My Score"}, "small letters"),
        (derived(), {"title": "two\nlines"}, "one line"),
        (derived(), {"if_empty": "zero"}, "if_empty must be range"),
        (derived(), {"equation": {"intercept": -5, "slope": -1}}, "slope must be above 0"),
        (derived(), {"features": []}, "from 1 to"),
        (derived(), {"features": [{"name": "x", "edges": [1], "points": [0]}]}, "points for each bin"),
        (derived(), {"features": [{"name": "x", "edges": [2, 1], "points": [0, 1, 2]}]}, "must rise"),
        (derived(), {"features": [{"name": "x", "edges": [1], "points": [0, 1.5]}]}, "whole number"),
        (derived(), {"features": [{"name": "creatinine", "edges": [120], "points": [0, 1]}]}, "another unit"),
        (derived(), {"features": [{"name": "asa", "levels": ["fit", "ill"], "points": [0, 1]}]}, "does not fit"),
        (derived(), {"features": [{"name": "copd", "edges": [0.5], "points": [0, 1]}]}, "does not fit"),
    ],
)
def test_a_fault_in_a_file_is_named(content, changes, cause):
    with pytest.raises(InputError, match=cause):
        parsed(content, **changes)


@pytest.mark.parametrize(
    ("own", "score", "cause"),
    [
        (update(), "euroscore-ii", "updates euroscore-logistic, not euroscore-ii"),
        (update(score_version=7), "euroscore-logistic", "version 7"),
        (update(changed={"femal": 1}), "euroscore-logistic", "Did you mean 'female'"),
        (update(coefficients={"intercept": -5}), "euroscore-logistic", "no coefficient for age"),
        (update("saps3", equation=None), "saps3", "which equation"),
        (update(subgroup_effects={"cabg": 0, "avr": 1}), "euroscore-logistic", "only for the subgroups cabg, avr"),
    ],
)
def test_an_update_is_applied_only_to_what_it_was_fitted_for(own, score, cause):
    with pytest.raises(InputError, match=cause):
        own.model(SCORES[score])


def test_the_local_risk_rides_beside_the_published_one():
    own = update("sort", shift=-1)
    values = {"age": 70, "asa": 3, "ncepod_urgency": "elective", "high_risk_specialty": 0, "complex_surgery": 0}
    result = scored(own.riding_on(SCORES["sort"]), **values).to_json()
    logit = -7.366 + 1.411 + 0.777
    assert result["risk"] == pytest.approx([expit(logit)] * 2)
    assert result["local"] == {
        "risk": pytest.approx([expit(logit - 1)] * 2),
        "method": "intercept",
        "period": [2019, 2021],
        "version": own.version,
    }


def test_the_local_risk_is_a_range_where_only_the_update_tells_two_levels_apart():
    riding = update("sort", shift=0, changed={"asa_ii": -0.5}).riding_on(SCORES["sort"])
    result = scored(riding, age=50, asa="1-2", ncepod_urgency="elective", high_risk_specialty=0, complex_surgery=0)
    assert result.risk.is_point
    assert result.local.risk == pytest.approx((expit(-7.866), expit(-7.366)))


def test_an_update_of_saps3_keeps_its_own_equation_whichever_the_site_shows():
    riding = update("saps3", shift=-0.5).riding_on(SCORES["saps3"].using("north_america"))
    result = scored(riding, age=65, days_before_icu=0, came_from="operating_room", unplanned=False)
    points = result.study_total.low
    assert result.local.study_risk.low == pytest.approx(expit(-33.1659 + 7.3068 * math.log(points + 20.5958)))


def test_a_derived_score_adds_its_points_and_an_empty_value_gives_a_range():
    declared = derived().score
    assert declared.factors[0] is AGE
    assert scored(declared, age=75, asa="III", copd=True).risk == pytest.approx([expit(-5 + 0.4 * 11)] * 2)
    assert scored(declared, age=74.9, asa=None).points == (2, 8)


@pytest.mark.parametrize("asa", ["5", "5-6"])
def test_a_level_that_the_score_never_saw_gives_no_result(asa):
    assert scored(derived().score, age=70, asa=asa).status == "not_applicable"


def test_a_tables_own_columns_become_inputs_that_are_never_assumed():
    declared = derived(
        Feature("Base excess", (4, 0), edges=(-2.5,)),
        Feature("route", (3, 0), levels=("Transfer to ICU", "ward")),
        Feature("frail", (0, 2), levels=("no", "yes")),
        Feature("creatinine", (0, 1), edges=(120,), own=True),
    ).score
    assert scored(declared, base_excess=1, route="transfer to ICU", creatinine=150).points == (4, 6)


def test_a_graded_class_can_be_binned():
    declared = derived(Feature("asa", (0, 4), edges=(2.5,)), equation=Logistic(-4)).score
    assert [scored(declared, asa=asa).points.low for asa in (1, 2, 3, 5)] == [0, 0, 4, 4]


def test_the_scores_in_use_reach_another_process_with_the_inputs_that_the_rules_know():
    in_use = ScoresInUse(derivations=(Derivation(derived(), "s-mpm"),), updates=(update(subgroup="avr"),))
    copy = pickle.loads(pickle.dumps(in_use))
    assert copy.of(Stage.BEFORE_SURGERY)[-1].factors[0] is AGE
    assert copy.named("euroscore-logistic", "avr").local.update == update(subgroup="avr")
