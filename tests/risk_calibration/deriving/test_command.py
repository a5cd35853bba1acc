"""`periop derive`, its report, and its file in the other commands and on the card."""

import json
import math

import numpy as np
import polars as pl
import pytest

pytest.importorskip("optbinning", reason="derive needs Python 3.14, for OptBinning")

from cds_service import api
from cds_service.settings import load_settings
from risk_calibration.deriving import Plan, derive
from tests.support import resources as made
from tests.support.browser import chromium, page, serious_faults  # noqa: F401
from tests.support.commands import periop
from tests.support.hooks import Card, request_for
from tests.support.planted import deaths, from_s_mpm, planted

NAMED = "--outcome", "died", "--method", "pospom", "--features", "asa,emergency"


@pytest.fixture
def file(derivation, tmp_path):
    derivation.save(tmp_path / "score.json")
    return tmp_path / "score.json"


@pytest.fixture
def csv(table, tmp_path):
    table.write_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


def points_for(file, **values):
    features = {each["name"]: each for each in json.loads(file.read_text("utf-8"))["features"]}
    return sum(
        each["points"][
            np.digitize(values[name], each["edges"]) if "edges" in each else each["levels"].index(values[name])
        ]
        for name, each in features.items()
    )


def risk_for(file, points):
    equation = json.loads(file.read_text("utf-8"))["equation"]
    return pytest.approx(1 / (1 + math.exp(-equation["intercept"] - equation["slope"] * points)))


def test_the_file_scores_a_patient_and_an_unknown_feature_gives_a_range(file):
    patient = {"age": 81, "albumin": 2.9, "asa": "III", "emergency": "yes", "marker": 0.1}
    typed = [f"{name}={value}" for name, value in patient.items()]
    whole, without_age = (periop("score", file, *given, "--json").json for given in (typed, typed[1:]))
    points = points_for(file, **patient)
    assert (whole["points"], whole["risk"][0]) == ([points, points], risk_for(file, points))
    assert (without_age["status"], without_age["missing"]) == ("range", ["age"])


def test_validate_gives_the_files_own_figures_on_the_held_out_rows(derivation, table, file, tmp_path):
    table.filter(~derivation.material.rows.training).write_csv(held_out := tmp_path / "held-out.csv")
    found = periop("validate", held_out, "--score", file, "--outcome", "died", "--json").json
    names = "n", "deaths", "auc", "brier", "citl", "slope"
    assert [found[name] for name in names] == pytest.approx([derivation.file.performance[name] for name in names])


def test_update_fits_the_file_to_patients_who_fare_otherwise(file, tmp_path):
    later = planted(6000, 1, seed=12).filter((pl.col("died") == 1) | (pl.int_range(pl.len()) % 2 == 0))
    later.write_csv(table := tmp_path / "later.csv")
    common = table, "--score", file, "--outcome", "died"
    assert periop("update", *common, "--method", "intercept", "--out", tmp_path / "update.json").status == 0
    before, after = (
        periop("validate", *common, *more, "--json").json for more in ((), ("--update", tmp_path / "update.json"))
    )
    assert before["citl"] == pytest.approx(math.log(2), abs=0.25)  # half the survivors are gone
    assert after["citl"] == pytest.approx(0, abs=1e-3)


def _export(folder):
    """Made-up gallbladder operations, with deaths that follow age and heart failure. The first 40 are children's."""
    random, day = np.random.default_rng(9), made.ago(200)
    ages, has_failure = random.integers(30, 95, 900), random.random(900) < 0.3
    ages[:40] = 10
    lines = []
    for number, died in enumerate(deaths(random, 0.07 * (ages - 60) + 1.8 * has_failure - 2.6)):
        who = made.patient(int(ages[number]), id=f"p{number}", deceasedDateTime=made.ago(195) if died else None)
        own = {"subject": made.reference(who)}
        lines += who, made.stay(made.ago(201), made.ago(198), **own), made.procedure(made.CHOLECYSTECTOMY, day, **own)
        lines += [made.condition(made.HEART_FAILURE, recordedDate=made.ago(400), **own)] * int(has_failure[number])
    folder.mkdir()
    (folder / "all.ndjson").write_text("".join(json.dumps(each) + "\n" for each in lines), "utf-8")
    return folder


def test_a_cohort_is_taken_unchanged_and_its_score_is_served_on_the_card_as_local(tmp_path):
    cohort, file = tmp_path / "cohort.csv", tmp_path / "ours.json"
    options = "--score", "pospom", "--all-inputs", "--deaths-known-until", made.ago(1)[:10], "--workers", 1
    assert periop("cohort", _export(tmp_path / "export"), *options, "--out", cohort).status == 0

    run = periop("derive", cohort, "--outcome", "died_30d", "--out", file, "--id", "ours", "--title", "Ours", "--json")
    assert set(run.json["features"]) == {"age", "heart_failure"}
    assert set(run.json["importances"]) == {"age", "heart_failure"}  # nothing else was even tried
    assert run.json["n"] == 860
    assert "Comparing models" in run.err

    (config := tmp_path / "periop.toml").write_text('[[derived_scores]]\nfile = "ours.json"\npatients_of = "pospom"\n')
    request = request_for(made.patient(80), made.order(), made.condition(made.HEART_FAILURE))
    [card] = map(Card, api.cards(request, settings=load_settings(config)))
    points = points_for(file, age=80, heart_failure="yes")
    assert (card.of("ours")["points"], card.of("ours")["risk"][0]) == ([points, points], risk_for(file, points))
    assert "Ours (local score)" in card["detail"]


def test_the_command_prints_the_points_and_the_same_seed_writes_the_same_file(csv, tmp_path):
    runs = [
        periop("derive", csv, *NAMED, "--out", tmp_path / f"{n}.json", "--seed", seed)
        for n, seed in enumerate((1, 1, 2))
    ]
    first, again, other = ((tmp_path / f"{n}.json").read_bytes() for n in range(3))
    assert first == again != other
    assert all(words in runs[0].out for words in ("POSPOM's method", "21 to under 26 years", "AUPR", "Caution"))


@pytest.mark.parametrize(
    ("options", "message"),
    [(("--id", "s-mpm"), "a published score"), (("--id", "Our Score"), "small letters"), (("--set", "age"), "NAME=")],
)
def test_a_mistake_is_told_and_nothing_is_written(csv, tmp_path, options, message):
    run = periop("derive", csv, "--outcome", "died", "--out", tmp_path / "score.json", *options)
    assert (run.status, message in run.err, "Comparing" in run.err) == (1, True, False)
    assert list(tmp_path.iterdir()) == [csv]


def test_the_table_is_never_written_over(csv):
    before = csv.read_bytes()
    assert periop("derive", csv, *NAMED, "--out", csv).status == 1
    assert csv.read_bytes() == before


def test_the_report_is_one_accessible_page_with_its_five_plots(derivation, page):  # noqa: F811
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(derivation.report())
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert f"{derivation.auc:.3f}" in page.inner_text("body")
    assert [url for url in requests if not url.startswith("data:")] == []
    assert serious_faults(page) == {}


def test_a_tables_text_stays_text_in_the_report():
    table = from_s_mpm(4000, seed=1, intercept=-6).with_columns(pl.col("operation") + "<script>")
    html = derive(table, "died", Plan(method="s-mpm", features=["asa"], procedure="operation", title="<b>")).report()
    assert "high 0&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<b>" not in html
