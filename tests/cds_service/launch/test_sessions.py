"""A session's life: who may open it, its tokens, and its end."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.fhir_server import refuse, reply
from tests.support.smart import Browser

READ = {"read": "Patient/p1"}


def _refreshes(ehr):
    return [one["refresh_token"] for one in ehr.token_requests if one["grant_type"] == "refresh_token"]


def test_two_launches_in_one_browser_never_mix(service, ehr, browser, callback_url):
    first, second = callback_url(service, "p1"), callback_url(service, "p2")
    second, first = (f"{service.url}{browser.step(one).headers['Location']}/probe" for one in (second, first))
    browser.get(first, params={"keep": "the first's page"})
    sessions = [browser.get(one).json() for one in (first, second)]
    assert [(one["patient"], one["kept"]) for one in sessions] == [("p1", "the first's page"), ("p2", None)]


def test_a_copied_address_opens_nothing_even_with_another_sessions_cookie(service, browser, launch):
    launch(service, "p2")
    others = {"Cookie": f"periop-session={browser.cookies['periop-session']}"}
    address = launch(service)
    with Browser() as another:
        assert [another.get(address, headers=sent).status_code for sent in (None, others)] == [403, 403]
    assert browser.get(address).ok


def test_a_form_needs_its_own_sessions_token(service, browser, launch):
    address, other = launch(service), launch(service, "p2")
    own, others = (browser.get(one).json()["csrf"] for one in (address, other))
    for token in (None, "", others, "é"):
        assert browser.post(address, {"csrf": token, "keep": "changed"}).status_code == 403
    assert browser.post(address, {"csrf": own}).json()["kept"] is None


def test_no_token_and_nothing_of_the_patient_can_be_read_on_disk_or_in_the_log(service, ehr, browser, launch, caplog):
    ehr.granted = {"patient": "patient-4711"}
    address = launch(service)
    browser.get(address, params={"keep": "Mr Madeup"})
    secrets = [*ehr.access_tokens, *ehr.refresh_tokens, "patient-4711", "Madeup", address.split("/")[-2]]
    stored = b"".join(path.read_bytes() for path in service.config.parent.iterdir())
    logged = str([(one.getMessage(), getattr(one, "facts", None)) for one in caplog.records])
    assert [one for one in secrets if one.encode() in stored or one in logged] == []


def test_a_key_in_the_settings_is_not_stored(start, browser, launch, rows):
    service = start(session_key="a made-up key, of 32 characters or more")
    assert browser.get(launch(service)).ok
    assert rows(service, "keys") == []


def test_a_session_ends_after_15_idle_minutes_and_is_deleted(service, browser, launch, minutes_pass, rows):
    address = launch(service)
    for minutes, status in ((14, 200), (14, 200), (15.1, 403)):
        minutes_pass(minutes)
        assert (response := browser.get(address)).status_code == status
    assert "This session has ended" in response.text
    assert rows(service, "sessions") == []


def test_a_session_in_use_ends_after_8_hours(service, browser, launch, minutes_pass):
    address, statuses = launch(service), []
    for _ in range(35):
        minutes_pass(14)
        statuses.append(browser.get(address).status_code)
    assert statuses == [200] * 34 + [403]  # 476 minutes, and then 490


def test_the_purge_deletes_a_session_that_nobody_came_back_to(service, browser, launch, minutes_pass, rows):
    launch(service)
    [abandoned] = rows(service, "sessions")
    minutes_pass(10)
    address = launch(service)
    minutes_pass(6)
    service.store.purge(180, 3650)
    assert browser.get(address).ok
    assert len(rows(service, "sessions")) == 1
    assert not any(abandoned.tokens in path.read_bytes() for path in service.config.parent.iterdir())


def test_a_refresh_with_only_an_access_token_keeps_the_patient_and_the_refresh_token(
    service, ehr, browser, launch, minutes_pass
):
    ehr.granted, ehr.refreshed = {"expires_in": 300}, {"refresh_token": None, "expires_in": "300"}
    address, [original] = launch(service), ehr.refresh_tokens
    for minutes in (1, 5, 1, 5):
        minutes_pass(minutes)
        assert browser.get(address, params=READ).json()["patient"] == "p1"
    assert _refreshes(ehr) == [original, original]
    assert len({one.authorization for one in ehr.requests if one.kind == "Patient"}) == 3


def test_requests_at_once_spend_a_refresh_token_once(service, ehr, browser, launch, minutes_pass):
    ehr.granted = {"expires_in": 60}
    address = launch(service)
    minutes_pass(2)
    ehr.faults["POST token"] = lambda handler: (time.sleep(0.1), handler.take())
    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(lambda _: browser.get(address, params=READ).ok, range(6)))
    assert len(_refreshes(ehr)) == 1


@pytest.mark.parametrize(
    ("granted", "refreshed", "fault"),
    [
        ({}, {}, reply({"error": "invalid_grant"}, 400)),
        ({"refresh_token": None}, {}, None),
        ({}, {"patient": "p2"}, None),
    ],
    ids=["refused", "no refresh token", "another patient"],
)
def test_a_token_that_cannot_be_renewed_asks_for_a_new_launch(
    service, ehr, browser, launch, minutes_pass, rows, granted, refreshed, fault
):
    ehr.granted, ehr.refreshed = {"expires_in": 60} | granted, refreshed
    address = launch(service)
    ehr.faults |= {"POST token": fault} if fault else {}
    minutes_pass(2)
    response = browser.get(address, params=READ)
    assert (response.status_code, "needs a new launch" in response.text) == (403, True)
    assert "Patient" not in ehr.kinds_asked
    assert rows(service, "sessions") == []


def test_a_token_endpoint_that_is_down_for_a_while_ends_no_session(service, ehr, browser, launch, minutes_pass):
    ehr.granted = {"expires_in": 120}
    address = launch(service)
    ehr.faults["POST token"] = reply(b"", 503)
    minutes_pass(1.6)
    assert browser.get(address, params=READ).ok, "the token is due, and still good"
    minutes_pass(1)
    assert browser.get(address, params=READ).status_code == 424
    ehr.faults.clear()
    assert browser.get(address, params=READ).ok


def test_a_token_that_lapses_unannounced_is_renewed_once(service, ehr, browser, launch):
    address = launch(service)
    ehr.access_tokens.clear()
    assert browser.get(address, params=READ).ok
    ehr.faults["Patient"] = refuse(401)
    assert "needs a new launch" in browser.get(address, params=READ).text
    assert len(_refreshes(ehr)) == 2


@pytest.mark.parametrize("path", ["/probe", "/nothing/here"])
def test_every_answer_forbids_caching_referrers_and_other_hosts(service, browser, launch, path):
    headers = browser.get(launch(service).removesuffix("/probe") + path).headers
    assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "no-referrer")
    policy = dict(one.split(" ", 1) for one in headers["Content-Security-Policy"].split("; "))
    del policy["frame-ancestors"]
    assert (policy["default-src"], set(policy.values())) == ("'none'", {"'none'", "'self'"})


@pytest.mark.parametrize(
    ("own", "allowed"),
    [
        ({}, "'self' https://north.example.org https://fhir.example.org:8443"),
        ({"smart_frame_origins": ["https://chart.example.org"]}, "'self' https://chart.example.org"),
    ],
)
def test_only_the_ehr_may_frame_the_app(start, browser, own, allowed):
    service = start("https://fhir.example.org:8443/r4", north=own)
    policy = browser.get(f"{service.url}/smart/jwks.json").headers["Content-Security-Policy"]
    assert policy.endswith(f"; frame-ancestors {allowed}")
