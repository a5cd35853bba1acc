"""Time `periop cohort` on the MIMIC-IV demo many times over, against a loop that only parses the same lines.

    python benchmarks/cohorts.py [--quick] FOLDER...

The folders hold the demo's gzipped NDJSON. Fifty copies take 18 GB of the temporary folder, and the spill 5 GB more.
"""

import argparse
import gzip
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from timing import Row, in_turn, periop, print_table, python

from tests.support.paths import REPO, SHARED

MIMIC = [SHARED / "data" / name for name in ("mimic-iv-fhir-demo", "mimic-iv-fhir-rebuilt")]

_BLOCK = 1 << 22
_SETTINGS = REPO / "examples/mimic-iv/site.toml"
_NOT_A_PATIENTS = re.compile(r"Mimic(Medication|MedicationMix|Location|Organization)\.")
_OWN_ID = re.compile(rb'("id": ?"|"reference": ?"(?!Medication/|Location/|Organization/)\w+/)[0-9a-f]{2}')
_BARE_LOOP = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).iterdir():
    with path.open("rb") as lines:
        for line in lines:
            json.loads(line)
"""


def add_copies(folders: Sequence[Path], export: Path, copies: range) -> None:
    """Each copy has patients of its own: its number takes the place of the first two digits of their ids."""
    for path in (path for folder in folders for path in folder.glob("*.ndjson.gz")):
        if _NOT_A_PATIENTS.match(path.name):
            (export / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
            continue
        with gzip.open(path) as source, (export / path.stem).open("ab") as target:
            # A little at a time, since the peak memory of this process would count as that of its children.
            while lines := source.readlines(_BLOCK):
                between = _OWN_ID.sub(rb"\1\0", b"".join(lines)).split(b"\0")
                target.writelines((b"%02x" % copy).join(between) for copy in copies)


def rows(quick: bool, folders: Sequence[Path] = MIMIC) -> Iterator[Row]:
    """Nothing, where the demo is not at hand."""
    if not all(folder.is_dir() for folder in folders):
        return
    with tempfile.TemporaryDirectory() as scratch:
        (export := Path(scratch, "export")).mkdir()
        command = ("cohort", export, "--config", _SETTINGS, "--out", Path(scratch, "cohort.parquet"), "--score")

        def against_the_loop(copies: int, *scores: str) -> Iterator[Row]:
            ways = [lambda score=score: periop(*command, score) for score in scores]
            loop, *ours = in_turn(lambda: python("-c", _BARE_LOOP, export), *ways, rounds=1 if quick else 3)
            for score, cost in zip(scores, ours, strict=True):
                path, size, goal = f"`periop cohort`, {score}", f"MIMIC x{copies}", 2 if copies == 10 else None
                yield Row(path, size, cost.seconds, "a bare `json.loads` loop", loop.seconds, goal, cost.megabytes)
                yield Row(f"{path}, CPU time of all processes", size, cost.cpu_seconds, "the same", loop.cpu_seconds)

        add_copies(folders, export, range(1))
        yield from against_the_loop(1, "saps3")
        if quick:
            return
        add_copies(folders, export, range(1, 10))
        yield from against_the_loop(10, "saps3", "pospom")
        add_copies(folders, export, range(10, 50))
        cost = periop(*command, "saps3")
        yield Row("`periop cohort`, saps3", "MIMIC x50", cost.seconds, megabytes=cost.megabytes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, default=MIMIC, metavar="FOLDER")
    parser.add_argument("--quick", action="store_true", help="one copy only")
    arguments = parser.parse_args()
    print_table(rows(arguments.quick, arguments.folders))
