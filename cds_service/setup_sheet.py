"""What an integration analyst enters in an EHR that does not read discovery, as Epic does not."""

from collections.abc import Iterator

from cards.alerts import OVERRIDE_REASONS
from cds_service.auth.callers import ALGORITHMS
from cds_service.hooks.services import SERVICES
from cds_service.settings import Settings
from cds_service.smart.registering import app_sheet
from cds_service.smart.scopes import READ_BY_ID

_EPIC_HOOKS = frozenset({"patient-view", "order-select", "order-sign"})


def setup_sheet(settings: Settings) -> Iterator[str]:
    """Plain lines that are never wrapped, so that each can be pasted."""
    if not settings.ehr or any(ehr.calls_hooks for ehr in settings.ehr):
        yield from _hooks(settings)
        yield ""
    for ehr in settings.ehr:
        if ehr.launches_app:
            yield f"The app, for {ehr.issuer}"
            yield from (f"  {label}: {text}" for label, text in app_sheet(settings, ehr))
        else:
            yield f"No app for {ehr.issuer}: it needs smart_client_id and fhir_servers."


def _hooks(settings: Settings) -> Iterator[str]:
    root, site = f"{(settings.public_url or 'https://YOUR-PUBLIC-URL').rstrip('/')}/cds-services", settings.site()
    services = [one for one in SERVICES.values() if settings.mode(one.id) != "off"]
    searched = sorted({search.source.value for service in services for search in service.searches(site)})
    yield f"Discovery: {root}"
    yield f"Sign each call with {', '.join(ALGORITHMS)}. Its aud is the full URL that is called."
    yield from (
        f"  iss: {ehr.issuer}    fhirServer: {' or '.join(ehr.fhir_servers) or '(none)'}"
        for ehr in settings.ehr
        if ehr.calls_hooks
    )
    yield "\nScopes, for what prefetch leaves out. Epic also needs its scopes for unsigned orders."
    yield "  SMART 2: " + " ".join(
        [*(f"patient/{one}.r" for one in READ_BY_ID), *(f"patient/{one}.rs" for one in searched)]
    )
    yield "  SMART 1: " + " ".join(f"patient/{one}.read" for one in (*READ_BY_ID, *searched))
    yield "\nOverride reasons to map:"
    yield from (f"  {code}: {display}" for code, display in OVERRIDE_REASONS.items())
    for service in services:
        yield f"\n{service.id} ({settings.mode(service.id)})"
        yield f"  Hook: {service.hook}" + ("" if service.hook in _EPIC_HOOKS else " (Epic does not have this hook)")
        yield f"  URL: {root}/{service.id}"
        yield f"  Feedback URL: {root}/{service.id}/feedback"
        yield "  Prefetch:"
        yield from (f"    {key}: {query}" for key, query in service.describe(site)["prefetch"].items())
