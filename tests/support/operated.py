"""Made-up exports, and the cohorts that come of them."""

import csv
import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fhir_mapping.sources import Source
from tests.support.bulk_server import ndjson
from tests.support.commands import periop
from tests.support.resources import COLECTOMY, concept, patient, procedure, reference, stay

OPERATED = datetime(2024, 3, 4, 9, tzinfo=UTC)
DISPOSITIONS = "http://terminology.hl7.org/CodeSystem/discharge-disposition"
ICU = "305351004"


class Cohort(NamedTuple):
    rows: list[dict]
    flow: dict

    @property
    def row(self):
        [only] = self.rows
        return only


def day(days=0, hours=0):
    """From the start of the operation."""
    return (OPERATED + timedelta(days, hours=hours)).isoformat()


def born(**fields):
    """He is 70 on the day of the operation."""
    return patient(**{"birthDate": "1953-09-01"} | fields)


def discharged(code, system=DISPOSITIONS):
    return {"dischargeDisposition": concept(code, system)}


def operated(code=COLECTOMY, days=0, *, until=5, **fields):
    """An elective stay, and its operation."""
    hospital = stay(day(days - 1), until and day(days + until), **{"priority": "EL"} | fields)
    period = {"start": day(days), "end": day(days, 3)}
    return hospital, procedure(code, None, performedPeriod=period, encounter=reference(hospital))


def of_patient(name, *resources):
    """The same chart for another patient."""
    text = json.dumps(resources).replace('"p1"', f'"{name}"').replace("Patient/p1", f"Patient/{name}")
    return json.loads(text.replace("made-up-", f"made-up-{name}-"))


def write_export(folder, resources, *, without=()):
    """One file for each type. A type with no resource gets one of nobody in the cohort, and so counts as read."""
    folder.mkdir(exist_ok=True)
    stranger = {"id": "strangers", "subject": {"reference": "Group/none"}}
    for kind in {*Source, *(one["resourceType"] for one in resources)} - set(without):
        own = [one for one in resources if one["resourceType"] == kind] or [{"resourceType": kind} | stranger]
        (folder / f"{kind}.ndjson").write_bytes(ndjson(*own))
    return folder


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def cohort(folder, out, score="pospom", *options):
    flow = periop("cohort", folder, "--score", score, "--out", out, "--json", *options).json
    return Cohort(read_rows(out), flow)


def ward(size):
    """Patients of 50 and up. Every fourth died in hospital, and they are of two hospitals and four years."""
    charts = []
    for number in range(size):
        days, has_died = -365 * (number // 8 % 4), number % 4 == 0
        details = {
            "hospitalization": discharged("exp" if has_died else "home"),
            "serviceProvider": {"reference": f"Organization/{'north' if number % 8 < 4 else 'south'}"},
        }
        birth = f"{1970 - number % 37 - 20 * has_died}-01-01"
        charts += of_patient(f"n{number}", born(birthDate=birth), *operated(days=days, **details))
    return charts
