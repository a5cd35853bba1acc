"""An entry is made once, in the app, and holds for that operation or stay on every card."""

import time

import pytest

from risk_scores.entries import Entry, Subject
from risk_scores.span import Span
from tests.support.deployments import overridden
from tests.support.fhir_server import refuse
from tests.support.resources import (
    CABG,
    CHOLECYSTECTOMY,
    COLECTOMY,
    KNEE_REPLACEMENT,
    ago,
    appointment,
    asa,
    condition,
    creatinine,
    order,
    procedure,
    reference,
    stay,
)
from tests.support.signing import NORTH, SOUTH
from tests.support.whole_charts import in_intensive_care

PLANNED = "preop-patient-view"
DAY = 86_400


def signed(code=CHOLECYSTECTOMY, **fields):
    return order(code, status="active", **fields)


def entered_earlier(clinic, name, value, days_ago, issuer=NORTH, charted=None):
    at = time.time() - days_ago * DAY
    entry = Entry(
        Subject(frozenset({"colectomy"}), None),
        name,
        Span.point(value),
        charted,
        "Practitioner/x",
        None,
        at,
        ago(days_ago),
    )
    clinic.service.store.entries.add(issuer, "Patient/p1", [entry])


def test_the_asa_class_entered_for_a_draft_reaches_the_order_and_the_booking(clinic):
    first = clinic.card(order())
    assert first.of("s-mpm")["missing"] == ["asa"]
    page = clinic.holding().open(first).send(asa="III")  # the draft is on no server

    assert page.figures["S-MPM"] == "About 1.5%"  # 4 points for ASA III and 1 for the operation
    for card in (
        clinic.card(order()),
        clinic.card(order(), service="preop-order-select"),
        clinic.card(signed(), service=PLANNED),
        clinic.card(appointment(status="proposed"), service="preop-appointment-book"),
        clinic.card(appointment(), service=PLANNED),
    ):
        assert card.of("s-mpm")["points"] == [5, 5]
        assert card.input("asa")["state"] == "entered"
    assert "entered by Dr Sample" in card["detail"]


def test_an_entry_from_before_the_operation_reaches_the_procedure(clinic):
    entered_earlier(clinic, "asa", 4, days_ago=5)
    period = {"start": ago(2, 3), "end": ago(2)}
    done = procedure(COLECTOMY, None, performedPeriod=period), procedure("116863004", ago(2, 1))

    assert clinic.card(*done, service="postop-patient-view").value("asa") == "IV"
    assert "Entered as IV" in clinic.holding(*done).open().text


def test_an_override_of_the_draft_holds_for_the_order_and_the_booking(clinic):
    card = clinic.card(order(), asa("III"))
    assert clinic.feedback(overridden(card)).status_code == 200

    assert clinic.card(order(), asa("III")) is None
    assert clinic.card(signed(), asa("III"), service=PLANNED) is None
    assert clinic.card(appointment(), asa("III"), service=PLANNED) is None
    assert clinic.card(appointment(KNEE_REPLACEMENT), asa("III"), service=PLANNED)


def test_an_entry_stays_with_its_operation_its_patient_and_its_ehr(clinic):
    entered_earlier(clinic, "asa", 2, days_ago=1)
    entered_earlier(clinic, "asa", 5, days_ago=0, issuer=SOUTH)

    assert clinic.card(order(COLECTOMY)).value("asa") == "II"
    assert clinic.card(order(KNEE_REPLACEMENT)).value("asa") == "unknown"
    assert clinic.service.store.entries.of(NORTH, "Patient/p2") == []


@pytest.mark.parametrize(
    ("days_ago", "since", "priority"),
    [
        pytest.param(100, [], "routine", id="over 90 days old"),
        pytest.param(20, [procedure(KNEE_REPLACEMENT, ago(10))], "routine", id="before another operation"),
        pytest.param(20, [procedure(COLECTOMY, ago(10))], "routine", id="for an earlier one of the kind"),
        pytest.param(20, [], "stat", id="from the clinic, and now an emergency"),
    ],
)
def test_an_old_entry_does_not_make_a_patient_look_fit(clinic, days_ago, since, priority):
    entered_earlier(clinic, "asa", 1, days_ago)

    assert clinic.card(order(COLECTOMY, priority=priority), *since).value("asa") == "unknown"


@pytest.mark.parametrize(("days_ago", "result"), [(20, "yes"), (100, "unknown")])
def test_an_entered_diagnosis_is_never_forgotten_into_an_absence(clinic, days_ago, result):
    entered_earlier(clinic, "dementia", 1, days_ago)

    assert clinic.card(order(COLECTOMY, priority="stat")).value("dementia") == result


@pytest.mark.parametrize("is_charted", [True, False])
def test_entering_an_emergency_sets_aside_the_class_from_the_clinic(clinic, is_charted):
    chart = [signed(COLECTOMY), *[asa("I", when=ago(60))] * is_charted]
    if not is_charted:
        entered_earlier(clinic, "asa", 1, days_ago=60)
    page = clinic.holding(*chart).open().send(ncepod_urgency="immediate")

    assert page.figures["S-MPM"] == "Under 0.5% to more than 10%"
    assert clinic.card(*chart, service=PLANNED).value("asa") == "unknown"


def test_an_entry_of_elective_does_not_hide_that_the_operation_was_an_emergency(clinic):
    entered_earlier(clinic, "ncepod_urgency", 1, days_ago=3)
    admitted = stay(ago(2, 9), priority="EM")
    done = procedure(
        COLECTOMY, None, performedPeriod={"start": ago(2, 3), "end": ago(2)}, encounter=reference(admitted)
    )
    chart = admitted, done, procedure("116863004", ago(2, 1))

    assert clinic.card(*chart, service="postop-patient-view").value("emergency") == "unknown"
    assert "The chart has since given" in clinic.holding(*chart).open().text


def test_a_newer_result_that_repeats_the_corrected_one_is_noticed(clinic):
    entered_earlier(clinic, "asa", 2, days_ago=5, charted=Span.point(4))

    assert clinic.card(order(COLECTOMY), asa("IV", when=ago(30))).value("asa") == "II"
    assert clinic.card(order(COLECTOMY), asa("IV", when=ago(1))).value("asa") == "II to IV"


def test_a_correction_leaves_the_charts_value_in_view_and_can_be_withdrawn(clinic):
    chart = signed(COLECTOMY), asa("II")
    page = clinic.holding(*chart).open().send(asa="IV")
    assert "Entered as IV by Dr Sample" in page.text
    assert "The chart gives II" in page.text
    assert clinic.card(*chart, service=PLANNED).value("asa") == "IV"

    assert "Entered as" not in page.press("asa-withdraw").text
    assert clinic.card(*chart, service=PLANNED).value("asa") == "II"


@pytest.mark.parametrize(("button", "result"), [("asa-keep", "II"), ("asa-yield", "IV")])
def test_a_newer_value_on_the_chart_opens_a_range_until_someone_chooses(clinic, button, result):
    page = clinic.holding(signed(COLECTOMY)).open().send(asa="II")
    chart = signed(COLECTOMY), asa("IV", when=ago())
    assert clinic.card(*chart, service=PLANNED).value("asa") == "II to IV"

    clinic.holding(*chart)
    page = page.send("/read")
    assert "The chart has since given IV" in page.text
    page.press(button)
    assert clinic.card(*chart, service=PLANNED).value("asa") == result


def test_one_step_confirms_the_absences_and_a_later_diagnosis_is_not_hidden_by_it(clinic):
    page = clinic.holding(signed()).open().press("confirm-absent", diabetes="yes")
    assert "Confirmed absent" in page.text
    card = clinic.card(signed(), service=PLANNED)
    assert (card.input("dementia")["state"], card.value("dementia"), card.value("diabetes")) == ("entered", "no", "yes")

    assert "dementia" in clinic.card(signed(), condition("F03.90"), service=PLANNED).of("pospom")["missing"]


def test_absences_that_were_confirmed_earlier_do_not_stand_in_for_a_chart_that_cannot_be_read(clinic):
    page = clinic.holding(signed()).open().press("confirm-absent")
    suspected = condition("F03.90", verification="provisional")
    assert "dementia" in clinic.card(signed(), suspected, service=PLANNED).of("pospom")["missing"]

    clinic.ehr.faults["Condition"] = refuse()
    assert clinic.card(signed(), service=PLANNED, server=clinic.ehr).of("pospom")["status"] == "insufficient_data"
    assert "22 points" in page.send("/read").press("confirm-unread").text


def test_a_list_of_absences_from_an_older_page_cannot_deny_a_new_diagnosis(clinic):
    stale = clinic.holding(signed()).open()
    chart = signed(), condition("F03.90")
    clinic.holding(*chart)
    stale.send("/read")
    stale.press("confirm-absent")

    assert clinic.card(*chart, service=PLANNED).value("dementia") == "yes"


def test_a_clinician_can_answer_for_a_source_that_could_not_be_read(clinic):
    clinic.ehr.faults["Condition"] = refuse()
    page = clinic.holding(signed()).open()
    assert page.figures["POSPOM"].startswith("No figure")

    page = page.press("confirm-unread", heart_failure="yes")
    assert "26 points" in page.text  # 10 for age 70, 12 for the operation, 4 for heart failure
    assert clinic.card(signed(), service=PLANNED, server=clinic.ehr).of("pospom")["points"] == [26, 26]


def test_one_answer_on_urgency_serves_every_score(clinic):
    unplanned = signed(priority=None, occurrenceDateTime=None), asa("III", when=ago())
    clinic.holding(*unplanned).open().send(ncepod_urgency="immediate")

    assert clinic.card(*unplanned, service=PLANNED).of("s-mpm")["points"] == [6, 6]


def test_a_number_is_taken_in_si_units_with_a_decimal_comma(clinic):
    clinic.holding(signed(CABG)).open().send(creatinine="221,05", creatinine__unit="µmol/L")

    assert clinic.card(order(CABG)).input("creatinine")["span"] == pytest.approx([2.5, 2.5], rel=1e-3)


def test_a_value_can_be_marked_as_not_measured(clinic):
    chart = signed(CABG), creatinine(0.8)
    clinic.holding(*chart).open().send(creatinine__not_known="on")

    assert clinic.card(*chart, service=PLANNED).value("creatinine") == "unknown"


def test_an_entry_for_an_icu_stay_reaches_its_card(clinic):
    page = clinic.holding(*in_intensive_care()).open(
        clinic.card(*in_intensive_care(), service="icu-patient-view", server=clinic.ehr)
    )
    page.send(gcs="6")

    assert clinic.card(*clinic.ehr.resources, service="icu-patient-view", server=clinic.ehr).value("gcs") == "6"


def test_an_entry_with_no_known_author_ends_with_the_session(clinic):
    clinic.ehr.granted["id_token"] = None
    page = clinic.holding(signed()).open().send(asa="III")

    assert page.go().figures["S-MPM"] == "About 1.5%"
    assert "reaches no card" in page.text
    assert clinic.card(order()).value("asa") == "unknown"


def test_sending_the_form_unchanged_enters_nothing(clinic):
    clinic.holding(signed(), asa("III"), condition("F03.90")).open().send()

    assert clinic.service.store.entries.of(NORTH, "Patient/p1") == []


def test_a_form_for_another_operation_changes_nothing(clinic):
    chooser = clinic.holding(signed(), signed(KNEE_REPLACEMENT, occurrenceDateTime=ago(-25))).open()
    first, second = chooser.choices
    stale = chooser.send(choice=first)
    chooser.send(choice=second)

    assert stale.send(asa="V").status == 409
    assert clinic.service.store.entries.of(NORTH, "Patient/p1") == []
