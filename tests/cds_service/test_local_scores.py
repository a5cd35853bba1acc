"""A hospital's updates and derived scores, from the settings to the card."""

import math

import pytest

from cards.alerts import band_of
from cds_service.checks import check_before_serving
from cds_service.settings import DerivedFile, load_settings
from risk_scores import InputError
from risk_scores.local import Feature
from tests.support.commands import periop
from tests.support.hooks import call, templates
from tests.support.local_files import derived, saved, update
from tests.support.resources import (
    AORTIC_VALVE,
    CABG,
    COLECTOMY,
    ago,
    asa,
    cardiac_workup,
    concept,
    condition,
    lvef,
    named,
    order,
    outcome,
    patient,
    prescription,
    procedure,
    stay,
)

LOGISTIC = "euroscore-logistic"
CABG_LOGIT = -4.789594 + 12 * 0.0666354  # a man of 70 with no other factor
OTHER_THAN_CABG = 0.5420364
COPD = "J44.9"
INSULIN = prescription("insulin glargine")
POSTOP = "postop-patient-view"


def expit(logit):
    return 1 / (1 + math.exp(-logit))


@pytest.fixture
def files(tmp_path):
    """The settings that name these updates, and these pairs of a derived score and whose patients it is for."""

    def settings(*contents):
        pairs = [one for one in contents if isinstance(one, tuple)]
        return {
            "update_files": tuple(saved(tmp_path, one) for one in contents if one not in pairs),
            "derived_scores": tuple(DerivedFile(file=saved(tmp_path, one), patients_of=like) for one, like in pairs),
        }

    return settings


def transfused(day):
    period = {"start": ago(day, hours=3), "end": ago(day)}
    return procedure(COLECTOMY, None, performedPeriod=period), procedure("116863004", ago(day, hours=1))


def test_the_card_gives_the_local_figure_with_its_period_beside_the_published_one(files):
    chart, own = (order(CABG), *cardiac_workup()), update(shift=-1)
    card, plain = call(*chart, **files(own)), call(*chart)
    assert card.of(LOGISTIC)["local"]["risk"] == pytest.approx([expit(CABG_LOGIT - 1)] * 2)
    assert card.of(LOGISTIC)["local"]["version"] == own.version
    assert card.of(LOGISTIC) == plain.of(LOGISTIC) | {"local": card.of(LOGISTIC)["local"]}
    [line] = [line for line in card["detail"].splitlines() if "Logistic EuroSCORE" in line]
    assert "1.82%" in line
    assert "Local figure (2019-2021): 0.68%, about 7 in 1,000." in line
    assert "ocal" not in plain["detail"]


def test_the_first_line_gives_the_leading_scores_local_figure(files):
    card = call(order(COLECTOMY), **files(update("pospom", shift=-1)))  # 26 points
    assert card["summary"].startswith("Risk of death in hospital: 2.3% (POSPOM; local 0.87%) for ")


@pytest.mark.parametrize(
    ("operations", "subgroup"),
    [
        ([CABG], "cabg"),
        ([AORTIC_VALVE], "avr"),
        ([AORTIC_VALVE, CABG], "avr_cabg"),
        ([AORTIC_VALVE, named("heart valve replacement")], "avr"),
        ([named("aortic valve repair")], "other"),
        ([AORTIC_VALVE, named("mitral valve repair")], "other"),
        ([named("Bentall procedure")], "other"),
        ([named("heart valve replacement")], None),
        ([CABG, named("aortic valve surgery")], None),
        ([CABG, "unknown"], None),
    ],
)
def test_a_subgroups_update_is_used_only_where_the_operation_is_certain_to_be_of_it(
    tmp_path_factory, operations, subgroup
):
    updates = [update(subgroup=name) for name in ("cabg", "avr", "avr_cabg", "other")]
    paths = tuple(saved(tmp_path_factory.getbasetemp(), one) for one in updates)
    unknown = {"code": named("zzyzx"), "category": [concept("387713003")]}
    orders = [order(**unknown) if one == "unknown" else order(one) for one in operations]
    assert call(*orders, update_files=paths).of(LOGISTIC).get("local", {}).get("subgroup") == subgroup


def test_a_subgroup_takes_its_own_effect_and_the_rest_take_the_update_for_all(files):
    by_subgroup = update(shift=0, changed={"other_than_isolated_cabg": 0}, subgroup_effects={"cabg": 0, "avr": -0.4})
    settings = files(update(shift=-2), by_subgroup)
    valve, other = (call(order(code), *cardiac_workup(), **settings) for code in (AORTIC_VALVE, named("maze")))
    assert valve.of(LOGISTIC)["local"]["risk"][0] == pytest.approx(expit(CABG_LOGIT - 0.4))
    assert "Local figure (isolated AVR, 2019-2021)" in valve["detail"]
    assert other.of(LOGISTIC)["local"]["risk"][0] == pytest.approx(expit(CABG_LOGIT + OTHER_THAN_CABG - 2))


def test_a_local_figure_can_warn_and_raises_the_band(files):
    chart = (order(CABG), *cardiac_workup())
    card, plain = call(*chart, **files(update(shift=2))), call(*chart)
    assert (card["indicator"], plain["indicator"]) == ("warning", "info")
    assert "higher by local Logistic EuroSCORE" in card["summary"]
    assert (band_of(card), band_of(plain)) == ((4, 4), (2, 2))  # 12%, and 3.1% by POSPOM


def test_a_low_local_figure_neither_silences_a_warning_nor_hides_a_card(files):
    chart = (order(COLECTOMY, status="active"), condition("I50.9"), asa(1))  # POSPOM gives 7.4%
    lower = files(*(update(score, shift=-5) for score in ("pospom", "s-mpm", "sort")))
    card = call(*chart, service="preop-patient-view", **lower)
    assert card["indicator"] == "warning"
    assert band_of(card) == band_of(call(*chart, service="preop-patient-view"))


def test_a_high_local_figure_shows_a_card_that_the_least_risk_would_hold_back(files):
    chart, service = (patient(25), order(status="active"), asa(1)), "preop-patient-view"
    assert call(*chart, service=service, **files(update("pospom", shift=0))) is None
    assert "; local " in call(*chart, service=service, **files(update("pospom", shift=5)))["summary"]


def test_a_chart_that_was_not_read_gives_no_local_figure(files):
    unread = {"Condition": outcome("error", "exception")}
    card = call(order(COLECTOMY), prefetch=unread, **files(update("pospom"), (derived(), "pospom")))
    assert [card.of(name)["status"] for name in ("pospom", "made-up")] == ["insufficient_data"] * 2
    assert "local" not in card.of("pospom")
    assert "Local figure" not in card["detail"]


def test_an_update_of_a_score_that_is_not_of_death_names_its_column_and_never_warns(files):
    card = call(order(COLECTOMY), asa(1), **files(update("rcri", shift=2, outcome="mace")))
    assert 'Local figure (2019-2021, fitted on "mace")' in card["detail"]
    assert card["indicator"] == "info"


def test_chaes_points_get_a_probability_from_a_local_fit(files):
    card = call(*transfused(1), service=POSTOP, **files(update("chae-1week", shift=-3)))
    assessment = card.of("chae-1week")
    assert "risk" not in assessment
    assert assessment["local"]["risk"] == pytest.approx([expit(points - 3) for points in assessment["points"]])
    assert "Local figure (2019-2021)" in card["detail"]


def test_the_icu_card_gives_the_local_figure_as_the_study_reckoned_it(files):
    icu = stay(ago(hours=5), type=[concept("305351004")])
    settings = files(update("saps3", shift=-1), (derived(Feature("female", (0, 1), levels=("no", "yes"))), "saps3"))
    card = call(icu, service="icu-patient-view", **settings)
    points = card.of("saps3")["study_points"][0]
    assert card.of("saps3")["local"]["study_risk"][0] == pytest.approx(
        expit(-33.6659 + 7.3068 * math.log(points + 20.5958))
    )
    assert all(part in card["detail"] for part in ("if nothing is taken as normal", "Made-up score (local score)"))


def test_a_derived_score_is_marked_as_local_and_neither_leads_nor_warns(files):
    own = derived(title="Ours [x](https://example.org) <b>")
    card = call(order(), asa(3), condition(COPD), **files((own, "s-mpm")))
    assert (card.of("made-up")["points"], card.of("made-up")["version"]) == ([8, 8], own.version)
    assert (
        r"**Ours \[x\]\(https:\//example.org) &lt;b> (local score)**, death within 30 days: **14%**" in card["detail"]
    )
    assert ("POSPOM" in card["summary"], card["indicator"]) == (True, "info")


def test_a_derived_score_is_only_for_the_patients_that_the_settings_name(files):
    assert call(order(CABG), **files((derived(), "s-mpm"))).of("made-up")["status"] == "not_applicable"


def test_a_class_that_a_derived_score_never_saw_keeps_its_row_for_the_others(files):
    detail = call(order(), **files((derived(), "s-mpm")))["detail"]
    [row] = [line for line in detail.splitlines() if line.startswith("| V |")]
    assert "more than 10%" in row
    assert row.endswith("|  |")


def test_a_derived_score_brings_its_own_searches_codes_and_windows(files, server):
    own = derived(Feature("lvef", (4, 0), edges=(40,)), Feature("poor_mobility", (0, 3), levels=("no", "yes")))
    settings = files((own, "chae-1week"))
    assert "10230-1" in templates(POSTOP, **settings)["observations"]
    assert "10230-1" not in templates(POSTOP)["observations"]
    chart = (*transfused(1), lvef(30, when=ago(300)), condition("Z99.3"))
    assert call(*chart, service=POSTOP, server=server, **settings).of("made-up")["points"] == [7, 7]


def test_a_derived_score_reads_drugs_that_no_published_score_of_its_card_does(files, server):
    settings = files((derived(Feature("diabetes_on_insulin", (0, 4), levels=("no", "yes"))), "chae-1week"))
    chart = (*transfused(1), condition("E11.9"))
    for source in (None, server):
        cards = (call(*chart, *drugs, service=POSTOP, server=source, **settings) for drugs in ([], [INSULIN]))
        assert [card.of("made-up")["points"] for card in cards] == [[0, 0], [4, 4]]


def test_a_derived_score_can_be_updated(files):
    card = call(order(), asa(3), **files((derived(), "pospom"), update(derived().score, shift=1)))
    assert card.of("made-up")["local"]["risk"][0] == pytest.approx(expit(-5 + 0.4 * 5 + 1))


@pytest.mark.parametrize(
    ("updates", "derived_scores", "cause"),
    [
        ([update(score_version=0)], [], "version 0 of euroscore-logistic"),
        ([update(coefficients=update("pospom").coefficients)], [], "no euroscore-logistic term"),
        ([update(derived().score)], [], "no score in use called 'made-up'"),
        ([update("surgical-apgar")], [], "optional_scores"),
        ([update("s-mpm", outcome="died_in_hospital")], [], "s-mpm is for death within 30 days"),
        ([update("saps3", subgroup="cabg")], [], "only before heart surgery"),
        ([update("s-mpm", subgroup="other")], [], "only before heart surgery"),
        ([update(subgroup="mitral")], [], "Choose from: cabg, avr, avr_cabg, other"),
        ([update(), update(shift=-2)], [], "already updates euroscore-logistic for all patients"),
        ([update(subgroup="avr"), update(subgroup_effects={"cabg": 0, "avr": 1})], [], "for the subgroup avr"),
        ([derived()], [], r"belongs under \[\[derived_scores"),
        ([], [update()], "belongs under update_files"),
        ([], [derived(), derived(rows=9000)], "Another derived score has the id"),
        ([], [derived(Feature("frailty", (0, 1), edges=(4,)))], "does not read these from a chart: frailty"),
        ([], [derived(Feature("gcs", (1, 0), edges=(9,)))], "preop card, which does not read these from a chart: gcs"),
    ],
)
def test_a_file_that_cannot_be_served_stops_start_up_with_its_name_and_the_cause(
    tmp_path, updates, derived_scores, cause
):
    lines = [f"update_files = {[saved(tmp_path, one).name for one in updates]}"]
    lines += (
        f"[[derived_scores]]\nfile = '{saved(tmp_path, one).name}'\npatients_of = 'sort'" for one in derived_scores
    )
    (config := tmp_path / "periop.toml").write_text("\n".join(lines), "utf-8")
    with pytest.raises(InputError, match=f"{[*updates, *derived_scores][-1].version}.json: .*{cause}"):
        check_before_serving(load_settings(config), no_auth=True)


def test_check_names_each_version_or_the_file_that_is_missing(tmp_path):
    path, config = saved(tmp_path, update()), tmp_path / "periop.toml"
    config.write_text(f"update_files = ['{path.name}']", "utf-8")
    assert update().version in periop("check", "--config", config).out
    path.unlink()
    run = periop("check", "--config", config)
    assert run.status
    assert "No such file" in " ".join(run.out.split())
