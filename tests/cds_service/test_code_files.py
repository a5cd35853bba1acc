"""A site's code files, and the command that drafts them."""

import csv
import json

import pytest

from cds_service.code_files import read_code_files
from cds_service.settings import Settings
from risk_scores.errors import InputError
from tests.support.commands import periop
from tests.support.hooks import call
from tests.support.replays import replay
from tests.support.resources import CABG, LOCAL, ago, bundle, concept, creatinine, observation, order, outcome, patient

HEADER = "system,code,answer,unit,maps_to\n"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("snomed,1.2E+14,,,cancer", "scientific notation"),
        ("loinc,01/07/1751,,,albumin", "a date"),
        (f"{LOCAL},K1,,,creatinin", "creatinine"),
        (f"{LOCAL},K1,,kg,creatinine", "'kg'"),
    ],
)
def test_a_wrong_row_is_named_with_its_file_line_and_cause(tmp_path, row, cause):
    (path := tmp_path / "codes.csv").write_text(HEADER + row)
    with pytest.raises(InputError, match=rf"codes\.csv, line 2: .*{cause}"):
        read_code_files([path])


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
def test_a_file_is_taken_as_a_spreadsheet_saves_it(tmp_path, separator, encoding):
    text = f"Our codes\r\n\r\nSystem,Code,Unit,Maps to\r\n{LOCAL}, K1 ,µmol/L,Creatinine\r\n,,,\r\n"
    (path := tmp_path / "codes.csv").write_bytes(text.replace(",", separator).encode(encoding))
    assert read_code_files([path]).default_units == {(LOCAL, "K1"): "µmol/L"}


def test_a_sites_answers_and_operations_are_understood(tmp_path):
    (path := tmp_path / "codes.csv").write_text(
        f"{HEADER}{LOCAL},F1,,,asa\n{LOCAL},F1,C,,asa_3\n{LOCAL},OP,,,colectomy"
    )
    card = call(order(concept("OP", LOCAL)), observation(concept("F1", LOCAL), "C"), code_files=(path,))
    assert card.of("s-mpm")["points"] == [6, 6]


def test_a_site_sets_a_look_back_window():
    chart, settings = (order(CABG), creatinine(1, when=ago(20))), Settings(look_back_days={"creatinine": 10})
    assert [replay(*chart, settings=one).value("creatinine") for one in (None, settings)] == ["1 mg/dL", "unknown"]


@pytest.mark.parametrize(("withheld", "status"), [("Dental findings", "complete"), ("Problems", "insufficient_data")])
def test_only_the_withheld_sub_types_that_a_site_lists_are_ignored(withheld, status):
    refusal = outcome("warning", "suppressed")
    refusal["issue"][0]["diagnostics"] = f"Not authorised for {withheld}"
    card = call(order(), prefetch={"Condition": bundle(refusal)}, ignorable_withheld=("dental",))
    assert card.of("pospom")["status"] == status


def test_the_list_of_unmapped_codes_applies_no_guess_and_can_be_filled_in(tmp_path):
    chart = (patient(), order(CABG), observation(concept("K1", LOCAL, "Creatinine"), 3, "mg/dL"))
    (saved := tmp_path / "chart.json").write_text(json.dumps(bundle(*chart)))
    listed = periop("codes", saved).out
    [row] = csv.DictReader(listed.splitlines())
    assert (row["code"], row["likely"], row["maps_to"]) == ("K1", "creatinine", "")
    path, found = tmp_path / "codes.csv", []
    for text in (listed, listed.replace(",,creatinine", ",creatinine,creatinine")):
        path.write_text(text)
        found.append(replay(*chart, settings=Settings(code_files=(path,))).value("creatinine"))
    assert found == ["unknown", "3 mg/dL"]


@pytest.mark.parametrize(
    ("value", "example"),
    [(3, "3 mg/dL"), ("IIIE", "IIIE"), ("Seen with Mrs Madeup", ""), ({"text": "Madeup"}, ""), (concept("A3"), "A3")],
)
def test_the_list_of_unmapped_codes_quotes_no_free_text(tmp_path, value, example):
    (saved := tmp_path / "chart.json").write_text(json.dumps(observation(concept("K1", LOCAL), value, "mg/dL")))
    [row] = csv.DictReader(periop("codes", saved).out.splitlines())
    assert row["example"] == example


def test_a_no_break_space_in_a_places_name_is_a_space(tmp_path):
    (path := tmp_path / "codes.csv").write_text(f"{HEADER}location,Unit\N{NO-BREAK SPACE}2,,,icu", "utf-8")
    assert read_code_files([path]).places == {"unit 2": {"icu"}}
