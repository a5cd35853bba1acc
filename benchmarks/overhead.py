"""What verifying and recording add to a call, beside one bare signature check and one bare committed insert.

Run `python benchmarks/overhead.py`. One server takes signed calls and records them in SQLite; the other is started
with --no-auth and keeps its few counts in memory. They are called in turn, with the same bodies.
"""

import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from uuid import uuid4

import signing
from calls import call_of
from joserfc import jwt
from serving import serving

CALLS = 600


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        settings = signing.write_settings(Path(name), "https://ehr.example.org/fhir")
        with (
            serving("--config", str(settings)) as signed,
            serving("--no-auth") as plain,
            closing(sqlite3.connect(Path(name) / "bare.db", autocommit=True)) as bare,
        ):
            bare.executescript("PRAGMA journal_mode = WAL; CREATE TABLE rows (id TEXT PRIMARY KEY, record BLOB)")
            services, samples = plain.services(), []
            for seed in range(CALLS):
                call = call_of(services["preop-order-sign"], seed, 50)
                path, body = call.path, call.with_prefetch()
                token = signing.token(path)
                jobs = (
                    partial(signed.request, "POST", path, body, Authorization=f"Bearer {token}"),
                    partial(plain.request, "POST", path, body),
                    partial(jwt.decode, token, signing.KEY, ["ES384"]),
                    partial(bare.execute, "INSERT INTO rows VALUES (?, ?)", (str(uuid4()), body[:2500])),
                )
                samples.append([seconds(job) for job in jobs])
    with_both, without, check, insert = (1000 * statistics.median(times) for times in zip(*samples, strict=True))
    print(f"Median call: {with_both:.2f} ms signed and recorded, {without:.2f} ms without.")
    print(f"A bare ES384 check: {check:.2f} ms. A bare committed insert: {insert:.2f} ms.")
    print(f"Added, over those two together: {(with_both - without) / (check + insert):.2f} (goal: at most 2).")


if __name__ == "__main__":
    main()
