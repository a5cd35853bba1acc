"""What differs from one hospital to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fhir_mapping.sources import Source
from fhir_mapping.times import Calendar
from fhir_mapping.vocabulary import Vocabulary
from risk_scores.local.in_use import ScoresInUse


@dataclass(frozen=True, slots=True)
class Site:
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    calendar: Calendar = field(default_factory=Calendar)
    look_back_days: Mapping[str, int] = field(default_factory=dict)
    """By input name, in place of our windows."""

    not_offered: frozenset[Source] = frozenset()
    ignorable_withheld: tuple[str, ...] = ()
    """Words that name a withheld sub-type which bears on no score."""

    scores: ScoresInUse = field(default_factory=ScoresInUse)
    nmlpr_scale: float | None = None
