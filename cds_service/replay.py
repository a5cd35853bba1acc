"""Score saved charts and saved hook requests, by the same mapping that serves the hooks."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from cds_service.hooks.consulting import Consultant, Consultation
from cds_service.hooks.gathering import PatientUnavailableError
from cds_service.hooks.request import HookRequest
from cds_service.hooks.services import SERVICES
from cds_service.outcomes import Silence
from cds_service.saved.entered import Entered
from cds_service.saved.inputs import Inputs, find_inputs
from cds_service.saved.reading import Reading, no_patient
from cds_service.settings import Settings
from fhir_mapping.anchors import Anchors, LeftOut
from fhir_mapping.deaths import has_died
from fhir_mapping.merges import held_in, left_elsewhere, people
from fhir_mapping.planned_operations import planned_operations
from fhir_mapping.resources import Bundle
from fhir_mapping.saved_charts import SavedChart, SavedCharts
from fhir_mapping.sorting import NOBODY, Gaps, Sorter
from fhir_mapping.stages.measured import PLANS
from fhir_mapping.times import AsOf
from risk_scores.appraisal import Stage
from risk_scores.errors import InputError

_NOTHING_TO_SCORE = {
    Stage.BEFORE_SURGERY: Silence.NO_OPERATION,
    Stage.INTENSIVE_CARE: Silence.NO_ICU_STAY,
    Stage.AFTER_SURGERY: Silence.NO_OPERATION,
}


class Result(NamedTuple):
    """All that one patient's chart gave."""

    patient: str
    consultations: list[Consultation]
    left_out: list[LeftOut]


class Replay:
    """With a time, it scores what was current then. Without, it scores everything, each as of its own time."""

    def __init__(self, settings: Settings, as_of: datetime | None = None, entered: Entered | None = None) -> None:
        self._site = settings.site()
        self._value_sets = frozenset().union(
            *(plan.value_sets(plan.scores(self._site.scores)) for plan in PLANS.values())
        )
        self._consultant = Consultant(self._site, settings.policy(), most_kept=None)
        self._entered = entered or {}
        moment = as_of or datetime.now(UTC).astimezone(settings.timezone)
        self._now = AsOf.at(
            moment if moment.tzinfo else moment.replace(tzinfo=settings.timezone or UTC), live=not as_of
        )

    def of_files(self, paths: Iterable[Path], patient_id: str | None = None) -> list[Result]:
        inputs, wanted = find_inputs(paths, self._site), _reference(patient_id)
        sorter, requests, passed_over = self._sort(inputs, {wanted} if wanted else None)
        if wanted and (linked := people(sorter.tally.links).get(wanted)):
            sorter, requests, passed_over = self._sort(inputs, linked)
        if results := list(self._results(requests, sorter, inputs, wanted)):
            return results
        raise no_patient(wanted, passed_over)

    def of_document(self, document: HookRequest | Bundle, patient_id: str | None = None) -> list[Result]:
        sorter, wanted = Sorter(self._site, self._value_sets), _reference(patient_id)
        if isinstance(document, Bundle):
            sorter.add_bundle(document, file=0)
        requests = [] if isinstance(document, Bundle) else [document]
        if results := list(self._results(requests, sorter, Inputs(), wanted)):
            return results
        raise no_patient(wanted)

    def _sort(self, inputs: Inputs, only: set[str] | None) -> tuple[Sorter, list[HookRequest], list[Path]]:
        sorter = Sorter(self._site, self._value_sets)
        reading, requests = Reading(sorter), []
        for piece in inputs.pieces:
            for request in reading.steps(piece):
                requests += [request] if request else []
                for other in sorter.folders.keys() - only - {NOBODY} if only else ():
                    del sorter.folders[other]
        return sorter, requests, reading.skipped.files

    def _results(
        self, requests: list[HookRequest], sorter: Sorter, inputs: Inputs, wanted: str | None
    ) -> Iterator[Result]:
        yield from (self._hook(one) for one in requests if wanted in {None, f"Patient/{one.context.patient_id}"})
        charts = SavedCharts(self._site, self._value_sets, inputs.common(sorter.tally), sorter.shared.get)
        nobodys = sorter.folders.pop(NOBODY, None)
        groups = people(sorter.tally.links)
        elsewhere = left_elsewhere(
            groups, {one: held_in(sorter.folders[one]) for one in groups if one in sorter.folders}
        )
        for patient, folder in sorter.folders.items():
            folder.gaps.update(elsewhere.get(patient, Gaps()))
            if wanted in {None, patient} and (saved := charts.open(folder, nobodys, self._entered.get(patient, ()))):
                yield self._chart(saved)

    def _hook(self, request: HookRequest) -> Result:
        """From its prefetch alone: a saved token is never used."""
        if not (services := [service for service in SERVICES.values() if service.hook == request.hook]):
            raise InputError(f"No service answers the hook {request.hook!r}.")
        try:
            consultations = [self._consultant.consult(service, request, None, self._now) for service in services]
        except PatientUnavailableError:
            raise InputError("The request has no Patient under the prefetch key `patient`.") from None
        return Result(f"Patient/{request.context.patient_id}", consultations, [])

    def _chart(self, saved: SavedChart) -> Result:
        chart, site, now = saved.outline, self._site, self._now
        anchors = Anchors(saved, now)
        is_alive = not has_died(chart, site, now)
        planned = planned_operations(chart, site, now, anchors.past) if is_alive else []
        scored = [
            *(one for each in anchors.operations for one in (anchors.before(each), anchors.after(each)) if one),
            *map(anchors.before, planned),
            *map(anchors.in_icu, anchors.icu_stays),
        ]
        consultations = [self._consultant.conclude(appraisal, view.scene) for view, appraisal in scored]
        for stage in Stage:
            if all(one.stage is not stage for one in consultations):
                is_for_the_death = not is_alive and (not now.live or (stage is Stage.BEFORE_SURGERY and chart.orders))
                consultations.append(
                    Consultation(stage, silence=Silence.PATIENT_DIED if is_for_the_death else _NOTHING_TO_SCORE[stage])
                )
        return Result(chart.patient.reference, consultations, anchors.operations_left_out + anchors.icu_stays_left_out)


def _reference(patient_id: str | None) -> str | None:
    return f"Patient/{patient_id.removeprefix('Patient/')}" if patient_id else None
