"""On MIMIC and Synthea, a row is what `periop assess --as-of` gives. EVERY_ROW=1 compares them all, not a sample."""

import csv
import gzip
import json
import os
import re
from collections import defaultdict
from datetime import datetime, timedelta

import pytest

from risk_calibration.cells import cell
from risk_scores.published import INPUTS, SCORES
from risk_scores.span import Span
from tests.support.commands import periop
from tests.support.operated import read_rows
from tests.support.paths import REPO

MIMIC_SETTINGS = ("--config", REPO / "examples/mimic-iv/site.toml")
STRIDE = 1 if os.environ.get("EVERY_ROW") else 4
OWNER = re.compile(rb'"Patient/([\w-]+)"')


def rows_of(paths, out, score, *options):
    assert periop("cohort", *paths, "--score", score, "--out", out, "--workers", 1, *options).status == 0
    return read_rows(out)


def assert_same(row, assessments):
    [one] = [one for one in assessments if (one["anchor"], one["score"]) == (row["anchor"], row["score"])]
    assert (row["time"], row["status"], row["reason"]) == (one["time"], one["status"], one.get("reason", ""))
    assert row["missing"] == ", ".join(one.get("missing", ()))
    for name in ("points", "risk"):
        assert [float(end) for end in (row[f"{name}_low"], row[f"{name}_high"]) if end] == one.get(name, [])
    for name, finding in one.get("inputs", {}).items():
        if name in row:
            expected = cell(INPUTS[name], finding.get("span") and Span(*finding["span"]))
            assert row[name].removesuffix(".0") == (expected or ""), name
    if "points" in one or "risk" in one:
        assert {each.name for each in SCORES[row["score"]].inputs if row.get(each.name) == "yes"} <= set(one["inputs"])


@pytest.fixture(scope="module")
def mimic(data):
    return data / "mimic-iv-fhir-demo", data / "mimic-iv-fhir-rebuilt"


def charts_in(folders):
    """Each patient's lines, by a simpler way than the product's, so that `assess` need not read them all each time."""
    lines = defaultdict(list)
    for path in (path for folder in folders for path in sorted(folder.glob("*.ndjson.gz"))):
        for line in gzip.decompress(path.read_bytes()).splitlines(keepends=True):
            owner = (
                json.loads(line)["id"] if "Patient" in path.name else (one := OWNER.search(line)) and one[1].decode()
            )
            lines[owner].append(line)
    return lines


def test_mimic_gives_its_140_stays_with_their_deaths_and_a_row_is_what_assess_gives(mimic, out, tmp_path):
    rows = rows_of(mimic, out, "saps3", *MIMIC_SETTINGS)
    stays = csv.DictReader((mimic[1] / "ICU_STAYS.tsv").read_text().splitlines(), delimiter="\t")
    assert len(rows) == 140
    assert {(row["patient"], row["anchor"], row["time"], row["died_in_hospital"]) for row in rows} == {
        (f"Patient/{one['patient']}", f"Encounter/{one['icu_encounter']}", one["icu_start"], one["died_in_hospital"])
        for one in stays
    }
    lines, chart = charts_in(mimic), tmp_path / "chart.ndjson"
    for row in rows[::STRIDE]:
        chart.write_bytes(b"".join(lines[row["patient"].removeprefix("Patient/")] + lines[None]))
        a_day_later = datetime.fromisoformat(row["time"]) + timedelta(days=1)
        run = periop("assess", chart, "--as-of", a_day_later, *MIMIC_SETTINGS, "--json")
        assert_same(row, run.json["assessments"])


@pytest.mark.parametrize("folder", ["synthea-2019", "pysynthea"])
def test_a_synthea_operations_row_is_what_assess_gives_at_its_start(data, out, folder):
    by_score = [rows_of([data / folder], out, score) for score in ("pospom", "euroscore-ii")]
    files = {
        re.search(rb'"resourceType": ?"Patient",\s*"id": ?"([\w-]+)"', gzip.decompress(path.read_bytes()))[1]: path
        for path in (data / folder).glob("*.json.gz")
    }
    assert len(by_score[0]) > len(files)
    for rows in list(zip(*by_score, strict=True))[::STRIDE]:
        path = files[rows[0]["patient"].removeprefix("Patient/").encode()]
        assessments = periop("assess", path, "--as-of", rows[0]["time"], "--json").json["assessments"]
        for row in rows:
            assert_same(row, assessments)
