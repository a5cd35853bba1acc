"""Inputs that are absent unless the chart shows them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Protocol

from fhir_mapping.evidence import Citable, cite
from fhir_mapping.rules.view import Objection, View
from fhir_mapping.shipped import Role
from fhir_mapping.sources import Source
from risk_scores.findings import NOT_RECORDED, Evidence, Finding, Rejection, State
from risk_scores.inputs import Input
from risk_scores.span import NO, YES

type Verdict = tuple[Citable | Evidence, Objection | None]
"""A candidate, which counts unless there is an objection."""

ROLE_OBJECTIONS = {
    Role.INCLUDE: None,
    Role.QUESTION: Objection("may or may not meet the definition", in_doubt=True),
    Role.EXCLUDE: Objection("does not meet the definition"),
}
BAD_DATE = Objection("has a date that cannot be read", in_doubt=True)


def weightiest(objections: Iterable[Objection | None]) -> Objection | None:
    """A plain "no" outweighs a doubt."""
    doubt = None
    for objection in objections:
        if objection and not objection.in_doubt:
            return objection
        doubt = doubt or objection
    return doubt


class Sign[V: View](Protocol):
    """One way in which a chart can show something."""

    @property
    def sources(self) -> tuple[Source, ...]: ...

    @property
    def value_sets(self) -> tuple[str, ...]: ...

    def verdicts(self, view: V) -> Iterator[Verdict]: ...


class AnyOf[V: View]:
    """Yes on any one sign. Silence is "no" only if every source was read, and nothing is left in doubt."""

    def __init__(self, *signs: Sign[V]) -> None:
        self._signs = signs
        self.sources = tuple(dict.fromkeys(source for sign in signs for source in sign.sources))
        self.value_sets = tuple(dict.fromkeys(name for sign in signs for name in sign.value_sets))

    def find(self, view: V, of: Input) -> Finding:
        counted: list[Citable | Evidence] = []
        objected: list[tuple[Citable | Evidence, Objection]] = []
        for candidate, objection in self.verdicts(view):
            if objection:
                objected.append((candidate, objection))
            else:
                counted.append(candidate)
                if len(counted) == view.most_kept:
                    break
        gap = view.gap(*self.sources)
        if not (counted or objected or gap):
            return NOT_RECORDED

        objected.sort(key=lambda verdict: (not verdict[1].in_doubt, verdict[1].routine))
        rejected = tuple(Rejection(_cited(one), *objection) for one, objection in islice(objected, view.most_kept))
        if counted:
            return Finding(State.FOUND, YES, tuple(dict.fromkeys(map(_cited, counted))), rejected)
        if gap:
            return gap._replace(rejected=rejected)
        if rejected[0].in_doubt:
            return Finding(State.UNKNOWN, rejected=rejected)
        return Finding(State.NOT_RECORDED, NO, rejected=rejected)

    def verdicts(self, view: V) -> Iterator[Verdict]:
        for sign in self._signs:
            yield from sign.verdicts(view)
        for each in view.malformed(*self.value_sets):
            yield each.evidence, Objection(each.reason, each.in_doubt)


class Provided[V: View]:
    """A sign that counts only beside another, and otherwise meets an objection."""

    def __init__(self, sign: Sign[V], *, beside: Sign[V], otherwise: Objection) -> None:
        self._sign = sign
        self._beside = beside
        self._otherwise = otherwise
        self.sources = sign.sources + beside.sources
        self.value_sets = sign.value_sets + beside.value_sets

    def verdicts(self, view: V) -> Iterator[Verdict]:
        if verdicts := list(self._sign.verdicts(view)):
            holds = any(objection is None for _, objection in self._beside.verdicts(view))
            for candidate, objection in verdicts:
                yield candidate, objection or (None if holds else self._otherwise)


class InDoubt[V: View]:
    """A sign that can raise a question, and never settle one."""

    def __init__(self, sign: Sign[V], reason: str) -> None:
        self._sign = sign
        self._doubt = Objection(reason, in_doubt=True)
        self.sources = sign.sources
        self.value_sets = sign.value_sets

    def verdicts(self, view: V) -> Iterator[Verdict]:
        return ((candidate, objection or self._doubt) for candidate, objection in self._sign.verdicts(view))


class Hint[V: View]:
    """A sign that counts where it is certain, from a source that the input does not depend on."""

    sources: tuple[Source, ...] = ()

    def __init__(self, sign: Sign[V]) -> None:
        self._sign = sign
        self.value_sets = sign.value_sets

    def verdicts(self, view: V) -> Iterator[Verdict]:
        return (verdict for verdict in self._sign.verdicts(view) if verdict[1] is None)


def _cited(candidate: Citable | Evidence) -> Evidence:
    return candidate if isinstance(candidate, Evidence) else cite(candidate)
