"""Plan the tasks of a cohort, and put their results together."""

import math
import os
import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cds_service.cohort.flow import Flow
from cds_service.cohort.rows import INSTANT, Definition, Row
from cds_service.cohort.spill import SHARED, Spill, spill_in
from cds_service.cohort.tasks import Job, Partition, Sorted, look_up_linked, score_partition, sort_batch
from cds_service.cohort.workers import Workers, on_this_machine
from cds_service.extras import needing
from cds_service.saved.entered import Entered
from cds_service.saved.files import PIECE_SIZE, Piece
from cds_service.saved.inputs import Inputs
from cds_service.saved.reading import Skipped, no_patient
from fhir_mapping.merges import left_elsewhere, people
from fhir_mapping.outcomes import Outcomes
from fhir_mapping.sorting import NOBODY, Gaps, Tally
from risk_calibration.tables import RESULT_SCHEMA
from risk_scores.errors import InputError
from risk_scores.numbers import Number

_INPUT_TO_A_PARTITION = 1 << 26
_TASKS_TO_A_WORKER = 4
_WORTH_A_PROCESS = 1 << 23
"""Bytes of input that can take far longer to score than a worker takes to start."""

_NOT_TEXT = pl.Schema(
    {**RESULT_SCHEMA, **dict.fromkeys(Outcomes._fields, pl.Int8()), "year": pl.Int16(), INSTANT: pl.Float64()}
)

type Step = Callable[[str, int, int], None]


class Running(NamedTuple):
    """How the work is done. None of it changes a row of a sound export."""

    workers: int | None = None
    scheduler: str | None = None
    spill: Path | None = None
    skip_broken: bool = False


class Cohort(NamedTuple):
    table: pl.DataFrame
    flow: Flow
    skipped: Skipped
    unowned: Counter[str]
    """By type, the resources that name no patient and so were not used."""

    incomplete: dict[str, str]
    """By type, why the input may lack some."""


def build(
    inputs: Inputs, definition: Definition, entered: Entered, running: Running, step: Step = lambda *_: None
) -> Cohort:
    weight = sum(piece.weight for piece in inputs.pieces)
    with _workers(running, weight) as workers:
        fewest_tasks = 1 if workers.count == 1 else workers.count * _TASKS_TO_A_WORKER
        partitions = max(fewest_tasks, math.ceil(weight / _INPUT_TO_A_PARTITION))
        with spill_in(running.spill, partitions) as spill:
            job = Job(pickle.dumps(definition), spill, running.skip_broken)
            batches = _batches(inputs.pieces, min(PIECE_SIZE, weight / fewest_tasks))
            tally, skipped, parcels = _sort(job, batches, workers, step)
            if not tally.patients:
                raise no_patient(passed_over=skipped.files)
            common = inputs.common(tally)
            spill.index_shared(parcels[SHARED])
            own = _by_partition(entered, spill)
            elsewhere = _by_partition(_under_linked_patients(job, tally, parcels, workers), spill)
            tasks = [
                Partition(
                    one,
                    {each: parcels[each] for each in (one, spill.partition_of(NOBODY))},
                    common,
                    own[one],
                    elsewhere[one],
                )
                for one in range(partitions)
                if parcels[one]
            ]
            table, flow = _score(job, tasks, definition, workers, step)
    unfiled = (common.unfiled([file]).unread for file in common.without_a_file)
    lacking = {source: cause for some in (*unfiled, common.gaps.unread) for source, cause in some.items()}
    incomplete = {source.value: cause for source, cause in lacking.items() if source not in definition.site.not_offered}
    unowned = Counter[str]() if common.is_of_one_patient else tally.unowned
    return Cohort(table, flow, skipped, unowned, incomplete | inputs.incomplete)


def _workers(running: Running, weight: int) -> AbstractContextManager[Workers]:
    if running.scheduler is None:
        return on_this_machine(running.workers or min(os.process_cpu_count() or 1, 1 + weight // _WORTH_A_PROCESS))
    if running.workers:
        raise InputError("A cluster has its own workers. Give --workers or --scheduler, not both.")
    with needing("cluster"):
        from cds_service.cohort.cluster import on_cluster
    return on_cluster(running.scheduler)


def _batches(pieces: Sequence[Piece], heaviest: float) -> list[tuple[int, list[Piece]]]:
    """Numbered in the order of the input, and the heaviest first, so that no worker is left with one at the end."""
    batches: list[list[Piece]] = []
    weight = math.inf
    for piece in pieces:
        if weight + piece.weight > heaviest:
            batches.append([])
            weight = 0
        batches[-1].append(piece._replace(path=piece.path.absolute()))
        weight += piece.weight
    return sorted(enumerate(batches), key=lambda pair: -sum(piece.weight for piece in pair[1]))


def _sort(job: Job, batches: list[tuple[int, list[Piece]]], workers: Workers, step: Step) -> Sorted:
    whole = Sorted(Tally(), Skipped(), Counter())
    for one in _told(workers.map(partial(sort_batch, job), batches), "Reading", len(batches), step):
        whole.tally.update(one.tally)
        whole.skipped.update(one.skipped)
        whole.parcels.update(one.parcels)
    whole.skipped.files.sort()
    return whole


def _under_linked_patients(job: Job, tally: Tally, parcels: Counter[int], workers: Workers) -> dict[str, Gaps]:
    groups = people(tally.links)
    asked = [(one, parcels[one], list(linked)) for one, linked in _by_partition(groups, job.spill).items()]
    answers = workers.map(partial(look_up_linked, job), asked)
    return left_elsewhere(groups, {patient: held for answer in answers for patient, held in answer.items()})


def _by_partition[T](by_patient: Mapping[str, T], spill: Spill) -> defaultdict[int, dict[str, T]]:
    parted: defaultdict[int, dict[str, T]] = defaultdict(dict)
    for patient, value in by_patient.items():
        parted[spill.partition_of(patient)][patient] = value
    return parted


def _score(
    job: Job, tasks: list[Partition], definition: Definition, workers: Workers, step: Step
) -> tuple[pl.DataFrame, Flow]:
    frames, flow = [], Flow()
    for rows, counted in _told(workers.map(partial(score_partition, job), tasks), "Scoring", len(tasks), step):
        frames.append(_frame(rows, definition))
        flow.update(counted)
    table = pl.concat(frames).sort("patient", INSTANT, "anchor").drop(INSTANT)
    numbers = (table[one.name] for one in definition.inputs if isinstance(one, Number))
    return table.with_columns(map(_as_numbers, numbers)), flow


def _told[R](results: Iterator[R], doing: str, total: int, step: Step) -> Iterator[R]:
    step(doing, 0, total)
    for done, result in enumerate(results, 1):
        step(doing, done, total)
        yield result


def _frame(rows: list[Row], definition: Definition) -> pl.DataFrame:
    return pl.DataFrame(rows, {name: _NOT_TEXT.get(name, pl.String) for name in definition.columns}, orient="row")


def _as_numbers(cells: pl.Series) -> pl.Series:
    """A column that holds a span stays text."""
    casts = (cells.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
    return next((one for one in casts if one.null_count() == cells.null_count()), cells)
