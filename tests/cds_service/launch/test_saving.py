"""Saving to the chart. S-MPM's bands are those of Glance 2012: under 0.5% to 4 points, 1.5% at 5, over 10% from 7."""

import base64
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from urllib3.util import parse_url

from cds_service import api
from cds_service.fetching import pooled_session
from cds_service.fhir_client import FhirClient
from cds_service.smart.saving import Kind, Outcome, Saver, offered
from cds_service.storage.database import Database
from cds_service.storage.store import Store
from risk_scores.assessment import Assessment, Status
from tests.support import whole_charts
from tests.support.fhir_server import hang_up, refuse, reply
from tests.support.resources import COLECTOMY, HEART_FAILURE, asa, bundle, condition, order, outcome, patient
from tests.support.sekmet import direct, load, running_sekmet
from tests.support.smart import USER

NOTE = "A made-up note on <b>Müller</b>.\n[a link](https://example.org)"
ORDER = order(id="ordered", status="active")
PERCENT = {"unit": "%", "system": "http://unitsofmeasure.org", "code": "%"}


def appraised(*resources, age=70):
    return api.assess([patient(age), *resources])[0]


def prediction(record, title):
    [found] = [one for one in record["prediction"] if f"({title})" in one["outcome"]["text"]]
    return found


def figure(found):
    return {name: value for name, value in found.items() if name.startswith("probability")}


@pytest.fixture
def session(service, ehr, browser, launch):
    ehr.granted = {"encounter": "e1"}
    ehr.resources.append(ORDER)
    browser.get(launch(service))
    return service.opened


@pytest.fixture
def save(service, session):
    saver = Saver(service.sessions, service.store)
    return lambda appraisal, kind=Kind.RISK_ASSESSMENT: saver.save(session, appraisal, NOTE, kind)


@pytest.fixture(scope="module")
def usual():
    return appraised(ORDER, asa("III", id="asa"), condition(HEART_FAILURE, id="failure"))


def test_a_record_has_its_patient_author_basis_and_method(save, ehr, usual):
    saved, [record] = save(usual), ehr.written
    assert (saved.outcome, saved.reference) == (Outcome.SAVED, f"RiskAssessment/{record['id']}")
    assert [record[one]["reference"] for one in ("subject", "encounter", "performer")] == [
        "Patient/p1",
        "Encounter/e1",
        USER,
    ]
    assert {"ServiceRequest/ordered", "Observation/asa", "Condition/failure"} <= {
        one.get("reference") for one in record["basis"]
    }
    assert {"pospom", "s-mpm"} <= {one["code"] for one in record["method"]["coding"]}
    assert "Glance" in record["method"]["text"]
    assert record["note"][0]["text"].splitlines()[2:] == [f"    {line}" for line in NOTE.splitlines()]


@pytest.mark.parametrize(
    ("chart", "expected"),
    [
        ([ORDER, asa("II")], {"probabilityRange": {"high": {"value": 0.5} | PERCENT}}),
        ([ORDER, asa("III")], {"probabilityDecimal": 1.5}),
        ([ORDER, asa("V")], {"probabilityRange": {"low": {"value": 10} | PERCENT}}),
        ([ORDER], {}),
    ],
    ids=["a bound above", "a band", "a bound below", "open at both ends"],
)
def test_the_figure_is_the_published_band_in_percent_and_never_the_raw_risk(save, ehr, chart, expected):
    save(appraised(*chart))
    assert figure(prediction(ehr.written[0], "S-MPM")) == expected


def test_pospom_past_its_tested_range_is_saved_as_the_cards_bound(save, ehr):
    appraisal = appraised(order(COLECTOMY), condition(HEART_FAILURE), age=90)
    assert next(one for one in appraisal.assessments if one.score.id == "pospom").risk.low > 0.1
    save(appraisal)
    found = prediction(ehr.written[0], "POSPOM")
    assert figure(found) == {"probabilityRange": {"low": {"value": 7} | PERCENT}}
    assert re.findall(r"[\d.]+%", found["rationale"])[0] == "7%"


def test_a_score_that_could_not_be_worked_out_is_saved_with_no_number(save, ehr, usual):
    unread = [
        Assessment(one.score, Status.INSUFFICIENT_DATA, "diagnoses could not be read") for one in usual.applicable
    ]
    save(replace(usual, assessments=tuple(unread), unread={"diagnoses": "the server answered 403"}))
    [record] = ehr.written
    assert record["status"] == "preliminary"
    assert {(one["rationale"], len(figure(one))) for one in record["prediction"]} == {
        ("No figure, because diagnoses could not be read.", 0)
    }


def test_saps_3_keeps_its_range_beside_the_figure_that_takes_values_as_normal(save, ehr):
    [appraisal] = [one for one in api.assess(whole_charts.in_intensive_care()) if one.stage == "icu"]
    save(appraisal)
    studied, unassumed = ehr.written[0]["prediction"][:2]
    assert "not measured, taken as normal" in studied["outcome"]["text"]
    risk = appraisal.assessments[0].risk
    ends = [unassumed["probabilityRange"][end]["value"] for end in ("low", "high")]
    assert ends == pytest.approx([100 * risk.low, 100 * risk.high], abs=0.5)


@pytest.mark.parametrize(("age", "asa_class"), [(12, "II"), (70, "VI")], ids=["a child", "an organ donor"])
def test_nothing_is_saved_where_the_card_gives_no_score(save, ehr, age, asa_class):
    assert save(appraised(ORDER, asa(asa_class), age=age)).outcome is Outcome.REFUSED
    assert ehr.written == []


@pytest.mark.parametrize(
    "on_server", [None, {"status": "draft"}, {"subject": {"reference": "Patient/p2"}}], ids=["absent", "draft", "p2's"]
)
def test_a_draft_order_is_named_and_not_referred_to(save, ehr, on_server):
    draft = order(id="unsigned", status="active")
    ehr.resources += [draft | on_server] if on_server else []
    save(appraised(draft))
    assert ehr.written[0]["basis"][0].keys() == {"display"}
    assert "unsigned" not in str(ehr.written)


def test_an_appraisal_of_another_patient_is_never_saved(save, usual):
    with pytest.raises(ValueError, match="another patient"):
        save(replace(usual, anchor=usual.anchor._replace(patient="Patient/p2")))


def test_saving_twice_makes_one_on_two_workers_and_a_server_that_cannot_search(service, ehr, session, usual):
    ehr.faults = {"RiskAssessment": refuse(), "POST RiskAssessment": lambda one: (time.sleep(0.1), one.take())}

    def work(number):
        with closing(Database(service.settings.database_url)) as database:
            return Saver(service.sessions, Store(database)).save(session, usual, f"Note {number}")

    with ThreadPoolExecutor(4) as workers:
        results = list(workers.map(work, range(4)))
    [record] = ehr.written
    assert sorted(one.outcome.name for one in results) == ["ALREADY_SAVED"] * 3 + ["SAVED"]
    assert {one.reference for one in results} == {f"RiskAssessment/{record['id']}"}


def test_the_newest_record_is_always_what_was_saved_last(save, ehr):
    third, fourth = (appraised(ORDER, asa(one, id="asa")) for one in ("III", "IV"))
    for appraisal in (third, third, fourth, third, third):
        save(appraisal)
    assert [prediction(one, "S-MPM")["probabilityDecimal"] for one in ehr.written] == [1.5, 4, 1.5]


def test_a_save_whose_answer_was_lost_is_found_and_not_repeated(save, ehr, usual):
    ehr.faults["POST RiskAssessment"] = lambda handler: (handler.keep(), hang_up(handler))
    assert save(usual).outcome is Outcome.UNCONFIRMED
    ehr.faults.clear()
    assert (save(usual).outcome, len(ehr.written)) == (Outcome.ALREADY_SAVED, 1)


def test_a_record_that_was_struck_out_can_be_saved_again(save, ehr, usual):
    save(usual)
    ehr.resources.append(ehr.written[0] | {"status": "entered-in-error"})
    assert (save(usual).outcome, len(ehr.written)) == (Outcome.SAVED, 2)


def test_a_struck_out_record_does_not_count_as_saved_after_our_own_note_of_it_is_purged(save, service, ehr, usual):
    save(usual)
    ehr.written[0]["status"] = "entered-in-error"
    service.store.purge(0, 0)
    assert (save(usual).outcome, len(ehr.written)) == (Outcome.SAVED, 2)


@pytest.mark.service
def test_sekmet_accepts_each_record_once_and_gives_it_back(start, browser, launch, ehr, usual, tmp_path):
    browser.get(launch(service := start()))
    with running_sekmet(tmp_path) as url, pooled_session() as http, direct() as reader:
        doctor = {"resourceType": "Practitioner", "id": "doctor"}
        load(url, [patient(), doctor, ORDER, asa("III", id="asa"), condition(HEART_FAILURE, id="failure")])
        sessions = SimpleNamespace(client=lambda _, seconds: FhirClient(http, parse_url(url), None, seconds))
        for kind in Kind:
            for expected in (Outcome.SAVED, Outcome.ALREADY_SAVED):
                with closing(Database(None)) as forgetful:  # so only the server can know of the first
                    saved = Saver(sessions, Store(forgetful)).save(service.opened, usual, NOTE, kind)
                assert saved.outcome is expected, saved.message
            assert reader.get(f"{url}/{saved.reference}").json()["subject"] == {"reference": "Patient/p1"}
        [risk], [note] = (reader.get(f"{url}/{kind}").json()["entry"] for kind in Kind)
    assert figure(prediction(risk["resource"], "S-MPM")) == {"probabilityDecimal": 1.5}
    assert {"ServiceRequest/ordered", "Observation/asa"} <= {one.get("reference") for one in risk["resource"]["basis"]}
    assert base64.b64decode(note["resource"]["content"][0]["attachment"]["data"]).decode() == NOTE


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (reply(b"", 404), Outcome.NO_SUCH_RESOURCE),
        (reply(outcome("error", "not-supported"), 400), Outcome.NO_SUCH_RESOURCE),
        (refuse(403), Outcome.REFUSED),
        (reply(outcome("error", "Mr Madeup"), 422), Outcome.REFUSED),
        (reply(b"", 302), Outcome.REFUSED),
        (reply(b"", 500), Outcome.UNCONFIRMED),
        (reply(b"<html>Sign in</html>"), Outcome.UNCONFIRMED),
    ],
    ids=["404", "not supported", "403", "422", "redirect", "500", "not FHIR"],
)
def test_a_save_that_fails_says_so_and_can_be_tried_again(save, ehr, usual, fault, expected):
    ehr.faults = {"POST RiskAssessment": fault, "RiskAssessment": reply(bundle())}
    saved = save(usual)
    assert (saved.outcome, saved.reference) == (expected, None)
    assert "Madeup" not in saved.message
    ehr.faults.clear()
    assert (save(usual).outcome, len(ehr.written)) == (Outcome.SAVED, 1)


def test_the_note_is_saved_once_where_only_notes_may_be_written(save, ehr, session, usual):
    session.scope = "patient/*.read patient/DocumentReference.write"
    assert (offered(session), save(usual).outcome) == (Kind.NOTE, Outcome.NO_SUCH_RESOURCE)
    assert [save(usual, Kind.NOTE).outcome for _ in range(2)] == [Outcome.SAVED, Outcome.ALREADY_SAVED]
    [record] = ehr.written
    assert base64.b64decode(record["content"][0]["attachment"]["data"]).decode() == NOTE


def test_with_no_write_scope_nothing_is_offered_or_sent(save, ehr, session, usual):
    session.scope = "patient/*.read"
    assert (offered(session), save(usual).outcome, ehr.written) == (None, Outcome.REFUSED, [])
