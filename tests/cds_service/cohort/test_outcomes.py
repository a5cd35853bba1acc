"""Who died, who survived, and of whom that is not known."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.operated import born, cohort, day, discharged, operated, write_export
from tests.support.resources import COLECTOMY, ago, procedure, stay

HOME, DIED = {"hospitalization": discharged("home")}, {"hospitalization": discharged("exp")}


def seen(days, **fields):
    return stay(day(days), day(days, 1), kind="AMB", **fields)


def outcomes(made):
    """In hospital, within 7 days and within 30, with a dash for unknown."""
    return "".join(made.row[name] or "-" for name in ("died_in_hospital", "died_7d", "died_30d"))


CASES = {
    "follow-up that ends at discharge": ({}, operated(until=5), "0--"),
    "follow-up that ends between the horizons": ({}, [*operated(), seen(29)], "00-"),
    "seen on the last day": ({}, [*operated(), seen(30)], "000"),
    "a visit that was only planned": ({}, [*operated(), seen(40, status="planned")], "0--"),
    "still in hospital": ({}, operated(until=None), "---"),
    "a death after discharge": ({"deceasedDateTime": day(12)}, operated(), "001"),
    "a death on day 7": ({"deceasedDateTime": day(7, 12)}, operated(), "011"),
    "a death on day 31": ({"deceasedDateTime": day(31)[:10]}, operated(), "000"),
    "a death at home on the day of discharge": ({"deceasedDateTime": day(5)[:10]}, operated(**HOME), "011"),
    "a death that only the disposition tells": ({}, operated(**DIED), "111"),
    "a death that only its date tells": ({"deceasedDateTime": day(5)}, operated(), "111"),
    "a death in hospital after both horizons": ({}, operated(until=45, **DIED), "100"),
    "a death in a later stay": ({}, [*operated(**HOME), stay(day(20), day(22), **DIED)], "001"),
    "a death with no date": ({"deceasedBoolean": True}, operated(), "---"),
    "a death with no date, after a visit": ({"deceasedBoolean": True}, [*operated(), seen(40)], "000"),
    "a death in the year of the operation": ({"deceasedDateTime": "2024"}, operated(**HOME), "0--"),
    "a death on the ward after theatre": ({}, [*operated(until=0.2), stay(day(0.2), day(9), **DIED)], "101"),
    "a death years on, inside an Encounter that was never closed": (
        {"deceasedDateTime": day(600)},
        [*operated(), stay(day(-900), day(607), kind="EMER")],
        "000",
    ),
    "the operation's own Encounter never closed": ({"deceasedDateTime": day(600)}, operated(until=607), "-00"),
    "a death on a day of discharge given as midnight": ({"deceasedDateTime": day(5, 3)}, operated(until=4.625), "111"),
    "a death minutes after the stay was closed": ({"deceasedDateTime": day(5, 0.2)}, operated(), "-11"),
    "a disposition that the date of death contradicts": ({"deceasedDateTime": day(2)}, operated(**HOME), "-11"),
    "a death flagged in text": ({"deceasedBoolean": "true"}, operated(), "---"),
    "no Encounter": ({}, [procedure(COLECTOMY, day())], "---"),
}


@pytest.mark.parametrize(("death", "chart", "expected"), CASES.values(), ids=CASES)
def test_an_outcome_is_known_only_where_the_chart_shows_it(cohort_of, death, chart, expected):
    assert outcomes(cohort_of(born(**death), *chart)) == expected


@settings(max_examples=20)
@given(left=st.integers(1, 40), died=st.none() | st.integers(0, 40))
def test_outcomes_follow_from_the_days_of_discharge_and_death(tmp_path_factory, left, died):
    death = {} if died is None else {"deceasedDateTime": day(died, 4)}
    in_hospital = died is not None and died < left
    chart = born(**death), *operated(until=died + 0.5 if in_hospital else left)
    folder = tmp_path_factory.mktemp("outcomes")
    within = (("0" if left >= days else "-") if died is None else str(int(died <= days)) for days in (7, 30))
    made = cohort(write_export(folder / "export", chart), folder / "cohort.csv")
    assert outcomes(made) == f"{in_hospital:d}{''.join(within)}"


@pytest.mark.parametrize(("until", "expected"), [(6, "0--"), (7, "00-"), (29, "00-"), (30, "000")])
def test_complete_death_records_show_survival_up_to_their_last_day(cohort_of, until, expected):
    assert outcomes(cohort_of(born(), *operated(), options=["--deaths-known-until", day(until)[:10]])) == expected


def test_complete_death_records_do_not_date_an_undated_death(cohort_of):
    made = cohort_of(born(deceasedBoolean=True), *operated(**HOME), options=["--deaths-known-until", day(99)[:10]])
    assert outcomes(made) == "0--"


@pytest.mark.parametrize(
    ("operation", "expected"), [(ago(10), "-0-"), ("2180-01-05T09:00:00Z", "-00")], ids=["real dates", "shifted dates"]
)
def test_records_reach_beyond_today_only_where_the_charts_dates_do(cohort_of, operation, expected):
    made = cohort_of(born(), procedure(COLECTOMY, operation), options=["--deaths-known-until", date(2200, 1, 1)])
    assert outcomes(made) == expected


def test_with_an_encounter_that_cannot_be_read_silence_is_not_survival(cohort_of):
    fatal = stay(day(5), day(20), **DIED) | {"period": "malformed"}
    assert outcomes(cohort_of(born(), *operated(), fatal, options=["--deaths-known-until", day(99)[:10]])) == "---"


def test_an_operation_dated_after_the_death_is_counted_and_left_out(cohort_of):
    flow = cohort_of(born(deceasedDateTime=day(10)), *operated(), *operated(days=50)).flow
    assert flow["left_out"] == {"dated after the patient's death": 1}
    assert flow["outcomes"]["died_30d"] == {"died": 1, "survived": 0, "unknown": 0}
