"""`periop export`, start to finish, beside a plain requests download of the same files from a server on loopback."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler

from timing import Cost, Row, in_turn, main, periop, python

from tests.support.bulk_server import BulkServer, ndjson
from tests.support.resources import asa

# It checks nothing, keeps no record and syncs nothing to disk.
_PLAIN = """
import sys, requests
server, out = sys.argv[1:]
with requests.Session() as http:
    http.trust_env = False
    job = http.get(f"{server}/Patient/$export").headers["Content-Location"]
    for number, listed in enumerate(http.get(job).json()["output"]):
        with http.get(listed["url"], stream=True) as answer, open(f"{out}/{number}.ndjson", "wb") as file:
            file.writelines(answer.iter_content(2**18))
"""
_LINE = ndjson(asa(3) | {"note": [{"text": "made up " * 70}]})
_CASES = (  # files, resources in each, and the server's delay for each in seconds
    (12, 100, 0),
    (200, 100, 0.02),
    (4, 60_000, 0),
    (5_000, 5, 0),
    (4, 600_000, 0),
)


def rows(quick: bool) -> Iterator[Row]:
    for files, resources, delay in _CASES[: 3 if quick else None]:
        with BulkServer() as server:
            _fill(server, files, resources, delay)
            ours = partial(_in_a_new_folder, partial(periop, "export", server.url, "--out"))
            plain = partial(_in_a_new_folder, partial(python, "-c", _PLAIN, server.url))
            cost, theirs = in_turn(ours, plain, rounds=1 if quick else 3)
        size = f"{files:,} files, {files * resources * len(_LINE) / 1e6:,.0f} MB"
        size += f", {1000 * delay:.0f} ms each" if delay else ""
        yield Row("`periop export`", size, cost.seconds, "plain requests", theirs.seconds, megabytes=cost.megabytes)


def _fill(server: BulkServer, files: int, resources: int, delay: float) -> None:
    """Files are sent in blocks: a child's peak memory starts from that of this process."""
    block = _LINE * min(resources, 1000)
    blocks = resources * len(_LINE) // len(block)

    def send(handler: BaseHTTPRequestHandler) -> None:
        time.sleep(delay)
        handler.send_response(200)
        handler.send_header("Content-Length", str(blocks * len(block)))
        handler.end_headers()
        handler.wfile.writelines([block] * blocks)

    server.files = {f"Observation-{number}": b"" for number in range(files)}
    server.faults = {f"/files/{name}": send for name in server.files}
    server.manifest = {"output": [one | {"count": resources} for one in server.listing()["output"]]}


def _in_a_new_folder(run: Callable[[str], Cost]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return run(folder)


if __name__ == "__main__":
    main(rows)
