"""`periop update`, from a registry to a card and back."""

import json
import math
from contextlib import closing

import polars as pl
import pytest

from tests.support.commands import periop
from tests.support.deployments import InProcess, write_settings
from tests.support.resources import AORTIC_VALVE, CABG, cardiac_workup, order
from tests.support.samples import EUROSCORE, registry, relabelled


def update(folder, *options, table=None):
    (registry() if table is None else table).write_csv(folder / "registry.csv")
    common = "--score", EUROSCORE, "--outcome", "died", "--out", folder / "update.json"
    return periop("update", folder / "registry.csv", *common, *options)


def card(folder, operation=CABG, **settings):
    """For a man of 70 with no other risk factor."""
    with closing(InProcess(write_settings(folder, **settings))) as service:
        return service.card(order(operation), *cardiac_workup())


def risk(log_odds):
    return pytest.approx([1 / (1 + math.exp(-log_odds))] * 2)


def test_a_registry_changes_the_figure_on_a_card_and_taking_the_line_out_undoes_it(tmp_path):
    before = card(tmp_path)
    assert update(tmp_path, "--years", "2022-2024").status == 0
    file = json.loads((tmp_path / "update.json").read_text("utf-8"))
    weights, published = file["coefficients"], risk(-4.789594 + 12 * 0.0666354)

    updated = card(tmp_path, update_files=["update.json"])
    local = updated.of(EUROSCORE)["local"]
    assert local["risk"] == risk(weights["intercept"] + 12 * weights["age"]) != published
    assert updated.of(EUROSCORE)["risk"] == published
    assert file["version"] in json.dumps(local)
    assert f"Local figure (2022-2024): {local['risk'][0]:.2%}" in updated["detail"]

    after = card(tmp_path)
    assert "Local figure" not in after["detail"]
    assert (after["detail"], after.of(EUROSCORE)["risk"]) == (before["detail"], published)


def test_a_subgroups_update_reaches_only_that_operations_card(tmp_path):
    assert update(tmp_path, "--only", "Isolated CABG").status == 0
    assert "Local figure (isolated CABG" in card(tmp_path, update_files=["update.json"])["detail"]
    assert "Local figure" not in card(tmp_path, AORTIC_VALVE, update_files=["update.json"])["detail"]


def test_with_subgroup_as_a_variable_the_card_adds_its_operations_effect(tmp_path):
    file = update(tmp_path, "--subgroup-as-variable", "--json").json
    weights, valve = file["coefficients"], card(tmp_path, AORTIC_VALVE, update_files=["update.json"])
    expected = weights["intercept"] + 12 * weights["age"] + file["subgroup_effects"]["avr"]
    assert valve.of(EUROSCORE)["local"]["risk"] == risk(expected)


def test_validate_finds_the_rows_that_a_subgroups_update_was_fitted_on(tmp_path):
    file = update(tmp_path, "--only", "avr_cabg", "--json", table=relabelled(avr_cabg="AVR + CABG")).json
    options = "--score", EUROSCORE, "--outcome", "died", "--update", tmp_path / "update.json", "--json"
    found = periop("validate", tmp_path / "registry.csv", *options).json
    assert (found["n"], found["oe"]) == (file["rows"], pytest.approx(1))


def test_the_file_holds_the_method_period_counts_and_performance_and_no_patient(tmp_path):
    table = registry().with_columns(name=pl.lit("Made-Up"))
    printed = update(tmp_path, "--method", "shrinkage", "--json", table=table).json
    text = (tmp_path / "update.json").read_text("utf-8")
    assert printed == json.loads(text)
    assert (printed["score"], printed["method"], printed["period"]) == (EUROSCORE, "shrinkage", [2019, 2024])
    assert (printed["rows"], printed["deaths"]) == (24_000, table["died"].sum())
    assert set(printed["coefficients"]) == {
        "intercept",
        *table.drop("year", "centre", "subgroup", "died", "name").columns,
    }
    assert {"held_out", "auc", "citl", "slope"} <= printed["performance"].keys()
    assert "Made-Up" not in text
    assert len(text) < 6000


def blanked(column, rows):
    return registry().with_columns(pl.when(pl.int_range(pl.len()) >= rows).then(column).alias(column))


@pytest.mark.parametrize(
    ("options", "table", "cause"),
    [
        (("--method", "revision", "--only", "avr"), registry, "Use --method intercept"),
        (("--years", "2024-2020"), registry, "--years is one year"),
        (("--subgroup", "subgroup"), registry, "say how to use it"),
        (("--prior-width", "0.5"), registry, "width"),
        ((), lambda: blanked("age", 30), "--incomplete"),
        ((), lambda: blanked("died", 1300), "above 5%"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_approved_file_as_it_was(tmp_path, options, table, cause):
    (tmp_path / "update.json").write_text("approved")
    run = update(tmp_path, *options, table=table())
    assert run.status
    assert cause in run.err
    assert (tmp_path / "update.json").read_text() == "approved"


def test_rows_that_a_rule_leaves_out_are_counted_aloud(tmp_path):
    run = update(tmp_path, "--incomplete", "complete", table=blanked("age", 30))
    assert "23,970 rows" in run.out
    assert "30 rows have a range: left out" in run.out
