"""What the app asks the EHR for, and what it was granted. Each type is named, since Oracle Health takes no wildcard."""

import re
from collections.abc import Collection

from cds_service.hooks.services import SERVICES
from fhir_mapping.sources import Source

_READ_BY_ID = ("Patient", "Medication", "Location")
_WRITTEN = ("RiskAssessment", "DocumentReference")


def wanted_scopes(not_offered: Collection[Source], capabilities: Collection[str]) -> list[str]:
    """By the `capabilities` that the server announces. What is written is also searched for, so as to write it once."""
    searched = sorted({source for one in SERVICES.values() for source in one.sources if source not in not_offered})
    if "permission-v2" in capabilities:
        rights = [*(f"{kind}.rs" for kind in (*_READ_BY_ID, *searched)), *(f"{kind}.crs" for kind in _WRITTEN)]
    else:
        rights = [f"{kind}.read" for kind in (*_READ_BY_ID, *searched, *_WRITTEN)]
        rights += (f"{kind}.write" for kind in _WRITTEN)
    is_offline_only = "permission-offline" in capabilities and "permission-online" not in capabilities
    refresh = "offline_access" if is_offline_only else "online_access"
    return ["openid", "fhirUser", refresh, *(f"patient/{one}" for one in rights)]


def may_create(granted: str, resource_type: str) -> bool:
    allows = re.compile(rf"(patient|user|system)/({resource_type}|\*)\.(write|\*|cr?u?d?s?)(\?.*)?")
    return any(map(allows.fullmatch, granted.split()))
