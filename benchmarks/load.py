"""Hold 50 clients on two workers, signed and recorded, and kill a worker midway.

Run `python benchmarks/load.py [seconds]`. It runs twice: with prefetch, and against a FHIR server on loopback that
takes 100 ms for each search. Each client signs an order for a new patient, and overrides the card. Last, it prints
what verifying and recording add to a call. Linux only.
"""

import http.client
import json
import multiprocessing
import os
import signal
import sqlite3
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import overhead
import signing
from calls import call_of
from ehr import Ehr
from serving import Server, free_port, serving

CLIENTS = 50
SEARCH_SECONDS = 0.1
PAUSE_SECONDS = 0.5
"""Between one client's calls. The clients, the FHIR server and the service share the machine's cores."""


def run_fhir_server(port: int) -> None:
    Ehr(port, delay=SEARCH_SECONDS).serve_forever()


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    acknowledged: list[str] = field(default_factory=list)
    failed_at: list[float] = field(default_factory=list)


def signed(server: Server, path: str, body: str) -> dict:
    return json.loads(server.request("POST", path, body.encode(), Authorization=f"Bearer {signing.token(path)}"))


def run_client(server: Server, path: str, request: dict, until: float, tally: Tally) -> None:
    own, text = server.connect(), json.dumps(request)
    while (began := time.monotonic()) < until:
        try:
            [card] = signed(own, path, text.replace(request["context"]["patientId"], str(uuid4())))["cards"]
            tally.seconds.append(time.monotonic() - began)
            if "unread" in json.dumps(card):
                raise RuntimeError("Part of the chart was not read.")
            item = {"card": card["uuid"], "outcome": "overridden", "outcomeTimestamp": "2027-01-01T00:00:00Z"}
            signed(own, f"{path}/feedback", json.dumps({"feedback": [item]}))
            tally.acknowledged.append(card["uuid"])
        except OSError, http.client.HTTPException, RuntimeError:
            tally.failed_at.append(time.monotonic())
            own = server.connect()
        time.sleep(PAUSE_SECONDS)


def run(duration: float, fhir_url: str, *, prefetch: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        with serving("--config", str(signing.write_settings(Path(name), fhir_url)), "--workers", "2") as server:
            services = server.services(Authorization=f"Bearer {signing.token('/cds-services')}")
            call = call_of(services["preop-order-sign"], 1, 100)
            path, request = call.path, json.loads(call.with_prefetch() if prefetch else call.reading_from(fhir_url))
            time.sleep(3)  # until the second worker is up too
            tally, until, memory = Tally(), time.monotonic() + duration, []
            with ThreadPoolExecutor(CLIENTS) as clients:
                runs = [clients.submit(run_client, server, path, request, until, tally) for _ in range(CLIENTS)]
                for quarter in range(1, 5):
                    time.sleep(max(0, until - (4 - quarter) * duration / 4 - time.monotonic()))
                    memory.append(f"{server.megabytes('VmRSS'):.0f}")
                    if quarter == 2:
                        killed_at = time.monotonic()
                        os.kill(server.workers()[0], signal.SIGKILL)
                for one in runs:
                    one.result()
        with closing(sqlite3.connect(Path(name) / "periop.db")) as database:
            kept = {card for (card,) in database.execute("SELECT card FROM feedback")}

    at_the_kill = sum(0 <= moment - killed_at < 1 for moment in tally.failed_at)
    centiles = statistics.quantiles(tally.seconds, n=100)
    print(f"{'With prefetch' if prefetch else 'Each search taking 100 ms'}: {len(tally.seconds):,} calls")
    print(f"  median {1000 * centiles[49]:.0f} ms, 99th centile {1000 * centiles[98]:.0f} ms")
    print(f"  errors: {len(tally.failed_at) - at_the_kill}, beside {at_the_kill} connections cut by the kill")
    print(f"  largest worker after each quarter: {', '.join(memory)} MB")
    print(
        f"  feedback acknowledged: {len(tally.acknowledged):,}; lost: {len(set(tally.acknowledged) - kept)}", flush=True
    )


def main() -> None:
    duration, port = float(sys.argv[1]) if sys.argv[1:] else 60, free_port()
    fhir_server = multiprocessing.Process(target=run_fhir_server, args=(port,), daemon=True)
    fhir_server.start()
    try:
        for prefetch in (True, False):
            run(duration, f"http://127.0.0.1:{port}/fhir", prefetch=prefetch)
    finally:
        fhir_server.terminate()
    overhead.main()


if __name__ == "__main__":
    main()
