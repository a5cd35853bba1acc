"""From the launch URL to a session."""

import base64
import json
import time
from urllib.parse import urlencode

import pytest

from cds_service.smart.registrations import launch_url
from cds_service.smart.scopes import may_create
from tests.support.fhir_server import hang_up, reply
from tests.support.signing import NORTH, SOUTH, key
from tests.support.smart import CLIENT_ID, USER, Browser


def _is_refusal(response, status, words):
    """A page that says what to do, and leads nowhere by itself."""
    assert (response.status_code, response.headers["Content-Type"]) == (status, "text/html; charset=utf-8")
    assert words in response.text
    return "Location" not in response.headers and "http-equiv" not in response.text


def test_an_ehr_launch_brings_its_context(service, ehr, browser, launch):
    ehr.granted = {"encounter": "e1", "appContext": '{"from": "a card"}', "need_patient_banner": False}
    session = browser.get(launch(service, "p2")).json()
    del session["csrf"], session["kept"]
    assert session == {
        "issuer": NORTH,
        "fhir_base": ehr.url,
        "patient": "p2",
        "encounter": "e1",
        "user": USER,
        "user_name": "Dr Sample",
        "app_context": '{"from": "a card"}',
        "needs_banner": False,
    }
    [asked], [exchanged] = ehr.authorizations, ehr.token_requests
    assert (asked["aud"], asked["client_id"], asked["code_challenge_method"]) == (ehr.url, CLIENT_ID, "S256")
    assert (asked["redirect_uri"], asked["response_type"]) == (f"{service.url}/smart/callback", "code")
    assert {"launch", "openid", "fhirUser", "online_access"} <= set(asked["scope"].split())
    assert exchanged.keys() == {"grant_type", "code", "redirect_uri", "code_verifier", "client_id"}


def test_a_standalone_launch_asks_the_ehr_to_choose_the_patient(service, ehr, browser, launch):
    assert browser.get(launch(service, None)).json()["patient"] == "p1"
    [asked] = ehr.authorizations
    assert "launch" not in asked
    assert {"launch", "launch/patient"} & set(asked["scope"].split()) == {"launch/patient"}


@pytest.mark.parametrize(
    ("capabilities", "wanted"),
    [
        (["permission-v1", "permission-v2"], "online_access patient/Condition.rs patient/RiskAssessment.crs"),
        (["permission-v1"], "patient/Condition.read patient/Location.read patient/DocumentReference.write"),
        (None, "patient/Patient.read patient/MedicationAdministration.read"),
        (["permission-offline"], "offline_access"),
    ],
)
def test_the_scopes_are_of_the_version_that_the_server_offers(start, ehr, launch, capabilities, wanted):
    ehr.configuration = {"capabilities": capabilities}
    launch(start(not_offered=["MedicationStatement"]))
    scope = ehr.authorizations[0]["scope"]
    assert set(wanted.split()) <= set(scope.split())
    assert "*" not in scope
    assert "MedicationStatement" not in scope


def test_the_settings_can_name_the_scopes(start, ehr, launch):
    launch(start(north={"smart_scopes": "launch openid user/*.read"}), None)
    assert ehr.authorizations[0]["scope"] == "launch/patient openid user/*.read"


def test_only_a_scope_that_creates_counts_as_leave_to_write():
    allowing = ["patient/RiskAssessment.write", "user/*.*", "patient/*.cruds", "openid user/RiskAssessment.c"]
    others = ["", "patient/*.read", "patient/RiskAssessment.rs", "patient/RiskAssessment.u", "patient/Task.write"]
    assert [one for one in allowing + others if may_create(one, "RiskAssessment")] == allowing


def test_an_ehr_that_grants_only_a_token_and_a_patient_gets_a_session(service, ehr, browser, launch):
    ehr.granted = dict.fromkeys(("id_token", "refresh_token", "expires_in")) | {"scope": "patient/*.read"}
    session = browser.get(launch(service), params={"read": "Patient/p1"}).json()
    assert (session["user"], session["user_name"], session["needs_banner"]) == (None, None, True)
    assert not service.opened.may_write("RiskAssessment")


def test_a_secret_goes_by_http_basic(start, ehr, launch):
    launch(start(north={"smart_client_secret": "made-up"}))
    [exchanged] = ehr.token_requests
    assert exchanged["basic"] == f"Basic {base64.b64encode(b'periop:made-up').decode()}"
    assert "client_id" not in exchanged


def test_an_assertion_is_for_the_token_url_and_lives_under_five_minutes(start, ehr, browser, launch, tmp_path):
    (tmp_path / "app.pem").write_bytes(key("app").as_pem(private=True))
    launch(service := start(north={"smart_key_file": "../app.pem"}))
    parts = ehr.token_requests[0]["client_assertion"].split(".")[:2]
    header, claims = (json.loads(base64.urlsafe_b64decode(f"{part}==")) for part in parts)
    [public] = browser.get(f"{service.url}/smart/jwks.json").json()["keys"]
    assert header == {"alg": "ES384", "typ": "JWT", "kid": public["kid"]}
    assert "d" not in public
    assert (claims["iss"], claims["sub"], claims["aud"]) == (CLIENT_ID, CLIENT_ID, f"{ehr.url}/token")
    assert time.time() < claims["exp"] < time.time() + 300


def test_a_key_goes_by_the_id_that_the_ehr_knows_and_is_listed_once(start, ehr, browser, launch, tmp_path):
    (tmp_path / "app.pem").write_bytes(key("app").as_pem(private=True))
    own = {"smart_key_file": "../app.pem", "smart_key_id": "registered", "smart_client_id": CLIENT_ID}
    launch(service := start(north=own, south=own | {"fhir_servers": [f"{SOUTH}/fhir"]}))
    header = ehr.token_requests[0]["client_assertion"].partition(".")[0]
    assert json.loads(base64.urlsafe_b64decode(f"{header}=="))["kid"] == "registered"
    assert [one["kid"] for one in browser.get(f"{service.url}/smart/jwks.json").json()["keys"]] == ["registered"]


def test_nothing_is_fetched_from_an_iss_that_is_not_listed(service, ehr, other_server, browser):
    for iss in (other_server.url, f"{ehr.url}/tenant", f"{ehr.url}/../other", "<b>not a URL</b>"):
        response = browser.step(f"{service.url}/smart/launch?{urlencode({'iss': iss, 'launch': 'p1'})}")
        assert _is_refusal(response, 403, "not set up for your EHR")
        assert "<b>" not in response.text
    assert _is_refusal(browser.step(f"{service.url}/smart/launch"), 400, "Open it from")
    assert ehr.requests == other_server.requests == []


def test_an_ehr_without_a_client_id_has_no_app(start, ehr, browser):
    service = start(north={"smart_client_id": None})
    assert browser.step(ehr.launch_url(service.url)).status_code == 403
    assert launch_url(service.settings, NORTH) is None


def test_an_ehr_with_no_hooks_needs_no_keys(start, browser, launch):
    assert browser.get(launch(start(north={"jwks_file": None}))).ok


def test_a_card_links_to_the_app_only_for_an_ehr_that_has_it(service):
    assert [launch_url(service.settings, one) for one in (NORTH, SOUTH)] == [f"{service.url}/smart/launch", None]


def test_without_auth_any_server_on_loopback_launches(start, browser, launch):
    service = start(no_auth=True, public_url=None, ehr=None)
    assert browser.get(launch(service)).json()["issuer"] == "(unsigned)"


def test_a_state_is_used_once_even_with_its_cookie(service, ehr, browser, callback_url):
    back = callback_url(service)
    with Browser() as copy:
        copy.cookies.update(browser.cookies)
        assert browser.step(back).status_code == 303
        assert _is_refusal(copy.step(back), 400, "This launch is over")
    assert _is_refusal(browser.step(back), 400, "This launch is over")
    assert len(ehr.token_requests) == 1


def test_a_callback_without_its_cookie_says_what_to_do_and_spends_nothing(service, ehr, browser, callback_url):
    back = callback_url(service)
    with Browser() as another:
        another.step(ehr.launch_url(service.url))
        assert _is_refusal(another.step(back), 400, "allow cookies")
    assert ehr.token_requests == []
    assert browser.step(back).status_code == 303


def test_a_launch_lapses_after_ten_minutes(service, ehr, browser, callback_url, minutes_pass):
    back = callback_url(service)
    sent = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
    minutes_pass(11)
    assert _is_refusal(browser.get(back, headers=sent), 400, "This launch is over")


def test_launches_that_fail_leave_nothing_in_the_database(service, ehr, browser, callback_url, rows):
    for _ in range(5):
        callback_url(service)
        assert browser.step(callback_url(service).replace("code=", "code=wrong")).status_code == 403
    assert [rows(service, table) for table in ("sessions", "leases", "used_tokens")] == [[], [], []]
    assert sum(one.kind == ".well-known" for one in ehr.requests) <= 2


@pytest.mark.parametrize(("error", "shown"), [("access_denied", "access_denied"), ("Mr Madeup", "no standard error")])
def test_a_denial_is_told_in_our_words(service, browser, callback_url, caplog, error, shown):
    response = browser.step(f"{callback_url(service)}&error={error}&error_description=Madeup")
    assert _is_refusal(response, 403, shown)
    assert "Madeup" not in response.text + str([getattr(one, "facts", "") for one in caplog.records])


@pytest.mark.parametrize(("promised", "named"), [(None, f"&iss={SOUTH}"), (True, "")], ids=["another", "left out"])
def test_a_code_from_another_authorisation_server_is_not_sent_on(service, ehr, browser, callback_url, promised, named):
    ehr.configuration = {"authorization_response_iss_parameter_supported": promised}
    assert browser.step(callback_url(service) + named).status_code == 424
    assert ehr.token_requests == []


@pytest.mark.parametrize(
    "fault", [hang_up, reply(b"<html>"), reply({}), reply(b"", 503), reply(b"", 302)], ids=range(5)
)
@pytest.mark.parametrize("where", [".well-known", "POST token"])
def test_an_ehr_that_fails_is_a_4xx_page(service, ehr, browser, where, fault):
    ehr.faults[where] = fault
    assert _is_refusal(browser.get(ehr.launch_url(service.url)), 424, "did not answer as expected")


def test_an_endpoint_may_be_relative_and_must_be_a_web_address(start, ehr, browser, launch):
    ehr.configuration = {"authorization_endpoint": "authorize", "token_endpoint": "/fhir/token"}
    launch(start())
    ehr.configuration = {"authorization_endpoint": "about:blank"}
    assert _is_refusal(browser.step(ehr.launch_url(start().url)), 424, "may not call")


@pytest.mark.parametrize("patient", [None, "", "..", "p1&_count=1"])
def test_a_token_without_a_usable_patient_is_refused(service, ehr, browser, patient):
    ehr.granted = {"patient": patient}
    assert _is_refusal(browser.get(ehr.launch_url(service.url)), 400, "No patient was chosen")


@pytest.mark.parametrize(
    "claims",
    [
        {"fhirUser": "Patient/p1"},
        {"fhirUser": f"{NORTH}/fhir/RelatedPerson/r1/_history/2"},
        {"fhirUser": None, "profile": "Patient/p1"},
    ],
)
def test_a_patient_or_a_relative_is_refused(service, ehr, browser, rows, claims):
    ehr.claims = claims
    assert _is_refusal(browser.get(ehr.launch_url(service.url)), 403, "for clinicians")
    assert rows(service, "sessions") == []


@pytest.mark.parametrize(
    "claims",
    [
        {"aud": "another-app"},
        {"iss": SOUTH},
        {"exp": 1000},
        {"exp": None},
        {"alg": "none"},
        {"alg": "HS256"},
        {"signed_with": key("stranger", "ES256"), "header": {"kid": "smart#ES256"}},
    ],
    ids=["aud", "iss", "expired", "no exp", "unsigned", "shared secret", "another key"],
)
def test_an_id_token_that_does_not_verify_ends_the_launch(service, ehr, browser, rows, claims):
    ehr.claims = claims
    assert _is_refusal(browser.get(ehr.launch_url(service.url)), 424, "id_token was refused")
    assert rows(service, "sessions") == []


def test_an_older_server_names_its_keys_by_openid_and_its_user_by_fhir(service, ehr, browser, launch):
    ehr.configuration, ehr.claims = {"issuer": None, "jwks_uri": None}, {"name": None}
    name = {"prefix": ["Dr"], "given": ["Made"], "family": "Up"}
    ehr.resources.append({"resourceType": "Practitioner", "id": "doctor", "name": [name]})
    assert browser.get(launch(service)).json()["user_name"] == "Dr Made Up"


def test_behind_a_proxy_every_address_and_cookie_has_the_public_path(start, ehr, browser):
    service = start(public_url="https://cds.example.org/periop/")
    sent = browser.step(ehr.launch_url(service.url))
    back = browser.step(sent.headers["Location"]).headers["Location"]
    assert back.startswith("https://cds.example.org/periop/smart/callback?")
    cookie, *attributes = sent.headers["Set-Cookie"].split("; ")
    assert {"Secure", "HttpOnly", "SameSite=None", "Partitioned", "Path=/periop/smart/callback"} <= set(attributes)
    assert len(browser.cookies) == 1
    proxied = back.replace("https://cds.example.org/periop", service.url)
    done = browser.get(proxied, headers={"Cookie": cookie}, allow_redirects=False)
    assert done.headers["Location"].startswith("/periop/smart/app/")
    assert f"Path={done.headers['Location']};" in done.headers["Set-Cookie"]
