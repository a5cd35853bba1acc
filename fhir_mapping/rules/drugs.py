"""When a drug counts."""

import math
import re
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

from fhir_mapping.chart import Chart
from fhir_mapping.reader import drug_meaning
from fhir_mapping.resources import (
    Coding,
    Concept,
    Contained,
    Drug,
    Medication,
    MedicationAdministration,
    MedicationRequest,
    MedicationStatement,
    Reference,
    codes,
    each,
)
from fhir_mapping.rules.presence import ROLE_OBJECTIONS, Verdict
from fhir_mapping.rules.view import Objection, OnOneSet, View
from fhir_mapping.shipped import Tags
from fhir_mapping.sources import Source
from fhir_mapping.times import Between

NEVER_TAKEN = frozenset({"entered-in-error", "cancelled", "draft", "not-done", "not-taken", "intended"})
_ENDED = frozenset({"completed", "stopped"})
_UNNAMED = Objection("names a Medication that could not be read", in_doubt=True)
_WHEN_NEEDED = re.compile(r"sliding|correction|\bprn\b|as needed|hyperkal", re.IGNORECASE)
_NOT_INTO_A_VEIN = re.compile(
    r"\b(?:im|sc|intramuscular\w*|subcut\w*|topical\w*|ophth\w*|eye|inhal\w*|nebul\w*|nasal\w*|infiltrat\w*)\b",
    re.IGNORECASE,
)
_NOT_INTO_A_VEIN_CODES = frozenset({"78421000", "34206005", "6064005", "54485002", "447694001", "46713006"})
"""SNOMED CT routes: intramuscular, subcutaneous, topical, ophthalmic, respiratory and nasal."""

_LIFE_OF_A_PRESCRIPTION_DAYS = 365


def unresolved_medications(chart: Chart) -> list[str]:
    """The Medications that drugs refer to without naming them, as `Medication/id`."""
    references = (
        drug.medication_reference
        for drug in chart.drugs_by_reference
        if drug.status not in NEVER_TAKEN and not (isinstance(drug, MedicationRequest) and drug.status in _ENDED)
    )
    keys = (
        chart.directory.key(one.reference, "Medication")
        for one in references
        if one and one.reference and not one.display and not one.reference.startswith("#")
    )
    return [key for key in dict.fromkeys(keys) if key not in chart.directory.medications]


def _concept(view: View, drug: Drug, reference: Reference | None, *, nested: bool = False) -> Concept:
    """All that is said of the Medication and of its ingredients, as one concept."""
    if reference is None:
        return Concept()
    directory = view.chart.directory
    medication: Medication | Contained | None = next(
        (one for one in each(drug.contained) if reference.reference == f"#{one.id}"), None
    ) or directory.follow(reference, Medication, directory.medications)
    parts = [Concept(text=reference.display)]
    if medication:
        if isinstance(medication.code, Concept):
            parts.append(medication.code)
        if isinstance(medication, Medication):  # some EHRs keep a drug's name and its local codes here
            parts.append(Concept(tuple(Coding(one.system, one.value) for one in each(medication.identifier))))
        parts += (
            ingredient.item_codeable_concept or _concept(view, drug, ingredient.item_reference, nested=True)
            for ingredient in (() if nested else each(medication.ingredient))
        )
    codings = tuple(coding for part in parts for coding in each(part.coding))
    return Concept(codings, " ".join(part.text for part in parts if part.text) or None)


def drugs_in[T: Drug](view: View, kind: type[T], value_set: str) -> Iterator[tuple[T, Objection | None]]:
    """Those in the value set, and those that cannot be told not to be."""
    for drug, tags in view.chart.tagged(kind, value_set):
        yield drug, ROLE_OBJECTIONS[tags[value_set]]
    for other, named in view.shared(_of_interest_by_reference):
        if isinstance(other, kind) and (named is None or value_set in named):
            yield other, ROLE_OBJECTIONS[named[value_set]] if named else _UNNAMED


def _of_interest_by_reference(view: View) -> list[tuple[Drug, Tags | None]]:
    """The drugs whose Medication is in some value set, or has no name and so no tags."""
    known: dict[object, Tags | None] = {}
    found = []
    for drug in view.chart.drugs_by_reference:
        if (reference := drug.medication_reference) is None:
            continue
        key = id(drug) if drug.contained else (reference.reference, reference.display)
        if key not in known:
            concept = _concept(view, drug, reference)
            known[key] = drug_meaning(view.site.vocabulary, concept) if concept.display else None
        if (tags := known[key]) or tags is None:
            found.append((drug, tags))
    return found


def verdict_on(drug: Drug, to_its_name: Objection | None, to_its_use: Objection | None) -> Iterator[Verdict]:
    """None at all for a drug with no name that would not count whatever it is."""
    if not (to_its_use and not to_its_use.in_doubt):
        yield drug, to_its_name or to_its_use
    elif to_its_name is not _UNNAMED:
        yield drug, to_its_use


def given_during(view: View, drug: Drug) -> Between:
    """With no date, at any time."""
    began, ended = view.read_date(drug.date), view.read_date(drug.period.end)
    if began is None:
        return Between(-math.inf)
    return Between(began.start, ended.end if ended else math.inf if drug.status == "in-progress" else began.end)


def to_its_route(drug: Drug) -> Objection | None:
    routes = filter(None, (dosage.route for dosage in drug.dosages))
    is_another = any(
        codes(one) & _NOT_INTO_A_VEIN_CODES or _NOT_INTO_A_VEIN.search(one.display or "") for one in routes
    )
    return Objection("is not given into a vein") if is_another else None


def _to_its_being_taken(view: View, drug: Drug) -> Objection | None:
    if drug.status in NEVER_TAKEN or (isinstance(drug, MedicationRequest) and drug.do_not_perform):
        return Objection("was not given", routine=True)
    if (began := view.read_date(drug.date)) and view.is_later(began):
        return view.too_late("began")
    if any(
        one.as_needed_boolean or one.as_needed_codeable_concept or _WHEN_NEEDED.search(one.text or "")
        for one in drug.dosages
    ):
        return None if isinstance(drug, MedicationAdministration) else Objection("is given only when needed")
    return None


def _to_its_being_current(view: View, drug: Drug, days: float) -> Objection | None:
    """In hindsight, a status tells of today and not of then."""
    began, ended = view.read_date(drug.date), view.read_date(drug.period.end)
    if ended and ended.end < view.cutoff and drug.status != "active":
        return Objection("has ended", routine=True)
    if drug.status in _ENDED and not ended:
        may_have_run = not view.as_of.live and (began is None or began.end >= view.window_start(days))
        return (
            Objection("has ended, before or after that time", in_doubt=True)
            if may_have_run
            else Objection("has ended", routine=True)
        )
    if drug.status == "on-hold":
        return Objection("is on hold", in_doubt=True)
    return Objection("has no date", in_doubt=True) if began is None and view.in_hindsight else None


@dataclass(frozen=True, slots=True)
class StandingDrug(OnOneSet):
    """A drug that the patient takes from day to day."""

    sources: tuple[Source, ...] = (Source.PRESCRIPTIONS, Source.MEDICATION_LIST)

    def verdicts(self, view: View) -> Iterator[Verdict]:
        for kind in (MedicationRequest, MedicationStatement):
            for drug, to_its_name in drugs_in(view, kind, self.value_set):
                yield from verdict_on(drug, to_its_name, self._to_its_use(view, drug))

    def _to_its_use(self, view: View, drug: Drug) -> Objection | None:
        objection = _to_its_being_taken(view, drug) or _to_its_being_current(view, drug, _LIFE_OF_A_PRESCRIPTION_DAYS)
        if objection and not objection.in_doubt:
            return objection
        category = codes(drug.category)
        if "inpatient" in category:
            return Objection("is ordered for the ward only")
        stay = view.stays.of(drug.encounter) if isinstance(drug, MedicationRequest) and not category else None
        if stay and stay.is_in_hospital:
            return Objection("was ordered in hospital, and may be for the ward only", in_doubt=True)
        return objection


@dataclass(frozen=True, slots=True)
class Infusion(OnOneSet):
    """A drug that is running into a vein, or was within the last `days`."""

    _: KW_ONLY
    days: float
    sources: tuple[Source, ...] = (Source.ADMINISTRATIONS, Source.PRESCRIPTIONS)

    def verdicts(self, view: View) -> Iterator[Verdict]:
        for kind in (MedicationAdministration, MedicationRequest):
            for drug, to_its_name in drugs_in(view, kind, self.value_set):
                yield from verdict_on(
                    drug, to_its_name, _to_its_being_taken(view, drug) or self._to_its_use(view, drug)
                )

    def _to_its_use(self, view: View, drug: Drug) -> Objection | None:
        if objection := to_its_route(drug):
            return objection
        began, ended = view.read_date(drug.date), view.read_date(drug.period.end)
        running = not ended and drug.status in {"in-progress", "active"}
        if (last := ended or began) is None:
            return None if running and not view.in_hindsight else Objection("has no date", in_doubt=True)
        if last.end < view.window_start(self.days, or_this_stay=running):
            return Objection("is from an earlier time", routine=True)
        if began and view.may_be_later(began):
            return Objection("may be part of the operation or its anaesthetic")
        return _to_its_being_current(view, drug, self.days) if isinstance(drug, MedicationRequest) else None
