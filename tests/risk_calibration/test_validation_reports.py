"""The reports of `validate` and `compare`, as pages."""

import re

import polars as pl
import pytest

from risk_calibration.centres import compare
from risk_calibration.sample import Layout
from risk_calibration.validation import validate
from tests.support import local_files
from tests.support.analysis import icu, surgery
from tests.support.browser import chromium, page, serious_faults  # noqa: F401

TOTALS = Layout(points="total")
MARKUP = "<img src=x onerror=alert(1)> $\\frac{"


@pytest.fixture(scope="module")
def reports():
    table = icu(odds=[1, 4]).with_columns(pl.col("unit").replace("Unit 2", MARKUP))
    return {
        "validate": validate(table, "saps3", "died", layout=TOTALS, centre="unit"),
        "compare": compare(table, "saps3", "died", "unit", layout=TOTALS),
    }


@pytest.mark.parametrize(("command", "plots"), [("validate", 8), ("compare", 2)])
def test_a_report_is_one_accessible_file_that_opens_with_its_conclusion(reports, page, command, plots):  # noqa: F811
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(reports[command].report())
    assert page.locator("main p").first.inner_text() == reports[command].conclusion[0]
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0 && !!each.alt)") == [True] * plots
    assert page.locator("tbody th", has_text=MARKUP).count()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert all(url.startswith("data:") for url in fetched)
    assert serious_faults(page) == {}


def headings(html):
    return re.findall("<h2>(.*?)</h2>", html)


def test_a_report_on_almost_nothing_draws_no_curve_that_would_flatter():
    html = validate(surgery((None, 30, 1, 9)), "s-mpm").report()
    assert "cannot be judged" in html
    assert "high ends, if empty died" in html
    assert "Ranking and usefulness" not in headings(html)


def test_a_report_sets_an_update_beside_its_score():
    html = validate(icu(300), local_files.update("saps3", -1), layout=TOTALS).report()
    assert {"Predicted against observed: Updated SAPS 3", "Side by side"} <= set(headings(html))


def test_centres_that_do_not_differ_get_a_funnel_and_no_caterpillar():
    twins = pl.concat(icu(300).with_columns(unit=pl.lit(name)) for name in "AB")
    html = compare(twins, "saps3", "died", "unit", layout=TOTALS).report()
    assert re.findall(r'alt="(\w+) plot', html) == ["Funnel"]
    assert "That does not prove them equal." in html
