"""`periop serve` itself, on loopback."""

import gzip
import json
import os
import re
import signal
import socket
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

from cds_service.limits import MEGABYTE
from tests.support.deployments import PATIENCE, Served, eventually, overridden, write_settings
from tests.support.fhir_server import FhirServer, hang, hang_up, reply
from tests.support.hooks import ORDER_SIGN, request_for
from tests.support.resources import HEART_FAILURE, bundle, condition, order, patient
from tests.support.signing import NORTH, SOUTH, token

CALL = f"/cds-services/{ORDER_SIGN}"
SHARE = 8
MEGABYTES_OF_MEMORY = 1400  # the cap counts every thread's whole stack, used or not


@pytest.fixture(scope="module")
def _fhir():
    with FhirServer() as running:
        yield running


@pytest.fixture
def fhir(_fhir):
    _fhir.faults, _fhir.requests, _fhir.closing = {}, [], threading.Event()
    yield _fhir
    _fhir.closing.set()


@pytest.fixture(scope="module")
def served(tmp_path_factory, _fhir):
    config = write_settings(
        tmp_path_factory.mktemp("served"),
        north={"fhir_servers": [_fhir.url]},
        max_concurrent_calls=SHARE,
        fhir_deadline_seconds=PATIENCE,
    )
    with closing(Served(config, megabytes=MEGABYTES_OF_MEMORY)) as running:
        yield running
        assert running.output.count("Started worker") == 2, "a worker died"


def at_once(function, times):
    with ThreadPoolExecutor(times) as threads:
        return list(threads.map(lambda _: function(), range(times)))


def upload(served, pieces, headers):
    """The status. Sending stops when the server stops listening, as it may once it has refused."""
    with closing(HTTPConnection("127.0.0.1", served.port, timeout=PATIENCE)) as connection:
        with suppress(ConnectionError):
            connection.request("POST", CALL, pieces, {"Authorization": f"Bearer {token(CALL)}"} | headers)
        with connection.getresponse() as response:
            return response.status


def test_a_jti_is_taken_once_across_workers(served):
    bearer = token("/cds-services")
    assert Counter(at_once(lambda: served.get(bearer=bearer).status_code, 24)) == {200: 1, 401: 23}


def test_an_override_holds_on_every_worker(served):
    card = served.card(order(), userId="Practitioner/across")
    assert served.feedback(overridden(card)).status_code == 200
    assert not any(served.card(order(), userId="Practitioner/across") for _ in range(16))


def test_metrics_add_up_across_workers(served):
    def shown():
        return served.count("periop_calls_total", service=ORDER_SIGN, outcome="card_shown")

    before = shown()
    assert all(served.card(order()) for _ in range(20))
    assert {shown() for _ in range(10)} == {before + 20}


def test_health_and_readiness_need_no_token(served):
    assert [served.send("GET", path).status_code for path in ("/health", "/ready")] == [200, 200]


def test_the_log_is_json_and_a_request_is_found_in_it_by_its_id(served):
    responses = [served.post(request_for(order())), served.get(bearer=token("/elsewhere"))]
    by_id = {line.get("request_id"): line for line in served.logs}
    good, bad = (by_id[response.headers["X-Request-Id"]] for response in responses)
    assert good.items() >= {"status": 200, "issuer": NORTH, "service": ORDER_SIGN, "outcome": "card_shown"}.items()
    assert (bad["status"], bad["level"], "aud" in bad["reason"]) == (401, "warning", True)


def test_nothing_planted_in_a_request_reaches_logs_metrics_or_error_bodies(served, fhir):
    mark, born = "plantedmark", "1951-02-17"
    person = patient(id=f"{mark}-id", name=[{"family": mark}], birthDate=born)
    own = {"subject": {"reference": f"Patient/{mark}-id"}}
    good = request_for(person, order(id=mark, **own), condition(HEART_FAILURE, id=mark, **own), server=fhir)
    good["context"] |= {"patientId": f"{mark}-id", "userId": f"Practitioner/{mark}", "encounterId": mark}
    good["hookInstance"] = good["fhirAuthorization"]["access_token"] = mark
    bearer = token(CALL, jti=mark, sub=mark)
    card = served.card_for(good, bearer=bearer)

    changes = [
        {"hook": mark},
        {"fhirServer": f"{fhir.url}/{mark}"},
        {"fhirAuthorization": {"access_token": f"{mark}\n"}},
        {"context": {"patientId": f"{mark}&"}},
        {"context": good["context"] | {"draftOrders": {"resourceType": mark}}},
        {"context": good["context"] | {"patientId": f"{mark}-other"}},
        {"prefetch": [person]},
    ]
    claims = [{"iss": mark}, {"aud": mark}, {"exp": mark}, {"header": {"kid": mark}}, {"header": {"alg": mark}}]
    claims += [{"header": {"crit": [mark]}}, {"header": {"typ": mark}}]
    errors = [
        *(served.post(good | change) for change in changes),
        *(served.post(good, bearer=token(CALL, **change)) for change in claims),
        *(served.post(good, bearer=one) for one in (bearer, mark)),
        served.post(json.dumps(good).encode()[:-5]),
        served.post(good, mark),
        served.post(good, headers={"Content-Encoding": mark, "X-Request-Id": mark}),
        served.get(f"/{mark}?patient={mark}"),
        served.send(mark.upper(), CALL),
        served.feedback(overridden(card, mark, overrideReasons={"userComment": mark}), {"card": mark, "outcome": mark}),
    ]
    faults = (
        hang_up,
        reply(mark.encode(), 500),
        reply({"resourceType": mark}),
        reply(b"", 302, {"Location": f"{fhir.url}/{mark}"}),
        reply(bundle(next_page=f"{fhir.url}-{mark}")),
        lambda handler: handler.wfile.write(f"HTTP/1.1 200 OK\r\n{mark} {born}\r\n\r\n".encode()),
        lambda handler: handler.wfile.write(f"{mark}\r\n\r\n".encode()),
    )
    good["context"]["userId"] += "-colleague"
    for fault in faults:
        fhir.faults = {"Condition": fault}
        assert served.card_for(good)
        fhir.faults = {"Patient": fault}
        errors.append(served.post(good))

    assert all(400 <= response.status_code < 500 for response in errors)
    told = [served.output, served.get("/metrics").text, *(f"{one.headers} {one.text}" for one in errors)]
    assert not [text for text in told for secret in (mark, born, bearer[-40:].lower()) if secret in text.lower()]


@pytest.mark.parametrize("framing", ["plain", "chunked", "compressed"])
def test_a_body_over_64_mb_gets_a_413_quickly(served, framing):
    pieces = [b" " * MEGABYTE] * 64 + [b" "]
    headers = {"Content-Length": str(64 * MEGABYTE + 1)} if framing == "plain" else {}
    if framing == "compressed":
        pieces, headers = gzip.compress(b"".join(pieces), 1), {"Content-Encoding": "gzip"}
    began = time.monotonic()
    assert upload(served, pieces, headers) == 413
    assert time.monotonic() - began < 10


@pytest.mark.parametrize("framing", ["plain", "chunked"])
def test_a_body_of_64_mb_is_answered(served, framing):
    body = json.dumps(request_for(order())).encode().rjust(64 * MEGABYTE)
    assert served.card_for(body if framing == "plain" else iter([body]))


@pytest.mark.parametrize("framing", ["Content-Length: 900\r\n\r\n{", "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\nZ"])
def test_a_body_that_breaks_off_is_the_callers_fault(served, framing):
    def statuses():
        return [line["status"] for line in served.logs if "status" in line]

    before = len(statuses())
    with socket.create_connection(("127.0.0.1", served.port), PATIENCE) as connection:
        connection.sendall(
            f"POST {CALL} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token(CALL)}\r\n{framing}".encode()
        )
        time.sleep(0.2)
    assert eventually(lambda: statuses()[before:]) == [400]


def test_many_compressed_bombs_at_once_do_not_exhaust_memory(served):
    bomb = gzip.compress(b" " * 65 * MEGABYTE, 1)
    with ThreadPoolExecutor(4 * SHARE) as threads:
        sent = threads.map(
            lambda issuer: served.post(bomb, issuer=issuer, headers={"Content-Encoding": "gzip"}).status_code,
            [NORTH, SOUTH] * 2 * SHARE,
        )
        assert set(sent) <= {413, 429, 503}
    assert served.card(order())


@pytest.mark.parametrize("entries", [3_900_000, 20_000_000])
def test_millions_of_empty_entries_get_a_413(served, entries):
    body = json.dumps(request_for(order(), prefetch={"Condition": bundle(entry=["here"])})).encode()
    assert served.post(body.replace(b'"here"', b"{}," * entries + b"{}")).status_code == 413


@pytest.mark.parametrize(
    ("opening", "closing_", "depth"),
    [("[", "]", 300), ('{"a":', "}", 300), ("[", "] ", 500_000), ('{"a":[', '],"b":1}', 500_000), ("[", "", 500_000)],
)
def test_deep_nesting_gets_a_400(served, opening, closing_, depth):
    body = json.dumps(request_for(order(), condition(HEART_FAILURE, extension="here")))
    assert served.post(body.replace('"here"', f"{opening * depth}1{closing_ * depth}").encode()).status_code == 400


def test_one_ehrs_hanging_server_fills_its_own_share_alone(served, fhir):
    request, calls = request_for(order(), server=fhir) | {"prefetch": request_for(order())["prefetch"]}, 5 * SHARE
    del request["prefetch"]["conditions"]
    fhir.faults["Condition"] = hang
    with ThreadPoolExecutor(calls) as threads:
        sent = [threads.submit(served.post, request) for _ in range(calls)]
        eventually(lambda: len(fhir.requests) + sum(one.done() for one in sent) == calls)
        assert {one.result().status_code for one in sent if one.done()} == {429}
        assert SHARE < len(fhir.requests) <= 2 * SHARE
        assert all(served.card(order(), issuer=SOUTH) for _ in range(6))
        assert served.send("GET", "/health").ok
        fhir.closing.set()


def test_a_stop_lets_the_call_under_way_finish(tmp_path, server):
    def answer_late(handler):
        stopping.wait(PATIENCE)
        time.sleep(0.5)
        handler.answer()

    stopping, server.faults["Condition"] = threading.Event(), answer_late
    config = write_settings(tmp_path, north={"fhir_servers": [server.url]}, fhir_deadline_seconds=PATIENCE)
    with closing(Served(config)) as served, ThreadPoolExecutor() as threads:
        call = threads.submit(served.card, order(), server=server)
        eventually(lambda: "Condition" in server.kinds_asked)
        served.process.terminate()
        stopping.set()
        assert call.result().of("pospom")["status"] == "complete"
        assert served.process.wait(PATIENCE) == 0
    assert served.command("alerts", "--json").json["cards"] == 1
    assert all(line["level"] != "error" for line in served.logs)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes a thread's id for a signal")
def test_a_worker_stops_whichever_of_its_threads_gets_the_signal(tmp_path):
    with closing(Served(write_settings(tmp_path), workers=1)) as served:
        [worker] = re.findall(r"worker-1 with PID: (\d+)", served.output)
        another_thread = min(int(one.name) for one in Path(f"/proc/{worker}/task").iterdir() if one.name != worker)
        os.kill(another_thread, signal.SIGTERM)
        eventually(lambda: "Stopping worker-1" in served.output)


def test_no_auth_takes_unsigned_calls_and_stores_nothing_on_disk(tmp_path, server):
    config = tmp_path / "empty.toml"
    config.touch()
    with closing(Served(config, "--no-auth", workers=1)) as served:
        request = request_for(order(), server=server)
        assert served.send("POST", CALL, content=json.dumps(request)).json()["cards"]
    assert {path.name for path in tmp_path.iterdir()} == {"empty.toml", "output.log"}


def test_a_port_that_is_taken_is_not_shared(served):
    run = served.command("serve", "--port", served.port)
    assert (run.status, str(served.port) in run.err) == (1, True)
