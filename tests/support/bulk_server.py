"""A stand-in Bulk Data server on loopback, with SMART Backend Services. It also serves as a file store."""

import json
import secrets
import threading
import time
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from tests.support.fhir_server import FhirServer, _Handler


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    time: float


def ndjson(*resources):
    return "".join(json.dumps(one) + "\n" for one in resources).encode()


class BulkServer(FhirServer):
    """`files` maps a name such as `Condition-1` to its bytes. `faults` maps a path to what is done in place of
    answering it: a list is used up, and anything else is done every time."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _BulkHandler
        self.origin = self.url.removesuffix("/fhir")
        self.files = {}
        self.manifest = {}
        self.store = self
        self.signature = "first-signature"
        self.key_set = None
        self.tokens = []
        self.assertions = []
        self.grant = {}
        self.capabilities = ["permission-v2"]
        self.lock = threading.Lock()

    def asked(self, path, method="GET"):
        return [one for one in self.requests if one.path.startswith(path) and one.method == method]

    def listing(self):
        listed = [
            {"type": name.partition("-")[0], "url": f"{self.store.origin}/files/{name}?sig={self.store.signature}"}
            for name in self.store.files
        ]
        return {
            "transactionTime": "2026-01-01T00:00:00Z",
            "requiresAccessToken": self.key_set is not None,
            "output": [one for one in listed if one["type"] != "OperationOutcome"],
            "error": [one for one in listed if one["type"] == "OperationOutcome"],
        } | self.manifest


class _BulkHandler(_Handler):
    def _serve(self):
        self.route, _, query = self.path.partition("?")
        self.query = dict(parse_qsl(query))
        with self.server.lock:
            self.server.requests.append(Request(self.command, self.route, self.query, self.headers, time.monotonic()))
            fault = self.server.faults.get(self.route)
            if isinstance(fault, list):
                fault = fault.pop(0) if fault else None
        with suppress(ConnectionError):
            (fault or _BulkHandler.answer)(self)

    do_GET = do_POST = do_DELETE = _serve  # noqa: N815

    def answer(self):
        server = self.server
        if self.route == "/fhir/.well-known/smart-configuration":
            return self.send({"token_endpoint": f"{server.origin}/token", "capabilities": server.capabilities})
        if self.route == "/token":
            return self._token()
        is_open = not server.key_set or (
            self.route.startswith("/files") and not server.listing()["requiresAccessToken"]
        )
        if not is_open and self.headers["Authorization"] not in [f"Bearer {token}" for token in server.tokens]:
            return self.send(b"", 401)
        if self.route.endswith("$export"):
            return self.send(b"", 202, {"Content-Location": f"{server.origin}/status"})
        if self.route == "/status":
            return self.send(b"", 202) if self.command == "DELETE" else self.send(server.listing())
        if self.query.get("sig") != server.signature:
            return self.send(b"", 403)
        return self.send(server.files[self.route.removeprefix("/files/")])

    def _token(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        try:
            keys = KeySet.import_key_set(self.server.key_set)
            assertion = jwt.decode(form["client_assertion"], keys, ["RS384", "ES384"])
        except JoseError:
            return self.send({"error": "invalid_client"}, 401)
        self.server.assertions.append((assertion, form))
        self.server.tokens.append(token := f"token-{secrets.token_hex(8)}")
        return self.send({"access_token": token, "expires_in": 300, "scope": form["scope"]} | self.server.grant)
