"""What an export's folder holds of each resource type, by our own record or by a manifest that another client saved."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

import msgspec

from cds_service.export.listing import Listed, Listing, decode_listing
from cds_service.export.ndjson import BYTE_ORDER_MARK, UNREADABLE, first_type_in, lines_of
from cds_service.export.state import REFUSAL_FILE, REPORT, STATE_FILE, UNFINISHED, File, State, read_state
from fhir_mapping.chart import Chart, Directory
from fhir_mapping.reader import UNDECODABLE, Item
from fhir_mapping.resources import Issue, OperationOutcome, Patient, each
from fhir_mapping.searchset import heed
from fhir_mapping.site import Site
from fhir_mapping.sources import Source
from risk_scores.errors import InputError

NOT_FINISHED = "the export did not finish"

_EVERY_TYPE = "*"
_REPORT_UNREAD = "the server reported errors, and its report could not be read"
_NARROWING = frozenset({"_since", "_until", "_elements"})
_OPENING = 4096
_MANIFEST_KEY = re.compile(rb'"(transactionTime|requiresAccessToken|output)"\s*:')


class Standing(StrEnum):
    COMPLETE = "complete"
    EMPTY = "empty"
    INCOMPLETE = "incomplete"
    NOT_ASKED = "not asked for"


class Known(NamedTuple):
    standing: Standing
    cause: str | None = None
    """Why the type's silence means nothing. None when it is complete, or known to be empty."""


@dataclass(frozen=True)
class Coverage:
    asked: frozenset[str]
    held: frozenset[str]
    faults: Mapping[str, str]
    ours: frozenset[Path]
    """The files that tell of the export, or are half written. None is chart data."""

    def of(self, resource_type: str) -> Known:
        if resource_type not in self.asked and resource_type not in self.held:
            return Known(Standing.NOT_ASKED, f"the export did not ask for {resource_type}")
        if cause := self.faults.get(resource_type) or self.faults.get(_EVERY_TYPE):
            return Known(Standing.INCOMPLETE, cause)
        return Known(Standing.COMPLETE if resource_type in self.held else Standing.EMPTY)

    @property
    def incomplete(self) -> dict[str, str]:
        return {name: cause for name in sorted(self.asked | self.held) if (cause := self.of(name).cause)}


def read_coverage(folder: Path, site: Site) -> Coverage | None:
    """None when the folder itself holds neither our record nor a manifest."""
    if state := read_state(folder):
        return coverage_of(state, folder, site)
    listings = {path: listing for path in sorted(folder.glob("*.json")) if (listing := _listing_in(path))}
    return _by_listings(listings, folder, site) if listings else None


def coverage_of(state: State, folder: Path, site: Site) -> Coverage:
    asked, files = frozenset(state.types), state.files or []
    held = frozenset(file.type for file in files) - {REPORT}
    faults = {file.type: cause for file in files if (cause := _fault_of(file, folder))} | state.not_granted
    if not state.by_name:
        faults = dict.fromkeys(asked - held, "the server takes no list of types, and sent no file of this one") | faults
    if state.files is None:
        faults = {_EVERY_TYPE: NOT_FINISHED}
    elif faults.pop(REPORT, None):
        faults[_EVERY_TYPE] = _REPORT_UNREAD
    reports = sorted(folder.glob(f"{REPORT}.*.ndjson*"))
    ours = frozenset({folder / STATE_FILE, folder / REFUSAL_FILE, *reports, *folder.glob(f"*{UNFINISHED}")})
    return Coverage(asked, held, _reported(reports, asked - held, site) | faults, ours)


def _fault_of(file: File, folder: Path) -> str | None:
    if file.failure:
        return f"a file could not be fetched: {file.failure}"
    if (path := folder / file.name).is_file():
        return None if path.stat().st_size == file.size else "a file has changed since the export"
    return None if (folder / f"{file.name}.gz").is_file() else "a file of the export is missing"


def _listing_in(path: Path) -> Listing | None:
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING).removeprefix(BYTE_ORDER_MARK)
            if b'"resourceType"' in opening or not _MANIFEST_KEY.search(opening):
                return None
            return decode_listing(opening + file.read())
    except OSError:
        return None  # whoever reads the charts will meet it too
    except UNDECODABLE:
        raise InputError(f"{path}: this manifest is damaged, so we cannot tell whether the export is whole.") from None


def _by_listings(listings: Mapping[Path, Listing], folder: Path, site: Site) -> Coverage:
    """Other clients rename the files, so they are matched by the type that they hold."""
    present: defaultdict[str | None, list[Path]] = defaultdict(list)
    for path in folder.rglob("*"):
        if path.name.casefold().removesuffix(".gz").endswith((".ndjson", ".jsonl")):
            present[first_type_in(path)].append(path)
    listed: defaultdict[str, list[Listed]] = defaultdict(list)
    asked: set[str] = set()
    faults: dict[str, str] = {}
    for listing in listings.values():
        for one in listing.output or ():
            listed[one.type].append(one)
        parameters = parse_qsl(listing.request.partition("?")[2])
        asked.update(name.strip() for key, names in parameters if key == "_type" for name in names.split(","))
        faults |= dict.fromkeys(_narrowed(parameters), "the export was filtered, so it holds only some")
        if listing.next_page:
            faults[_EVERY_TYPE] = "the manifest is only one page of several"
    held = frozenset(name for name, files in listed.items() if any(one.count != 0 for one in files))
    faults |= {
        name: "files in the manifest are missing or short" for name in held if _lacks(listed[name], present[name])
    }
    if _lacks([one for listing in listings.values() for one in listing.reports], present[REPORT]):
        faults[_EVERY_TYPE] = _REPORT_UNREAD
    asked.update(listed)
    faults = _reported(present[REPORT], asked - held, site) | faults
    return Coverage(frozenset(asked), held, faults, frozenset({*listings, *present[REPORT]}))


def _narrowed(parameters: Iterable[tuple[str, str]]) -> Iterator[str]:
    for key, value in parameters:
        if key in _NARROWING:
            yield _EVERY_TYPE
        elif key == "_typeFilter":
            yield from re.findall(r"(\w+)\?", value)


def _lacks(listed: list[Listed], paths: list[Path]) -> bool:
    """With every count given, the files may have been joined or split."""
    if any(one.count is None for one in listed) and len(paths) < sum(one.count != 0 for one in listed):
        return True
    promised = sum(one.count or 0 for one in listed)
    try:
        return promised > 0 and sum(1 for path in paths for _ in lines_of(path)) < promised
    except UNREADABLE:
        return True


def _reported(reports: Iterable[Path], fileless: Iterable[str], site: Site) -> dict[str, str]:
    """A report says in free text what it is about. After any fault, a type with no file may have been lost to it."""
    faults: dict[str, str] = {}
    decode = msgspec.json.Decoder(OperationOutcome).decode
    try:
        for issue in (one for path in reports for line in lines_of(path) for one in each(decode(line).issue)):
            if cause := _cause_of(issue, site):
                faults |= dict.fromkeys((*fileless, *_types_hit(issue)), cause)
    except UNREADABLE:
        return {_EVERY_TYPE: _REPORT_UNREAD}
    return faults


def _cause_of(issue: Issue, site: Site) -> str | None:
    """As a hook call would judge it."""
    if issue.code == "not-supported":
        return "the server does not support all that was asked"
    chart = Chart(Patient(), Directory())
    heed(chart, Source.CONDITIONS, [Item(OperationOutcome(issue=issue), {}, None)], site)
    return chart.unread.get(Source.CONDITIONS)


def _types_hit(issue: Issue) -> list[str]:
    """A fault that names only a patient or a stay could have cost anything of theirs."""
    words = set(
        re.findall(r"\w+", " ".join([issue.diagnostics or "", *(issue.details.names if issue.details else ())]))
    )
    named = [source.value for source in Source if words & {source, f"{source}s"}]
    return named if issue.severity != "fatal" and set(named) - {Source.ENCOUNTERS} else [_EVERY_TYPE]
