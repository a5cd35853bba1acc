"""From findings to an assessment, for one patient."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from risk_scores.assessment import Assessment, Status
from risk_scores.declaration import Score
from risk_scores.findings import UNKNOWN, Finding, Findings, State
from risk_scores.inputs import Choice, Flag, Input, Spans, is_absent_unless_charted
from risk_scores.numbers import Derived
from risk_scores.span import Span
from risk_scores.terms import Term


def assess(score: Score, findings: Findings) -> Assessment:
    """Score what is known. An input that has no finding is unknown."""
    own = {each.name: findings.get(each.name, UNKNOWN) for each in score.inputs}
    spans = _spans(score, own)
    for exclusion in score.exclusions:
        if exclusion.criterion.is_certain(spans):
            return Assessment(score, Status.NOT_APPLICABLE, exclusion.text, exclusion.criterion.input)

    components = {term.label: term.weight(spans) for term in score.terms}
    missing = _missing(score, components, spans, own)
    if unread := _unread_but_needed(score, missing, own):
        reason = "; ".join(dict.fromkeys(finding.note or "a source was not read" for finding in unread))
        return Assessment(score, Status.INSUFFICIENT_DATA, reason, findings=own)

    normal = [term.label for term in score.normal_if_unmeasured if _is_unmeasured(term, spans, own)]
    as_studied = components | {label: Span.point(components[label].low) for label in normal}
    return Assessment(
        score,
        Status.RANGE if missing else Status.COMPLETE,
        total=_sum(components.values()),
        missing=missing,
        study_total=_sum(as_studied.values()) if score.normal_if_unmeasured else None,
        taken_as_normal=tuple(normal),
        components=components,
        caveats=tuple(_caveats(score, spans, missing, own)),
        findings=own,
        local=score.local and assess(score.local.model, own),
    )


def _sum(weights: Iterable[Span]) -> Span:
    lows, highs = zip(*weights, strict=True)
    return Span(sum(lows), sum(highs))


def _unread_but_needed(score: Score, missing: tuple[Input, ...], findings: Findings) -> list[Finding]:
    """Those that could not be read, and of which the score would assume something were the chart silent."""
    assuming: list[Input] = [each for each in missing if is_absent_unless_charted(each)]
    assuming += relied_on(score)
    return [findings[each.name] for each in assuming if findings[each.name].state is State.UNREAD]


def relied_on(score: Score) -> Iterator[Input]:
    """The inputs that leave no result when they could not be read, whatever the others are."""
    yield from (each for term in score.normal_if_unmeasured for each in term.inputs)
    yield from (exclusion.criterion.input for exclusion in score.exclusions if exclusion.essential)


def _is_unmeasured(term: Term, spans: Spans, findings: Findings) -> bool:
    """Whether nothing but a measurement that was never made leaves the term open.

    A value that is there but cannot be used, or that is known only as a bound, was measured. So was a gas with no FiO2.
    """
    has_a_value = any(findings[each.name].span for each in term.inputs if not isinstance(each, Flag))
    if has_a_value or term.weight(spans).is_point:
        return False
    open_inputs = [
        source
        for each in term.undecided(spans)
        for source in (each.sources if isinstance(each, Derived) and not findings[each.name].span else (each,))
        if not spans[source.name].is_point
    ]
    return all(
        not isinstance(each, Flag)
        and (finding := findings[each.name]).state is State.UNKNOWN
        and not any(rejection.in_doubt for rejection in finding.rejected)
        for each in open_inputs
    )


def is_excluded(score: Score, findings: Findings) -> bool:
    """Whether these findings already rule the score out, so that nothing more need be read for it."""
    spans = {name: finding.span for name, finding in findings.items() if finding.span}
    return any(
        exclusion.criterion.input.name in spans and exclusion.criterion.is_certain(spans)
        for exclusion in score.exclusions
    )


def suppose(assessment: Assessment, changed: Input, span: Span) -> Assessment:
    """What the result would be if one input had this value."""
    return assess(assessment.score, {**assessment.findings, changed.name: Finding(State.ENTERED, span)})


def totals_by_level(assessment: Assessment, of: Choice) -> dict[str, Span]:
    """The total at each level that the score accepts. Only the terms that hang on this input are worked out again."""
    score = assessment.score
    spans = dict(_spans(score, assessment.findings))
    own = [term for term in score.terms if of in term.inputs]
    totals = {}
    for level in of.levels:
        spans[of.name] = of.span(level)
        if not any(one.criterion.input is of and one.criterion.is_certain(spans) for one in score.exclusions):
            totals[level] = _sum(
                ({**assessment.components} | {term.label: term.weight(spans) for term in own}).values()
            )
    return totals


def _spans(score: Score, findings: Findings) -> Spans:
    spans: dict[str, Span] = {}
    for each in score.inputs:
        known = findings[each.name].span
        spans[each.name] = known or (each.derive(spans) if isinstance(each, Derived) else each.limits)
    return spans


def _missing(score: Score, components: Mapping[str, Span], spans: Spans, findings: Findings) -> tuple[Input, ...]:
    """Rank the undecided inputs by how much of the range hangs on each."""
    stakes: defaultdict[Input, float] = defaultdict(float)
    for term, (low, high) in zip(score.terms, components.values(), strict=True):
        if low == high:
            continue
        for each in term.undecided(spans):
            if isinstance(each, Derived) and findings[each.name].span is None:
                for source, share in _shares(each, spans).items():
                    stakes[source] += share * (high - low)
            else:
                stakes[each] += high - low
    return tuple(sorted(stakes, key=lambda each: -stakes[each]))


def _shares(derived: Derived, spans: Spans) -> dict[Input, float]:
    """How far each unsettled source alone can move a derived input, beside the one that moves it most."""
    middle = {each.name: Span.point(sum(spans[each.name]) / 2) for each in derived.sources}
    swings = {
        each: derived.derive(middle | {each.name: spans[each.name]}).width
        for each in derived.sources
        if not spans[each.name].is_point
    }
    widest = max(swings.values())
    return {each: swing / widest if widest else 1 for each, swing in swings.items()}


def _caveats(score: Score, spans: Spans, missing: tuple[Input, ...], findings: Findings) -> Iterator[str]:
    for caveat in score.caveats:
        if caveat.criterion.is_certain(spans):
            yield caveat.text
    for criterion, text, _ in score.exclusions:
        low, high = spans[criterion.input.name]
        is_asked_for = criterion.input in missing and not findings[criterion.input.name].span
        if high >= criterion.start and low < criterion.stop and not is_asked_for:
            yield f"It does not apply if {text}, which is not known."
