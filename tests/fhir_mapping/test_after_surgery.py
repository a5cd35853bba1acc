"""Chae's scores through the hooks, from prefetch and from a FHIR server; and RCRI and SORT before surgery."""

import pytest

from cds_service.settings import Settings
from tests.support.hooks import call
from tests.support.replays import cards_for
from tests.support.resources import (
    CABG,
    COLECTOMY,
    HEART_FAILURE,
    administration,
    ago,
    asa,
    bundle,
    concept,
    condition,
    creatinine,
    named,
    observation,
    order,
    patient,
    procedure,
)

SERVICE = "postop-patient-view"
RED_CELLS = "116863004"


def operation(day, code=COLECTOMY):
    """It ended just now, so many days ago, with one unit given."""
    period = {"start": ago(day, hours=3), "end": ago(day)}
    return procedure(code, None, performedPeriod=period), procedure(RED_CELLS, ago(day, hours=1))


def blood_count(when):
    """A raw NMLPR of 0.5, from percentages."""
    results = [("770-8", 80, "%"), ("736-9", 10, "%"), ("6690-2", 10, "10*3/uL"), ("777-3", 160, "10*3/uL")]
    return [observation(*one, when=when) for one in (*results, ("32623-1", 10, "fL"))]


@pytest.fixture(params=["prefetch", "server"])
def postop(request):
    server = request.getfixturevalue("server") if request.param == "server" else None
    return lambda *chart, **settings: call(*chart, service=SERVICE, server=server, **settings)


@pytest.mark.parametrize(
    ("day", "offered"),
    [
        (0, [True, False]),
        (4, [True, False]),
        (5, [True, True]),
        (7, [True, True]),
        (8, [False, True]),
        (30, [False, True]),
    ],
)
def test_each_score_is_offered_on_its_own_days(postop, day, offered):
    card = postop(*operation(day))
    assert ["points" in card.of(name) for name in ("chae-1week", "chae-1month")] == offered


@pytest.mark.parametrize(
    "chart",
    [
        operation(31),
        operation(2, CABG),
        operation(2)[:1],
        (operation(2)[0], procedure(RED_CELLS, ago(1))),
        (operation(2)[0], procedure(RED_CELLS, ago(2, hours=1), status="not-done")),
        (*operation(2), asa(5, when=ago(3))),
    ],
    ids=["day 31", "cardiac", "not transfused", "afterwards", "not given", "ASA V"],
)
def test_outside_chaes_cohort_there_is_no_card(postop, chart):
    assert postop(*chart) is None


@pytest.mark.parametrize("service", [SERVICE, "postop-encounter-discharge"])
def test_the_first_week_is_scored_from_the_values_before_surgery_with_no_probability(service):
    albumins = [observation("1751-7", value, "g/L", when=ago(days)) for value, days in ((40, 10), (20, 1))]
    chart = (*albumins, observation("777-3", 210, "10*3/uL", when=ago(5)), asa(3, when=ago(3)))
    card = call(*operation(2), *chart, service=service)
    assert card.of("chae-1week")["points"] == [-4 - 9 - 16 - 4 + 5] * 2
    assert "risk" not in card.of("chae-1week")
    assert all(part in card["detail"] for part in ("Before surgery", "First week", "Day 5"))


def test_a_value_over_two_months_before_surgery_is_shown_as_rejected(postop):
    albumin = postop(*operation(2), observation("1751-7", 4, "g/dL", when=ago(70))).input("albumin")
    assert (albumin["state"], len(albumin["rejected"])) == ("unknown", 1)


def test_a_transfusion_that_is_malformed_or_billed_by_the_day_may_or_may_not_count(postop):
    malformed = procedure(RED_CELLS, None, performedPeriod="during")
    assert postop(*operation(2), malformed).input("red_cell_units")["span"] == [1, 2]
    midnight = f"{ago(2)[:10]}T00:00:00Z"
    billed = postop(procedure(COLECTOMY, midnight), procedure(RED_CELLS, midnight))
    assert billed.input("red_cell_units")["span"] == [0, 1]


@pytest.mark.parametrize(("scale", "points"), [(None, [-22, 4]), (100, [-22, -22]), (1000, [4, 4])])
def test_nmlpr_is_a_range_until_the_site_sets_its_scale(postop, scale, points):
    card = postop(*operation(8), *blood_count(ago(3)), nmlpr_scale=scale)
    assert card.of("chae-1month")["components"]["day-5 NMLPR"] == points


def test_nmlpr_is_never_mixed_from_two_samples(postop):
    card = postop(*operation(8), *blood_count(ago(3))[:2], *blood_count(ago(2))[2:])
    assert card.value("neutrophils_day5") == "unknown"


@pytest.mark.parametrize(
    ("today", "by_day", "injury"),
    [
        (8, {-1: 1.1, 1: 1.4}, "yes"),
        (8, {-1: 0.8, 6: 1.2}, "yes"),
        (8, {-1: 1.1, 3: 1.25, 6: 1.4}, "no"),
        (7, {-1: 1.1, 6: 1.1}, "unknown"),
        (12, {-1: 1.1, 6: 1.1, 8: 3}, "no"),
        (8, {-1: 1.1}, "unknown"),
        (8, {-1: 1.1, 6: 1.1, 4: 300}, "unknown"),
    ],
)
def test_kidney_injury_follows_both_rules_and_is_not_ruled_out_before_day_7_has_passed(postop, today, by_day, injury):
    results = (creatinine(value, when=ago(today - day)) for day, value in by_day.items())
    assert postop(*operation(today), *results).value("acute_kidney_injury") == injury


def test_a_malformed_creatinine_leaves_kidney_injury_open(postop):
    results = (creatinine(1, when=ago(9)), creatinine(1, when=ago(2)))
    malformed = creatinine(None, when=ago(4), valueQuantity={"value": "high"})
    assert postop(*operation(8), *results, malformed).value("acute_kidney_injury") == "unknown"


def test_day_5_asks_for_its_tests_and_is_provisional(postop):
    card = postop(*operation(5))
    assert [one["code"]["coding"][0]["code"] for one in card.suggested] == ["57021-8", "1751-7"]
    assert "between 1 week and 1 month" in card["summary"]
    assert "Provisional" in card["detail"]
    assert len(postop(*operation(5), *blood_count(ago(0))).suggested) == 1
    assert postop(*operation(3)).suggested == []


def test_rcri_is_worded_as_cardiac_events_and_sort_gives_its_equation():
    card = call(order(COLECTOMY), condition(HEART_FAILURE), creatinine(2.0), asa(3))
    assert (card.of("rcri")["points"], "risk" in card.of("rcri")) == ([2, 2], False)
    assert all(words in card["detail"] for words in ("6.6%", "not death", "Lee"))
    odds = 2.718281828 ** (-7.366 + 1.411 + 0.712 + 0.381 + 0.777)
    assert card.of("sort")["risk"] == pytest.approx([odds / (1 + odds)] * 2)


@pytest.mark.parametrize(
    ("today", "taken_on", "used"),
    [(5, [4], None), (7, [4], 4), (7, [4, 6], 6), (7, [4, 5, 6], 5), (9, [3, 7], None)],
)
def test_a_neighbouring_day_stands_in_for_day_five_only_once_that_has_passed(today, taken_on, used):
    albumins = [observation("1751-7", day / 2, "g/dL", when=ago(today - day)) for day in taken_on]
    card = call(*operation(today), *albumins, service=SERVICE)
    assert card.input("albumin_day5").get("span") == (used and [used / 2] * 2)


def test_no_lymphocytes_leave_the_ratio_open_and_never_divide_by_zero():
    counts = [observation(code, value, "10*3/uL", when=ago(1)) for code, value in {"751-8": 8, "731-0": 0}.items()]
    card = call(*operation(6), *counts, service=SERVICE)
    assert card.of("chae-1month")["components"]["day-5 NMLPR"] == [-22, 19]


def test_a_volume_with_no_count_is_a_span_of_packs():
    done, _ = operation(2)
    given = administration("Red cells", ago(2, hours=1), dosage={"dose": {"value": 900, "unit": "mL"}})
    given["medicationCodeableConcept"] = concept("431069006")
    assert call(done, given, service=SERVICE).input("red_cell_units")["span"] == [2, 5]  # of 400 to 200 mL each


@pytest.mark.parametrize(("name", "points"), [("Craniotomy for tumour", 13), ("Lumbar laminectomy", -4)])
def test_only_an_operation_on_the_brain_is_brain_surgery(name, points):
    card = call(*operation(1, named(name)), service=SERVICE)
    assert card.of("chae-1week")["components"]["brain surgery"] == [points, points]


def test_points_for_an_absence_are_worded_as_that():
    assert "no brain surgery -4" in call(*operation(1), service=SERVICE)["detail"]


@pytest.mark.parametrize(("days", "injury"), [(30, "unknown"), (200, "yes")])
@pytest.mark.parametrize("taken", [50, 150])
def test_the_baseline_for_kidney_injury_is_as_old_as_the_site_allows(days, taken, injury):
    chart = (*operation(9), creatinine(1, when=ago(taken)), creatinine(1.6, when=ago(4)))
    settings = Settings(look_back_days={"creatinine": days})
    cards = cards_for(bundle(patient(), *chart, type="collection"), ago(0), settings=settings)
    [card] = [each for each in cards if "chae-1month" in each.assessments]
    assert card.value("acute_kidney_injury") == injury


def test_two_baselines_of_one_day_leave_a_kidney_injury_open_where_they_disagree():
    baselines = [creatinine(value, when=ago(20)[:10]) for value in (1, 1.5)]
    for ordered in (baselines, baselines[::-1]):
        card = call(*operation(9), *ordered, creatinine(1.6, when=ago(4)), service=SERVICE)
        assert card.value("acute_kidney_injury") == "unknown"
