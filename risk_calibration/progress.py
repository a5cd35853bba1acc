"""How long work tells its caller where it stands."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, doing: str, done: int | None = None, total: int | None = None) -> None: ...


def silently(doing: str, done: int | None = None, total: int | None = None) -> None:
    """For a caller that does not ask."""
