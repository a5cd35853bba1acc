"""The system's Chromium under Playwright, and axe-core. A test file imports the fixtures `chromium` and `page`."""

import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.paths import REPO

NODE = REPO / "tests" / "node"

_PATIENCE_MS = 30_000


def npm_package(name):
    if not (folder := NODE / "node_modules" / name).is_dir():
        pytest.skip(f"{name} is not installed: run `npm ci` in tests/node")
    return folder


@pytest.fixture(scope="module")
def chromium():
    """Playwright holds its thread's event loop, so it runs no longer than one file's tests."""
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@contextmanager
def window(browser, *, third_party_cookies=False, **options):
    """A page in a profile of its own. `options` are Playwright's, such as `viewport` and `java_script_enabled`."""
    with ExitStack() as stack:
        if third_party_cookies:  # Playwright's own profiles are private ones, which always block them
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            (folder / "Default").mkdir()
            (folder / "Default" / "Preferences").write_text('{"profile": {"cookie_controls_mode": 0}}')
            options["executable_path"] = shutil.which("chromium")
            profile = stack.enter_context(browser.browser_type.launch_persistent_context(folder, **options))
        else:
            profile = stack.enter_context(browser.new_context(**options))
        profile.set_default_timeout(_PATIENCE_MS)
        yield profile.new_page()


@pytest.fixture
def page(chromium):
    with window(chromium) as opened:
        yield opened


def serious_faults(page):
    """What axe-core rates serious or critical on a page or in a frame, as its rule with the elements at fault."""
    page.evaluate((npm_package("axe-core") / "axe.min.js").read_text("utf-8"))  # the page's policy bars a script tag
    violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return {
        one["id"]: [node["html"] for node in one["nodes"]]
        for one in violations
        if one["impact"] in {"serious", "critical"}
    }
