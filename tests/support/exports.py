"""What the tests of `periop export` share."""

from cds_service.export.manifest import read_coverage
from fhir_mapping.site import Site
from tests.support.bulk_server import ndjson
from tests.support.commands import periop
from tests.support.resources import CANCER, HEART_FAILURE, condition, patient

SITE = Site()
KICK_OFF = "/fhir/Patient/$export"
FILES = {
    "Patient-1": ndjson(patient()),
    "Condition-1": ndjson(condition(CANCER)),
    "Condition-2": ndjson(condition(HEART_FAILURE), condition("E11.9")),
}


def export(server, out, *options):
    return periop("export", server.url, "--out", out, *options)


def contents(out):
    return sorted(path.read_bytes() for path in out.glob("*.ndjson"))


def incomplete(out):
    return read_coverage(out, SITE).incomplete
