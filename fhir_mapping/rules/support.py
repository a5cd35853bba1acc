"""When the patient was ventilated or sedated, around an ICU admission."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fhir_mapping.evidence import Citable
from fhir_mapping.resources import MedicationAdministration, Observation, Procedure
from fhir_mapping.rules.drugs import NEVER_TAKEN, drugs_in, given_during
from fhir_mapping.rules.icu_view import IcuView
from fhir_mapping.rules.observations import candidates
from fhir_mapping.rules.procedures import to_its_status
from fhir_mapping.shipped import Role
from fhir_mapping.times import DAY, HOUR, Between, as_billed

VENTILATION_SETS = ("invasive_ventilation", "non_invasive_ventilation")

_SEDATION_WEARS_OFF = 2 * HOUR


class Support(NamedTuple):
    resource: Citable
    during: Between
    certain: bool

    def covers(self, instant: float) -> bool:
        return self.during.start <= instant <= self.during.end


def ventilation(view: IcuView) -> list[Support]:
    """A mask is never certain, nor is what followed an entry that has no end."""
    spells = [*_ventilation_procedures(view), *_ventilation_observed(view)]
    return [one for one in spells if one.during.start <= view.nearby.end and one.during.end >= view.nearby.start]


def _ventilation_procedures(view: IcuView) -> Iterator[Support]:
    for value_set in VENTILATION_SETS:
        for procedure, tags in view.chart.tagged(Procedure, value_set):
            objection = to_its_status(procedure)
            began, ended = view.read_date(procedure.date), view.read_date(procedure.end)
            if tags[value_set] is Role.EXCLUDE or (objection and not objection.in_doubt):
                continue
            under_way = procedure.status == "in-progress"
            if began is None:
                has_ended_before = ended and ended.end < view.nearby.start
                if under_way or not (has_ended_before or view.is_of_another_stay(procedure.encounter)):
                    yield Support(procedure, view.window, certain=False)
                continue
            if view.known.precedes(began):
                continue
            began = as_billed(began, ended)
            is_invasive = value_set == "invasive_ventilation" and tags[value_set] is Role.INCLUDE
            certain = is_invasive and not objection and began.is_instant
            if ended or under_way:
                yield Support(procedure, Between(began.start, ended.end if ended else math.inf), certain)
            else:
                yield Support(procedure, Between(began.start, began.end + HOUR), certain)
                yield Support(procedure, Between(began.start, began.end + DAY), certain=False)


def _ventilation_observed(view: IcuView) -> Iterator[Support]:
    """Such as an oxygen device charted as a tube, which a site's answer codes can say."""
    for value_set in VENTILATION_SETS:
        if view.chart.tagged(Observation, value_set):
            for one in candidates(view, value_set)[0]:
                if not one.is_void and one.when.is_instant and not view.known.precedes(one.when):
                    around = Between(one.when.start - HOUR / 2, one.when.start + HOUR / 2)
                    yield Support(one.observation, around, certain=value_set == "invasive_ventilation")


def anaesthetics(view: IcuView) -> list[Support]:
    """A patient in theatre is often ventilated, and the ICU's own chart does not say so."""
    return [
        Support(one.mentions[0].resource, Between(began.start, max(began.end, one.ended.end)), certain=False)
        for one in view.past
        if one.when and one.ended and (began := as_billed(one.when, one.ended)).end - began.start < 2 * DAY
    ]


def sedation(view: IcuView) -> list[Support]:
    spells = []
    for drug, objection in drugs_in(view, MedicationAdministration, "sedative"):
        start, end = given_during(view, drug)
        if math.isfinite(start) and drug.status not in NEVER_TAKEN and not (objection and not objection.in_doubt):
            spells.append(Support(drug, Between(start, end + _SEDATION_WEARS_OFF), objection is None))
    return [one for one in spells if one.during.start <= view.nearby.end and one.during.end >= view.nearby.start]
