"""All that was worked out about one operation or ICU stay: what the mapping hands to the card."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from risk_scores.assessment import Assessment, Json, Status
from risk_scores.findings import Evidence, Findings


class Stage(StrEnum):
    BEFORE_SURGERY = "preop"
    INTENSIVE_CARE = "icu"
    AFTER_SURGERY = "postop"


class Anchor(NamedTuple):
    """The operation or ICU stay that was scored."""

    patient: str
    evidence: tuple[Evidence, ...]
    """Its orders, bookings, Procedures or Encounter. The first gives the anchor its reference."""

    label: str
    time: str | None
    recognised: bool = True
    by_name: bool = False
    """A name, and no code, told what kind of operation it is."""

    @property
    def reference(self) -> str:
        return self.evidence[0].resource


@dataclass(frozen=True, slots=True)
class Appraisal:
    stage: Stage
    anchor: Anchor
    assessments: tuple[Assessment, ...]
    findings: Findings
    unread: Mapping[str, str]
    """Each part of the chart that was needed and could not be read in full, with the cause."""

    notes: tuple[str, ...]
    """What else the reader should know of the chart. These may hold chart text."""

    provisional: bool = False
    """A window that the scores read is still open."""

    day: int | None = None
    """After surgery: the days since, of which the operation's own is day 0."""

    subgroup: str | None = None
    """Before heart surgery that was recognised in full: its kind, by which a local update is chosen."""

    before: Appraisal | None = None
    """After surgery: how things stood as the operation began."""

    @property
    def applicable(self) -> list[Assessment]:
        return [each for each in self.assessments if each.status is not Status.NOT_APPLICABLE]

    def assessments_json(self) -> list[Json]:
        anchor = self.anchor
        where = {"patient": anchor.patient, "anchor": anchor.reference, "label": anchor.label}
        if anchor.time:
            where["time"] = anchor.time
        return [each.to_json() | where for each in self.assessments]
