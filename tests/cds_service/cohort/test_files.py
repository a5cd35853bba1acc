"""An export in any shape gives the same table, and what is missing from it is never good health."""

import gzip
import json
import random

import pytest

from cds_service.saved import files
from fhir_mapping.sources import Source
from tests.support.bulk_server import ndjson
from tests.support.commands import periop
from tests.support.operated import born, cohort, day, of_patient, operated, ward, write_export
from tests.support.resources import CANCER, HEART_FAILURE, bundle, condition, prescription

INSULIN = {"resourceType": "Medication", "id": "m", "code": {"text": "Insulin glargine"}}
ILL = [
    born(),
    *operated(),
    condition(HEART_FAILURE, onsetDateTime=day(-90)),
    prescription(None, authoredOn=day(-30), medicationReference={"reference": "Medication/m"}),
]
CHARTS = [*ILL, *of_patient("p2", born(), *operated(), condition(CANCER, onsetDateTime=day(-90))), INSULIN, *ward(6)]


def lines_of(folder):
    return [line for path in sorted(folder.iterdir()) for line in path.read_bytes().splitlines(keepends=True)]


def shuffled(lines, seed):
    random.Random(seed).shuffle(lines)
    return {f"part-{part}": b"".join(lines[part :: 2 * seed]) for part in range(2 * seed)}


SHAPES = {
    "one file": lambda lines: {"all.jsonl": b"".join(lines)},
    "gzipped under any name": lambda lines: {"download": gzip.compress(b"".join(reversed(lines)))},
    "saved on Windows": lambda lines: {"A.NDJSON": b"\xef\xbb\xbf" + b"\r\n".join(lines).replace(b"}\n", b"}\r\n")},
    "everything twice": lambda lines: {"a.ndjson": b"".join(lines), "b.ndjson.gz": gzip.compress(b"".join(lines))},
    "a Bundle": lambda lines: {"b.json": json.dumps(bundle(*map(json.loads, lines)), indent=1).encode()},
    **{f"shuffled {seed}": lambda lines, seed=seed: shuffled(lines, seed) for seed in (1, 2, 3)},
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_any_names_and_order_give_the_same_table(cohort_of, export, out, tmp_path, shape):
    expected = cohort_of(*CHARTS).rows
    assert [row["diabetes"] for row in expected if row["patient"] == "Patient/p1"] == ["yes"]
    (other := tmp_path / "other").mkdir()
    for name, content in shape(lines_of(export)).items():
        (other / name).write_bytes(content)
    assert cohort(other, out).rows == expected


@pytest.mark.parametrize("size", [97, 400, 1001])
def test_a_file_that_is_read_in_pieces_loses_and_repeats_no_line(cohort_of, export, out, monkeypatch, size):
    expected = cohort_of(*CHARTS)
    monkeypatch.setattr(files, "PIECE_SIZE", size)
    monkeypatch.setattr("cds_service.cohort.building._INPUT_TO_A_PARTITION", 2000)
    assert cohort(export, out) == expected
    (path := export / "Procedure.ndjson").write_bytes(path.read_bytes() + b"{broken\n")
    assert f"{path}: line 9 is broken" in periop("cohort", export, "--score", "pospom", "--out", out).err
    assert cohort(export, out, "pospom", "--skip-broken").flow["skipped_lines"] == 1


def test_files_that_are_not_fhir_are_passed_over(cohort_of, export, out):
    expected = cohort_of(*ILL).rows
    others = {
        "README.md": b"# Export\n{x}",
        "logo.png": b"\x89PNG\0\xff",
        "log.ndjson": b'{"event": 1}\n',
        "a.json": b"{}",
    }
    for name, content in others.items():
        (export / name).write_bytes(content)
    rows, flow = cohort(export, out)
    assert (rows, flow["passed_over"]) == (expected, [str(export / name) for name in sorted(others)])


@pytest.mark.parametrize("in_one_file", [False, True])
def test_with_no_condition_file_nobody_is_scored_as_healthy(export, out, tmp_path, in_one_file):
    source = write_export(export, CHARTS, without=["Condition"])
    if in_one_file:
        (source := tmp_path / "all.ndjson").write_bytes(b"".join(lines_of(export)))
    rows, flow = cohort(source, out)
    assert {(row["status"], row["heart_failure"], row["risk_low"]) for row in rows} == {("insufficient_data", "", "")}
    assert flow["unread"] == {"Condition": "there is no Condition file"}


def test_a_type_that_the_manifest_shows_to_be_empty_is_read(export, out):
    write_export(export, [born(), *operated()], without=set(Source) - {"Encounter", "Procedure"})
    manifest = {
        "transactionTime": day(99),
        "request": f"https://ehr.example/fhir/$export?_type=Patient,{','.join(Source)}",
        "output": [{"type": path.stem, "url": f"https://ehr.example/{path.name}"} for path in export.iterdir()],
        "error": [],
    }
    (export / "manifest.json").write_text(json.dumps(manifest))
    row = cohort(export, out).row
    assert (row["status"], row["heart_failure"]) == ("complete", "no")


def test_a_record_that_names_no_patient_is_not_given_to_the_one_in_its_file(export, out):
    write_export(export, [*operated(), *of_patient("p2", born(), *operated(), condition(CANCER))])
    nameless = condition(HEART_FAILURE, onsetDateTime=day(-90), subject=None)
    (export / "mixed.ndjson").write_bytes(ndjson(born(), nameless, *of_patient("p2", condition(CANCER))))
    rows, flow = cohort(export, out)
    assert [row["heart_failure"] for row in rows] == ["no", "no"]
    assert "Not used, as they name no patient: 1 of type Condition." in flow["warnings"]


def test_a_broken_line_stops_the_run_and_leaves_the_last_table(cohort_of, export, out, tmp_path):
    cohort_of(*CHARTS)
    before, path = out.read_bytes(), export / "Condition.ndjson"
    path.write_bytes(path.read_bytes() + b"\n" + ndjson(condition(CANCER))[:-20])
    (spill := tmp_path / "spill").mkdir()
    run = periop("cohort", export, "--score", "pospom", "--out", out, "--spill", spill)
    assert (run.status, f"{path}: line 4 is broken" in run.err, "--skip-broken" in run.err) == (1, True, True)
    assert "Patient/p1" not in run.err
    assert (out.read_bytes(), list(spill.iterdir())) == (before, [])


def test_a_skipped_line_makes_its_type_unread_for_the_patient_whom_it_names(cohort_of, export, out):
    cohort_of(*CHARTS)
    (path := export / "Condition.ndjson").write_bytes(path.read_bytes() + ndjson(condition(CANCER))[:-20])
    rows, flow = cohort(export, out, "pospom", "--skip-broken")
    assert [row["patient"] for row in rows if row["status"] == "insufficient_data"] == ["Patient/p1"]
    assert flow["skipped_lines"] == 1


def test_a_gzip_that_was_cut_short_is_never_skipped(export, out):
    write_export(export, CHARTS)
    (export / "more.ndjson.gz").write_bytes(gzip.compress(ndjson(*CHARTS))[:-30])
    assert "more.ndjson.gz" in periop("cohort", export, "--score", "pospom", "--out", out, "--skip-broken").err
    assert not out.exists()


def test_records_without_their_patient_are_counted(cohort_of):
    made = cohort_of(*ILL, *of_patient("p2", *operated()))
    assert made.row["patient"] == "Patient/p1"
    assert "Left out, as their Patient is missing or malformed: 1 patient." in made.flow["warnings"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("export --score pospum", "Did you mean 'pospom'"),
        ("absent --score pospom", "absent: No such file"),
        ("export/Condition.ndjson --score pospom", "holds no Patient"),
        ("export --score saps3", "No ICU stay of 1 patient gives a row"),
        ("export --score pospom --deaths-known-until 03/04/2024", "is not a date such as"),
        ("export --score pospom --out cohort.txt", "must end in one of"),
        ("export --score pospom --out absent/cohort.csv", "there is no folder"),
        ("export --score pospom --spill absent", "--spill"),
        ("export --score pospom --ehr https://ehr.example", "--ehr needs settings"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(export, tmp_path, monkeypatch, arguments, cause):
    write_export(export, ILL)
    monkeypatch.chdir(tmp_path)
    run = periop("cohort", "--out", "cohort.csv", *arguments.split())
    assert (run.status, cause in run.err) == (1, True), run.err
    assert list(tmp_path.iterdir()) == [export]
