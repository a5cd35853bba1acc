"""Whatever is entered, in whatever order, the findings stay sound."""

from hypothesis import given
from hypothesis import strategies as st

from risk_scores.entries import Entry, Occasion, Subject
from risk_scores.findings import UNKNOWN, Finding, State
from risk_scores.published.common import ASA, EMERGENCY, URGENCY
from risk_scores.published.sort import NCEPOD_URGENCY
from risk_scores.settling import settled
from risk_scores.span import NO, YES, Span
from risk_scores.urgencies import URGENCIES

SUBJECT = Subject(frozenset({"colectomy"}), None)
INPUTS = (ASA, *URGENCIES)
NOTHING = {one.name: UNKNOWN for one in INPUTS}


def values_of(of):
    return st.integers(int(of.limits.low), int(of.limits.high)).map(Span.point)


def answers_to(inputs):
    return st.lists(st.sampled_from(inputs).flatmap(lambda of: st.tuples(st.just(of), values_of(of))), min_size=1)


def entries_of(answers):
    return [Entry(SUBJECT, of.name, span, None, None, None, at, "") for at, (of, span) in enumerate(answers)]


def findings_after(entries, charted=NOTHING):
    return settled(INPUTS, charted, Occasion(SUBJECT, leeway=0).standing(entries))


@given(answers_to(URGENCIES))
def test_the_last_word_on_urgency_stands_and_the_scores_never_disagree_on_an_emergency(answers):
    spans = {name: finding.span for name, finding in findings_after(entries_of(answers)).items()}
    last, value = answers[-1]

    assert spans[last.name] == value
    is_emergency = spans[EMERGENCY.name] == YES
    assert spans[EMERGENCY.name] in {YES, NO}
    assert URGENCY.span("emergency", "salvage").holds(spans[URGENCY.name]) == is_emergency
    assert NCEPOD_URGENCY.span("urgent", "immediate").holds(spans[NCEPOD_URGENCY.name]) == is_emergency


@given(answers_to(INPUTS))
def test_withdrawing_every_entry_gives_the_chart_back(answers):
    made = entries_of(answers)

    assert findings_after([*made, *(one._replace(withdrawn=True) for one in made)]) == NOTHING


@given(values_of(ASA), values_of(ASA))
def test_a_value_that_is_charted_after_an_entry_is_never_outside_the_result(entered, charted):
    finding = findings_after(entries_of([(ASA, entered)]), NOTHING | {ASA.name: Finding(State.FOUND, charted)})[
        ASA.name
    ]
    span = finding.span or ASA.limits

    assert span.holds(entered)
    assert span.holds(charted)
