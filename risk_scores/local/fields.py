"""Take typed values from plain JSON, strictly, and give a document its version."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

from risk_scores.assessment import Json
from risk_scores.errors import InputError

type Reader[T] = Callable[[object, str], T]
"""Takes a value and the name by which a message calls it."""

LARGEST = 1e15
_LONGEST_TEXT = 2000


def text(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > _LONGEST_TEXT or not value.isprintable():
        raise InputError(f"{name} must be one line of text.")
    return value


def number(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < LARGEST:
        raise InputError(f"{name} must be a finite number.")
    return float(value)


def whole(value: object, name: str) -> int:
    if not (figure := number(value, name)).is_integer():
        raise InputError(f"{name} must be a whole number.")
    return int(figure)


def truth(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false.")
    return value


def document(value: object, name: str) -> Json:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a JSON object.")
    return value


def one_of[T: str](*choices: T) -> Reader[T]:
    def read(value: object, name: str) -> T:
        if (chosen := next((each for each in choices if each == value), None)) is None:
            raise InputError(f"{name} must be {' or '.join(choices)}, not {value!r:.80}.")
        return chosen

    return read


def several[T](read_one: Reader[T]) -> Reader[tuple[T, ...]]:
    def read(value: object, name: str) -> tuple[T, ...]:
        if not isinstance(value, list):
            raise InputError(f"{name} must be a list.")
        return tuple(read_one(each, f"{name}[{place}]") for place, each in enumerate(value))

    return read


def numbers_by_name(value: object, name: str) -> dict[str, float]:
    return {text(key, f"A key of {name}"): number(each, f"{name}.{key}") for key, each in document(value, name).items()}


class Fields:
    """A JSON object, whose keys must all be taken."""

    def __init__(self, value: object, name: str = "") -> None:
        self._left = dict(document(value, name or "The file"))
        self._prefix = name and f"{name}."

    def take[T](self, key: str, read: Reader[T]) -> T:
        if key not in self._left:
            raise InputError(f"{self._prefix}{key} is missing.")
        return read(self._left.pop(key), self._prefix + key)

    def maybe[T](self, key: str, read: Reader[T]) -> T | None:
        value = self._left.pop(key, None)
        return None if value is None else read(value, self._prefix + key)

    def finish(self, version: str | None = None) -> None:
        """`version` is the one that the content has. A file that states another has been changed."""
        stated = version and self.maybe("version", text)
        if self._left:
            raise InputError(f"{self._prefix + next(iter(self._left))!r:.80} is not a key of this format.")
        if stated and stated != version:
            raise InputError(f"It has been changed since it was written: its content is no longer version {stated}.")


def stated(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


class Versioned(ABC):
    """A file whose version is the digest of its content."""

    FORMAT: ClassVar[str]

    def to_json(self) -> Json:
        return {"format": self.FORMAT, "version": self.version} | self._content()

    @cached_property
    def version(self) -> str:
        try:
            canonical = json.dumps(self._content(), sort_keys=True, allow_nan=False)
        except ValueError:
            raise InputError("It holds a number that is not finite.") from None
        return hashlib.sha256(canonical.encode()).hexdigest()[:12]

    @abstractmethod
    def _content(self) -> Json: ...
