"""The limits on one call, each well above what a real chart brings. `docs/security.md` lists them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.exceptions import HTTPException

MEGABYTE = 1024 * 1024

MOST_BODY_BYTES = 64 * MEGABYTE
MOST_FEEDBACK_BYTES = MEGABYTE
MOST_FORM_BYTES = MEGABYTE // 4
MOST_VALUES = 4_000_000
MOST_ENTRIES = 200_000
MOST_NESTING = 200

MOST_FETCHED_BYTES = 128 * MEGABYTE
MOST_PAGES = 500
MOST_SEARCHES_AT_ONCE = 12
MOST_REFERENCES = 48

MOST_BYTES_IN_FLIGHT = 256 * MEGABYTE
"""Of the bodies that one worker holds at a time."""

_LONGEST_LOOKED_AT = MEGABYTE // 4
_CLOSING_RUNS = (b"]" * MOST_NESTING, b"}" * MOST_NESTING, b"]}" * (MOST_NESTING // 2))


def has_too_many_values(document: bytes) -> bool:
    """Millions of empty objects fit in a few megabytes, and would take gigabytes once decoded."""
    return len(document) > 2 * MOST_VALUES and document.count(b",") > MOST_VALUES


def is_plainly_too_deep(document: bytes) -> bool:
    """Counting levels would cost another pass. What this misses is harmless, or is stopped by the decoder's guard."""
    return len(document) <= _LONGEST_LOOKED_AT and any(run in document for run in _CLOSING_RUNS)


class Capacity:
    """So much at a time and no more. What does not fit is refused at once, and never queued."""

    def __init__(self, most: int, refusal: type[HTTPException]) -> None:
        self._left = most
        self._refusal = refusal
        self._lock = threading.Lock()

    @contextmanager
    def taking(self, amount: int = 1) -> Iterator[None]:
        with self._lock:
            if amount > self._left:
                raise self._refusal("The service is at its limit. Try again shortly.")
            self._left -= amount
        try:
            yield
        finally:
            with self._lock:
                self._left += amount
