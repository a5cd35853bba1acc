"""A stage's scores, joined to the rules for their inputs. What to fetch and what to decode follow from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from fhir_mapping.chart import Chart
from fhir_mapping.evidence import cite, tidy
from fhir_mapping.occasions import findings_with_entries
from fhir_mapping.reader import UNCODED
from fhir_mapping.resources import Condition
from fhir_mapping.rules.view import Rule, View
from fhir_mapping.sources import Source
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.declaration import Score
from risk_scores.errors import InputError
from risk_scores.findings import Findings
from risk_scores.inputs import Input
from risk_scores.local.in_use import ScoresInUse
from risk_scores.numbers import Derived
from risk_scores.published import BY_STAGE
from risk_scores.scoring import assess, is_excluded

_MOST_NAMED = 3
_MOST_SCORES = 256


class _Needs(NamedTuple):
    inputs: tuple[Input, ...]
    sources: frozenset[Source]
    known_at_once: tuple[Input, ...]
    """Those that can rule the score out, and that need no search."""


class Plan[V: View]:
    def __init__(
        self,
        stage: Stage,
        rules: Mapping[Input, Rule[V]],
        *,
        always: Sequence[Input] = (),
        only: Sequence[Score] | None = None,
    ) -> None:
        """`always` are inputs that the card needs, whichever scores apply. `only` picks some of the stage's scores."""
        self.stage = stage
        self.rules = rules
        self._always = tuple(always)
        self._only = only
        self._needs = lru_cache(_MOST_SCORES)(self._needs_of)
        for score in BY_STAGE[stage]:
            self.require_rules_for(score)

    def scores(self, in_use: ScoresInUse, subgroup: str | None = None) -> Sequence[Score]:
        if self._only is None:
            return in_use.of(self.stage, subgroup)
        return [in_use.named(score.id, subgroup) for score in self._only]

    def require_rules_for(self, score: Score) -> None:
        if unmapped := [one.name for one in score.inputs if one not in self.rules and not isinstance(one, Derived)]:
            raise InputError(
                f"{score.id} cannot be on the {self.stage} card, which does not read these from a chart: "
                f"{', '.join(unmapped)}. It still works on tables."
            )

    def sources(self, scores: Iterable[Score]) -> frozenset[Source]:
        return frozenset().union(*(self._needs(score).sources for score in scores))

    def value_sets(self, scores: Iterable[Score]) -> frozenset[str]:
        inputs = {one for score in scores for one in self._needs(score).inputs}
        return frozenset(name for one in inputs for name in self.rules[one].value_sets)

    def in_play(self, view: V) -> list[Score]:
        """The scores that the anchor and the patient's age leave open. Ask this before reading the rest."""
        scores = self.scores(view.site.scores)
        findings = self._at_once(view, scores)
        return [score for score in scores if not is_excluded(score, findings)]

    def appraise(
        self, view: V, *, subgroup: str | None = None, also_read: Iterable[Source] = (), notes: Iterable[str] = ()
    ) -> Appraisal:
        scores = self.scores(view.site.scores, subgroup)
        at_once = self._at_once(view, scores)
        in_play = [score for score in scores if not is_excluded(score, at_once)]
        inputs = dict.fromkeys(one for score in in_play for one in self._needs(score).inputs)
        findings = {**at_once, **findings_with_entries(view, list(inputs))}
        needed = self.sources(in_play).union(also_read) - view.site.not_offered
        chart = view.chart
        return Appraisal(
            self.stage,
            view.anchor,
            tuple(assess(score, findings) for score in scores),
            findings,
            {source.label: cause for source, cause in sorted(chart.unread.items()) if source in needed},
            (*notes, *_notes_on(chart, needed)),
            subgroup=subgroup,
        )

    def _at_once(self, view: V, scores: Iterable[Score]) -> Findings:
        inputs = dict.fromkeys(one for score in scores for one in self._needs(score).known_at_once)
        return findings_with_entries(view, list(inputs))

    def _needs_of(self, score: Score) -> _Needs:
        inputs = (*(one for one in score.inputs if one in self.rules), *self._always)
        deciding = (exclusion.criterion.input for exclusion in score.exclusions)
        return _Needs(
            inputs,
            frozenset(source for one in inputs for source in self.rules[one].sources),
            tuple(one for one in deciding if not self.rules[one].sources),
        )


def _notes_on(chart: Chart, needed: frozenset[Source]) -> Iterator[str]:
    if Source.CONDITIONS in needed and (uncoded := chart.tagged(Condition, UNCODED)):
        named = some(cite(condition).display or "(no text)" for condition, _ in uncoded)
        yield f"Not counted, for want of a code that we can read: {named}."
    if chart.malformed:
        yield f"Malformed, and not used: {some(str(tidy(resource.reference)) for resource, _ in chart.malformed)}."
    if chart.strangers:
        yield f"Left out: {chart.strangers} of the resources sent belonged to another patient."
    if partial := [source.label for source in sorted(needed & chart.possibly_partial)]:
        yield f"The server says that more {' and '.join(partial)} may exist elsewhere."


def some(names: Iterable[str]) -> str:
    every = list(dict.fromkeys(names))
    more = [f"and {len(every) - _MOST_NAMED} more"] if len(every) > _MOST_NAMED else []
    return "; ".join(every[:_MOST_NAMED] + more)
