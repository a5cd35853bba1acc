"""The unsigned orders or proposed bookings in a hook's context."""

from collections.abc import Sequence
from typing import NamedTuple

from cds_service.hooks.request import Context
from fhir_mapping.operation import Operation
from fhir_mapping.planned_operations import Request, is_surgery
from fhir_mapping.reader import Item, Malformed, Reader
from fhir_mapping.resources import Appointment, Entry, ServiceRequest, Stray
from fhir_mapping.site import Site


class Drafts(NamedTuple):
    items: list[Item]
    surgical: list[Request]
    """Those that the call asks about, and that may be an operation."""

    has_malformed_operation: bool

    @property
    def requests(self) -> list[Request]:
        return _requests(self.items)

    def are_about(self, operation: Operation) -> bool:
        return not {id(one) for one in self.surgical}.isdisjoint(id(one.resource) for one in operation.mentions)


def read_drafts(hook: str, context: Context, reader: Reader, site: Site) -> Drafts | None:
    """None where the EHR sent none, as Epic does for an app that lacks the scope."""
    bundle = context.appointments if hook == "appointment-book" else context.draft_orders
    if bundle is None:
        return None
    return drafts_among(bundle.entry or (), reader, site, context.selections if hook == "order-select" else None)


def drafts_among(
    entries: Sequence[Entry | Stray], reader: Reader, site: Site, selections: Sequence[str] | None = None
) -> Drafts:
    asked_about = items = list(reader.read(entries))
    if selections is not None:
        selected = {*selections, *("/".join(one.split("/")[-2:]) for one in selections)}
        asked_about = [item for item in items if {item.resource.reference, item.full_url} & selected]
    malformed = (item.resource for item in items if isinstance(item.resource, Malformed))
    return Drafts(
        items,
        [one for one in _requests(asked_about) if is_surgery(one, site)],
        any(one.type == "ServiceRequest" and site.vocabulary.operation(one.code) for one in malformed),
    )


def _requests(items: list[Item]) -> list[Request]:
    return [item.resource for item in items if isinstance(item.resource, ServiceRequest | Appointment)]
