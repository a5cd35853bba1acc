"""Age, measurements and the ASA class."""

from datetime import timedelta

import pytest

from tests.support.hooks import call
from tests.support.replays import replay
from tests.support.resources import (
    AORTIC_VALVE,
    CABG,
    KNEE_REPLACEMENT,
    LOCAL,
    LOINC,
    NOW,
    ago,
    ahead,
    asa,
    bundle,
    cardiac_workup,
    concept,
    condition,
    creatinine,
    lvef,
    observation,
    order,
    patient,
    procedure,
    stay,
    weight,
)


def _additive_points(*resources, component="creatinine"):
    return call(order(CABG), *resources).of("euroscore-additive")["components"].get(component, [0, 0])


def test_a_whole_cardiac_chart_gives_the_published_arithmetic():
    card = call(
        patient(70, gender="female"),
        order(CABG),
        order(AORTIC_VALVE),
        *cardiac_workup(without={"creatinine", "lvef"}),
        creatinine(1.0),  # clearance 70 x 80 x 0.85 / 72 = 66
        lvef(40),
    )
    logit = -5.324537 + 11 * 0.0285181 + 0.2196434 + 0.303553 + 0.3150652 + 0.5521478
    assert card.of("euroscore-ii")["risk"] == pytest.approx([1 / (1 + 2.718281828**-logit)] * 2)
    assert card.of("euroscore-additive")["points"] == [7, 7]  # age 3, female 1, LVEF 1, not isolated CABG 2


def test_report_17_a_comparator_makes_a_bound():
    assert _additive_points(creatinine(200, "umol/L", comparator=">")) == [2, 2]
    assert _additive_points(creatinine(1.5, comparator=">")) == [0, 2]
    assert "> 200" in call(order(CABG), creatinine(200, "umol/L", comparator=">"))["detail"]


@pytest.mark.parametrize(
    ("result", "points"),
    [
        (lvef(30, comparator="<"), [3, 3]),
        (lvef("30-35%"), [1, 1]),
        (lvef("25-30 %"), [1, 3]),
        (lvef(None, valueRange={"low": {"value": 50, "code": "%"}, "high": {"value": 55, "code": "%"}}), [0, 1]),
    ],
)
def test_a_charted_range_stays_a_span(result, points):
    assert _additive_points(result, component="LVEF") == points


def test_report_18_blood_creatinine_is_found_behind_a_local_code_and_urine_is_not_used():
    codings = [{"system": LOCAL, "code": "CREA"}, {"system": LOINC, "code": "38483-4"}]
    blood, urine = observation({"coding": codings}, 1.0, "mg/dL", when=ago(5)), observation("2161-8", 20, "mg/dL")
    assert call(order(CABG), prefetch={"Observation": bundle(blood, urine)}).value("creatinine") == "1 mg/dL"


def test_report_19_times_are_compared_as_instants_and_a_bare_year_is_a_span():
    times = {1.0: "2026-03-01", 2.0: "2026-03-02T23:30:00-05:00", 3.0: "2026-03-03T01:00:00Z"}
    card = replay(
        patient(birthDate="1946"),
        order(CABG, occurrenceDateTime="2026-03-10T08:00:00Z"),
        *(creatinine(value, when=when) for value, when in times.items()),
        as_of="2026-03-05T00:00:00Z",
    )
    assert (card.value("creatinine"), card.value("age")) == ("2 mg/dL", "79 to 80 years")


def test_report_24_two_units_score_alike_and_no_unit_is_not_used():
    assert _additive_points(creatinine(2.5)) == _additive_points(creatinine(221, "umol/L")) == [2, 2]
    assert _additive_points(creatinine(2.5, None)) == [0, 2]


@pytest.mark.parametrize(("umol", "points"), [(199.9, 0), (200, 0), (200.1, 2)])
def test_report_25_a_converted_value_at_the_edge_is_in_the_papers_band(umol, points):
    assert _additive_points(creatinine(umol, "umol/L")) == [points, points]


@pytest.mark.parametrize(("birthday", "days_short", "points"), [(51, 1, 6), (51, 0, 7), (81, 1, 12), (81, 0, 13)])
def test_report_26_age_points_change_on_the_birthday_reckoned_at_the_operation(birthday, days_short, points):
    day = NOW.date().replace(year=NOW.year + 1, month=6, day=15)
    born = day.replace(year=day.year - birthday) + timedelta(days=days_short)
    card = call(patient(birthDate=born.isoformat()), order(occurrenceDateTime=day.isoformat()))
    assert card.of("pospom")["points"] == [12 + points] * 2


@pytest.mark.parametrize(("zone", "age"), [("Pacific/Auckland", "71 years"), ("America/Chicago", "70 years")])
def test_the_day_of_the_operation_is_the_sites_own(zone, age):
    operation = order(occurrenceDateTime=f"{NOW.year + 1}-06-14T20:00:00Z")
    assert call(patient(birthDate=f"{NOW.year - 70}-06-15"), operation, timezone=zone).value("age") == age


@pytest.mark.parametrize("born", [None, "banana", 1950, "1700-01-01", ahead(400)[:10]], ids=range(5))
def test_an_unusable_birth_date_is_an_unknown_age(born):
    pospom = call(patient(birthDate=born), order()).of("pospom")
    assert (pospom["points"], pospom["missing"]) == ([12, 28], ["age"])


def test_an_unknown_sex_is_not_male():
    assert call(patient(gender="unknown"), order(CABG), *cardiac_workup()).value("female") == "unknown"


def test_report_28_what_could_not_be_measured_is_missing_and_not_normal():
    absent = {"dataAbsentReason": concept("not-performed", LOCAL)}
    s_mpm = call(order(), asa(None, **absent)).of("s-mpm")
    assert (s_mpm["points"], s_mpm["missing"]) == ([1, 7], ["asa"])
    card = call(order(CABG), *cardiac_workup(without={"lvef"}), lvef(None, **absent))
    assert card.of("euroscore-ii")["missing"] == ["lvef"]


@pytest.mark.parametrize(
    "newer",
    [
        creatinine(3.0, None),
        creatinine(0.05),
        creatinine(88),
        creatinine(3.0, "mg/g"),
        creatinine("see note"),
        creatinine(3.0, status="cancelled"),
        creatinine(3.0, status="entered-in-error"),
        creatinine(3.0, when=ahead(3)),
    ],
)
def test_an_unusable_value_is_set_aside_and_shown_and_does_not_displace_an_older_one(newer):
    card = call(order(CABG), creatinine(1.0, when=ago(9)), newer)
    assert card.value("creatinine") == "1 mg/dL"
    assert [one["resource"] for one in card.input("creatinine")["rejected"]] == [f"Observation/{newer['id']}"]
    assert "Set aside" in card["detail"]


def test_a_correction_supersedes_the_result_it_corrects():
    assert call(order(CABG), creatinine(3.0), creatinine(1.0, status="corrected")).value("creatinine") == "1 mg/dL"


def test_a_stale_result_is_shown_as_rejected():
    found = call(order(CABG), creatinine(1.0, when=ago(400))).input("creatinine")
    assert (found["state"], len(found["rejected"])) == ("unknown", 1)


def test_a_value_keeps_its_resource_date_and_original_unit():
    pounds = weight(None, valueQuantity={"value": 176.37, "unit": "lbs"})
    found = call(order(CABG), pounds).input("weight")
    [evidence] = found["evidence"]
    assert found["value"] == "80 kg"
    assert (evidence["resource"], evidence["date"]) == (f"Observation/{pounds['id']}", ago(1))
    assert evidence["value"] == "176.37 lbs"


def test_an_egfr_does_not_stand_in_for_clearance():
    egfr = observation("33914-3", 30, "mL/min")
    card = call(order(CABG), prefetch={"Observation": bundle(*cardiac_workup(without={"creatinine"}), egfr)})
    assert card.of("euroscore-ii")["missing"] == ["creatinine"]


def test_dialysis_overrides_clearance_and_scores_less():
    chart = (order(CABG), weight(70), creatinine(6))
    assert call(*chart).of("euroscore-ii")["components"]["renal function"] == [0.8592256] * 2
    assert call(*chart, condition("Z99.2")).of("euroscore-ii")["components"]["renal function"] == [0.6421508] * 2


@pytest.mark.parametrize(
    ("charted", "value"),
    [
        (asa(concept("413497009")), "III"),
        (asa(concept("2", LOCAL, "ASA II")), "II"),
        (asa(3), "III"),
        (asa(None, valueInteger=3), "III"),
        *((asa(text), "III") for text in ("III", "3E", "IIIE", "ASA 3", "ASA-3")),
        (asa("IV"), "IV"),
        *((asa(text), "unknown") for text in ("30", "ASA 81 mg", "pending", 2.5)),
    ],
)
def test_the_asa_class_is_read_as_a_whole_token(charted, value):
    assert call(order(), charted).value("asa") == value


@pytest.mark.parametrize(
    ("priority", "days_old", "chart", "value"),
    [
        ("routine", 89, [], "III"),
        ("routine", 91, [], "unknown"),
        ("routine", 30, [procedure(KNEE_REPLACEMENT, ago(29))], "unknown"),
        ("routine", 30, [procedure(KNEE_REPLACEMENT, ago(60))], "III"),
        ("stat", 2, [], "III"),
        ("stat", 4, [], "unknown"),
        ("urgent", 4, [stay(ago(6))], "III"),
        ("routine", 30, [stay(ago(1))], "unknown"),
    ],
)
def test_an_asa_class_belongs_to_this_anaesthetic(priority, days_old, chart, value):
    assert call(order(priority=priority), asa("III", when=ago(days_old)), *chart).value("asa") == value


@pytest.mark.parametrize(
    ("name", "days"), [("creatinine", 90), ("weight", 365), ("lvef", 365), ("pulmonary_pressure", 365), ("nyha", 180)]
)
def test_a_result_counts_for_as_long_as_the_manual_says(name, days):
    [result] = cardiac_workup(without={"creatinine", "weight", "lvef", "pulmonary_pressure", "nyha"} - {name})
    inside, outside = (call(order(CABG), result | {"effectiveDateTime": ago(days + off)}) for off in (-1, 1))

    assert (inside.input(name)["state"], outside.input(name)["state"]) == ("found", "unknown")
