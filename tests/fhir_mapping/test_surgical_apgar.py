"""The Surgical Apgar score, from the anaesthetic record to the post-operative card."""

import csv
import json

import pytest

from cards.alerts import band_of
from tests.support.commands import periop
from tests.support.hooks import call, templates
from tests.support.resources import (
    CABG,
    COLECTOMY,
    LOINC,
    ago,
    bundle,
    concept,
    condition,
    observation,
    outcome,
    patient,
    procedure,
)

SERVICE, APGAR = "postop-patient-view", "surgical-apgar"
ON = {"optional_scores": (APGAR,)}
MEAN_PRESSURE, HEART_RATE, COMPLETE_BLOCK = "8478-0", "8867-4", "I44.2"


def at(minute, day=2):
    """So many minutes into an operation of one hour."""
    return ago(day, hours=1 - minute / 60)


def operation(code=COLECTOMY, day=2):
    return procedure(code, None, performedPeriod={"start": at(0, day), "end": at(60, day)})


def record(code, unit, *values):
    return [observation(code, value, unit, when=at(15 * place)) for place, value in enumerate(values) if value != "-"]


def pressures(*values):
    return record(MEAN_PRESSURE, "mm[Hg]", *values or (80, 75, 60, 75, 80))


def pulses(*values):
    return record(HEART_RATE, "/min", *values or (80, 70, 60, 70, 80))


def blood_loss(value, minute=70, unit="mL"):
    return observation("9110-8", value, unit, when=at(minute))


def postop(*chart, **options):
    return call(*chart, service=SERVICE, **ON, **options)


def test_it_is_neither_shown_nor_fetched_until_a_site_turns_it_on():
    assert call(operation(), *pressures(), *pulses(), blood_loss(50), service=SERVICE) is None
    assert MEAN_PRESSURE not in templates(SERVICE)["observations"]


@pytest.mark.parametrize("from_server", [False, True])
def test_it_scores_an_operation_without_transfusion(request, from_server):
    outside = [observation(MEAN_PRESSURE, 30, "mm[Hg]", when=at(minute)) for minute in (-1, 61)]
    server = request.getfixturevalue("server") if from_server else None
    card = postop(operation(), *pressures(), *pulses(), *outside, blood_loss(0.7, unit="L"), server=server)
    assert card.of(APGAR)["points"] == [1 + 2 + 3] * 2
    assert "6 points (scale 0 to 10; low is bad)" in card["summary"]
    assert "Fewer points mean a higher risk" in card["detail"]


def test_fewer_points_are_a_higher_band():
    good = postop(operation(), *pressures(), *pulses(), blood_loss(50))
    bad = postop(operation(), *pressures(*[35] * 5), *pulses(*[99] * 5), blood_loss(2000))
    assert band_of(bad).is_above(band_of(good))


def test_chaes_score_leads_where_it_applies_and_only_it_asks_for_day_five_tests():
    transfused = postop(operation(day=5), procedure("116863004", at(30, day=5)))
    assert transfused["summary"].startswith("Chae score")
    assert transfused.suggested
    assert not postop(operation(day=5)).suggested


def test_it_is_not_for_cardiac_surgery():
    assert postop(operation(CABG), *pressures(), *pulses(), blood_loss(50)) is None


@pytest.mark.parametrize("values", [(80, "-", 75, 75, 80), (80, 75, 75, "-", "-"), (80, 75, 0, 75, 80, "-")])
def test_a_record_with_a_gap_gives_only_a_bound(values):
    card = postop(operation(), *pressures(*values), *pulses(), blood_loss(50))
    assert (card.value("lowest_mean_pressure"), card.of(APGAR)["points"]) == ("≤75 mmHg", [6, 9])


def test_a_reading_that_cannot_be_used_may_be_the_lowest():
    no_unit = observation(MEAN_PRESSURE, 35, when=at(20))
    assert postop(operation(), *pressures(), no_unit).value("lowest_mean_pressure") == "≤60 mmHg"


def test_the_mean_is_read_from_a_blood_pressure_panel():
    mean = {"code": concept(MEAN_PRESSURE, LOINC), "valueQuantity": {"value": 45, "code": "mm[Hg]"}}
    panel = observation("85354-9", when=at(20), component=[mean])
    assert postop(operation(), *pressures(), panel).value("lowest_mean_pressure") == "45 mmHg"


def test_an_operation_without_times_has_no_lowest_values():
    card = postop(procedure(COLECTOMY, at(0)[:10]), *pressures(), *pulses())
    assert [card.value(name) for name in ("lowest_mean_pressure", "lowest_heart_rate")] == ["unknown"] * 2


@pytest.mark.parametrize(
    ("entries", "value"),
    [
        ([blood_loss(400, 30), blood_loss(500)], "500 to 900 mL"),
        ([blood_loss(50, 30), blood_loss(900, unit=None)], "≥50 mL"),
        ([blood_loss(50, 60 * 8)], "unknown"),
    ],
    ids=["parts or a running total", "one has no unit", "from the ward"],
)
def test_blood_loss_is_never_less_than_the_chart_allows(entries, value):
    assert postop(operation(), *entries).value("blood_loss") == value


@pytest.mark.parametrize(
    ("sign", "points"),
    [
        (condition(COMPLETE_BLOCK, onsetDateTime=at(20)), [5, 5]),
        (condition(COMPLETE_BLOCK, onsetDateTime=at(20), verification="refuted"), [8, 8]),
        (condition(COMPLETE_BLOCK), [8, 8]),
        (condition(COMPLETE_BLOCK, onsetDateTime=at(20)[:10]), [5, 8]),
        (condition(COMPLETE_BLOCK, onsetDateTime=None), [5, 8]),
        (observation(HEART_RATE, 30, "/min", when=at(20)), [5, 9]),
        (observation(HEART_RATE, 0, "/min", when=at(20)), [5, 9]),
    ],
    ids=["during", "refuted", "long before", "that day", "undated", "a rate of 30", "a rate of 0"],
)
def test_a_pathological_rhythm_never_earns_a_slow_pulses_points(sign, points):
    assert postop(operation(), *pressures(), *pulses(), blood_loss(50), sign).of(APGAR)["points"] == points


@pytest.mark.parametrize("source", ["Observation", "Condition"])
def test_a_source_that_was_not_read_gives_no_points(source):
    card = postop(operation(), *pressures(), *pulses(), prefetch={source: outcome("error", "exception")})
    assert (card.of(APGAR)["status"], card["indicator"]) == ("insufficient_data", "warning")


def test_a_cohort_takes_it_without_the_setting(tmp_path):
    chart = bundle(
        patient(), operation(), *pressures(), *pulses(), blood_loss(700), condition("J44.9"), type="collection"
    )
    (source := tmp_path / "chart.json").write_text(json.dumps(chart), "utf-8")
    run = periop("cohort", source, "--score", APGAR, "--out", out := tmp_path / "cohort.csv")
    [row] = csv.DictReader(out.read_text("utf-8").splitlines())
    assert (run.status, row["lowest_mean_pressure"], row["points_low"], row["points_high"]) == (0, "60", "6", "6")
