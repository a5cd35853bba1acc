import pytest

from cds_service.demo import running_demo
from tests.support.browser import chromium, page  # noqa: F401


@pytest.fixture(scope="module")
def _running():
    with running_demo(0) as running:
        yield running


@pytest.fixture
def demo(_running):
    _running.records.reset()
    return _running
