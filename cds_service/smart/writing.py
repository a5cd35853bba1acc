"""What a save asks of the FHIR server. Only `create` must succeed: an EHR may let us write what we may not read."""

import re
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import quote, urlencode

import msgspec

from cds_service.fetching import FetchError
from cds_service.fhir_client import FhirClient
from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.records import IDENTIFIER_SYSTEM
from fhir_mapping.resources import Appointment, Element, Entry, Identifier, Issue, Many, ServiceRequest, each
from fhir_mapping.searchset import Answer

_WITHDRAWN = "entered-in-error"
_UNSIGNED = frozenset({"draft", "proposed"})
_ISSUE_CODES = frozenset(
    {"business-rule", "code-invalid", "conflict", "duplicate", "forbidden", "invalid", "invariant", "not-found"}
    | {"not-supported", "processing", "required", "security", "structure", "throttled", "too-long", "value"}
)
"""FHIR's own words, which can be shown. The text beside them could hold anything."""


class Created(NamedTuple):
    status: int
    reference: str | None
    issues: list[str]


class _Answered(Element):
    """A record of ours, or an OperationOutcome."""

    resource_type: str | None = None
    id: str | None = None
    status: str | None = None
    identifier: Many[Identifier] = None
    issue: Many[Issue] = None


class ChartWriter:
    def __init__(self, client: FhirClient, patient_id: str) -> None:
        self._client = client
        self._patient_id = patient_id

    def look_for(self, kind: str, identifier: str) -> str | None:
        """In place of If-None-Exist, which a server that cannot search by identifier refuses or gets wrong."""
        query = urlencode({"patient": self._patient_id, "identifier": f"{IDENTIFIER_SYSTEM}|{identifier}"})
        try:
            with self._client.watched():
                self._client.search(f"{kind}?{query}", answer := Answer())
        except FetchError:
            return None
        entries = (one for page in answer.pages for one in page.entry or () if isinstance(one, Entry))
        records = [one for entry in entries if (one := _answered(entry.resource)).resource_type == kind]
        standing = (one for one in records if one.status != _WITHDRAWN)
        ours = (one for one in standing if any(named.value == identifier for named in each(one.identifier)))
        return next((_reference(kind, f"{kind}/{one.id}") for one in ours), None)

    def was_withdrawn(self, reference: str) -> bool:
        try:
            return _answered(self._read(reference)).status == _WITHDRAWN
        except FetchError as error:
            return error.status == HTTPStatus.GONE

    def may_be_a_draft(self, reference: str) -> bool:
        """An unsigned order's id may never reach the server, or may be another patient's there."""
        if not reference.startswith(("ServiceRequest/", "Appointment/")):
            return False
        with suppress(FetchError, *UNDECODABLE):
            order = msgspec.json.decode(self._read(reference), type=ServiceRequest | Appointment)
            is_theirs = any(f"/Patient/{self._patient_id}/" in f"/{one}/" for one in order.subjects)
            return order.status in _UNSIGNED or not is_theirs
        return True

    def create(self, kind: str, record: bytes) -> Created:
        """Raises `FetchError`."""
        with self._client.watched():
            reply = self._client.create(kind, record)
        body = _answered(reply.body)
        where = reply.headers.get("Location") or (f"{body.resource_type}/{body.id}" if body.id else "")
        issues = sorted(_ISSUE_CODES.intersection(one.code or "" for one in each(body.issue)))
        return Created(reply.status, _reference(kind, where), issues)

    def _read(self, reference: str) -> bytes:
        kind, _, identifier = reference.partition("/")
        with self._client.watched():
            return self._client.read(f"{kind}/{quote(identifier, safe='')}")


def _answered(body: bytes | msgspec.Raw) -> _Answered:
    try:
        return msgspec.json.decode(body, type=_Answered)
    except UNDECODABLE:
        return _Answered()


def _reference(kind: str, location: str) -> str | None:
    found = re.search(rf"\b{kind}/[\w.-]+", location)
    return found[0] if found else None
