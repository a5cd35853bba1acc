"""What the pages show, and what they refuse."""

import json
import re

import pytest

from risk_scores.published import SCORES
from tests.support.fhir_server import refuse
from tests.support.resources import (
    AORTIC_VALVE,
    CABG,
    CANCER,
    COLECTOMY,
    HEART_FAILURE,
    KNEE_REPLACEMENT,
    ago,
    ahead,
    appointment,
    asa,
    cardiac_workup,
    concept,
    condition,
    named,
    order,
    patient,
)
from tests.support.signing import NORTH
from tests.support.whole_charts import CHARTS

PERCENTAGE = re.compile(r"\d%")


def fit():
    return order(status="active"), asa("III")


def frail():
    """POSPOM 34: the equation gives about 22%, and the card only the paper's bound."""
    return appointment(COLECTOMY), condition(HEART_FAILURE), condition(CANCER), asa("III")


@pytest.mark.parametrize("service", CHARTS)
def test_the_app_gives_the_figures_of_the_card_that_opened_it(clinic, service):
    card = clinic.card(*CHARTS[service](), service=service, server=clinic.ehr)
    figures = clinic.open(card).figures

    assert figures
    for title, figure in figures.items():
        line = next(line for line in card["detail"].splitlines() if title.rpartition(": ")[2] in line)
        assert figure.casefold() in line.casefold()


def test_several_operations_are_offered_as_a_choice(clinic):
    page = clinic.holding(*fit(), appointment(KNEE_REPLACEMENT, start=ahead(25), end=ahead(25, 2))).open()
    assert len(page.choices) == 2
    assert not page.figures

    assert "Knee replacement" in page.send(choice=page.choices[1]).text


def test_with_no_operation_one_can_be_picked_and_its_entries_reach_the_later_order(clinic):
    page = clinic.holding().open()
    assert "No operation or ICU stay was found" in page.text
    assert page.send("/choose", operation="no_such_kind").status == 422

    page = page.send("/choose", operation="colectomy").send(asa="II")
    assert "26 points" in page.text
    assert clinic.card(order(COLECTOMY)).value("asa") == "II"


def test_a_lone_operation_is_not_taken_for_granted_while_orders_could_not_be_read(clinic):
    clinic.ehr.faults["ServiceRequest"] = refuse()
    page = clinic.holding(appointment()).open()

    assert "may be missing here" in page.text
    assert not page.figures


def test_a_cancelled_operation_loses_its_figures_when_the_chart_is_read_again(clinic):
    page = clinic.holding(*fit()).open()
    clinic.holding()

    assert "no longer current" in page.send("/read").text


def test_a_patient_who_has_died_gets_no_figure(clinic):
    page = clinic.holding(patient(deceasedDateTime=ago(1)), *fit()).open()

    assert "has died" in page.text
    assert not PERCENTAGE.search(page.text)


def test_a_cards_context_for_another_patient_is_ignored(clinic):
    card = clinic.card(order())
    card["links"][0]["appContext"] = json.dumps(json.loads(card["links"][0]["appContext"]) | {"patient": "Patient/p2"})

    assert "No operation or ICU stay was found" in clinic.holding().open(card).text


def test_a_malformed_draft_leaves_the_operation_as_open_in_the_app_as_on_its_card(clinic):
    card = clinic.holding(asa("II")).card(order(), order(COLECTOMY, id="broken", occurrenceDateTime=["soon"]))
    page = clinic.open(card)

    assert "cholecystectomy + another operation" in page.text.lower()
    assert "no longer current" not in page.text
    assert page.figures["POSPOM"] in card["detail"]
    assert page.figures["POSPOM"] != clinic.open(clinic.card(order())).figures["POSPOM"]


def test_no_page_after_the_first_reads_from_the_ehr(clinic):
    page = clinic.holding(*frail()).open()
    clinic.ehr.requests.clear()
    pages = page.send(asa="IV"), page.go("/what-if").send(asa="II"), page.go("/patient"), page.go("/note")

    assert [one.status for one in pages] == [200] * 4
    assert clinic.ehr.requests == []


@pytest.mark.parametrize("typed", ["", "abc", "NaN", "inf", "-1", "700", "1,000", "7" * 5000])
def test_a_bad_age_gets_a_message_and_no_figure_and_the_other_answers_are_kept(clinic, typed):
    page = clinic.holding(order(status="active")).open().press("age-enter", age=typed, asa="II")

    assert page.status == 422
    assert 'id="age-fault"' in page.html
    assert all(figure.startswith("No figure") for figure in page.figures.values())
    assert page.fields["age"] == typed
    assert [one.input for one in clinic.service.store.entries.of(NORTH, "Patient/p1")] == ["asa"]


def test_a_form_without_the_sessions_token_is_refused(clinic):
    assert clinic.holding(*fit()).open().send(asa="V", csrf="guessed").status == 403
    assert clinic.service.store.entries.of(NORTH, "Patient/p1") == []


def test_names_and_chart_text_stay_text(clinic):
    markup = '</textarea></title><img src=x onerror="x()">'
    clinic.ehr.claims["name"] = markup
    operation = order(named(markup), status="active", category=[concept("387713003")])
    page = clinic.holding(patient(name=[{"text": markup}]), operation, asa(markup)).open().send(asa="II")

    for shown in (page, page.send(age=markup), *map(page.go, ("/what-if", "/patient", "/note", "/choose"))):
        assert "<img" not in shown.html
        assert "onerror" in shown.text


def test_a_what_if_is_marked_and_never_stored(clinic):
    page = clinic.holding(*fit()).open().go("/what-if").send(operation="colectomy", ncepod_urgency="immediate")
    assert "7 points" in page.text  # ASA III 4, high risk 2, emergency 1
    assert "Supposing: colectomy; NCEPOD urgency immediate" in page.text
    assert "As things stand: about 1.5%" in page.text

    assert "6 points" in page.send(operation="").text  # the urgency holds, and the class of the colectomy does not
    assert page.go().figures["S-MPM"] == "About 1.5%"
    assert "colectomy" not in page.go("/note").text
    assert clinic.service.store.entries.of(NORTH, "Patient/p1") == []


def test_a_part_that_is_supposed_beside_the_planned_operation_never_lowers_the_risk(clinic):
    page = clinic.holding(appointment(COLECTOMY), asa("III")).open()

    assert page.go("/what-if").send(with_operation="cholecystectomy").figures == page.figures


def test_a_refused_answer_holds_the_figure_back_on_every_page_until_it_is_cleared(clinic):
    page = clinic.holding(order(CABG, status="active"), *cardiac_workup()).open().send(creatinine="350")
    assert "EuroSCORE" not in page.go("/patient").text
    assert "the answer for creatinine was not accepted" in page.go("/note").text

    assert "EuroSCORE II" in page.go().send(creatinine="").go("/patient").text


def test_neither_card_nor_app_scores_an_organ_donor_before_heart_surgery(clinic):
    card = clinic.card(order(CABG), asa("VI"))

    assert not PERCENTAGE.search(card["summary"] + card["detail"])
    assert clinic.holding(asa("VI")).open(card).figures == {}


def test_a_what_if_equals_the_card_for_that_operation(clinic):
    page = clinic.holding(order(CABG, status="active"), *cardiac_workup()).open().go("/what-if")
    page = page.send(operation="cabg", with_operation="aortic_valve_replacement")
    risk, _ = clinic.card(order(CABG), order(AORTIC_VALVE), *cardiac_workup()).of("euroscore-ii")["risk"]

    assert page.figures["EuroSCORE II"] == f"{risk:.2%}"


def test_picture_print_out_note_and_record_give_the_cards_bound(clinic):
    page = clinic.holding(*frail()).open()
    sheet, note = page.go("/patient"), page.go("/note")
    saved = note.send(kind="RiskAssessment")

    assert "More than 7 in 100 die in hospital" in sheet.text
    assert re.search(r'<g class="sure">(.*?)</g>', sheet.html, re.DOTALL)[1].count("<use") == 7
    assert "POSPOM, death in hospital: more than 7%" in note.text
    assert "Saved to the chart" in saved.text
    assert clinic.ehr.written[0]["prediction"][0]["probabilityRange"].keys() == {"low"}
    assert "already on the chart" in saved.send(kind="RiskAssessment").text
    assert len(clinic.ehr.written) == 1


def test_a_note_that_was_read_before_the_result_changed_is_not_saved(clinic):
    page = clinic.holding(*fit()).open()
    note = page.go("/note")
    page.send(asa="IV")

    assert note.send(kind="RiskAssessment").status == 409
    assert clinic.ehr.written == []


def test_the_note_is_offered_where_the_ehr_takes_no_risk_assessment(clinic):
    clinic.ehr.faults["POST RiskAssessment"] = refuse(404)
    page = clinic.holding(*fit()).open().go("/note").send(kind="RiskAssessment")
    assert "Save the note to the chart" in page.text

    assert "Saved to the chart" in page.send(kind="DocumentReference").text


def test_without_a_write_scope_the_note_can_only_be_copied(clinic):
    clinic.ehr.granted["scope"] = "patient/*.rs"
    text = clinic.holding(*fit()).open().go("/note").text

    assert "Copy the note" in text
    assert "Save" not in text


def test_ending_the_session_closes_its_pages(clinic):
    page = clinic.holding(*fit()).open()

    assert "has ended" in page.send("/end").text
    assert page.go().status == 403


def test_every_score_has_a_calculator_that_starts_with_no_figure(clinic):
    for score in SCORES:
        page = clinic.calculator(score)
        assert (page.status, page.figures) == (200, {})
        assert len(page.send(age="70").figures) == 1


def test_the_calculator_gives_the_papers_figure(clinic):
    page = clinic.calculator("s-mpm").send(age="70", asa="IV", operation="colectomy", emergency="yes")

    assert "8 points, class III" in page.text
    assert "7 points" in page.send(emergency="no").text
    assert clinic.ehr.requests == []


@pytest.mark.parametrize("age", ["", "abc", "NaN", "-1", "12"])
def test_the_calculator_gives_no_percentage_for_a_bad_age_or_a_child(clinic, age):
    page = clinic.calculator("pospom").send(age=age, operation="colectomy", cancer="yes")

    assert not page.figures.get("POSPOM", "").endswith("%")
    assert "No figure" in page.text or "No score applies" in page.text
    assert page.fields["cancer"] == "yes"
