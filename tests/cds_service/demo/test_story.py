"""The demo as a visitor sees it, in Chromium."""

import pytest

from tests.support.browser import serious_faults, window

RANGE = "S-MPM, death within 30 days: under 0.5% to more than 10%, depending on ASA class"
SETTLED = "S-MPM, death within 30 days: about 1.5%"  # ASA III and an intermediate risk are 5 points: Glance's class II
PHONE = {"width": 360, "height": 740}


def card(tab):
    return tab.locator(".card").inner_text()


def tab_to(tab, target):
    target.wait_for(state="attached")
    for _ in range(40):
        tab.keyboard.press("Tab")
        if target.evaluate("one => one === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}")


def press(tab, target):
    tab_to(tab, target)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def test_an_asa_class_entered_in_the_app_changes_the_card_and_can_be_saved(demo, page):
    complaints = []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.goto(demo.url)
    assert serious_faults(page) == {}
    page.get_by_role("link", name="Ada Example").click()
    page.get_by_role("button", name="Sign the order").wait_for()
    assert serious_faults(page) == {}
    page.get_by_role("button", name="Sign the order").click()
    assert RANGE in card(page)

    page.get_by_role("link", name="Enter what is missing").click()
    app = page.frame_locator("iframe")
    assert "Ada Example" in app.locator("header .patient").inner_text()
    app.locator("label:has(#asa-3)").click()
    page.get_by_text("The card has changed").wait_for()
    assert SETTLED in page.locator(".card .new").first.inner_text()
    assert "ASA class III (entered by Dr Demo" in card(page)
    assert serious_faults(page) == {}

    app.get_by_role("link", name="Note").click()
    app.get_by_role("button", name="Save to the chart").click()
    app.get_by_text("Saved to the chart").wait_for()
    page.get_by_role("link", name="Close").click()
    page.get_by_role("heading", name="Saved risk assessments").wait_for()
    assert "S-MPM" in page.locator(".chart").inner_text()
    assert complaints == []


def test_the_story_works_on_a_phone_by_keyboard_alone(demo, chromium):
    with window(chromium, viewport=PHONE) as tab:
        tab.goto(demo.url)
        press(tab, tab.get_by_role("link", name="Ada Example"))
        press(tab, tab.get_by_role("button", name="Sign the order"))
        assert RANGE in card(tab)
        assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        press(tab, tab.get_by_role("link", name="Enter what is missing"))
        app = tab.frame_locator("iframe")
        tab_to(tab, app.locator("#asa-1"))
        tab.keyboard.press("ArrowRight")
        tab.keyboard.press("ArrowRight")
        app.get_by_text("Entered as III").wait_for()
        press(tab, tab.get_by_role("link", name="Close"))
        assert SETTLED in card(tab)


def test_the_other_pages_have_no_serious_fault(demo, page):
    page.goto(f"{demo.url}/ehr/patients/nobody")
    assert serious_faults(page) == {}
    for key in ("unreadable", "emergency"):
        page.goto(f"{demo.url}/ehr/patients/{key}")
        page.get_by_role("button", name="Sign the order").click()
        page.get_by_text("Dismiss this card").click()
        assert serious_faults(page) == {}
    page.goto(demo.url)
    page.get_by_role("link", name="Launch the app on its own").click()
    page.get_by_role("heading", name="Which chart may the app open?").wait_for()
    assert serious_faults(page) == {}
    page.get_by_role("link", name="Ben Sample").click()
    assert "Ben Sample" in page.locator("header .patient").inner_text()
