"""Read a hospital's updates and derived scores from their files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from risk_scores.errors import InputError
from risk_scores.local import MOST_BYTES, DerivedScore, Update, parse
from risk_scores.local.in_use import Derivation, ScoresInUse


def with_local_files(scores: ScoresInUse, derived: Iterable[tuple[Path, str]], updates: Iterable[Path]) -> ScoresInUse:
    """One at a time, so that a fault is told with its file. An update may be of a derived score."""
    from fhir_mapping.stages.measured import PLANS  # which the commands on tables have no need to load

    for path, patients_of in derived:
        with reading(path) as own:
            if not isinstance(own, DerivedScore):
                raise InputError("It is an update, which belongs under update_files.")
            scores = replace(scores, derivations=(*scores.derivations, Derivation(own, patients_of)))
            PLANS[scores.stage_of(own.id)].require_rules_for(scores.named(own.id))
    for path in updates:
        with reading(path) as update:
            if not isinstance(update, Update):
                raise InputError("It is a derived score, which belongs under [[derived_scores]].")
            scores = replace(scores, updates=(*scores.updates, update))
    return scores


@contextmanager
def reading(path: Path) -> Iterator[Update | DerivedScore]:
    """The file's content. A fault in it, also one that the block finds, is told with the file's name."""
    try:
        with path.open("rb") as file:
            content = parse(file.read(MOST_BYTES + 1))
        yield content
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
