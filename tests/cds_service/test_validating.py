"""`periop validate` and `periop compare`, as an analyst runs them."""

import os
import subprocess
import sys

import polars as pl
import pytest

from risk_calibration.simulation import OUTLIER, simulate_registry
from risk_scores.local import Feature
from tests.support import local_files
from tests.support.analysis import EUROSCORE, icu, saved_table
from tests.support.commands import periop

TOTALS = "--score", "saps3", "--points", "total", "--outcome", "died"


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    return saved_table(tmp_path_factory.mktemp("registry") / "registry.csv", simulate_registry(20_000))


@pytest.fixture
def stays(tmp_path):
    return saved_table(tmp_path / "stays.csv", icu(600))


def test_validate_prints_its_verdict_and_then_short_tables(registry):
    run = periop("validate", registry, "--score", EUROSCORE, "--outcome", "died", "--year", "year")
    assert run.out.startswith("Logistic EuroSCORE predicts too many deaths here")
    assert "Logistic EuroSCORE, by year" in run.out
    assert (run.status, run.err) == (0, "")


def test_compare_finds_the_outlier_of_the_simulated_registry(registry, tmp_path):
    report = tmp_path / "centres.html"
    run = periop(
        "compare",
        registry,
        "--score",
        EUROSCORE,
        "--outcome",
        "died",
        "--centre",
        "centre",
        "--json",
        "--report",
        report,
    )
    assert [each["centre"] for each in run.json["centres"] if each.get("outlier") == "high"] == [OUTLIER]
    assert run.json["conclusion"][0] in report.read_text()


def test_scores_are_set_side_by_side_on_the_rows_that_they_share(registry):
    both = "--score", EUROSCORE, "--score", "euroscore-additive"
    found = periop("validate", registry, *both, "--outcome", "died", "--years", "2023-2024", "--json").json
    logistic, additive = found["on_shared_rows"]
    assert logistic["n"] == additive["n"] == len(pl.read_csv(registry).filter(pl.col("year") >= 2023))
    assert additive["against_first"]["auc_difference"] == pytest.approx(additive["auc"] - logistic["auc"])
    assert additive["oe"] is None


def test_an_update_s_file_stands_in_place_of_a_score_s_name(registry, tmp_path):
    update = local_files.saved(tmp_path, local_files.update(EUROSCORE, -1))
    alone = periop("validate", registry, "--score", update, "--json").json
    assert alone["citl"] == pytest.approx(alone["scores"][1]["citl"] + 1)
    assert alone == periop("validate", registry, "--score", EUROSCORE, "--update", update, "--json").json
    centres = periop("compare", registry, "--score", update, "--outcome", "died", "--centre", "centre", "--json").json
    assert sum(each["expected"] for each in centres["centres"]) == pytest.approx(alone["expected"])


def test_a_derived_score_and_its_update_are_judged_by_their_files_on_their_own_outcome(tmp_path):
    derived = local_files.derived(Feature("frail", (0, 2), levels=("no", "yes")), outcome_column="gone")
    table = pl.DataFrame({"frail": [0] * 200 + [1] * 100, "gone": [1] * 10 + [0] * 190 + [1] * 40 + [0] * 60})
    path = saved_table(tmp_path / "table.csv", table.with_columns(other=pl.col("gone")))
    score = local_files.saved(tmp_path, derived)
    update = local_files.saved(tmp_path, local_files.update(derived.score, 1, outcome="gone"))
    found = periop("validate", path, "--score", score, "--update", update, "--json").json
    risk = derived.equation.probability
    assert found["scores"][1]["expected"] == pytest.approx(200 * risk(0) + 100 * risk(2))
    assert found["citl"] == pytest.approx(found["scores"][1]["citl"] - 1)
    assert (
        "fitted on gone, but is judged here on other"
        in periop("validate", path, "--score", score, "--outcome", "other").out
    )
    assert "Name that score's file too" in periop("validate", path, "--score", update).err


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_figures(stays, tmp_path):
    rows = (f"{total};{unit};{('No', 'Yes')[died]}" for total, unit, died in pl.read_csv(stays).rows())
    messy = tmp_path / "messy.csv"
    messy.write_text("\r\n".join(["Export;;", "", "Total;Unit;Died", *rows, ";;"]), "utf-8-sig")
    for command, key in (("validate", "by"), ("compare", "centres")):
        clean, found = (periop(command, each, *TOTALS, "--centre", "unit", "--json").json for each in (stays, messy))
        assert found[key] == clean[key]


def test_a_label_cannot_send_codes_to_the_terminal(tmp_path):
    table = saved_table(
        tmp_path / "stays.csv", icu(600).with_columns(pl.col("unit").replace("Unit 1", "[red]\x1b[2JOne"))
    )
    out = periop("compare", table, *TOTALS, "--centre", "unit").out
    assert "[red]" in out
    assert "\x1b" not in out


def test_a_label_that_the_terminal_cannot_spell_does_not_end_the_run(tmp_path):
    table = saved_table(tmp_path / "stays.csv", icu(600).with_columns(pl.col("unit").replace("Unit 1", "Łódź")))
    command = sys.executable, "-m", "cds_service", "compare", table, *TOTALS, "--centre", "unit"
    run = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert rb"\u0141\xf3d\u017a" in run.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--centre", "ward"], "ward"),
        (["--years", "last"], "--years is one year"),
        (["--equation", "mars"], "mars"),
        (["--score", "s-mpm"], "of one score"),
        (["--update", "absent.json"], "absent.json"),
        (["--report", "no/folder/report.html"], "there is no folder"),
    ],
)
def test_a_mistake_ends_with_its_cause(stays, options, cause):
    run = periop("validate", stays, *TOTALS, *options)
    assert (run.status, run.out) == (1, "")
    assert cause in run.err


def test_a_table_that_lacks_the_score_s_own_outcome_must_name_one(stays):
    assert "no column died_in_hospital, the outcome of saps3" in periop("validate", stays, *TOTALS[:4]).err


def test_an_update_for_another_score_is_refused(stays, tmp_path):
    update = local_files.saved(tmp_path, local_files.update(EUROSCORE, -1))
    assert f"is for {EUROSCORE}" in periop("validate", stays, *TOTALS, "--update", update).err


def test_a_report_never_replaces_the_table(stays):
    before = stays.read_bytes()
    assert "also an input" in periop("validate", stays, *TOTALS, "--report", stays).err
    assert stays.read_bytes() == before
