"""The counts by which a reader can follow a cohort from the files to its rows."""

from collections import Counter
from dataclasses import dataclass, field, fields

from fhir_mapping.outcomes import Outcomes
from risk_scores.appraisal import Appraisal
from risk_scores.assessment import Assessment
from risk_scores.findings import Finding, Findings, State


@dataclass
class Flow:
    """It holds no patient data. Those of several partitions add up."""

    patients: int = 0
    patients_with_rows: int = 0
    patients_with_malformed: int = 0
    patients_in_unknown_places: int = 0
    patients_missing: int = 0
    """Those whom resources name, and whose Patient is not in the input or is malformed."""

    left_out: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    """Why rows have no figure."""

    unread: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Rows, by what could not be read for them and why."""

    found: Counter[str] = field(default_factory=Counter)
    entered: Counter[str] = field(default_factory=Counter)
    absent: Counter[str] = field(default_factory=Counter)
    undated: Counter[str] = field(default_factory=Counter)
    """Rows, by input: where it was on the chart, entered, taken as absent, and not counted for want of a date."""

    died: Counter[str] = field(default_factory=Counter)
    unknown: Counter[str] = field(default_factory=Counter)
    """Rows, by outcome."""

    rows_with_unmapped_disposition: int = 0

    @property
    def rows(self) -> int:
        return self.statuses.total()

    @property
    def anchors(self) -> int:
        return self.rows + self.left_out.total()

    def states(self, name: str) -> tuple[int, int, int, int]:
        """The rows in which an input was on the chart, entered, taken as absent, and unknown."""
        known = (self.found[name], self.entered[name], self.absent[name])
        return (*known, self.rows - sum(known))

    def fates(self, outcome: str) -> tuple[int, int, int]:
        """The rows that died, survived, and are unknown."""
        return self.died[outcome], self.rows - self.died[outcome] - self.unknown[outcome], self.unknown[outcome]

    def update(self, other: Flow) -> None:
        for name in (one.name for one in fields(self)):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def count_row(self, assessment: Assessment, appraisal: Appraisal, findings: Findings, outcomes: Outcomes) -> None:
        self.statuses[assessment.status.value] += 1
        self.reasons.update(filter(None, [assessment.reason]))
        self.unread.update(appraisal.unread.items())
        for counter, state in (
            (self.found, State.FOUND),
            (self.entered, State.ENTERED),
            (self.absent, State.NOT_RECORDED),
        ):
            counter.update(name for name, finding in findings.items() if finding.state is state)
        self.undated.update(name for name, finding in findings.items() if _lacks_only_a_date(finding))
        self.died.update(name for name, died in outcomes._asdict().items() if died)
        self.unknown.update(name for name, died in outcomes._asdict().items() if died is None)


def _lacks_only_a_date(finding: Finding) -> bool:
    return finding.state not in {State.FOUND, State.ENTERED} and any(
        one.evidence.resource.startswith("Condition/") and one.reason.startswith("has no date")
        for one in finding.rejected
    )
