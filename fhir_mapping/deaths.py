"""Whether the patient has died."""

from fhir_mapping.chart import Chart
from fhir_mapping.resources import Encounter, Patient
from fhir_mapping.site import Site
from fhir_mapping.times import AsOf, When

DIED = "died_in_hospital"
"""The value set of discharge dispositions."""


def ended_in_death(encounter: Encounter, site: Site) -> bool:
    disposition = encounter.hospitalization and encounter.hospitalization.discharge_disposition
    return (
        bool(disposition) and encounter.status != "entered-in-error" and DIED in site.vocabulary.included(disposition)
    )


def is_deceased(patient: Patient) -> bool:
    return bool(patient.deceased_date_time) or str(patient.deceased_boolean).casefold() == "true"


def times_of_death(chart: Chart, site: Site) -> list[When | None]:
    """One for each record of it, the Patient's first and then the stays'. None where it has no date."""
    patient = chart.patient
    dates = [patient.deceased_date_time] if is_deceased(patient) else []
    dates += (one.period and one.period.end for one in chart.encounters.values() if ended_in_death(one, site))
    return [site.calendar.read(date) for date in dates]


def has_died(chart: Chart, site: Site, as_of: AsOf) -> bool:
    whens = times_of_death(chart, site)
    if as_of.live:
        return any(when is None or not as_of.precedes(when) for when in whens)
    # A replay needs a date to tell that the death came first.
    return any(when and when.end <= as_of.when.start for when in whens)
