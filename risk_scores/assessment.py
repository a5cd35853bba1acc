"""One score's result for one patient, and its form as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from risk_scores.declaration import Score
from risk_scores.findings import Evidence, Finding, Findings, State
from risk_scores.inputs import Flag, Input
from risk_scores.span import Span

type Json = dict[str, Any]


class Status(StrEnum):
    COMPLETE = "complete"
    RANGE = "range"
    INSUFFICIENT_DATA = "insufficient_data"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True, slots=True)
class Assessment:
    score: Score
    status: Status
    reason: str | None = None
    excluded_by: Input | None = None
    total: Span | None = None
    """The sum of the terms: the points, or for a score without points the sum of its coefficients."""

    missing: tuple[Input, ...] = ()
    """The unknown inputs that could change the result, the one that matters most first."""

    study_total: Span | None = None
    """For a score whose study took unmeasured values as normal, the total reckoned in that way."""

    taken_as_normal: tuple[str, ...] = ()
    components: Mapping[str, Span] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()
    findings: Findings = field(default_factory=dict)
    local: Assessment | None = None
    """The same findings under the hospital's update, where the score carries one and has a result."""

    @property
    def points(self) -> Span | None:
        return self.total if self.score.has_points else None

    @property
    def risk(self) -> Span | None:
        return self.total and self.score.risk_of(self.total)

    @property
    def study_risk(self) -> Span | None:
        return self.study_total and self.score.risk_of(self.study_total)

    @property
    def assumed_absent(self) -> list[Input]:
        if self.total is None:
            return []
        return [each for each in self.score.factors if _is_assumed_absent(each, self.findings[each.name])]

    def to_json(self) -> Json:
        """The assessment as plain values. Empty fields are left out."""
        return _without_empty(
            score=self.score.id,
            status=self.status.value,
            reason=self.reason,
            points=list(self.points or ()),
            risk=list(self.risk or ()),
            missing=[each.name for each in self.missing],
            study_points=list(self.study_total or ()),
            study_risk=list(self.study_risk or ()),
            taken_as_normal=list(self.taken_as_normal),
            equation=self.score.equation_name,
            assumed_absent=[each.name for each in self.assumed_absent],
            caveats=list(self.caveats),
            components={label: list(weight) for label, weight in self.components.items() if any(weight)},
            inputs={
                each.name: _finding_json(each, finding)
                for each in self.score.inputs
                if (finding := self.findings.get(each.name))
                and (finding.rejected or not _is_assumed_absent(each, finding))
            },
            version=self.score.version,
            derived=self.score.is_derived,
            local=self._local_json(),
        )

    def _local_json(self) -> Json | None:
        if (fit := self.score.local) is None or (local := self.local) is None:
            return None
        return _without_empty(
            risk=list(local.risk or ()),
            study_risk=list(local.study_risk or ()),
            missing=[each.name for each in local.missing],
            method=fit.update.method.value,
            period=list(fit.update.period or ()),
            subgroup=fit.subgroup,
            version=fit.update.version,
        )


def _is_assumed_absent(of: Input, finding: Finding) -> bool:
    return finding.state is State.NOT_RECORDED and isinstance(of, Flag)


def _finding_json(of: Input, finding: Finding) -> Json:
    return _without_empty(
        state=finding.state.value,
        value=finding.span and of.show(finding.span),
        span=list(finding.span or ()),
        note=finding.note,
        evidence=[evidence_json(each) for each in finding.evidence],
        rejected=[evidence_json(each.evidence) | {"reason": each.reason} for each in finding.rejected],
    )


def evidence_json(evidence: Evidence) -> Json:
    return {name: text for name, text in zip(Evidence._fields, evidence, strict=True) if text}


def _without_empty(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
