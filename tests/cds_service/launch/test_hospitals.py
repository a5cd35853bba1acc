"""One issuer that signs for two hospitals, each with a patient of its own under the id p1."""

import pytest

from tests.support.clinic import Clinic
from tests.support.hooks import request_for
from tests.support.resources import order, patient
from tests.support.smart import SmartEhr, running_app

ORDER = order(status="active")


@pytest.fixture
def hospitals(tmp_path, ehr, browser):
    with SmartEhr() as other, running_app(tmp_path, ehr.url, north={"fhir_servers": [ehr.url, other.url]}) as service:
        yield [Clinic(one, service, browser).holding(patient(), ORDER) for one in (ehr, other)]


def card_at(clinic):
    return clinic.card_for(request_for(order()) | {"fhirServer": clinic.ehr.url})


def test_an_entry_reaches_the_cards_and_pages_of_its_own_hospital_alone(hospitals):
    hospitals[0].open().send(asa="3")
    assert [card_at(one).of("s-mpm")["status"] for one in hospitals] == ["complete", "range"]
    assert ["Dr Sample" in one.open().text for one in hospitals] == [True, False]


def test_a_call_that_names_neither_hospital_uses_no_entry_and_says_so(hospitals):
    here, cause = hospitals[0], "did not say which FHIR server"
    assert cause not in here.card_for(request_for(order()))["detail"]
    here.open().send(asa="3")
    card = here.card_for(request_for(order()))
    assert (card.of("s-mpm")["status"], cause in card["detail"]) == ("range", True)
