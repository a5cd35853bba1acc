"""What the app asks the EHR for, and what it was granted. Each type is named, since Oracle Health takes no wildcard."""

import re
from collections.abc import Collection

from cds_service.settings import Settings
from fhir_mapping.sources import Source

READ_BY_ID = ("Patient", "Medication", "Location")
_WRITTEN = ("RiskAssessment", "DocumentReference")
"""These are also searched for, so that each is written once."""


def wanted_scopes(settings: Settings, named: str | None, capabilities: Collection[str]) -> list[str]:
    """Beside that of the launch: those `named` in the settings, or else ours, as the server's `capabilities` allow."""
    if named:
        return [one for one in named.split() if one not in {"launch", "launch/patient"}]
    searched = sorted(set(Source) - settings.not_offered)
    if "permission-v2" in capabilities:
        rights = [*(f"{kind}.rs" for kind in (*READ_BY_ID, *searched)), *(f"{kind}.crs" for kind in _WRITTEN)]
    else:
        rights = [f"{kind}.read" for kind in (*READ_BY_ID, *searched, *_WRITTEN)]
        rights += (f"{kind}.write" for kind in _WRITTEN)
    is_offline_only = "permission-offline" in capabilities and "permission-online" not in capabilities
    refresh = "offline_access" if is_offline_only else "online_access"
    return ["openid", "fhirUser", refresh, *(f"patient/{one}" for one in rights)]


def may_create(granted: str, resource_type: str) -> bool:
    allows = re.compile(rf"(patient|user|system)/({resource_type}|\*)\.(write|\*|cr?u?d?s?)(\?.*)?")
    return any(map(allows.fullmatch, granted.split()))
