"""The tasks, which are the same in this process, in a pool and on a cluster."""

import pickle
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from cds_service.cohort.flow import Flow
from cds_service.cohort.rows import Definition, Row
from cds_service.cohort.spill import Spill
from cds_service.saved.files import Piece
from cds_service.saved.reading import Reading, Skipped
from fhir_mapping.merges import held_in
from fhir_mapping.saved_charts import Common, SavedCharts
from fhir_mapping.sorting import NOBODY, Gaps, Sorter, Tally
from fhir_mapping.sources import Source
from risk_scores.entries import Entry

_STEPS_TO_A_PARCEL = 128
_PARCELS_TO_A_BATCH = 1 << 32


class Job(NamedTuple):
    packed: bytes
    """The definition. A worker unpacks it once, and so keeps what it has learnt of the codes from task to task."""

    spill: Spill
    skip_broken: bool


class Sorted(NamedTuple):
    tally: Tally
    skipped: Skipped
    parcels: Counter[int]
    """By partition."""


class Partition(NamedTuple):
    number: int
    parcels: Mapping[int, int]
    """How many to expect, in this partition and in that of what names nobody."""

    common: Common
    entered: Mapping[str, Sequence[Entry]]
    elsewhere: Mapping[str, Gaps]
    """By patient, what is left under a linked Patient."""


@lru_cache(1)
def _definition(packed: bytes) -> Definition:
    definition: Definition = pickle.loads(packed)
    return definition


def sort_batch(job: Job, numbered: tuple[int, Sequence[Piece]]) -> Sorted:
    definition, (batch, pieces) = _definition(job.packed), numbered
    sorter = Sorter(definition.site, definition.value_sets)
    reading, parcels, numbers = Reading(sorter, skip_broken=job.skip_broken), Counter[int](), count()

    def spill() -> None:
        parcels.update(job.spill.write(batch * _PARCELS_TO_A_BATCH + next(numbers), sorter.folders, sorter.shared))
        sorter.folders.clear()
        sorter.shared.clear()

    steps = ((piece, request) for piece in pieces for request in reading.steps(piece))
    for step, (piece, request) in enumerate(steps, 1):
        if request:  # it holds only what one call needed
            reading.skipped.files.append(piece.path)
        if step % _STEPS_TO_A_PARCEL == 0:
            spill()
    spill()
    return Sorted(sorter.tally, reading.skipped, parcels)


def look_up_linked(job: Job, asked: tuple[int, int, Sequence[str]]) -> dict[str, set[Source]]:
    """What these Patients hold, in a partition of so many parcels."""
    partition, parcels, patients = asked
    folders = job.spill.read(partition, parcels)
    return {one: held_in(folders[one]) for one in patients if one in folders}


def score_partition(job: Job, partition: Partition) -> tuple[list[Row], Flow]:
    definition, spill, (number, parcels, common, entered, elsewhere) = _definition(job.packed), job.spill, partition
    folders = spill.read(number, parcels[number])
    nobodys = folders.pop(NOBODY, None)
    if common.is_of_one_patient and folders and (theirs := spill.partition_of(NOBODY)) != number:
        nobodys = spill.read(theirs, parcels[theirs]).get(NOBODY)
    rows, flow = list[Row](), Flow()
    with spill.finding_shared() as find_shared:
        charts = SavedCharts(definition.site, definition.value_sets, common, find_shared)
        for patient, folder in folders.items():
            folder.gaps.update(elsewhere.get(patient, Gaps()))
            if saved := charts.open(folder, nobodys, entered.get(patient, ())):
                rows += definition.rows_of(saved, flow)
            elif patient.startswith("Patient/"):  # a booking also names its surgeon
                flow.patients_missing += any(paper[0] != Source.APPOINTMENTS for paper in folder.papers)
    return rows, flow
