"""Our own record of an export, which stands in its folder from before the first request."""

from pathlib import Path

import msgspec

from fhir_mapping.reader import UNDECODABLE
from risk_scores.errors import InputError

STATE_FILE = "periop-export.json"
REFUSAL_FILE = "periop-export-refusal.txt"
FORMAT = "periop-export/1"
UNFINISHED = ".part"
"""The ending of a file while it is being written."""

REPORT = "OperationOutcome"
"""The type of the files in which a server tells what went wrong."""


class File(msgspec.Struct, omit_defaults=True):
    """It has no URL, which may be signed: a resumed export asks the server for the list again."""

    name: str
    type: str
    size: int | None = None
    failure: str | None = None


class State(msgspec.Struct, kw_only=True):
    format: str
    request: str
    """The kick-off URL, without its parameters."""

    types: list[str]
    complete: bool = False
    """For people and other programs. We judge each type again from the files."""

    incomplete: dict[str, str] = {}
    """The same: each type that is not whole, and why."""

    not_granted: dict[str, str] = {}
    by_name: bool = True
    """False if the server took no list of types. Then it may not offer one of which it sent no file."""

    status_url: str | None = None
    """While the server holds the job."""

    transaction_time: str | None = None
    files: list[File] | None = None
    """None until each has been fetched, or has failed."""


class _Versioned(msgspec.Struct):
    format: str


def read_state(folder: Path) -> State | None:
    path = folder / STATE_FILE
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=_Versioned).format != FORMAT:
            raise InputError(f"{path}: its format is not {FORMAT}. A newer periop may have written it.")
        return msgspec.json.decode(content, type=State)
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UNDECODABLE:
        raise InputError(f"{path}: it is damaged, so we cannot tell whether the export is whole.") from None
