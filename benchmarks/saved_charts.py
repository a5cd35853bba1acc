"""The commands and the Python API for a saved chart, beside `fhir.resources` validating it; and the small commands."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import signing
from calls import call_of
from charts import searchset
from fhir.resources.R4B.bundle import Bundle
from timing import Row, call, in_turn, main, periop, python

from cds_service import api

_SERVICE = {"id": "preop-patient-view", "hook": "patient-view"}
_VALIDATE = """
import sys
from fhir.resources.R4B.bundle import Bundle
Bundle.model_validate_json(open(sys.argv[1], "rb").read())
"""


def rows(quick: bool) -> Iterator[Row]:
    rounds = 1 if quick else 3
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = signing.write_settings(folder, "https://ehr.example.org/fhir")
        for command in ("check", "setup", "alerts"):
            [cost] = in_turn(partial(periop, command, "--config", settings), rounds=rounds)
            yield Row(f"`periop {command}`", "", cost.seconds, megabytes=cost.megabytes)
        [cost] = in_turn(partial(periop, "demo", "--once", "--port", 0), rounds=rounds)
        yield Row("`periop demo --once`", "", cost.seconds, megabytes=cost.megabytes)
        for size in (500, 5000) if quick else (500, 5000, 50_000):
            yield from _of_a_chart(folder / "chart.json", size, rounds)


def _of_a_chart(path: Path, size: int, rounds: int) -> Iterator[Row]:
    one = call_of(_SERVICE, size, size)
    bundle = searchset([one.patient, *one.resources])
    path.write_text(json.dumps(bundle))
    commands = [partial(periop, command, path) for command in ("assess", "codes")]
    *ours, theirs = in_turn(*commands, partial(python, "-c", _VALIDATE, path), rounds=rounds)
    for command, cost in zip(("assess", "codes"), ours, strict=True):
        against = "validating the Bundle"
        yield Row(
            f"`periop {command}`", f"{size:,} resources", cost.seconds, against, theirs.seconds, None, cost.megabytes
        )
    if size < 50_000:
        ways = partial(api.cards, bundle), partial(Bundle.model_validate, bundle)
        cost, theirs = in_turn(*(partial(call, way) for way in ways), rounds=2 * rounds + 1)
        yield Row("`api.cards`", f"{size:,} resources", cost.seconds, against, theirs.seconds)


if __name__ == "__main__":
    main(rows)
