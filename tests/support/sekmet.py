"""Start sekmet-fhir, a FHIR server that we did not write. SEKMET names its executable."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
import requests


def direct():
    """A session that goes through no proxy."""
    session = requests.Session()
    session.trust_env = False
    return session


@contextmanager
def running_sekmet(scratch, **settings):
    """Yields its base URL. It is open to all, unless `settings` say otherwise."""
    if not (executable := os.environ.get("SEKMET")):
        pytest.skip("SEKMET does not name the executable of sekmet-fhir")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}/fhir"
    ours = {"host": "127.0.0.1", "port": port, "base_url": url, "log_inbound": False}
    quiet = {"simulator": {"enabled": False, "delay_seconds": 0}}  # it would answer orders by itself
    (scratch / "sekmet.yaml").write_text(json.dumps(ours | quiet | settings))
    command = [executable, "serve", "--config", "sekmet.yaml"]
    with (
        (scratch / "log").open("w") as log,
        subprocess.Popen(command, cwd=scratch, stdout=log, stderr=log) as process,
    ):
        try:
            if not _comes_up(url, process):
                pytest.fail(f"sekmet did not start:\n{(scratch / 'log').read_text()}")
            yield url
        finally:
            process.kill()


def load(url, resources, token=None):
    """Store the resources under their own ids."""
    entries = [
        {"resource": one, "request": {"method": "PUT", "url": f"{one['resourceType']}/{one['id']}"}}
        for one in resources
    ]
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with direct() as http:
        transaction = {"resourceType": "Bundle", "type": "transaction", "entry": entries}
        loaded = http.post(url, json=transaction, headers=headers, timeout=120)
    assert loaded.ok, loaded.text[:1000]


def _comes_up(url, process):
    deadline = time.monotonic() + 60
    with direct() as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(requests.ConnectionError):
                return http.get(f"{url}/metadata", timeout=30).ok
            time.sleep(0.1)
    return False
