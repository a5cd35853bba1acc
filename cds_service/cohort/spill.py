"""The private folder in which patients' resources wait between the two passes."""

import secrets
import shutil
import sqlite3
import tempfile
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from fhir_mapping.sorting import Folder, Paper
from risk_scores.errors import InputError

SHARED = -1
"""The partition of Medications and Locations."""

_LENGTH = 8
_ADVICE = "Name another with --spill: it needs room, and on a cluster every worker must see it, as the same user."

_encode = msgspec.msgpack.Encoder().encode


@contextmanager
def spill_in(parent: Path | None, partitions: int) -> Iterator[Spill]:
    """Only its owner can open it, and it is removed however the block ends."""
    with _explaining(parent or Path(tempfile.gettempdir())):
        folder = Path(tempfile.mkdtemp(prefix="periop-spill-", dir=parent)).absolute()
    try:
        yield Spill(folder, partitions)
    finally:
        # Under another name, it is out of reach of a task that is still running on a cluster.
        shutil.rmtree(folder.rename(folder.with_name(f"{folder.name}-done")))


@dataclass(frozen=True)
class Spill:
    """Each writer appends numbered parcels to a file of its own in each partition.

    A task that is run twice writes the same numbers twice, and a reader that knows how many to expect misses none.
    """

    folder: Path
    partitions: int

    def partition_of(self, patient: str) -> int:
        return zlib.crc32(patient.encode()) % self.partitions

    def write(self, number: int, folders: Mapping[str, Folder], shared: Mapping[str, Paper]) -> list[int]:
        """Returns the partitions that got a parcel."""
        parcels: defaultdict[int, dict[str, object]] = defaultdict(dict)
        for patient, folder in folders.items():
            parcels[self.partition_of(patient)][patient] = folder
        if shared:
            parcels[SHARED].update(shared)
        with _explaining(self.folder):
            for partition, parcel in parcels.items():
                (place := self.folder / str(partition)).mkdir(exist_ok=True)
                content = _encode((number, parcel))
                with (place / _writer(threading.get_ident())).open("ab") as file:
                    file.writelines((len(content).to_bytes(_LENGTH), content))
        return list(parcels)

    def read(self, partition: int, expected: int) -> dict[str, Folder]:
        """Each patient's resources, in the order of the input."""
        folders: defaultdict[str, Folder] = defaultdict(Folder)
        for _, parcel in sorted(dict(self._parcels(partition, expected, Folder)).items()):
            for patient, folder in parcel.items():
                folders[patient].update(folder)
        return dict(folders)

    def index_shared(self, expected: int) -> None:
        """Some EHRs have a Medication for each order, so they too are looked up on disk."""
        with _explaining(self.folder), closing(sqlite3.connect(self._index)) as index, index:
            index.execute("PRAGMA synchronous = OFF")
            index.execute("CREATE TABLE shared (key TEXT PRIMARY KEY, number INTEGER, paper BLOB)")
            for number, parcel in self._parcels(SHARED, expected, object):
                index.executemany(
                    "INSERT INTO shared VALUES (?1, ?2, ?3) "
                    "ON CONFLICT DO UPDATE SET number = ?2, paper = ?3 WHERE number < ?2",
                    ((key, number, _encode(paper)) for key, paper in parcel.items()),
                )

    @contextmanager
    def finding_shared(self) -> Iterator[Callable[[str], Paper | None]]:
        decode = msgspec.msgpack.Decoder[Paper](Paper).decode
        address = f"{self._index.as_uri()}?mode=ro&immutable=1"
        with _explaining(self.folder), closing(sqlite3.connect(address, uri=True)) as index:

            def find(key: str) -> Paper | None:
                row = index.execute("SELECT paper FROM shared WHERE key = ?", (key,)).fetchone()
                return decode(row[0]) if row else None

            yield find

    @property
    def _index(self) -> Path:
        return self.folder / "shared.db"

    def _parcels[T](self, partition: int, expected: int, kind: type[T]) -> Iterator[tuple[int, dict[str, T]]]:
        decode = msgspec.msgpack.Decoder(tuple[int, dict[str, kind]]).decode  # type: ignore[valid-type]
        numbers = set()
        with _explaining(self.folder):
            for path in (self.folder / str(partition)).glob("*"):
                with path.open("rb") as file:
                    # A worker that was killed leaves half a parcel, and another has written it again.
                    while (length := int.from_bytes(file.read(_LENGTH))) and len(
                        content := file.read(length)
                    ) == length:
                        number, parcel = decode(content)
                        numbers.add(number)
                        yield number, parcel
        if len(numbers) != expected:
            raise InputError(f"Part of what was put in the folder {self.folder} is not there. {_ADVICE}")


@cache
def _writer(thread: int) -> str:
    return secrets.token_hex(8)


@contextmanager
def _explaining(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The folder {folder} cannot be used: {cause}. {_ADVICE}") from None
