"""One patient's rows, by the mapping that serves the hooks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from cds_service.cohort.flow import Flow
from fhir_mapping.anchors import Anchors, Omission, Scored
from fhir_mapping.evidence import tidy
from fhir_mapping.icu_stays import unresolved_locations
from fhir_mapping.occasions import findings_with_entries
from fhir_mapping.operation import Operation
from fhir_mapping.outcomes import FollowUp, Outcomes
from fhir_mapping.past_operations import stay_of
from fhir_mapping.rules.icu_view import IcuView
from fhir_mapping.rules.operation_view import OperationView
from fhir_mapping.rules.subgroups import subgroup_of
from fhir_mapping.rules.view import View
from fhir_mapping.saved_charts import SavedChart
from fhir_mapping.site import Site
from fhir_mapping.stages.measured import PLANS
from fhir_mapping.times import AsOf
from risk_calibration.cells import RECORD_COLUMNS, RESULT_COLUMNS, cell, record_cells, result_cells
from risk_scores.appraisal import Stage
from risk_scores.declaration import Score
from risk_scores.inputs import Input

type Row = tuple[str | float | None, ...]

IDENTITY = ("patient", "anchor", "time")
GROUPS = ("year", "centre", "operation", "subgroup")
INSTANT = "(instant)"
"""A last column, by which one patient's rows are put in order."""


@dataclass(frozen=True)
class Definition:
    """What a cohort's rows are. Inputs are known by identity, so only the fields go to another process."""

    site: Site
    score_id: str
    now: AsOf
    all_inputs: bool = False
    deaths_known_until: date | None = None

    @classmethod
    def of(cls, site: Site, score_id: str, now: AsOf, all_inputs: bool, deaths_known_until: date | None) -> Definition:
        """A score that the site has not turned on can be tried on its past patients first."""
        return cls(replace(site, scores=site.scores.alone(score_id)), score_id, now, all_inputs, deaths_known_until)

    def __reduce__(self) -> tuple[object, ...]:
        return Definition, (self.site, self.score_id, self.now, self.all_inputs, self.deaths_known_until)

    @property
    def score(self) -> Score:
        return self.site.scores.named(self.score_id)

    @property
    def stage(self) -> Stage:
        return self.site.scores.stage_of(self.score_id)

    @cached_property
    def inputs(self) -> list[Input]:
        """The score's own come first. What is worked out from other inputs, and never charted, has no column."""
        rules = PLANS[self.stage].rules
        return [one for one in dict.fromkeys((*self.score.inputs, *(rules if self.all_inputs else ()))) if one in rules]

    @cached_property
    def value_sets(self) -> frozenset[str]:
        plan = PLANS[self.stage]
        own = (name for one in self.inputs for name in plan.rules[one].value_sets)
        return plan.value_sets(plan.scores(self.site.scores)).union(own)

    @property
    def columns(self) -> tuple[str, ...]:
        inputs = (one.name for one in self.inputs)
        return (*IDENTITY, *inputs, *RESULT_COLUMNS, *Outcomes._fields, *GROUPS, *RECORD_COLUMNS, INSTANT)

    def rows_of(self, saved: SavedChart, flow: Flow) -> list[Row]:
        every = list(self._scored(saved, flow))
        charts = (saved.outline, *(one.view.chart for one in every))
        flow.patients += 1
        flow.patients_with_rows += bool(every)
        flow.patients_with_malformed += any(chart.malformed for chart in charts)
        follow_up = FollowUp(saved.outline, self.site, self._deaths_known_until(every))
        return [self._row(one, follow_up, flow) for one in every]

    def _deaths_known_until(self, every: list[Scored]) -> date | None:
        """No record holds tomorrow's deaths, unless the chart's dates were moved ahead to hide the patient."""
        if self.deaths_known_until is None or any(self.now.precedes(one.view.day) for one in every):
            return self.deaths_known_until
        return min(self.deaths_known_until, self.site.calendar.days(self.now.when)[0] - timedelta(1))

    def _scored(self, saved: SavedChart, flow: Flow) -> Iterator[Scored]:
        anchors, chart = Anchors(saved, self.now), saved.outline
        if self.stage is Stage.INTENSIVE_CARE:
            flow.left_out.update(one.omission.value for one in anchors.icu_stays_left_out)
            if not self.site.vocabulary.own.icu_classes:
                flow.patients_in_unknown_places += bool(
                    unresolved_locations(chart.encounters.values(), chart, self.site)
                )
            yield from map(anchors.in_icu, anchors.icu_stays)
            return
        flow.left_out.update(one.omission.value for one in anchors.operations_left_out)
        for scored in map(anchors.before if self.stage is Stage.BEFORE_SURGERY else anchors.after, anchors.operations):
            if scored:
                yield scored
            else:
                flow.left_out[Omission.NOT_ENDED.value] += 1

    def _row(self, scored: Scored, follow_up: FollowUp, flow: Flow) -> Row:
        view, appraisal = scored
        [assessment] = appraisal.assessments
        # An appraisal reads nothing for a score that does not apply.
        found = {**findings_with_entries(view, self.inputs), **appraisal.findings}
        findings = {one.name: found[one.name] for one in self.inputs}
        outcomes = follow_up.outcomes(view.day, view.stay)
        flow.count_row(assessment, appraisal, findings, outcomes)
        flow.rows_with_unmapped_disposition += bool(view.stay and follow_up.has_unmapped_disposition(view.stay))
        anchor = appraisal.anchor
        return (
            *(anchor.patient, anchor.reference, anchor.time),
            *(cell(one, findings[one.name].span) for one in self.inputs),
            *result_cells(assessment).values(),
            *(None if died is None else int(died) for died in outcomes),
            self.site.calendar.days(view.day)[0].year,
            _centre_of(view),
            *_kind_and_subgroup(_operation_of(view)),
            *record_cells(assessment, findings).values(),
            view.day.start,
        )


def _operation_of(view: View) -> Operation | None:
    """For an ICU stay, the last one of that time in hospital that had begun by the admission."""
    if isinstance(view, OperationView):
        return view.operation
    assert isinstance(view, IcuView)
    earlier = ((one, stay_of(one, view.stays)) for one in view.past if one.when and one.when.start <= view.admitted)
    of_this_stay = [one for one, stay in earlier if stay and stay.encounter is view.stay.encounter]
    return max(reversed(of_this_stay), key=lambda one: not one.gives_way, default=None)


def _kind_and_subgroup(operation: Operation | None) -> tuple[str | None, str | None]:
    if operation is None:
        return None, None
    kinds = [kind.id for kind in operation.kinds] + ["other"] * (not operation.is_recognised)
    subgroup = subgroup_of(operation)
    return "+".join(kinds), subgroup.value if subgroup else None


def _centre_of(view: View) -> str | None:
    """By its id where it has one, since two hospitals may share a name and one may change it."""
    encounters = [view.stay.encounter] if view.stay else []
    encounters += [view.icu.encounter] if isinstance(view, IcuView) else []
    for provider in filter(None, (one.service_provider for one in encounters)):
        if provider.reference:
            last = provider.reference.rpartition("|")[2]  # a transaction may refer by a search for an identifier
            return tidy(view.chart.directory.key(last, "Organization").rpartition("/")[2])
        if provider.display:
            return tidy(provider.display)
    return None
