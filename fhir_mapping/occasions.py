"""Tell an operation or ICU stay apart from the patient's others, and say how long an entry for it holds."""

import math
from collections.abc import Sequence

from fhir_mapping.evidence import cite
from fhir_mapping.operation import Operation
from fhir_mapping.rules.classes import URGENT_DAYS
from fhir_mapping.rules.icu_view import IcuView
from fhir_mapping.rules.operation_view import OperationView
from fhir_mapping.rules.urgency import ELECTIVE, charted_urgency
from fhir_mapping.rules.view import View
from fhir_mapping.times import DAY, HOUR
from risk_scores.entries import Entries, Lapse, Occasion, Subject
from risk_scores.findings import Findings
from risk_scores.inputs import Input
from risk_scores.published.common import AGE, FEMALE
from risk_scores.settling import settled
from risk_scores.urgencies import URGENCIES

HOLDS_FOR_DAYS = 90
"""As long as an ASA class on the chart does."""


def findings_with_entries(view: View, inputs: Sequence[Input]) -> Findings:
    """Where the chart has entries, it must have been read in full first."""
    if not view.chart.entries:
        return {one.name: view.finding(one) for one in inputs}
    # An entry on urgency must be set beside the chart's in its own terms, whichever the scores use.
    every = [*inputs, *(one for one in URGENCIES if one in view.rules)]
    return settled(every, {one.name: view.finding(one) for one in every}, view.shared(_entries))


def _entries(view: View) -> Entries:
    return occasion_of(view).standing(view.chart.entries, view.entries_until)


def describing_the_operation(view: OperationView) -> list[Input]:
    """The inputs that follow from the operation alone."""
    return [one for one, rule in view.rules.items() if not rule.sources and one not in {AGE, FEMALE}]


def occasion_of(view: View) -> Occasion:
    if isinstance(view, IcuView):
        return Occasion(Subject(frozenset({"ICU stay"}), view.admitted), leeway=HOUR)
    assert isinstance(view, OperationView)
    operation, names = view.operation, _names(view.operation)
    ends = [(one.ended.end, one) for one in view.earlier_operations if one.ended]
    last_alike = max((end for end, one in ends if not names.isdisjoint(_names(one))), default=-math.inf)
    lapses = [
        Lapse(view.window_start(HOLDS_FOR_DAYS), f"was entered over {HOLDS_FOR_DAYS} days before", of_diagnoses=True)
    ]
    if last := max((end for end, one in ends if not one.gives_way), default=None):
        lapses.append(Lapse(last, "was entered before another operation"))
    too_old = f"is from before this stay and the last {URGENT_DAYS} days, and the case is not elective"
    return Occasion(
        Subject(names, view.cutoff if operation.done else None),
        leeway=DAY,
        planned_from=last_alike,
        planned_until=operation.ended.end if operation.ended else math.inf,
        lapses=tuple(lapses),
        if_not_elective=Lapse(view.window_start(URGENT_DAYS, or_this_stay=True), too_old),
        is_charted_as_not_elective=charted_urgency(view).span not in {None, ELECTIVE},
        own_inputs=frozenset(one.name for one in describing_the_operation(view)),
    )


def _names(operation: Operation) -> frozenset[str]:
    names = {kind.id for kind in operation.kinds}
    if not operation.is_recognised:
        unknown = (one for one in operation.mentions if not one.recognised or one.recognised.match.partial)
        named = (cite(each).display for one in unknown for each in one.orders or (one.resource,))
        names |= {f'"{name.casefold()}"' for name in named if name} or {"unnamed"}
    return frozenset(names)
