import pytest

from tests.support.browser import chromium, page  # noqa: F401
from tests.support.clinic import running_clinic


@pytest.fixture
def clinic(tmp_path):
    with running_clinic(tmp_path) as running:
        yield running
