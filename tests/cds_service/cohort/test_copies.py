"""One resource in two versions, one person under two ids, and two exports side by side."""

import pytest

from tests.support.commands import periop
from tests.support.operated import born, cohort, day, of_patient, operated, ward, write_export
from tests.support.resources import HEART_FAILURE, concept, condition

OLD, NEW = ({"meta": {"lastUpdated": day(days)}} for days in (1, 50))
ALL_DEATHS = ["--deaths-known-until", day(99)[:10]]
FAILING = condition(HEART_FAILURE, onsetDateTime=day(-90))


def linked(to):
    return born(link=[{"type": "replaces", "other": {"reference": f"Patient/{to}"}}])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("copies", "column", "value"),
    [
        ([born(**OLD), born(deceasedDateTime=day(3), **NEW)], "died_30d", "1"),
        ([born(**NEW), born(deceasedDateTime=day(3), **OLD)], "died_30d", "0"),
        ([born(), born(deceasedDateTime=day(3))], "died_30d", "1"),
        ([born(), FAILING | NEW, FAILING | OLD | {"verificationStatus": concept("refuted")}], "heart_failure", "yes"),
    ],
    ids=["a death", "a death withdrawn", "no stamps", "a diagnosis"],
)
def test_the_newer_copy_counts_in_either_order(cohort_of, copies, column, value, order):
    assert cohort_of(*copies[::order], *operated(), options=ALL_DEATHS).row[column] == value


@pytest.mark.parametrize(("left", "status"), [([FAILING], "insufficient_data"), ([], "complete")])
def test_diagnoses_left_under_a_merged_id_are_not_good_health(cohort_of, export, monkeypatch, left, status):
    monkeypatch.setattr("cds_service.cohort.building._INPUT_TO_A_PARTITION", 500)
    others = *of_patient("p2", linked("p3")), *of_patient("p3", born(), *left), *ward(2)
    rows = cohort_of(linked("p2"), *operated(), *others).rows
    assert [row["status"] for row in rows] == ["complete", "complete", status]
    assessments = periop("assess", export, "--patient", "p1", "--as-of", day(), "--json").json["assessments"]
    assert [one["status"] for one in assessments if one["score"] == "pospom"] == [status]


def test_a_death_under_a_merged_id_is_not_survival(cohort_of):
    row = cohort_of(linked("p2"), *operated(), *of_patient("p2", born(deceasedDateTime=day(3))), options=ALL_DEATHS).row
    assert (row["died_in_hospital"], row["died_30d"]) == ("", "")


@pytest.mark.parametrize("diagnoses", ["north", "north/later"])
def test_one_exports_diagnoses_do_not_vouch_for_anothers(export, out, diagnoses):
    export.mkdir()
    north = write_export(export / "north", [born(), *operated(), FAILING])
    (export / diagnoses).mkdir(exist_ok=True)
    (north / "Condition.ndjson").rename(export / diagnoses / "Condition.ndjson")
    write_export(export / "south", of_patient("p2", born(), *operated()), without=["Condition"])
    rows = cohort(export, out).rows
    assert [(row["status"], row["heart_failure"]) for row in rows] == [("complete", "yes"), ("insufficient_data", "")]


@pytest.mark.parametrize(
    ("subject", "value"),
    [("https://ehr.example/Patient/p1/_history/2", "yes"), ("urn:uuid:p1", "yes"), ("Patient?identifier=a/b|7", "")],
)
def test_a_reference_is_followed_or_its_type_is_unread(cohort_of, subject, value):
    rows = cohort_of(born(), *operated(), FAILING | {"subject": {"reference": subject}}, *ward(1)).rows
    assert rows[-1]["heart_failure"] == value
