"""From a FHIR server to a cohort, and on to the commands that take it unchanged."""

import pytest

from tests.support.bulk_server import BulkServer
from tests.support.commands import periop
from tests.support.fhir_server import reply
from tests.support.operated import cohort, ward, write_export
from tests.support.sekmet import load, running_sekmet

POSPOM = ("--score", "pospom", "--outcome", "died_in_hospital")


@pytest.fixture(scope="module")
def hospitals(tmp_path_factory):
    return write_export(tmp_path_factory.mktemp("hospitals"), ward(480))


@pytest.mark.service
def test_an_export_from_sekmet_becomes_a_cohort_that_is_validated(export, out, tmp_path):
    with running_sekmet(tmp_path) as url:
        load(url, [*({"resourceType": "Organization", "id": one} for one in ("north", "south")), *ward(24)])
        assert periop("export", url, "--out", export, "--json").json["complete"]
    rows, flow = cohort(export, out)
    assert (flow["statuses"], flow["warnings"]) == ({"complete": 24}, [])
    validated = periop("validate", out, *POSPOM, "--json").json
    assert (validated["n"], validated["deaths"]) == (24, 6)
    assert validated["oe"] == pytest.approx(6 / sum(float(row["risk_low"]) for row in rows))


def test_nobody_is_scored_as_if_a_file_that_could_not_be_fetched_were_empty(export, out, tmp_path):
    whole = write_export(tmp_path / "whole", ward(3))
    with BulkServer() as server:
        server.files = {f"{path.stem}-1": path.read_bytes() for path in whole.iterdir()} | {"Condition-2": b""}
        server.faults["/files/Condition-2"] = reply(b"", 404)
        assert periop("export", server.url, "--out", export).status == 1
    flow = cohort(export, out).flow
    assert (flow["statuses"], list(flow["unread"])) == ({"insufficient_data": 3}, ["Condition"])


@pytest.mark.parametrize("name", ["cohort.tsv.gz", "cohort.xlsx", "cohort.parquet"])
def test_validate_takes_a_cohort_in_each_format(export, tmp_path, name):
    write_export(export, ward(24))
    table = tmp_path / name
    assert periop("cohort", export, "--score", "pospom", "--out", table).status == 0
    validated = periop("validate", table, *POSPOM, "--json").json
    assert (validated["n"], validated["deaths"]) == (24, 6)


def test_update_compare_and_study_take_the_file_unchanged(hospitals, out, tmp_path):
    cohort(hospitals, out)
    assert periop("update", out, *POSPOM, "--method", "intercept", "--out", tmp_path / "update.json").status == 0
    compared = periop("compare", out, *POSPOM, "--centre", "centre", "--json").json
    assert {one["centre"] for one in compared["centres"]} == {"north", "south"}
    assert periop("study", out, *POSPOM, "--year", "year", "--centre", "centre", "--json").json


def test_derive_takes_no_identifier_result_or_other_outcome_as_a_feature(hospitals, out, tmp_path):
    pytest.importorskip("optbinning")
    cohort(hospitals, out, "pospom", "--all-inputs")
    derived = periop("derive", out, "--outcome", "died_in_hospital", "--out", tmp_path / "derived.json", "--json").json
    assert derived["features"] == ["age"]


def test_validate_says_when_the_outcome_is_not_the_scores_own(cohort_of, out):
    cohort_of(*ward(24), options=["--deaths-known-until", "2025-01-01"])
    said = [
        periop("validate", out, "--score", "pospom", "--outcome", one).out for one in ("died_30d", "died_in_hospital")
    ]
    assert "died_in_hospital" in said[0]
    assert "died_30d" not in said[1]
