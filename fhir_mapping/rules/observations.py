"""What every rule on Observations shares: finding the candidates, reading them, and reporting the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from fhir_mapping.evidence import cite
from fhir_mapping.resources import Observation, each
from fhir_mapping.rules.view import Objection, View
from fhir_mapping.shipped import Role
from fhir_mapping.sources import Source
from fhir_mapping.times import When
from fhir_mapping.values import NO_VALUE, read_value
from risk_scores.errors import InputError
from risk_scores.findings import Finding, Rejection, State
from risk_scores.inputs import Input
from risk_scores.span import Span

_VOID = frozenset({"entered-in-error", "cancelled", "registered"})
_STANDING = {"corrected": 2, "amended": 2, "final": 1}
_UNDATED = Objection("has no date that can be read")
_CORRECTED = Objection("was corrected")

type SetAside = list[tuple[Observation, Objection]]
type Timing = Callable[[When], Objection | None]


class Candidate(NamedTuple):
    observation: Observation
    when: When

    @property
    def standing(self) -> int:
        """Of two results for one moment, a correction supersedes the other."""
        return _STANDING.get(self.observation.status or "", 0)

    @property
    def is_void(self) -> bool:
        return self.observation.status in _VOID


class Result(NamedTuple):
    observation: Observation
    when: When
    span: Span

    @property
    def sample(self) -> object:
        """What the results of one sample have in common."""
        specimen = self.observation.specimen
        return (specimen and specimen.reference) or self.when.start


def candidates(view: View, value_set: str, panel: str | None = None) -> tuple[list[Candidate], SetAside]:
    """The Observations of a set, with the matching components of a panel; and those that have no date."""
    found = [one for one, tags in view.chart.tagged(Observation, value_set) if tags[value_set] is Role.INCLUDE]
    if panel:
        parts = {
            id(whole): whole.part(component)
            for whole in (*found, *(one for one, _ in view.chart.tagged(Observation, panel)))
            for component in each(whole.component)
            if value_set in view.site.vocabulary.included(component.code)
        }
        found = [one for one in found if id(one) not in parts] + list(parts.values())
    whens = [view.read_date(one.date) for one in found]
    dated = [Candidate(one, when) for one, when in zip(found, whens, strict=True) if when]
    return dated, [(one, _UNDATED) for one, when in zip(found, whens, strict=True) if when is None]


def value_of(view: View, of: Input, candidate: Candidate) -> Span | Objection:
    observation = candidate.observation
    if view.known.precedes(candidate.when):
        return view.not_yet_known("was taken")
    if not view.known.live and (issued := view.read_date(observation.issued)) and view.known.precedes(issued):
        return view.not_yet_known("was issued")
    if candidate.is_void:
        return Objection(f"is {observation.status}".replace("-", " "))
    try:
        return read_value(observation, of, view.site)
    except InputError as error:
        return Objection(str(error), in_doubt=str(error) != NO_VALUE)


def sift(
    view: View, of: Input, value_set: str, timing: Timing, panel: str | None = None
) -> tuple[list[Result], SetAside]:
    """Every usable result, earliest first, and every other candidate with its objection."""
    dated, set_aside = candidates(view, value_set, panel)
    usable: list[tuple[Candidate, Span]] = []
    for candidate in dated:
        value = timing(candidate.when) or value_of(view, of, candidate)
        if isinstance(value, Objection):
            set_aside.append((candidate.observation, value))
        else:
            usable.append((candidate, value))
    corrected = {one.when.start for one, _ in usable if one.standing == _STANDING["corrected"]}
    results = []
    for candidate, span in sorted(usable, key=lambda pair: pair[0].when.start):
        if candidate.when.start in corrected and candidate.standing < _STANDING["corrected"]:
            set_aside.append((candidate.observation, _CORRECTED))
        else:
            results.append(Result(*candidate, span))
    return results, set_aside


def conclude(
    view: View,
    value_sets: Sequence[str],
    span: Span | None,
    used: Iterable[Observation],
    set_aside: SetAside,
    note: str | None = None,
) -> Finding:
    """From a source that was not read in full, no value is taken: the one that matters may be in the rest."""
    rejected = tuple(islice(_rejections(view, value_sets, set_aside), view.most_kept))
    used = list(islice(used, view.most_kept))
    evidence = tuple(dict.fromkeys(map(cite, used)))
    if gap := view.gap(Source.OBSERVATIONS):
        doubted = tuple(Rejection(one, "is from results that were not all read", in_doubt=True) for one in evidence)
        return gap._replace(rejected=doubted + rejected)
    if span is None:
        return Finding(State.UNKNOWN, rejected=rejected, note=note)
    is_final = all(one.status in _STANDING for one in used)
    return Finding(State.FOUND, span, evidence, rejected, note or (None if is_final else "not a final result"))


def hull(spans: Iterable[Span]) -> Span | None:
    lows_and_highs = [end for span in spans for end in span]
    return Span(min(lows_and_highs), max(lows_and_highs)) if lows_and_highs else None


def _rejections(view: View, value_sets: Sequence[str], set_aside: SetAside) -> Iterator[Rejection]:
    """What needs attention goes first, so that it is never crowded out."""
    yield from view.malformed(*value_sets)
    for observation, objection in sorted(set_aside, key=lambda pair: (not pair[1].in_doubt, pair[1].routine)):
        yield Rejection(cite(observation), *objection)
