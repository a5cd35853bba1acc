"""A folder that another client filled, judged by the manifest that it saved."""

import gzip
import json

import pytest

from cds_service.export.manifest import Standing, read_coverage
from cds_service.settings import Settings
from risk_scores.errors import InputError

SITE = Settings().site()
ASKED = "https://ehr.example.org/fhir/Group/1/$export?_type=Patient,Condition,Procedure,Observation"


def lines(kind, count):
    return "".join(json.dumps({"resourceType": kind, "id": str(number)}) + "\n" for number in range(count))


def saved(folder, issue=None, **manifest):
    (folder / "a.ndjson").write_text(lines("Patient", 2))
    (folder / "b.ndjson").write_text(lines("Condition", 3))
    (folder / "c.NDJSON.gz").write_bytes(gzip.compress(lines("Condition", 1).encode()))
    (folder / "d.ndjson").write_text(lines("Procedure", 1))
    output = [{"type": kind, "url": "https://files.example.org/1"} for kind in ("Patient", "Condition", "Condition")]
    whole = {"transactionTime": "2026-01-01T00:00:00Z", "request": ASKED, "error": []}
    whole["output"] = [*output, {"type": "Procedure", "count": 1}]
    if issue:
        (folder / "e.ndjson").write_text(json.dumps({"resourceType": "OperationOutcome", "issue": [issue]}))
        whole["error"] = [{"type": "OperationOutcome"}]
    (folder / "manifest.json").write_text(json.dumps(whole | manifest))
    return folder


def incomplete(folder, site=SITE):
    return set(read_coverage(folder, site).incomplete)


EVERY = {"Patient", "Condition", "Procedure", "Observation"}


def test_a_type_is_empty_only_if_it_was_asked_for_by_name(tmp_path):
    coverage = read_coverage(saved(tmp_path), SITE)
    assert coverage.of("Condition") == (Standing.COMPLETE, None)
    assert coverage.of("Observation") == (Standing.EMPTY, None)
    assert coverage.of("Encounter") == (Standing.NOT_ASKED, "the export did not ask for Encounter")
    assert coverage.ours == {tmp_path / "manifest.json"}
    everything = read_coverage(saved(tmp_path, request=ASKED.partition("?")[0]), SITE)
    assert everything.of("Observation").standing is Standing.NOT_ASKED


def test_a_folder_with_no_manifest_promises_nothing(tmp_path):
    (tmp_path / "task.json").write_text('{"resourceType": "Task", "output": []}')
    assert read_coverage(tmp_path, SITE) is None


def test_a_listed_file_that_is_missing_leaves_its_type_incomplete(tmp_path):
    (saved(tmp_path) / "b.ndjson").unlink()
    assert incomplete(tmp_path) == {"Condition"}


@pytest.mark.parametrize(("count", "expected"), [(4, set()), (5, {"Condition"})])
def test_counts_are_checked_however_the_files_were_split(tmp_path, count, expected):
    assert incomplete(saved(tmp_path, output=[{"type": "Condition", "count": count}])) == expected


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        ({"request": f"{ASKED}&_since=2025-01-01T00:00:00Z"}, EVERY),
        ({"request": f"{ASKED}&_typeFilter=Condition%3Fclinical-status%3Dactive"}, {"Condition"}),
        ({"link": [{"relation": "next", "url": "https://ehr.example.org/2"}]}, EVERY),
        ({"error": [{"type": "OperationOutcome"}]}, EVERY),
        ({"outcome": [{"type": "OperationOutcome"}]}, EVERY),
    ],
)
def test_a_filtered_or_partial_export_is_not_a_whole_chart(tmp_path, manifest, expected):
    assert incomplete(saved(tmp_path, **manifest)) == expected


@pytest.mark.parametrize(
    ("severity", "code", "text", "expected"),
    [
        ("error", "exception", "Condition/7 could not be written", {"Condition", "Observation"}),
        ("error", "exception", "Patient/1 failed in Encounter/2", EVERY),
        ("fatal", "exception", "Stopped at Condition", EVERY),
        ("warning", "not-supported", "Observation is not exported", {"Observation"}),
        ("information", "suppressed", "Some were held back", EVERY),
        ("information", "informational", "Done", set()),
    ],
)
def test_a_reported_fault_costs_the_types_that_it_may_concern(tmp_path, severity, code, text, expected):
    saved(tmp_path, {"severity": severity, "code": code, "diagnostics": text})
    assert incomplete(tmp_path) == expected
    assert tmp_path / "e.ndjson" in read_coverage(tmp_path, SITE).ours


def test_what_a_site_may_ignore_in_a_hook_call_it_may_ignore_in_an_export(tmp_path):
    saved(tmp_path, {"severity": "warning", "code": "suppressed", "diagnostics": "Dental findings withheld"})
    assert incomplete(tmp_path, Settings(ignorable_withheld=["dental"]).site()) == set()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("manifest.json", '{"transactionTime": "2026", "output": [{"ty', "damaged"),
        ("periop-export.json", "", "damaged"),
        ("periop-export.json", '{"format": "periop-export/2"}', "newer"),
    ],
)
def test_a_record_that_cannot_be_read_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_coverage(tmp_path, SITE)
