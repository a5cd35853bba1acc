"""Read the updates and derived scores that the settings name."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fhir_mapping.stages.measured import PLANS
from risk_scores.errors import InputError
from risk_scores.local import MOST_BYTES, DerivedScore, Update, parse
from risk_scores.local.in_use import Derivation, ScoresInUse

_SETTING_FOR = {Update: "update_files", DerivedScore: "[[derived_scores]]"}


def with_local_files(scores: ScoresInUse, derived: Iterable[tuple[Path, str]], updates: Iterable[Path]) -> ScoresInUse:
    """One at a time, so that a fault is told with its file. An update may be of a derived score."""
    for path, patients_of in derived:
        with _reading(path):
            own = _read(path, DerivedScore)
            scores = replace(scores, derivations=(*scores.derivations, Derivation(own, patients_of)))
            PLANS[scores.stage_of(own.id)].require_rules_for(scores.named(own.id))
    for path in updates:
        with _reading(path):
            scores = replace(scores, updates=(*scores.updates, _read(path, Update)))
    return scores


def _read[T](path: Path, kind: type[T]) -> T:
    with path.open("rb") as file:
        content = parse(file.read(MOST_BYTES + 1))
    if not isinstance(content, kind):
        raise InputError(f"A file of its format belongs under {_SETTING_FOR[type(content)]}.")
    return content


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
