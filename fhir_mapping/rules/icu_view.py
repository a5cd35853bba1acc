"""A chart as seen from the first hour of an ICU stay."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, override

from fhir_mapping.evidence import tidy
from fhir_mapping.icu_stays import Spell
from fhir_mapping.operation import Operation
from fhir_mapping.resources import codes, each
from fhir_mapping.rules.view import Objection, Rule, Scene, View
from fhir_mapping.shipped import Tags
from fhir_mapping.stays import Stay
from fhir_mapping.times import HOUR, AsOf, Between, When
from risk_scores.appraisal import Anchor
from risk_scores.findings import Evidence
from risk_scores.inputs import Input

NEARBY = 12 * HOUR
"""How far from the admission a value can still be worth showing, or can be the coma scale before sedation."""

_HANDOVER = 6 * HOUR
"""An Encounter that ended this shortly before the next began is part of the same time in hospital."""

ICU_LABEL = "ICU admission"


class IcuView(View):
    """The window is fixed by the admission, so the score is the same on any later day."""

    event = "ICU stay"

    def __init__(
        self,
        scene: Scene,
        rules: Mapping[Input, Rule[Any]],
        icu: Spell,
        stays: Sequence[Spell],
        past: Sequence[Operation],
    ) -> None:
        self.icu = icu
        self.icu_stays = stays
        self.past = past
        self.admitted = icu.began.start
        self.window = Between(self.admitted - HOUR, self.admitted + HOUR)
        self.nearby = Between(self.admitted - NEARBY, self.admitted + NEARBY)
        self.is_open = scene.now.when.start < self.window.end
        closed = AsOf.replaying(self.window.end)
        super().__init__(scene, rules, scene.now if self.is_open else closed, known=scene.now)

    @property
    @override
    def anchor(self) -> Anchor:
        time = tidy(self.icu.began.text)
        evidence = Evidence(self.icu.encounter.reference, tidy(self.icu.name), time)
        return Anchor(self.chart.patient.reference, (evidence,), ICU_LABEL, time)

    @property
    @override
    def has_passed(self) -> bool:
        return True

    @property
    @override
    def day(self) -> When:
        return self.icu.began

    @cached_property
    @override
    def stay(self) -> Stay:
        """The admission that the ICU stay is part of, or lies within; failing those, the ICU's own Encounter."""
        own = self.stays.whole(self.icu.encounter)
        if own.encounter is not self.icu.encounter:
            return own
        around = [self.stays.whole(one.encounter) for one in self.stays.in_hospital if one.covers(self.admitted)]
        return min([own, *around], key=lambda one: math.inf if one.start is None else one.start)

    @cached_property
    def in_hospital_since(self) -> Stay | None:
        """The first Encounter of this time in hospital. None where the chart shows nothing but the ICU."""
        first = self.stay
        for earlier in sorted(self.stays.in_hospital, key=lambda one: -(one.start or 0)):
            if (
                first.start
                and earlier.start
                and earlier.end
                and earlier.start < first.start <= earlier.end + _HANDOVER < math.inf
            ):
                first = earlier
        has_no_admission = self.stay.encounter is self.icu.encounter
        shows_only_the_icu = has_no_admission and first.start == self.admitted
        return None if shows_only_the_icu or first.start is None else first

    @cached_property
    def is_the_icus_own(self) -> bool:
        """Whether the Encounter is of the ICU stay alone, so that its priority and reasons are the ICU's."""
        start = self.stays.dated(self.icu.encounter).start
        return start is not None and self.window.start <= start

    @cached_property
    @override
    def reasons(self) -> list[tuple[Evidence, Tags, Objection | None]]:
        encounter = self.icu.encounter
        objection = None if self.is_the_icus_own else Objection("is the reason for the hospital stay", in_doubt=True)
        return [
            (
                Evidence(encounter.reference, tidy(one.display), tidy(self.icu.began.text)),
                self.site.vocabulary.tags(one),
                objection,
            )
            for one in each(encounter.reason_code)
        ]

    @cached_property
    @override
    def cited_conditions(self) -> frozenset[str]:
        encounter = self.icu.encounter
        admitting = (one.condition for one in each(encounter.diagnosis) if codes(one.use) & {"AD", "CC"})
        references = (*each(encounter.reason_reference), *admitting) if self.is_the_icus_own else ()
        return frozenset(
            self.chart.directory.key(one.reference, "Condition") for one in references if one and one.reference
        )
