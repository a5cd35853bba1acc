"""The folder that an export is written to. Its files are patient data: each is private, and is whole or absent."""

import os
import re
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from cds_service.export.state import STATE_FILE, UNFINISHED, State
from risk_scores.errors import InputError

_FETCHED = re.compile(r"[A-Za-z]+\.[0-9a-f]{16}\.ndjson(\.gz)?")
_PREFIX = "periop-"


@contextmanager
def claiming(folder: Path) -> Iterator[None]:
    """Make the folder, or take up one that an earlier run left."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"Another export is writing to {folder}.") from None
        unfinished = set(folder.glob(f"{_PREFIX}*{UNFINISHED}"))
        if not (folder / STATE_FILE).exists() and set(folder.iterdir()) - unfinished:
            raise InputError(f"{folder} holds other files. Name a new or an empty folder.")
        for path in unfinished:
            path.unlink()
        yield


@contextmanager
def draft(folder: Path, content: Iterable[bytes]) -> Iterator[Path]:
    """A private file, which is deleted unless it is renamed."""
    descriptor, name = tempfile.mkstemp(UNFINISHED, _PREFIX, folder)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(content)
            file.flush()
            os.fsync(descriptor)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def write(path: Path, content: bytes) -> None:
    with draft(path.parent, [content]) as written:
        written.replace(path)


def save_state(folder: Path, state: State) -> None:
    write(folder / STATE_FILE, msgspec.json.format(msgspec.json.encode(state)) + b"\n")


def fetched_files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if _FETCHED.fullmatch(path.name)]


def keep_only(folder: Path, names: Collection[str]) -> None:
    """A server that lists its files under new addresses would otherwise leave each here twice."""
    for path in fetched_files(folder):
        if path.name not in names:
            path.unlink()
