"""Put the content of files through a sorter, and deal with the lines that are broken."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cds_service.hooks.request import HookRequest, chart_parts
from cds_service.saved.files import Lines, Piece, contents, entries_of, is_resource
from fhir_mapping.resources import Bundle
from fhir_mapping.sorting import Gaps, Part, Sorter
from fhir_mapping.sources import Source
from fhir_mapping.stages.plan import some
from risk_scores.errors import InputError

_PATIENT = re.compile(rb'"reference"\s*:\s*"[^"]{0,500}?(?:Patient\\?/|urn:uuid:)([\w.-]+)["/]')
_TYPE = re.compile(rb'"resourceType"\s*:\s*"(\w+)"')


class BrokenLineError(InputError):
    pass


@dataclass
class Skipped:
    """What was not read. Those of several readings add up."""

    files: list[Path] = field(default_factory=list)
    lines: int = 0
    traced: int = 0
    """The lines that still showed whose they were."""

    first: tuple[Piece, int] | None = None

    def update(self, other: Skipped) -> None:
        self.files += other.files
        self.lines += other.lines
        self.traced += other.traced
        self.first = min(filter(None, (self.first, other.first)), default=None)


class Reading:
    def __init__(self, sorter: Sorter, *, skip_broken: bool = False) -> None:
        self._sorter = sorter
        self._skip_broken = skip_broken
        self.skipped = Skipped()

    def steps(self, piece: Piece) -> Iterator[HookRequest | None]:
        """Sorts the piece a block at a time, and pauses after each. A hook request is not sorted, but handed back."""
        part, lines_read, is_fhir = Part(self._sorter, piece.file), 0, piece.stop is not None
        for content in contents(piece):
            is_fhir = True
            if isinstance(content, Bundle):
                self._sorter.add_bundle(content, piece.file)
            elif isinstance(content, list):
                if strays := {bytes(entry.resource) for entry in part.add(entries_of(content))}:
                    self._deal_with(strays, content, piece, lines_read)
                lines_read += len(content)
            yield None if isinstance(content, Bundle | list) else content
        part.close()
        if not is_fhir:
            self.skipped.files.append(piece.path)

    def _deal_with(self, strays: set[bytes], lines: Lines, piece: Piece, before: int) -> None:
        for number, line in enumerate(lines, before + 1):
            if line in strays and not line.isspace():
                if not self._skip_broken:
                    raise _broken(piece, number)
                self.skipped.update(Skipped(lines=1, traced=self._trace(line), first=(piece, number)))

    def _trace(self, line: bytes) -> bool:
        """What a line may have held is unread for the patient whom it still names."""
        kinds = {kind.decode() for kind in _TYPE.findall(line)}
        sources = [source for source in Source if source in kinds or not kinds]
        patients = _PATIENT.findall(line)
        for patient in patients:
            gaps = Gaps(dict.fromkeys(sources, "a line of the file is broken"))
            self._sorter.folders[f"Patient/{patient.decode()}"].gaps.update(gaps)
        return bool(patients)


def bundles_in(piece: Piece) -> Iterator[Bundle]:
    """Every resource, whether it matters or not."""
    lines_read = 0
    for content in contents(piece):
        if isinstance(content, Bundle):
            yield content
        elif not isinstance(content, list):
            yield from (part for part in chart_parts(content) if isinstance(part, Bundle))
        else:
            for number, line in enumerate(content, lines_read + 1):
                if not (line.isspace() or is_resource(line)):
                    raise _broken(piece, number)
            lines_read += len(content)
            yield Bundle(entry=list(entries_of(content)))


def no_patient(wanted: str | None = None, passed_over: Sequence[Path] = ()) -> InputError:
    others = f" Passed over, as not FHIR: {some(map(str, passed_over))}." if passed_over else ""
    return InputError(
        ("No Patient with that id is in the input." if wanted else "The input holds no Patient.") + others
    )


def _broken(piece: Piece, line: int) -> BrokenLineError:
    return BrokenLineError(f"{piece.place_of(line)} is broken: it is not a FHIR resource as JSON in UTF-8.")
