"""The operations that were done, from a chart's Procedures."""

from typing import NamedTuple

from fhir_mapping.chart import Chart
from fhir_mapping.operation import Mention, Operation
from fhir_mapping.reader import OPERATION
from fhir_mapping.resources import Procedure, each
from fhir_mapping.site import Site
from fhir_mapping.stays import Stay, Stays
from fhir_mapping.times import HOUR, When

TOOK_PLACE = frozenset({"completed", "in-progress"})

_GAP_WITHIN_A_SITTING = HOUR
_ASSUMED_LENGTH = 3 * HOUR
"""Of an operation with no end, for telling its other codes from a return to theatre."""


def operations_done(chart: Chart) -> list[Procedure]:
    return [procedure for procedure, _ in chart.tagged(Procedure, OPERATION) if procedure.status in TOOK_PLACE]


def past_operations(chart: Chart, site: Site) -> list[Operation]:
    """One for each sitting that has a date, earliest first. Several codes for one sitting are one operation."""
    dated = [(when, procedure) for procedure in operations_done(chart) if (when := site.calendar.read(procedure.date))]
    sittings: list[tuple[When, list[Mention], list[When]]] = []
    open_until = -float("inf")
    for when, procedure in sorted(dated, key=lambda pair: (pair[0].start, pair[1].reference)):
        if when.start > open_until:
            sittings.append((when, [], []))
        end = site.calendar.read(procedure.end)
        orders = tuple(filter(None, map(chart.order, each(procedure.based_on))))
        sittings[-1][1].append(Mention(procedure, site.vocabulary.operation(procedure.code), when, orders))
        sittings[-1][2].append(end if end and end.end >= when.start else when)
        open_until = max(open_until, _open_until(when, end, site))
    return [
        Operation(tuple(sorted(mentions, key=lambda one: -one.gravity)), when, max(ends, key=lambda end: end.end))
        for when, mentions, ends in sittings
    ]


def _open_until(when: When, end: When | None, site: Site) -> float:
    first_day, last_day = site.calendar.days(when)
    if first_day != last_day:
        return when.start  # a year or a month says nothing of sittings
    if end and end.is_instant:
        return end.end + _GAP_WITHIN_A_SITTING
    return when.end + (_ASSUMED_LENGTH if when.is_instant else 0)


def stay_of(operation: Operation, stays: Stays) -> Stay | None:
    named = next(filter(None, (stays.of(mention.resource.encounter) for mention in operation.mentions)), None)
    return named or (operation.when and stays.at(operation.when.start))


class Indexed(NamedTuple):
    first: list[Operation]
    """The first operation of each stay, which is the one that the scores were fitted on."""

    others: list[Operation]


def index_operations(operations: list[Operation], stays: Stays) -> Indexed:
    firsts: dict[int, Operation] = {}
    for operation in sorted(operations, key=lambda one: one.gives_way):
        stay = stay_of(operation, stays)
        firsts.setdefault(id(stay.encounter if stay else operation), operation)
    chosen = {id(operation) for operation in firsts.values()}
    return Indexed(
        [operation for operation in operations if id(operation) in chosen],
        [operation for operation in operations if id(operation) not in chosen],
    )
