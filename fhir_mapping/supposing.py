"""An operation that is on no chart: one that a clinician picks from the catalogue."""

from collections.abc import Collection

from fhir_mapping.catalogue import Kind, Match
from fhir_mapping.chart import Chart
from fhir_mapping.occasions import describing_the_operation
from fhir_mapping.operation import Mention, Operation
from fhir_mapping.resources import Concept, Patient, ServiceRequest
from fhir_mapping.rules.view import Scene
from fhir_mapping.site import Site
from fhir_mapping.stages import preoperative
from fhir_mapping.times import AsOf
from fhir_mapping.vocabulary import Recognised
from risk_scores.findings import Findings, State


def operation_of(kinds: Collection[Kind], *, partial: bool = False) -> Operation:
    """`partial` says that it has another part, of unknown kind."""
    order = ServiceRequest(status="draft", code=Concept(text="picked in the app"))
    return Operation((Mention(order, Recognised(Match(frozenset(kinds), partial=partial), by_name=False), None),), None)


def findings_of(operation: Operation, site: Site) -> Findings:
    """What the operation alone says before surgery: its class in each score, and any factor that it implies."""
    view = preoperative.view_of(Scene(Chart(Patient()), site, AsOf.replaying(0)), operation, ())
    own = describing_the_operation(view)
    every = {one: view.finding(one) for one in view.rules}
    return {one.name: finding for one, finding in every.items() if one in own or finding.state is State.FOUND}
