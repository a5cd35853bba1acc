"""The pages in Chromium: with and without scripts, by keyboard, and under axe-core."""

import re

import pytest

from tests.support.browser import serious_faults, window
from tests.support.resources import CABG, COLECTOMY, appointment, creatinine
from tests.support.signing import NORTH

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def tab_to(page, target):
    for _ in range(100):
        if page.evaluate("document.activeElement.id") == target:
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {target}")


def test_the_result_follows_each_answer_from_the_keyboard(clinic, page):
    page.goto(clinic.holding(appointment(COLECTOMY)).launch_url())
    tab_to(page, "asa-1")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_label("Results")).to_contain_text("6 points, class II")
    expect(page.locator("#asa-3")).to_be_focused()

    tab_to(page, "creatinine")
    page.keyboard.type("200")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    tab_to(page, "creatinine-enter")
    page.keyboard.press("Enter")
    expect(page.locator("#about-creatinine")).to_contain_text("Entered as 2.262 mg/dL")

    tab_to(page, "confirm-absent")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Confirmed absent")).to_be_visible()
    entered = clinic.service.store.entries.of(NORTH, "Patient/p1")
    assert [one.input for one in entered].count("creatinine") == 1  # and never as 200 mg/dL on the way


def test_a_redraw_neither_stores_a_half_typed_number_nor_resets_a_unit(clinic, page):
    page.goto(clinic.holding(appointment(CABG)).launch_url())
    page.select_option("#weight-unit", "lb")
    page.fill("#creatinine", "1.2")
    page.locator("#lvef").press("5")
    expect(page.locator("#about-creatinine")).to_contain_text("Entered as")
    page.keyboard.press("5")
    page.fill("#weight", "150")
    page.get_by_role("button", name="End session").click()
    expect(page.locator("h1")).to_have_text("The session has ended")

    entered = {one.input: one.span.low for one in clinic.service.store.entries.of(NORTH, "Patient/p1")}
    assert entered == pytest.approx({"creatinine": 1.2, "lvef": 55, "weight": 150 * 0.45359237})


def test_going_back_shows_a_colleagues_newer_entry(clinic, page):
    colleague = clinic.holding(appointment(COLECTOMY)).open()
    page.goto(clinic.launch_url())
    page.check("#asa-2")
    page.get_by_role("link", name="What if").click()
    expect(page.get_by_text("Supposing:")).to_be_visible()
    colleague.send(asa="IV")
    page.go_back()

    expect(page.locator("#asa-4")).to_be_checked()


def test_a_bad_age_shows_no_percentage(clinic, page):
    page.goto(clinic.holding(appointment(COLECTOMY)).launch_url())
    page.click("#show-age")
    for typed, message in (("", "is blank"), ("abc", "“abc”"), ("NaN", "“NaN”"), ("-1", "implausible")):
        page.fill("#age", typed)
        page.keyboard.press("Enter")
        expect(page.locator("#age-fault")).to_contain_text(message)
        assert not re.search(r"\d%", " ".join(page.locator(".figure, .glance, .pictures").all_inner_texts()))

    page.fill("#age", "12")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Results")).to_contain_text("No score applies")
    assert "%" not in page.inner_text("main")


def test_the_page_is_complete_without_scripts(clinic, chromium):
    with window(chromium, java_script_enabled=False) as plain:
        plain.goto(clinic.holding(appointment(COLECTOMY)).launch_url())
        plain.check("#asa-3")
        plain.get_by_role("button", name="Update the result").first.click()
        expect(plain.get_by_label("Results")).to_contain_text("6 points, class II")


def test_an_answer_that_did_not_reach_the_server_is_not_passed_over(clinic, page):
    page.goto(clinic.holding(appointment(COLECTOMY)).launch_url())
    page.route("**/smart/app/*", lambda route: route.abort())
    page.check("#asa-4")

    expect(page.get_by_role("alert")).to_contain_text("did not reach the server")


def test_every_page_fits_a_side_panel_with_no_serious_fault_and_nothing_from_another_host(clinic, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(clinic.holding(appointment(CABG), creatinine(1.1)).launch_url())
    session, asked, complaints = page.url, [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    pages = [session + path for path in ("", "/what-if", "/patient", "/note", "/choose")]
    for address in (*pages, *(f"{clinic.service.url}/smart/calculator{path}" for path in ("", "/s-mpm"))):
        page.goto(address)
        page.evaluate("document.querySelector('.row')?.setAttribute('open', '')")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert serious_faults(page) == {}
    assert all(url.startswith(clinic.service.url) for url in asked)
    assert complaints == []


def test_the_patients_sheet_prints_on_one_page(clinic, page):
    page.goto(clinic.holding(appointment(CABG)).launch_url())
    page.get_by_role("link", name="For the patient").click()
    expect(page.get_by_role("img")).to_be_visible()

    assert b"/Count 1\n" in page.pdf()


def test_a_printed_calculator_shows_the_answers_behind_its_figure(clinic, page):
    page.goto(f"{clinic.service.url}/smart/calculator/s-mpm")
    page.fill("#age", "70")
    page.check("#asa-3")
    page.emulate_media(media="print")

    expect(page.locator("#age")).to_be_visible()
    expect(page.locator("#asa .option:visible")).to_have_text(["III"])
