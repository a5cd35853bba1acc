"""Find the files that a user means, and what their exports' manifests say of them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from cds_service.export.manifest import Standing, read_coverage
from cds_service.saved.files import Piece, pieces_of
from fhir_mapping.saved_charts import Common
from fhir_mapping.site import Site
from fhir_mapping.sorting import Tally
from fhir_mapping.sources import Source
from risk_scores.errors import InputError


@dataclass
class Inputs:
    pieces: list[Piece] = field(default_factory=list)
    incomplete: dict[str, str] = field(default_factory=dict)
    """The types of resource of which some export lacks a part, with the cause."""

    vouched_for: dict[Path, set[str]] = field(default_factory=dict)
    """By folder, the types of which an export's files, if there are any, are all among the pieces."""

    def common(self, tally: Tally) -> Common:
        incomplete = {source: self.incomplete[source] for source in Source if source in self.incomplete}
        places = {piece.file: _place(piece.path.parent) for piece in self.pieces}
        return Common.of(tally, places, incomplete, self.vouched_for)


def find_inputs(paths: Iterable[Path], site: Site) -> Inputs:
    """A folder stands for the files in it and below it, but for hidden ones."""
    paths = list(paths)
    files = list({file.resolve(): file for path in paths for file in _files_under(path)}.values())
    whole = [path for path in paths if path.is_dir()]
    inputs, not_charts = Inputs(), set[Path]()
    for folder in dict.fromkeys(file.parent for file in files):
        if coverage := read_coverage(folder, site):
            inputs.incomplete |= coverage.incomplete
            not_charts |= coverage.ours
            is_whole = any(map(folder.is_relative_to, whole))
            sound = {Standing.EMPTY, Standing.COMPLETE} if is_whole else {Standing.EMPTY}
            inputs.vouched_for[_place(folder)] = {one for one in Source if coverage.of(one).standing in sound}
    for number, file in enumerate(file for file in files if file not in not_charts):
        inputs.pieces += pieces_of(file, number)
    return inputs


def _place(folder: Path) -> Path:
    return Path(os.path.normpath(folder.absolute()))


def _files_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, inner, names in path.walk(on_error=_refuse):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for file in (folder / name for name in sorted(names) if not name.startswith(".")):
            if file.is_dir():
                raise InputError(f"{file} is a link to a folder, which is not followed. Name the folders themselves.")
            if file.is_file() or not file.exists():  # a broken link is a file that is missing
                yield file


def _refuse(error: OSError) -> NoReturn:
    raise InputError(f"{error.filename}: {error.strerror}.")
