"""A Bulk Data manifest, as a server sends it: the list of an export's files."""

import msgspec

from cds_service.export.state import REPORT
from fhir_mapping.resources import Element, Link


class Listed(Element):
    type: str
    url: str = ""
    count: int | None = None


class _Report(Element):
    """Bulk Data 4 gives it no type."""

    url: str = ""
    count: int | None = None


class Listing(Element):
    transaction_time: str
    output: list[Listed] | None
    request: str = ""
    requires_access_token: bool = False
    error: list[_Report] | None = None
    outcome: list[_Report] | None = None
    link: list[Link] | None = None

    @property
    def reports(self) -> list[Listed]:
        """Bulk Data 4 renames `error`."""
        return [Listed(REPORT, one.url, one.count) for one in (*(self.error or ()), *(self.outcome or ()))]

    @property
    def next_page(self) -> Link | None:
        return next((one for one in self.link or () if one.relation == "next"), None)


decode_listing = msgspec.json.Decoder(Listing, strict=False).decode
