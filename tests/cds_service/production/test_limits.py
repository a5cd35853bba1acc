"""What a call may bring, and what a FHIR server may cost it."""

import gzip
import json
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from werkzeug.exceptions import ServiceUnavailable

from cds_service import fetching
from cds_service.fetching import Fetcher, FetchError, pooled_session
from cds_service.limits import MEGABYTE, MOST_ENTRIES, MOST_SEARCHES_AT_ONCE, Capacity
from tests.support.deployments import PATIENCE, eventually
from tests.support.faults import drip_headers
from tests.support.fhir_server import drip, hang, reply
from tests.support.hooks import request_for
from tests.support.resources import bundle, order, patient, prescription
from tests.support.signing import SOUTH


def lacks_diagnoses(card):
    return card.of("pospom")["status"] == "insufficient_data"


def searching_threads():
    return [one for one in threading.enumerate() if one.name.startswith("ThreadPoolExecutor")]


@pytest.fixture
def reading(deploy, server):
    return lambda **settings: deploy(north={"fhir_servers": [server.url]}, **settings)


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_call_is_answered(service, encoding, compress):
    body = compress(b" " * 3 * MEGABYTE + json.dumps(request_for(order())).encode())
    assert service.card_for(body, headers={"Content-Encoding": encoding})


@pytest.mark.parametrize(
    ("encoding", "body", "status"), [("br", b"{}", 415), ("gzip", b"{}", 400), ("gzip", gzip.compress(b"{}")[:12], 400)]
)
def test_a_body_that_cannot_be_inflated_is_refused(service, encoding, body, status):
    assert service.post(body, headers={"Content-Encoding": encoding}).status_code == status


def test_too_many_resources_get_a_413(service):
    request = request_for(order(), prefetch={"Condition": bundle(entry=[{}] * (MOST_ENTRIES + 1))})
    assert service.post(request).status_code == 413


def test_feedback_over_a_megabyte_gets_a_413(service):
    assert service.feedback({"card": "a" * MEGABYTE}).status_code == 413


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_a_body_that_the_worker_has_no_room_for_gets_a_503_and_leaves_the_room_free(service, monkeypatch, encoding):
    monkeypatch.setattr("cds_service.web._in_flight", Capacity(3 * MEGABYTE, ServiceUnavailable))
    pack, call = gzip.compress if encoding == "gzip" else bytes, json.dumps(request_for(order())).encode()
    refused = service.post(pack(call + b" " * 4 * MEGABYTE), headers={"Content-Encoding": encoding})
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert service.card_for(pack(call + b" " * 2 * MEGABYTE), headers={"Content-Encoding": encoding})


def test_endless_pages_are_given_up_at_the_cap(reading, server, monkeypatch):
    monkeypatch.setattr("cds_service.fhir_client.MOST_PAGES", 7)
    pages = count()
    server.faults["Condition"] = lambda handler: handler.send(bundle(next_page=f"Condition?page={next(pages)}"))
    assert lacks_diagnoses(reading().card(order(), server=server))
    assert next(pages) == 7


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_an_answer_past_the_cap_on_bytes_is_unread(reading, server, monkeypatch, encoding):
    monkeypatch.setattr("cds_service.fhir_client.MOST_FETCHED_BYTES", MEGABYTE)
    page = json.dumps(bundle()).encode() + b" " * 2 * MEGABYTE
    server.faults["Condition"] = reply(
        gzip.compress(page) if encoding == "gzip" else page, headers={"Content-Encoding": encoding}
    )
    card = reading().card_for(request_for(order(), server=server, prefetch={"Patient": patient()}))
    assert lacks_diagnoses(card)
    assert "too large" in card["detail"]


def test_only_the_answers_that_were_kept_count_towards_the_cap(server):
    half = b" " * (MEGABYTE // 2)
    server.faults = {"Condition": reply(half * 4), "Observation": reply(half)}
    with pooled_session() as session:
        fetcher = Fetcher(session, {}, PATIENCE, MEGABYTE)
        with pytest.raises(FetchError, match="too large"):
            fetcher.get(f"{server.url}/Condition")
        assert [fetcher.get(f"{server.url}/Observation") for _ in range(2)] == [half, half]
        with pytest.raises(FetchError, match="too large"):
            fetcher.get(f"{server.url}/Observation")


def test_the_body_of_a_redirect_is_not_read(server):
    def redirect_and_stall(handler):
        handler.send(b"", 302, {"Location": server.url, "Content-Length": 2**40})
        hang(handler)

    server.faults["Condition"] = redirect_and_stall
    with pooled_session() as session, pytest.raises(FetchError, match="answered 302"):
        Fetcher(session, {}, 5, MEGABYTE).get(f"{server.url}/Condition")


def test_one_call_makes_only_so_many_requests_at_once(reading, server):
    drugs = [prescription(None, medicationReference={"reference": f"Medication/m{n}"}) for n in range(100)]
    server.faults["Medication"] = hang
    assert reading(fhir_deadline_seconds=1.5).card(order(), *drugs, server=server)
    assert 0 < sum(request.kind == "Medication" for request in server.requests) <= MOST_SEARCHES_AT_ONCE


@pytest.mark.parametrize("fault", [hang, drip, drip_headers])
def test_a_slow_server_holds_neither_the_call_nor_a_thread(reading, server, fault):
    service = reading(fhir_deadline_seconds=0.4)
    request = request_for(order(), server=server) | {"prefetch": request_for(order())["prefetch"]}
    del request["prefetch"]["conditions"]
    server.faults["Condition"] = fault
    began = time.monotonic()
    assert lacks_diagnoses(service.card_for(request))
    eventually(lambda: not searching_threads())
    assert time.monotonic() - began < 5


def test_a_fetch_that_is_given_up_while_it_connects_does_not_wait_for_the_answer(server, monkeypatch):
    server.faults["Condition"] = drip_headers
    connect = fetching.HTTPConnection.connect
    with pooled_session() as session, ThreadPoolExecutor() as threads:
        fetcher = Fetcher(session, {}, PATIENCE, MEGABYTE)
        monkeypatch.setattr(fetching.HTTPConnection, "connect", lambda self: (fetcher.abort(), connect(self)))
        try:
            assert isinstance(threads.submit(fetcher.get, f"{server.url}/Condition").exception(5), FetchError)
        finally:
            server.closing.set()


def test_giving_up_one_call_does_not_cut_a_connection_that_another_has_taken_over(server, monkeypatch):
    def keep_alive(handler):
        handler.protocol_version, handler.close_connection = "HTTP/1.1", False
        if len(server.requests) == 2:
            first.abort()
        handler.send(b"whole")

    def read_then_let_another_call_in(response):
        Fetcher._body(first, response)
        return Fetcher(session, {}, PATIENCE, MEGABYTE).get(url)

    server.faults["Condition"], url = keep_alive, f"{server.url}/Condition"
    with pooled_session() as session:
        first = Fetcher(session, {}, PATIENCE, MEGABYTE)
        monkeypatch.setattr(first, "_body", read_then_let_another_call_in)
        assert first.get(url) == b"whole"


def test_an_ehr_whose_server_hangs_gets_a_429_and_starves_no_other(reading, server):
    service = reading(max_concurrent_calls=2, fhir_deadline_seconds=PATIENCE)
    request = request_for(order(), server=server)
    server.faults["Condition"] = hang
    with ThreadPoolExecutor() as threads:
        held = [threads.submit(service.card_for, request) for _ in range(2)]
        eventually(lambda: sum(one.kind == "Condition" for one in server.requests) == 2)
        refused = service.post(request)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert service.card(order(), issuer=SOUTH)
        assert not any(one.done() for one in held)
        server.closing.set()
    assert all(one.result() for one in held)
    assert service.card(order())
