"""Code systems, by every URL and OID that charts use for them."""

import re
from collections.abc import Mapping

SNOMED_URL = "http://snomed.info/sct"
LOINC_URL = "http://loinc.org"

# ICD-10-GM has an OID for each year, and other systems lie between them. These are 2004 to 2022.
_GM_YEARS = (302, 304, 311, 318, 330, 356, 384, 388, 409, 413, 417, 424, 430, 463, 471, 477, 486, 502, 518)

_ADDRESSES = {
    "snomed": (SNOMED_URL, "urn:oid:2.16.840.1.113883.6.96"),
    "loinc": (LOINC_URL, "urn:oid:2.16.840.1.113883.6.1"),
    "rxnorm": ("http://www.nlm.nih.gov/research/umls/rxnorm", "urn:oid:2.16.840.1.113883.6.88"),
    "atc": ("http://www.whocc.no/atc", "http://fhir.de/CodeSystem/bfarm/atc", "urn:oid:2.16.840.1.113883.6.73"),
    "icd10cm": ("http://hl7.org/fhir/sid/icd-10-cm", "urn:oid:2.16.840.1.113883.6.90"),
    "icd10who": (
        "http://hl7.org/fhir/sid/icd-10",
        "urn:oid:2.16.840.1.113883.6.3",
        "http://fhir.de/CodeSystem/bfarm/icd-10-gm",
        "http://fhir.de/CodeSystem/dimdi/icd-10-gm",
        "http://hl7.org/fhir/sid/icd-10-de",
        "http://hl7.org/fhir/sid/icd-10-gm",
        *(f"urn:oid:1.2.276.0.76.5.{year}" for year in _GM_YEARS),
    ),
    "icd9cm": (
        "http://hl7.org/fhir/sid/icd-9-cm",
        "http://hl7.org/fhir/sid/icd-9-cm/diagnosis",
        "http://terminology.hl7.org/CodeSystem/icd9cm",
        "urn:oid:2.16.840.1.113883.6.2",
        "urn:oid:2.16.840.1.113883.6.103",
    ),
    "icd9proc": ("http://hl7.org/fhir/sid/icd-9-cm/procedure", "urn:oid:2.16.840.1.113883.6.104"),
    "icd10pcs": (
        "http://www.cms.gov/Medicare/Coding/ICD10",
        "http://hl7.org/fhir/sid/icd-10-pcs",
        "urn:oid:2.16.840.1.113883.6.4",
    ),
    "ops": ("http://fhir.de/CodeSystem/bfarm/ops", "http://fhir.de/CodeSystem/dimdi/ops"),
    "rolecode": ("http://terminology.hl7.org/CodeSystem/v3-RoleCode", "urn:oid:2.16.840.1.113883.5.111"),
    "admitsource": ("http://terminology.hl7.org/CodeSystem/admit-source",),
    "disposition": ("http://terminology.hl7.org/CodeSystem/discharge-disposition",),
    "cpt": ("http://www.ama-assn.org/go/cpt", "urn:oid:2.16.840.1.113883.6.12"),
}

DIAGNOSIS_SYSTEMS = frozenset({"snomed", "icd10cm", "icd10who", "icd9cm"})
PREFIX_SYSTEMS = frozenset({"atc", "icd10", "icd10cm", "icd10who", "icd9cm", "icd9proc", "icd10pcs", "ops"})

_PUNCTUATION = re.compile(r"[^0-9A-Z]")


def plain_address(address: str) -> str:
    return address.strip().casefold().replace("https://", "http://", 1).removesuffix("/")


NAMES: Mapping[str, str] = {
    plain_address(address): name for name, addresses in _ADDRESSES.items() for address in addresses
}
"""Our short name for each address."""

URLS: Mapping[str, str] = {name: addresses[0] for name, addresses in _ADDRESSES.items()}


def plain_code(system: str, code: str) -> str:
    """A classification's code without its dot, dagger or star. Other codes stay as they are."""
    return _PUNCTUATION.sub("", code.upper()) if system in PREFIX_SYSTEMS else code.strip()
