"""One run of `periop export`: begin an export, or take up the one in the folder, and record how it ended."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from cds_service.export import job
from cds_service.export.downloads import Downloads, wanted_files
from cds_service.export.folder import claiming, fetched_files, keep_only, save_state, write
from cds_service.export.listing import Listing
from cds_service.export.manifest import coverage_of
from cds_service.export.progress import Display
from cds_service.export.state import FORMAT, REFUSAL_FILE, State, read_state
from cds_service.export.tokens import NOT_GRANTED, BackendTokens, Client
from cds_service.export.transport import RefusalError, TransferError, Transport
from cds_service.hooks.services import SERVICES
from fhir_mapping.site import Site
from fhir_mapping.sources import Source
from risk_scores.errors import InputError

_NEW_FOLDER = "To export again, name a new folder."
_ADVICE = {
    400: "If it lacks a type, leave that out with --without. If it exports only groups, give --group.",
    401: "Check --client-id and --key.",
    403: "Check that the client may read this group and each type. Some servers need --scope 'system/*.rs'.",
    404: "Check the server's address and --group.",
    429: "The server may be running another export for this client. Try again later.",
}


class Order(NamedTuple):
    server: str
    group: str | None
    types: list[str]
    client: Client | None
    trusted: list[str]
    at_once: int
    ca_bundle: Path | None

    @property
    def request(self) -> str:
        whom = f"Group/{quote(self.group, safe='')}" if self.group else "Patient"
        return f"{self.server.rstrip('/')}/{whom}/$export"


def types_needed(site: Site) -> list[str]:
    """What the services search for, and what they read by reference."""
    searched = (
        frozenset[Source]().union(*(service.at(site).sources for service in SERVICES.values())) - site.not_offered
    )
    return ["Patient", *sorted(source.value for source in searched), "Location", "Medication"]


def export(order: Order, folder: Path, site: Site, display: Display) -> State:
    """Raises `InputError` if the server gave no list of files. The folder's record holds in any case."""
    try:
        with claiming(folder), closing(Transport(order.server, order.trusted, order.ca_bundle)) as transport:
            return _Run(order, folder, site, transport, display).finish()
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror or error}.") from None


class _Run:
    def __init__(self, order: Order, folder: Path, site: Site, transport: Transport, display: Display) -> None:
        self._order = order
        self._folder = folder
        self._site = site
        self._transport = transport
        self._display = display
        self._state = State(format=FORMAT, request=order.request, types=order.types)
        if (earlier := read_state(folder)) and (earlier.status_url or earlier.files is not None):
            if (earlier.request, earlier.types) != (order.request, order.types):
                raise InputError(f"{folder} holds an export of another server, group or set of types. {_NEW_FOLDER}")
            self._state = earlier

    def finish(self) -> State:
        state = self._state
        self._save()
        if state.files is not None and not state.status_url:
            self._display.say(f"Nothing was fetched: this export ended earlier. {_NEW_FOLDER}")
            return state
        (self._folder / REFUSAL_FILE).unlink(missing_ok=True)
        try:
            self._fetch()
        except TransferError as error:
            raise InputError(self._explained(error)) from None
        return state

    def _fetch(self) -> None:
        state, transport, order = self._state, self._transport, self._order
        tokens = transport.tokens = order.client and BackendTokens(transport, order.client, order.types)
        pages = self._resumed(state.status_url) if state.status_url else None
        if pages is None or state.status_url is None:
            state.not_granted = tokens.not_granted() if tokens else {}
            if not (granted := [name for name in order.types if state.not_granted.get(name) != NOT_GRANTED]):
                raise TransferError("the server granted access to none of the types")
            state.status_url, state.by_name = job.kick_off(transport, order.request, granted)
            self._save()
            pages = self._listing(state.status_url)
        while self._download(pages):
            pages = self._listing(state.status_url)
        if not any(file.failure for file in state.files or ()):
            status_url, state.status_url = state.status_url, None
            self._save()
            job.release(transport, status_url)

    def _resumed(self, status_url: str) -> list[Listing] | None:
        """Files of two exports never mix, so a new one takes the place only of one that left none."""
        self._display.say("Taking up the export that was begun earlier.")
        try:
            return self._listing(status_url)
        except job.JobLostError:
            if fetched_files(self._folder):
                raise
            self._state.files = None
            return None

    def _listing(self, status_url: str) -> list[Listing]:
        self._display.preparing(None)
        return job.await_listing(self._transport, status_url, self._display.preparing)

    def _download(self, pages: list[Listing]) -> bool:
        """Whether a new listing may help, as it does when signed links lapse on the way."""
        state = self._state
        sizes = {file.name: file.size for file in state.files or ()}
        for path in fetched_files(self._folder):
            if sizes.get(path.name) not in {None, path.stat().st_size}:
                path.unlink()
        state.files, state.transaction_time = None, pages[0].transaction_time
        self._save()
        wanted = wanted_files(pages, state.types)
        downloads = Downloads(self._transport, self._folder, self._display.received)
        with closing(downloads.run(wanted, self._order.at_once)) as arriving:
            files = sorted(self._display.fetching(arriving, len(wanted)), key=lambda file: file.name)
        keep_only(self._folder, {file.name for file in files})
        state.files = files
        self._save()
        return downloads.links_lapsed and downloads.fetched > 0

    def _save(self) -> None:
        state = self._state
        state.incomplete = coverage_of(state, self._folder, self._site).incomplete
        state.complete = not state.incomplete
        save_state(self._folder, state)

    def _explained(self, error: TransferError) -> str:
        sentences = [f"The export is incomplete: {error}."]
        if isinstance(error, RefusalError | job.JobLostError) and error.body:
            write(self._folder / REFUSAL_FILE, error.body)
            sentences.append(f"The server's own words are in {self._folder / REFUSAL_FILE}.")
        if isinstance(error, job.JobLostError) and fetched_files(self._folder):
            sentences.append(_NEW_FOLDER)
        elif isinstance(error, RefusalError) and (advice := self._advice(error)):
            sentences.append(advice)
        elif self._state.status_url:
            sentences.append("Run the same command again to go on.")
        return " ".join(sentences)

    def _advice(self, refusal: RefusalError) -> str | None:
        if not (status_url := self._state.status_url):
            if named := job.objected_to(refusal, self._order.types):
                return f"If it lacks the types that it names, add {' '.join(f'--without {name}' for name in named)}."
        elif not refusal.may_pass and (cause := self._transport.withheld(status_url)):
            return f"The job is not on the FHIR server's host, and {cause}."
        return _ADVICE.get(refusal.status)
