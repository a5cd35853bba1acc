"""What is sent again, and which connections are used again."""

import pytest

from cds_service.fetching import Fetcher, FetchError, pooled_session
from tests.support.deployments import PATIENCE
from tests.support.fhir_server import hang_up, reply


@pytest.fixture
def fetcher():
    with pooled_session() as session:
        yield Fetcher(session, {}, PATIENCE, 1000)


def in_turn(*answers):
    left = list(answers)
    return lambda handler: left.pop(0)(handler)


@pytest.mark.parametrize(
    "fault",
    [hang_up, reply(b"", 429, {"Retry-After": 0}), reply(b"", 503, {"Retry-After": "Sun, 01 Mar 2026 10:00:00 GMT"})],
    ids=["closed", "seconds", "a date"],
)
def test_a_read_that_may_pass_is_sent_once_more(fetcher, server, fault):
    server.faults["Patient"] = in_turn(fault, reply(b"found"), fault, fault)
    assert fetcher.get(f"{server.url}/Patient") == b"found"
    with pytest.raises(FetchError):
        fetcher.get(f"{server.url}/Patient")
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("status", "wait"), [(429, PATIENCE), (429, "soon"), (429, "9" * 5000), (403, 0)], ids=range(4)
)
def test_a_refusal_with_no_wait_that_fits_the_deadline_stands(fetcher, server, status, wait):
    server.faults["Patient"] = reply(b"", status, {"Retry-After": wait})
    with pytest.raises(FetchError, match=str(status)):
        fetcher.get(f"{server.url}/Patient")
    assert len(server.requests) == 1


def test_a_connection_is_used_again_unless_it_lay_idle(fetcher, server, monkeypatch):
    server.faults["port"] = lambda one: one.send(one.client_address[1], headers={"Connection": "keep-alive"})
    first, second = (fetcher.get(f"{server.url}/port") for _ in range(2))
    monkeypatch.setattr("cds_service.fetching._LONGEST_IDLE_SECONDS", -1)
    assert first == second != fetcher.get(f"{server.url}/port")
