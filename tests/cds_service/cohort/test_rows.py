"""Which operations and ICU stays are rows, and what a row holds."""

from contextlib import closing
from datetime import datetime

import pytest

from cds_service.settings import load_settings
from cds_service.storage.database import Database
from cds_service.storage.store import Store
from risk_scores.entries import Entry, Subject
from risk_scores.span import Span
from tests.support.commands import periop
from tests.support.deployments import write_settings
from tests.support.operated import ICU, born, day, discharged, operated, read_rows, write_export
from tests.support.resources import (
    CABG,
    CHOLECYSTECTOMY,
    HEART_FAILURE,
    INFARCTION,
    LOCAL,
    asa,
    concept,
    condition,
    creatinine,
    lvef,
    observation,
    procedure,
    reference,
    stay,
)
from tests.support.signing import NORTH, SOUTH

PLATELETS = "777-3"


def in_icu(hospital, start, end):
    return stay(start, end, type=[concept(ICU)], partOf=reference(hospital))


def test_a_row_names_its_operation_and_holds_its_inputs_result_and_groups(cohort_of):
    hospital, colectomy = operated(serviceProvider={"reference": "Organization/north"})
    row = cohort_of(born(), hospital, colectomy, asa("III", when=day(-3)), score="s-mpm").row
    assert list(row)[:3] == ["patient", "anchor", "time"]
    assert (row["patient"], row["anchor"], row["time"]) == ("Patient/p1", f"Procedure/{colectomy['id']}", day())
    assert (row["age"], row["asa"], row["emergency"], row["procedure_risk"]) == ("70", "III", "no", "high")
    assert (row["status"], float(row["points_low"]), float(row["points_high"])) == ("complete", 4 + 2, 4 + 2)
    assert (row["year"], row["centre"], row["operation"]) == ("2024", "north", "colectomy")


def test_a_value_is_in_the_declared_unit_and_a_span_reads_back(cohort_of, out, tmp_path):
    results = creatinine(176.8, "umol/L", when=day(-2)), lvef(20, comparator="<", when=day(-2))
    row = cohort_of(born(birthDate="1950"), *operated(CABG), *results, score="euroscore-ii").row
    assert float(row["creatinine"]) == pytest.approx(2, rel=1e-3)
    assert (row["lvef"], row["age"], row["weight"], row["subgroup"]) == ("<20", "73 to 74", "", "cabg")
    again = tmp_path / "again.csv"
    assert periop("score", "euroscore-ii", out, "--out", again).status == 0
    [scored] = read_rows(again)
    for end in ("risk_low", "risk_high"):
        assert float(scored[end]) == pytest.approx(float(row[end]), rel=1e-12)


@pytest.mark.parametrize(
    ("later", "column", "value"),
    [
        (condition(INFARCTION, onsetDateTime=day(1)), "recent_mi", "no"),
        (condition(INFARCTION, onsetDateTime=day(-9), recordedDate=day(20)), "recent_mi", "no"),
        (creatinine(4, when=day(0, 5)), "creatinine", ""),
        (creatinine(4, when=day(0, -1), issued=day(0, 2)), "creatinine", ""),
        (creatinine(4, when=day(0, -2), issued=day(0, -1)), "creatinine", "4"),
    ],
)
def test_nothing_that_was_recorded_after_the_start_is_in_the_row(cohort_of, later, column, value):
    assert cohort_of(born(), *operated(CABG), later, score="euroscore-ii").row[column] == value


def test_an_undated_diagnosis_that_could_be_a_complication_is_counted_apart(cohort_of):
    hospital, bypass = operated(CABG)
    infarction = condition(INFARCTION, onsetDateTime=None, encounter=reference(hospital))
    made = cohort_of(born(), hospital, bypass, infarction, score="euroscore-ii")
    assert (made.row["recent_mi"], made.flow["undated_diagnoses"]) == ("no", {"recent_mi": 1})


def test_a_return_to_theatre_is_counted_and_left_out_but_another_stay_is_a_row(cohort_of):
    hospital, first = operated()
    again = procedure(CHOLECYSTECTOMY, day(2), encounter=reference(hospital))
    later_stay, later = operated(CHOLECYSTECTOMY, 100)
    rows, flow = cohort_of(born(), later, again, first, later_stay, hospital, procedure(CABG, None))
    assert [row["anchor"] for row in rows] == [f"Procedure/{one['id']}" for one in (first, later)]
    assert (flow["patients"], flow["anchors"], flow["rows"]) == (1, 4, 2)
    assert flow["left_out"] == {"not the first operation of its stay": 1, "without a date": 1}


@pytest.mark.parametrize(("taken", "issued", "value"), [(0.5, 20, "40"), (0.5, 25, ""), (1.5, 2, "")])
def test_an_icu_row_takes_the_first_hours_values_that_were_issued_within_a_day(cohort_of, taken, issued, value):
    hospital = stay(day(-1), day(9))
    count = observation(PLATELETS, 40, "10*3/uL", when=day(0, taken), issued=day(0, issued))
    row = cohort_of(born(), hospital, in_icu(hospital, day(), day(3)), count, score="saps3").row
    assert (row["time"], row["platelets"]) == (day(), value)


@pytest.mark.parametrize("disposition", ["home", "exp"])
def test_an_icu_stay_that_ended_within_a_day_is_still_assessed_a_day_after_admission(cohort_of, export, disposition):
    hospital = stay(day(-1), day(0, 8), hospitalization=discharged(disposition))
    row = cohort_of(born(), hospital, in_icu(hospital, day(), day(0, 6)), score="saps3").row
    [assessment] = periop("assess", export, "--as-of", day(1), "--json").json["assessments"]
    assert (assessment["anchor"], assessment["points"][0]) == (row["anchor"], float(row["points_low"]))


def test_all_inputs_makes_a_table_that_another_score_can_read(cohort_of, out, tmp_path):
    chart = born(), *operated(), condition(HEART_FAILURE, onsetDateTime=day(-400))
    assert "heart_failure" not in cohort_of(*chart, score="s-mpm").row
    expected = cohort_of(*chart).row
    assert cohort_of(*chart, score="s-mpm", options=["--all-inputs"]).row["heart_failure"] == "yes"
    again = tmp_path / "again.csv"
    assert periop("score", "pospom", out, "--out", again).status == 0
    assert float(read_rows(again)[0]["points_low"]) == float(expected["points_low"]) == 10 + 16 + 4


def test_chaes_second_score_is_not_for_those_who_died_in_the_first_week(cohort_of):
    red_cells = procedure("116863004", day(0, 1))
    row = cohort_of(born(deceasedDateTime=day(3)), *operated(until=3), red_cells, score="chae-1month").row
    assert (row["status"], row["reason"]) == ("not_applicable", "the patient died in the first week")


@pytest.mark.parametrize(("score", "days"), [("chae-1week", 7), ("chae-1month", 8)])
def test_a_row_after_surgery_is_what_assess_gives_at_the_end_of_the_week(cohort_of, export, score, days):
    results = [creatinine(value, when=day(when)) for value, when in ((1, -1), (2, 3))]
    results += [observation("1751-7", 2.4, "g/dL", when=day(when), issued=day(when + 6)) for when in (-1, 5)]
    row = cohort_of(born(), *operated(), procedure("116863004", day(0, 1)), *results, score=score).row
    assessments = periop("assess", export, "--as-of", day(days, 3), "--json").json["assessments"]
    [one] = [one for one in assessments if one["score"] == score]
    assert (one["status"], one["points"]) == (row["status"], [int(row["points_low"]), int(row["points_high"])])


def test_a_score_that_the_site_has_not_turned_on_can_be_tried(cohort_of):
    assert cohort_of(born(), *operated(), score="surgical-apgar").row["score"] == "surgical-apgar"


@pytest.mark.parametrize(
    ("issuer", "hours", "value"), [(NORTH, -20, "IV"), (NORTH, 30, ""), (SOUTH, -20, "")], ids=["own", "late", "other"]
)
def test_an_entry_counts_if_it_was_made_in_time_for_this_ehrs_patient(cohort_of, tmp_path, issuer, hours, value):
    settings, at = write_settings(tmp_path / "site"), day(0, hours)
    subject = Subject(frozenset({"colectomy"}), None if hours < 0 else datetime.fromisoformat(day()).timestamp())
    entry = Entry(subject, "asa", Span.point(4), None, None, None, datetime.fromisoformat(at).timestamp(), at)
    with closing(Database(load_settings(settings).database_url)) as database:
        database.upgrade()
        Store(database).entries.add(issuer, "Patient/p1", [entry])
    made = cohort_of(born(), *operated(), score="s-mpm", options=["--config", settings, "--ehr", NORTH])
    assert (made.row["asa"], made.flow["inputs"]["asa"]["entered"]) == (value, bool(value))


def test_the_summary_gives_the_flow_the_shares_and_the_next_command(export, out):
    write_export(export, [born(), *operated(), *operated(days=90), asa("II", when=day(-2))])
    lines = [
        " ".join(line.split()) for line in periop("cohort", export, "--score", "s-mpm", "--out", out).out.split("\n")
    ]
    assert {"Patients 1", "Operations 2", "Rows 2", "asa 50.0% 50.0%", "died_30d 0 1 1"} <= set(lines)
    assert f"Next: periop validate {out} --score s-mpm --outcome died_30d" in lines


def test_a_charts_text_does_not_become_a_formula(cohort_of):
    assert cohort_of(born(), *operated(serviceProvider={"display": "=1+1"})).row["centre"] == "'=1+1"


def test_codes_lists_a_local_disposition_which_once_mapped_tells_a_hospital_death(cohort_of, export, tmp_path):
    chart = born(), *operated(hospitalization=discharged("Died", LOCAL))
    assert any("`periop codes`" in warning for warning in cohort_of(*chart).flow["warnings"])
    listed = tmp_path / "codes.csv"
    assert periop("codes", export, "--out", listed).status == 0
    [row] = read_rows(listed)
    assert (row["resource"], row["likely"]) == ("Encounter.dischargeDisposition", "died_in_hospital")
    listed.write_text(listed.read_text().replace(",,died_in_hospital", ",died_in_hospital,"))
    (settings := tmp_path / "site.toml").write_text('code_files = ["codes.csv"]')
    assert cohort_of(*chart, options=["--config", settings]).row["died_in_hospital"] == "1"
