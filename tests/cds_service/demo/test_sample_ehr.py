"""The demo over HTTP: each patient shows what the EHR says they show, and the service is as strict as ever."""

import math
import re
import socket
import subprocess
import sys

import pytest
from fhir.resources.R4B import get_fhir_model_class

from cds_service.demo.authorising import Launch, Permit
from tests.support.commands import periop
from tests.support.paths import REPO
from tests.support.sekmet import direct


@pytest.fixture
def visitor():
    with direct() as session:
        yield session


def chart(demo, key):
    return f"{demo.url}/ehr/patients/{key}"


def field(page, name):
    return re.search(rf'name="{name}" value="([^"]+)"', page.text)[1]


def card_of(demo, key):
    patient = demo.records.patients[key]
    [advice] = demo.hooks.signing(patient) if patient.drafts else demo.hooks.viewing(patient)
    return advice.card


def scores_on(card):
    return {one["score"]: one for one in card["extension"]["periop-cds.assessments"]}


def test_every_chart_is_valid_fhir_and_says_that_it_is_made_up(demo):
    assert len(demo.records.patients) == 6
    for patient in demo.records.patients.values():
        assert patient.resources[0]["name"][0]["text"].endswith("(made up)")
        for resource in patient.resources:
            get_fhir_model_class(resource["resourceType"]).model_validate(resource)


@pytest.mark.parametrize(
    ("key", "score", "status", "words"),
    [
        ("elective", "s-mpm", "range", "depending on ASA class"),
        ("emergency", "s-mpm", "complete", "more than 10%"),
        ("cardiac", "euroscore-ii", "complete", "Insulin glargine"),
        ("icu", "saps3", "complete", "under sedation"),
        ("day-5", "chae-1month", "range", "Day-5 albumin"),
        ("unreadable", "pospom", "insufficient_data", "diagnoses could not be read"),
    ],
)
def test_each_patient_gets_the_card_that_their_story_promises(demo, key, score, status, words):
    card = card_of(demo, key)
    assert scores_on(card)[score]["status"] == status
    assert words in card["detail"]
    assert [link["type"] for link in card["links"]].count("smart") == 1


@pytest.mark.parametrize("key", ["elective", "emergency", "cardiac", "icu", "day-5", "unreadable"])
def test_each_card_launches_the_app_on_its_own_patient(demo, visitor, key):
    page = visitor.post(chart(demo, f"{key}/sign"))
    app = visitor.get(chart(demo, f"{key}/launch"), params={"card": field(page, "card")})
    assert f"<title>Risk: {demo.records.patients[key].name} (made up)" in app.text


def test_the_cardiac_patient_has_the_risk_of_the_published_equation(demo):
    # Nashef 2012: constant, age 77, female, clearance 42 mL/min, arteriopathy, insulin, NYHA III, LVEF 45%,
    # pulmonary pressure 42 mmHg, one operation that is not a CABG.
    terms = (-5.324537, 18 * 0.0285181, 0.2196434, 0.8592256, 0.5360268, 0.3542749, 0.2958358, 0.3150652, 0.1788899)
    odds = math.exp(sum(terms) + 0.0062118)
    assert scores_on(card_of(demo, "cardiac"))["euroscore-ii"]["risk"] == pytest.approx([odds / (1 + odds)] * 2)


def test_a_suggestion_is_ordered_once(demo, visitor):
    page = visitor.get(chart(demo, "day-5"))
    form = {name: field(page, name) for name in ("card", "suggestion")}
    assert "It is under Orders" in visitor.post(chart(demo, "day-5/accept"), form).text
    assert visitor.post(chart(demo, "day-5/accept"), form).status_code == 400
    orders = demo.records.patients["day-5"].of_type("ServiceRequest")
    assert [one["status"] for one in orders] == ["completed", "active"]


def test_a_dismissed_card_stays_away_until_the_demo_starts_again(demo, visitor):
    page = visitor.post(chart(demo, "emergency/sign"))
    form = {name: field(page, name) for name in ("card", "reason")}
    assert "There is no card now" in visitor.post(chart(demo, "emergency/override"), form).text
    visitor.post(f"{demo.url}/ehr/reset")
    assert "Risk of death" in visitor.post(chart(demo, "emergency/sign")).text
    assert visitor.post(chart(demo, "emergency/override"), form).status_code == 404


def test_the_service_refuses_a_call_that_the_ehr_did_not_sign(demo, visitor):
    assert visitor.post(f"{demo.url}/cds-services/preop-patient-view", json={}).status_code == 401


def test_a_token_opens_one_chart(demo, visitor):
    hers, his = (demo.records.patients[key] for key in ("elective", "emergency"))
    search = f"{demo.url}/ehr/fhir/Condition?patient="
    assert visitor.get(search + hers.id).status_code == 401
    visitor.headers["Authorization"] = f"Bearer {demo.hooks.authority.access_tokens.keep(Permit(Launch(hers), ''))}"
    assert [visitor.get(search + one.id).status_code for one in (hers, his)] == [200, 403]


def test_another_site_cannot_sign_an_order(demo, visitor):
    assert visitor.post(chart(demo, "elective/sign"), headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert demo.records.patients["elective"].drafts


def test_once_prints_the_card_whatever_a_real_site_has_set(monkeypatch, tmp_path):
    monkeypatch.setenv("PERIOP_DATABASE_URL", f"sqlite:///{tmp_path}/real.db")
    monkeypatch.chdir(tmp_path)
    run = periop("demo", "--once")
    assert (run.status, "Risk of death" in run.out, list(tmp_path.iterdir())) == (0, True, [])


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        run = periop("demo", "--once", "--port", port)
    assert (run.status, str(port) in run.err) == (1, True)


def test_the_served_app_never_loads_the_demo():
    program = (
        "import sys, cds_service.cli, cds_service.server, cds_service.app;"
        "sys.exit(any(name.startswith('cds_service.demo') for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=REPO, timeout=60).returncode == 0
