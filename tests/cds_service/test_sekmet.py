"""Against a FHIR server that we did not write. SEKMET names its executable."""

import pytest

from tests.support.hooks import access_to, request_for, send, templates
from tests.support.paths import SHARED
from tests.support.replays import cards_for
from tests.support.resources import bundle
from tests.support.sekmet import direct, running_sekmet
from tests.support.synthea import eve_of_surgery

pytestmark = pytest.mark.service

CHARTS = sorted((SHARED / "data" / "synthea-2019").glob("*.json.gz"))


@pytest.fixture(scope="module")
def http():
    with direct() as session:
        yield session


@pytest.fixture(scope="module")
def sekmet(data, tmp_path_factory):
    with running_sekmet(tmp_path_factory.mktemp("sekmet")) as url:
        yield url


def _results(card):
    """Without the evidence, whose ids the server chose."""
    fields = ("status", "points", "risk", "missing", "components")
    return card and {score: [one.get(field) for field in fields] for score, one in card.assessments.items()}


@pytest.mark.parametrize("path", CHARTS, ids=lambda path: path.name.rpartition("_")[0])
def test_the_result_is_the_same_with_prefetch_without_it_and_from_the_file(path, sekmet, http):
    entries, order = eve_of_surgery(path)
    loaded = http.post(sekmet, json={"resourceType": "Bundle", "type": "transaction", "entry": entries}, timeout=120)
    assert loaded.ok, loaded.text[:1000]
    locations = (entry["response"]["location"] for entry in loaded.json()["entry"])
    [patient_id] = [one.partition("Patient/")[2].partition("/")[0] for one in locations if "Patient/" in one]

    request = request_for(order | {"subject": {"reference": f"Patient/{patient_id}"}}) | access_to(sekmet)
    request["context"]["patientId"] = patient_id
    del request["prefetch"]
    queries = templates(patient_id=patient_id)
    prefetch = {key: http.get(f"{sekmet}/{query}", timeout=30).json() for key, query in queries.items()}
    fetched = send(request, fhir_deadline_seconds=30)
    prefetched = send(request | {"prefetch": prefetch}, fhir_deadline_seconds=30)
    saved = cards_for(bundle(type="collection", entry=[*entries, {"resource": order}]))
    from_file = next((card for card in saved if card.of("pospom")["anchor"] == "ServiceRequest/tomorrow"), None)

    assert _results(fetched) == _results(prefetched) == _results(from_file)
    if fetched:
        assert "risk" in fetched.of("pospom")
        assert (fetched["summary"], fetched["detail"]) == (prefetched["summary"], prefetched["detail"])
    else:
        [born] = [entry["resource"]["birthDate"] for entry in entries if "birthDate" in entry["resource"]]
        assert int(order["occurrenceDateTime"][:4]) - int(born[:4]) <= 18, "only a child gets no card"
