"""Read from one FHIR server, or write to it, for one call, under one deadline."""

from urllib.parse import urljoin

import msgspec
import requests
from urllib3.util import Url

from cds_service.addresses import is_within
from cds_service.fetching import Fetcher, FetchError, Reply
from cds_service.limits import MOST_ENTRIES, MOST_FETCHED_BYTES, MOST_PAGES, has_too_many_values
from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.resources import Bundle, OperationOutcome
from fhir_mapping.searchset import Answer

_decode_answer = msgspec.json.Decoder(Bundle | OperationOutcome).decode  # a union, so that resourceType is required


class FhirClient(Fetcher):
    def __init__(self, session: requests.Session, base: Url, token: str | None, seconds: float) -> None:
        headers = {"Accept": "application/fhir+json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        super().__init__(session, headers, seconds, MOST_FETCHED_BYTES)
        self._base = base
        self._root = base._replace(query=None, fragment=None).url.rstrip("/") + "/"

    def read(self, reference: str) -> bytes:
        return self.get(self._root + reference)

    def create(self, resource_type: str, resource: bytes) -> Reply:
        return self.send(self._root + resource_type, resource, {"Content-Type": "application/fhir+json"})

    def search(self, query: str, answer: Answer) -> None:
        """Add pages to the answer, after any that it has from prefetch, until none is left."""
        url = self._root + query
        seen = {url}
        if not answer.pages:
            self._add_page(url, answer)
        while link := answer.pages[-1].next_link:
            try:
                url = urljoin(url, link.url) if link.url else ""
            except ValueError:
                url = ""
            if not is_within(url, self._base):
                raise FetchError("its next page is not on the same server")
            if url in seen:
                raise FetchError("its pages run in a loop")
            if len(answer.pages) >= MOST_PAGES:
                raise FetchError(f"it has more than {MOST_PAGES} pages")
            seen.add(url)
            self._add_page(url, answer)

    def _add_page(self, url: str, answer: Answer) -> None:
        if has_too_many_values(body := self.get(url)):
            raise FetchError("the answer is too large")
        try:
            page = _decode_answer(body)
        except UNDECODABLE:
            raise FetchError("the answer was not a FHIR Bundle") from None
        if not isinstance(page, Bundle):
            raise FetchError("the server reported an error")
        if sum(len(one.entry or ()) for one in (*answer.pages, page)) > MOST_ENTRIES:
            raise FetchError("the answer is too large")
        answer.pages.append(page)
