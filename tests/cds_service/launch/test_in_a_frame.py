"""Chromium with the app in a frame of the EHR, which is another site."""

import pytest

from cds_service.smart.cookies import Cookies
from tests.support.browser import serious_faults, window
from tests.support.fhir_server import reply
from tests.support.resources import order

pytestmark = pytest.mark.service


@pytest.fixture
def framed(service, ehr):
    """Launches the app in that page."""
    ehr.resources += [order(status="active", subject={"reference": f"Patient/{one}"}) for one in ("p1", "p2")]

    def launched(page, patient="p1"):
        page.goto(ehr.framing(ehr.launch_url(service.url, patient)))
        return page.frame("app")

    return launched


def enter_asa_3(app):
    app.check("#asa-3")
    app.get_by_text("Dr Sample").first.wait_for(state="attached")


def read_again(app):
    with app.expect_navigation():
        app.get_by_role("button", name="Read the chart again").click()


def entered(service):
    return {
        one: len(service.store.entries.of(service.settings.ehr[0].issuer, f"Patient/{one}")) for one in ("p1", "p2")
    }


@pytest.mark.parametrize("allowed", [True, False], ids=["allowed", "blocked"])
def test_the_app_works_whether_third_party_cookies_are_allowed_or_blocked(chromium, framed, service, allowed):
    with window(chromium, third_party_cookies=allowed) as page:
        app = framed(page)
        kept = app.evaluate("document.cookie = 'ordinary=1; SameSite=None; Secure', document.cookie")
        assert bool(kept) == allowed, "the browser must really do as it was set to"
        enter_asa_3(app)
    assert entered(service) == {"p1": 1, "p2": 0}


def test_the_frames_address_opens_nothing_in_a_window_of_its_own(page, framed):
    assert page.goto(framed(page).url).status == 403
    assert ("opens nothing by itself" in page.content(), "Madeup" in page.content()) == (True, False)


def test_a_browser_that_keeps_no_cookie_is_told_what_to_do_with_no_loop(page, framed, ehr, monkeypatch):
    monkeypatch.setattr(Cookies, "write", lambda *_: None)
    assert "allow cookies for this app" in framed(page).inner_text("main")
    assert (len(ehr.authorizations), ehr.token_requests) == (1, [])


def test_two_windows_on_two_patients_never_mix_even_after_a_reload(page, framed, service):
    first, second = framed(page), framed(page.context.new_page(), "p2")
    for app in (first, second):
        with app.expect_navigation():
            app.evaluate("location.reload()")
    enter_asa_3(first)
    read_again(first)
    assert ["Invented" in app.inner_text("header .patient") for app in (first, second)] == [False, True]
    assert ["Dr Sample" in app.content() for app in (first, second)] == [True, False]
    assert entered(service) == {"p1": 1, "p2": 0}


def test_a_bare_refresh_keeps_the_patient_and_a_refused_one_shows_no_score(page, framed, ehr, minutes_pass):
    ehr.granted, ehr.refreshed = {"expires_in": 60}, {"refresh_token": None, "expires_in": 60}
    app = framed(page)
    shown = app.inner_text("header .patient"), app.inner_text(".lead .figure")
    for _ in range(2):
        minutes_pass(2)
        read_again(app)
        assert (app.inner_text("header .patient"), app.inner_text(".lead .figure")) == shown
    assert len({one["refresh_token"] for one in ehr.token_requests[1:]}) == 1 < len(ehr.token_requests[1:])

    ehr.faults["POST token"] = reply({"error": "invalid_grant"}, 400)
    minutes_pass(2)
    read_again(app)
    assert "open the app again from the patient's chart" in app.inner_text("body")
    assert "%" not in app.inner_text("body")
    assert serious_faults(app) == {}


def test_a_session_that_ends_under_an_open_page_takes_the_patient_off_it(page, framed, service, minutes_pass):
    app = framed(page)
    minutes_pass(16)
    app.click("#asa-3")
    app.get_by_role("heading", name="This session has ended").wait_for()
    assert "Madeup" not in app.inner_text("body")
    assert entered(service) == {"p1": 0, "p2": 0}
