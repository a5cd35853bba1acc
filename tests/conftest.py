"""Fixtures for the whole suite, and the rule that CI may not skip what it can run."""

import os

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from tests.support.fhir_server import FhirServer  # noqa: E402
from tests.support.paths import SHARED  # noqa: E402

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _no_settings_from_the_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PERIOP_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def data():
    """The folder of public charts and requests, which is not part of the repository."""
    if not (folder := SHARED / "data").is_dir():
        pytest.skip(f"the public test data is not at {folder}")
    return folder


@pytest.fixture
def server():
    with FhirServer() as running:
        yield running


@pytest.fixture
def other_server():
    with FhirServer() as running:
        yield running


def pytest_itemcollected(item):
    if "chromium" in item.fixturenames:
        item.add_marker("service")


def _fail_a_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true" and SHARED.exists():
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))
