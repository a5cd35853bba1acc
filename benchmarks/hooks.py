"""Whole hook calls over HTTP, beside the time that `fhir.resources` takes merely to validate the chart.

Each call is for a new patient. The two are timed in alternating rounds, and the table gives the medians.
"""

import json
import statistics
import time
from collections.abc import Iterator

from calls import Call, call_of
from charts import searchset
from ehr import Ehr, running_ehr
from fhir.resources.R4B import get_fhir_model_class
from serving import Server, serving
from timing import Row, main

_GOALS = {50: 2, 500: 12, 5000: 40, 50_000: 40}
_CALLS_IN_A_ROUND = {50: 40, 500: 15, 5000: 4, 50_000: 2}
_AT_TEN_TIMES = ("preop-order-sign", "icu-patient-view")
_SEARCH_SECONDS = 0.1


def rows(quick: bool) -> Iterator[Row]:
    rounds = 1 if quick else 3
    with serving("--no-auth") as server, running_ehr() as ehr:
        services = server.services()
        for service in services.values():
            yield from (_with_prefetch(server, service, size, rounds) for size in (50, 500, 5000))
        for service in services.values():
            yield _without_prefetch(server, ehr, service)
        yield _feedback(server, services["preop-order-sign"])
        for name in () if quick else _AT_TEN_TIMES:
            yield _with_prefetch(server, services[name], 50_000, 1)._replace(megabytes=server.megabytes())


def timed_card(server: Server, path: str, body: bytes) -> tuple[float, dict]:
    began = time.perf_counter()
    answer = server.request("POST", path, body)
    seconds = time.perf_counter() - began
    [card] = json.loads(answer)["cards"]
    if not any("points" in each for each in card["extension"]["periop-cds.assessments"]):
        raise RuntimeError(f"Nothing was scored: {card['summary']}")
    return seconds, card


def _with_prefetch(server: Server, service: dict, size: int, rounds: int) -> Row:
    ours, theirs, count = [], [], _CALLS_IN_A_ROUND[size]
    for first in range(0, rounds * count, count):
        calls = [call_of(service, seed, size) for seed in range(first, first + count)]
        bodies = [call.with_prefetch() for call in calls]
        ours += [timed_card(server, calls[0].path, body)[0] for body in bodies]
        theirs += map(_validation, calls[: 1 + count // 10])
    seconds = statistics.median(ours)
    as_sent, one_by_one = map(statistics.median, zip(*theirs, strict=True))
    against = f"validating the Bundle (one by one: {one_by_one / seconds:.1f})"
    return Row(f"`{service['id']}`", f"{size:,} resources", seconds, against, as_sent, _GOALS[size])


def _validation(call: Call) -> tuple[float, float]:
    """As the Bundle that was sent; and, which is quicker, one by one from parsed JSON, keeping none."""
    bundle = json.dumps(searchset(call.resources))
    began = time.perf_counter()
    get_fhir_model_class("Bundle").model_validate_json(bundle)
    between = time.perf_counter()
    for resource in call.resources:
        get_fhir_model_class(resource["resourceType"]).model_validate(resource)
    return between - began, time.perf_counter() - between


def _without_prefetch(server: Server, ehr: Ehr, service: dict) -> Row:
    times, chains, ehr.delay = [], [], _SEARCH_SECONDS
    for seed in range(3):
        call = call_of(service, seed, 500)
        ehr.hold(call.patient, call.resources)
        times.append(timed_card(server, call.path, call.reading_from(ehr.url))[0])
        chains.append(ehr.reads_in_turn())
    against = f"searches in turn: {max(chains)}, of at most 3" + " **missed**" * (max(chains) > 3)
    return Row(f"`{service['id']}`, no prefetch", "100 ms a search", statistics.median(times), against)


def _feedback(server: Server, service: dict) -> Row:
    ours, theirs = [], []
    for seed in range(40):
        call = call_of(service, seed, 50)
        seconds, card = timed_card(server, call.path, call.with_prefetch())
        item = {"card": card["uuid"], "outcome": "overridden", "outcomeTimestamp": "2027-01-01T00:00:00Z"}
        began = time.perf_counter()
        server.request("POST", f"{call.path}/feedback", json.dumps({"feedback": [item]}).encode())
        ours.append(time.perf_counter() - began)
        theirs.append(seconds)
    return Row("Feedback", "1 card", statistics.median(ours), "the call for that card", statistics.median(theirs))


if __name__ == "__main__":
    main(rows)
