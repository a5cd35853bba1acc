"""Red cells given during an operation."""

import math
from collections.abc import Iterator

from fhir_mapping.evidence import Citable, cite
from fhir_mapping.resources import MedicationAdministration, Procedure
from fhir_mapping.rules.drugs import NEVER_TAKEN, drugs_in, verdict_on
from fhir_mapping.rules.operation_view import RecoveryView
from fhir_mapping.rules.presence import ROLE_OBJECTIONS, weightiest
from fhir_mapping.rules.procedures import to_its_status
from fhir_mapping.rules.view import Objection
from fhir_mapping.sources import Source
from fhir_mapping.times import HOUR, Between, as_billed
from risk_scores.findings import Finding, Rejection, State
from risk_scores.published.chae import RED_CELL_UNITS
from risk_scores.span import Span
from risk_scores.units import PACKS, Units

SOURCES = (Source.PROCEDURES, Source.ADMINISTRATIONS)
VALUE_SETS = ("red_cell_transfusion", "red_cell_product")

_MILLILITRES = Units("mL", {"L": 1000, "cc": 1})
_MILLILITRES_IN_A_PACK = Span(200, 400)
_LONGEST_OPERATION = 8 * HOUR

type _Given = tuple[Citable, Span, Objection | None]


def red_cell_units(view: RecoveryView) -> Finding:
    """One for each Procedure. Only without those are volumes looked at, since both may tell of the same packs."""
    given = list(_procedures(view))
    sources = [Source.PROCEDURES]
    if not any(objection is None or objection.in_doubt for _, _, objection in given):
        given += _volumes(view)
        sources = [source for source in SOURCES if source not in view.site.not_offered]
    malformed = view.malformed(*VALUE_SETS)
    objected = (Rejection(cite(one), *objection) for one, _, objection in given if objection)
    rejected = (*malformed, *objected)[: view.most_kept]
    if gap := view.gap(*sources):
        return gap._replace(rejected=rejected)
    certain = [(one, packs) for one, packs, objection in given if not objection]
    fewest = sum(packs.low for _, packs in certain)
    most = len(malformed) + sum(packs.high for _, packs, objection in given if not objection or objection.in_doubt)
    fewest = max(math.floor(fewest), 1) if certain else 0
    span = Span(*(min(end, RED_CELL_UNITS.limits.high) for end in (fewest, math.ceil(most))))
    evidence = tuple(cite(one) for one, _ in certain[: view.most_kept])
    return Finding(State.FOUND if most else State.NOT_RECORDED, span, evidence, rejected)


def _procedures(view: RecoveryView) -> Iterator[_Given]:
    for procedure, tags in view.chart.tagged(Procedure, "red_cell_transfusion"):
        objections = (
            _to_its_timing(view, procedure),
            to_its_status(procedure),
            ROLE_OBJECTIONS[tags["red_cell_transfusion"]],
        )
        yield procedure, Span(1, 1), weightiest(objections)


def _volumes(view: RecoveryView) -> Iterator[_Given]:
    """A drug whose Medication could not be read may be red cells."""
    for drug, to_its_name in drugs_in(view, MedicationAdministration, "red_cell_product"):
        packs = Span(1, RED_CELL_UNITS.limits.high)
        for dose in filter(None, (dosage.dose for dosage in drug.dosages)):
            unit = view.site.vocabulary.unit(dose.code or dose.unit, drug.medication_codeable_concept) or ""
            if dose.value is not None and dose.value > 0 and (conversion := _MILLILITRES.conversion(unit)):
                packs = Span(*(conversion.apply(dose.value) / volume for volume in reversed(_MILLILITRES_IN_A_PACK)))
            elif dose.value is not None and dose.value > 0 and PACKS.conversion(unit):
                packs = Span.point(dose.value)
        not_given = Objection("was not given", routine=True) if drug.status in NEVER_TAKEN else None
        for _, objection in verdict_on(drug, to_its_name, not_given or _to_its_timing(view, drug)):
            yield drug, packs, objection


def _to_its_timing(view: RecoveryView, resource: Citable) -> Objection | None:
    began = as_billed(view.day, view.ended)
    if (when := view.read_date(resource.date)) is None:
        return Objection("has no date", in_doubt=not view.is_of_another_stay(resource.encounter))
    is_timed = began.is_instant and view.ended.is_instant
    if is_timed and Between(began.start, view.ended.end).holds(when):
        return None
    has_end = view.ended.end > began.start
    if Between(began.start, view.ended.end if has_end else began.end + _LONGEST_OPERATION).overlaps(when):
        return Objection("may or may not have been given during the operation", in_doubt=True)
    return Objection("was not given during the operation", routine=True)
