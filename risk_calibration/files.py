"""Files, in and out. This module needs no extra."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from risk_scores.errors import InputError

STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")
"""Text that starts so is written behind an apostrophe."""

MOST_TABLE_BYTES = 2 << 30


def check_size(unpacked: int) -> None:
    if unpacked > MOST_TABLE_BYTES:
        raise InputError(f"it holds more than {MOST_TABLE_BYTES >> 30} GB. Split it, or save it as Parquet")


def decoded(content: bytes) -> str:
    """The text of a file that a spreadsheet saved. Empty if it is not text."""
    import charset_normalizer

    # The library ranks by how like prose the text looks. A table is no prose, and valid UTF-8 is no accident.
    fits = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    return str(min(fits, key=lambda fit: "utf_8" not in fit.could_be_from_charset, default=""))


def check_output(out: Path, *inputs: Path) -> None:
    """Refuse, before the work is done, an output that could not be written or that would replace an input."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file.")
    if not out.parent.is_dir():
        raise InputError(f"{out} cannot be written: there is no folder {out.parent}.")
    if out.exists() and any(each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"{out} is also an input. Write to another file.")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A scratch file, which takes the place of `path` only if the block ends well. It keeps that file's permissions."""
    check_output(path)
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not an ordinary file.")
    scratch = target.with_name(f".{secrets.token_hex(6)}{''.join(path.suffixes[-2:]).lower()}")
    try:
        scratch.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
