"""A stand-in EHR on loopback, which costs as little as it can: its answers are ready, and it approves every launch."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from charts import searchset

_NOTHING = json.dumps(searchset([])).encode()


class Ehr(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, port: int = 0, delay: float = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/fhir"
        self.delay = delay
        self.app_context: str | None = None
        self.hold({"resourceType": "Patient", "birthDate": "1950-03-14"}, [])

    def hold(self, patient: dict, resources: list[dict]) -> None:
        """A search gives every resource of its type, whatever else it asks."""
        self.patient = patient
        self.answers = {
            kind: json.dumps(searchset([one for one in resources if one["resourceType"] == kind])).encode()
            for kind in {one["resourceType"] for one in resources}
        }
        self.reads: list[tuple[float, float]] = []

    def reads_in_turn(self) -> int:
        """The longest chain of reads that waited for one another."""
        chain, free_at = 0, 0.0
        for began, ended in sorted(self.reads, key=lambda read: read[1]):
            if began >= free_at:
                chain, free_at = chain + 1, ended
        return chain

    def handle_error(self, *_: object) -> None:
        """A killed worker's connections break."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1  # one write for each answer
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        ehr, address = self.server, urlsplit(self.path)
        kind, _, identifier = address.path.removeprefix("/fhir/").partition("/")
        if kind == ".well-known":
            return self._send({"authorization_endpoint": f"{ehr.url}/authorize", "token_endpoint": f"{ehr.url}/token"})
        if kind == "authorize":
            given = dict(parse_qsl(address.query))
            return self._send(b"", f"{given['redirect_uri']}?{urlencode({'code': 'any', 'state': given['state']})}")
        began = time.perf_counter()
        time.sleep(ehr.delay)
        ehr.reads.append((began, time.perf_counter()))
        return self._send(ehr.patient | {"id": identifier} if kind == "Patient" else ehr.answers.get(kind, _NOTHING))

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        token = {"access_token": "made-up", "token_type": "Bearer", "expires_in": 3600, "scope": "patient/*.rs"}
        context = {"patient": self.server.patient["id"], "fhirUser": "Practitioner/1"}
        self._send(token | context | {"appContext": self.server.app_context})

    def _send(self, body: dict | bytes, location: str | None = None) -> None:
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(302 if location else 200)
        self.send_header("Content-Length", str(len(content)))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def running_ehr() -> Iterator[Ehr]:
    with Ehr() as ehr:
        threading.Thread(target=ehr.serve_forever, daemon=True).start()
        yield ehr
        ehr.shutdown()
