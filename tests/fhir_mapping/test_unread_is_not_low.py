"""What could not be read must not settle an input at its low end, nor hide a card."""

import pytest

from tests.support.hooks import call
from tests.support.resources import (
    COLECTOMY,
    administration,
    ago,
    asa,
    concept,
    order,
    outcome,
    patient,
    procedure,
    reference,
    stay,
)

VENTILATION = "40617009"


def test_a_malformed_stay_keeps_a_routine_order_from_reading_as_elective():
    assert call(order(priority="routine")).value("emergency") == "no"
    assert call(order(priority="routine"), stay(ago(1)) | {"period": "yesterday"}).value("emergency") == "unknown"


@pytest.mark.parametrize("when", ["last night", 20270105, None])
def test_ventilation_whose_date_cannot_be_read_is_not_taken_as_none(when):
    icu = stay(ago(1), type=[concept("305351004")])
    assert call(icu, procedure(VENTILATION, when), service="icu-patient-view").value("ventilated") == "unknown"


def test_undated_ventilation_of_an_earlier_stay_raises_no_question():
    earlier, icu = stay(ago(400), ago(390)), stay(ago(1), type=[concept("305351004")])
    ventilation = procedure(VENTILATION, None, encounter=reference(earlier))
    assert call(earlier, icu, ventilation, service="icu-patient-view").value("ventilated") == "no"


def test_a_drug_given_in_theatre_whose_medication_cannot_be_read_may_be_red_cells():
    def card(when):
        operation = procedure(COLECTOMY, None, performedPeriod={"start": ago(2, hours=3), "end": ago(2)})
        unnamed = {"medicationCodeableConcept": None, "medicationReference": {"reference": "Medication/gone"}}
        given = administration("", when, dosage={"dose": {"value": 600, "code": "mL"}}, **unnamed)
        return call(operation, given, service="postop-patient-view")

    assert card(ago(2, hours=1)).value("red_cell_units").startswith("0 to 3")  # of 200 mL at the least
    assert "names a Medication that could not be read" in card(ago(2, hours=1))["detail"]
    assert card(ago(1, hours=12)) is None


def test_the_least_risk_does_not_hide_a_card_with_a_part_unread():
    chart, service = (patient(25), order(status="active", priority="routine"), asa(1)), "preop-patient-view"
    assert call(*chart, service=service) is None
    failed = {"MedicationRequest": outcome("error", "timeout")}
    assert call(*chart, service=service, prefetch=failed)["indicator"] == "warning"
