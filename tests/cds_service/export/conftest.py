import pytest

from cds_service.export import transport
from tests.support.bulk_server import BulkServer
from tests.support.commands import periop
from tests.support.exports import FILES


@pytest.fixture(autouse=True)
def _no_long_waits(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def bulk():
    with BulkServer() as running:
        running.files = dict(FILES)
        yield running


@pytest.fixture
def store():
    with BulkServer() as running:
        running.files = dict(FILES)
        yield running


@pytest.fixture
def out(tmp_path):
    return tmp_path / "export"


@pytest.fixture
def client(bulk, tmp_path):
    """The options of a client that `bulk` knows, and from now on demands."""
    bulk.key_set = periop("export-key", tmp_path / "key.pem", "--algorithm", "ES384").json
    return "--client-id", "periop", "--key", tmp_path / "key.pem"
