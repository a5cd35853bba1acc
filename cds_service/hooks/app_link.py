"""A card's link to the app, and the `appContext` by which the app finds what the card scored."""

import msgspec

from cds_service.hooks.drafts import Drafts, drafts_among
from fhir_mapping.reader import UNDECODABLE, Reader
from fhir_mapping.resources import Entry
from fhir_mapping.site import Site
from risk_scores.appraisal import Appraisal
from risk_scores.assessment import Json


class Target(msgspec.Struct, frozen=True, omit_defaults=True):
    """An operation or ICU stay, and the service that finds it."""

    patient: str
    service: str
    label: str
    time: str | None = None
    drafts: tuple[Json, ...] = ()
    """Unsigned orders are on no FHIR server, so the little that we read of them travels with the link."""

    has_malformed_draft: bool = False

    @property
    def stage(self) -> str:
        return self.service.partition("-")[0]

    @property
    def key(self) -> str:
        return f"{self.service} {self.time} {self.label}"

    def read_drafts(self, reader: Reader, site: Site) -> Drafts | None:
        if not self.drafts:
            return None
        entries = [Entry(msgspec.Raw(msgspec.json.encode(one))) for one in self.drafts]
        return drafts_among(entries, reader, site)._replace(has_malformed_operation=self.has_malformed_draft)


def smart_link(url: str, service_id: str, appraisal: Appraisal, drafts: Drafts | None) -> Json:
    anchor = appraisal.anchor
    cited = {one.resource for one in anchor.evidence}
    requests, is_malformed = (drafts.requests, drafts.has_malformed_operation) if drafts else ([], False)
    slim = tuple(_without_nulls(msgspec.to_builtins(one)) for one in requests if one.reference in cited)
    target = Target(anchor.patient, service_id, anchor.label, anchor.time, slim, is_malformed)
    is_open = any(each.missing or each.total is None for each in appraisal.applicable)
    return {
        "label": "Enter what is missing" if is_open else "Review and discuss the risk",
        "url": url,
        "type": "smart",
        "appContext": msgspec.json.encode(target).decode(),
    }


def read_target(text: str | None, patient: str) -> Target | None:
    """None for text that is not ours, or is about another patient."""
    try:
        target = msgspec.json.decode(text or "", type=Target)
    except UNDECODABLE:
        return None
    return target if target.patient == patient else None


def _without_nulls(plain: Json) -> Json:
    def trimmed(value: object) -> object:
        if isinstance(value, list | tuple):
            return list(map(trimmed, value))
        return _without_nulls(value) if isinstance(value, dict) else value

    return {name: trimmed(value) for name, value in plain.items() if value is not None}
