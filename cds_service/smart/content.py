"""What a saved record says of an appraisal: the card's own figures, and what they rest on."""

from collections.abc import Iterator
from decimal import Decimal

from cards.policy import shown
from cards.results import remarks
from cards.wording import (
    as_studied,
    depending,
    local_figure,
    percent,
    points_text,
    quotes,
    risk_text,
    sentence_case,
    title_of,
    unmeasured_text,
    value_text,
)
from fhir_mapping.records import Cited, Prediction
from fhir_mapping.sources import Source
from risk_scores.appraisal import Appraisal
from risk_scores.assessment import Assessment
from risk_scores.findings import Evidence, State

_ON_CHARTS = frozenset({"Patient", *Source})


def predictions(appraisal: Appraisal) -> Iterator[Prediction]:
    for each in shown(appraisal):
        title, said = title_of(each.score), remarks(appraisal, each)
        yield from _figures(each, title, said)
        if each.local:
            yield from _figures(each.local, f"{title}, local figure", [f"{local_figure(each)}."])


def _figures(assessment: Assessment, title: str, said: list[str]) -> Iterator[Prediction]:
    """A figure that takes unmeasured values as normal never stands without the range that does not."""
    if unmeasured := unmeasured_text(assessment):
        yield _prediction(as_studied(assessment), f"{title}; {unmeasured}", said)
        title = f"{title}; nothing taken as normal"
    yield _prediction(assessment, title, said)


def _prediction(assessment: Assessment, title: str, said: list[str]) -> Prediction:
    score = assessment.score
    outcome = f"{sentence_case(score.prediction)} ({title})"
    if assessment.total is None:
        return Prediction(outcome, f"No figure, because {assessment.reason}.")
    result = "; ".join(filter(None, (risk_text(assessment), points_text(assessment))))
    rationale = " ".join([f"{sentence_case(result)}{depending(assessment)}.", *said])
    if (ends := quotes(score, assessment.total)) is None:
        return Prediction(outcome, rationale)
    # The numbers are read off the card's words, so the two cannot differ, in rounding or in a bound.
    low, high = (percent(end, score.decimals) for end in ends)
    return Prediction(outcome, rationale, _number(low, unless="under"), _number(high, unless="more than"))


def _number(worded: str, unless: str) -> Decimal | None:
    qualifier, _, number = worded.removesuffix("%").rpartition(" ")
    return None if qualifier == unless else Decimal(number)


def basis(appraisal: Appraisal) -> list[Cited]:
    """The operation or stay, each resource that gave an input, and each entry."""
    cited = [_cited(one, appraisal.anchor.label) for one in appraisal.anchor.evidence]
    for of in dict.fromkeys(of for each in shown(appraisal) for of in each.score.inputs):
        if (finding := appraisal.findings.get(of.name)) is None or finding.span is None:
            continue
        value = f"{sentence_case(of.label)}: {value_text(of, finding.span)}"
        if finding.state is State.ENTERED:
            cited.append(Cited(None, f"{value}, entered in the app"))
        elif finding.state is State.FOUND:
            cited += (_cited(one, value) for one in finding.evidence)
    once: dict[str | None, Cited] = {}
    for one in cited:
        once.setdefault(one.reference or one.display, one)
    return list(once.values())


def _cited(evidence: Evidence, otherwise: str) -> Cited:
    kind, _, identifier = evidence.resource.partition("/")
    is_a_resource = kind in _ON_CHARTS and identifier not in {"", "unidentified"}
    return Cited(evidence.resource if is_a_resource else None, evidence.display or otherwise)
