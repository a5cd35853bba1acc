"""Say what to install when a command needs an extra that is not there."""

from collections.abc import Iterator
from contextlib import contextmanager

from risk_scores.errors import InputError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra's modules."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the {extra} extra, as {error.name} is not installed. In the clone: pip install '.[{extra}]'"
        ) from None
