"""Tell the copies of a resource apart, when saved files hold it from before and after an edit."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from fhir_mapping.reader import UNDECODABLE, Item
from fhir_mapping.resources import Element
from fhir_mapping.sorting import Paper
from fhir_mapping.times import Calendar, When


class _Meta(Element):
    last_updated: str | None = None


class _Stamped(Element):
    meta: _Meta | None = None


_decode = msgspec.json.Decoder(_Stamped).decode


def newest(items: list[Item], papers: Sequence[Paper], calendar: Calendar) -> list[Item]:
    """Without each copy that `meta.lastUpdated` shows to be older than another. Each item is its paper, decoded."""
    if len({item.resource.id for item in items}) == len(items):
        return items
    copies: defaultdict[str, list[int]] = defaultdict(list)
    for place, (resource, _, _) in enumerate(items):
        if resource.id:
            copies[resource.reference].append(place)
    outdated: set[int] = set()
    for places in copies.values():
        if len({papers[place][2] for place in places}) > 1:
            stamps = {place: when for place in places if (when := _last_updated(papers[place], calendar))}
            latest = max((when.start for when in stamps.values()), default=0)
            outdated.update(place for place, when in stamps.items() if when.end < latest)
    return [item for place, item in enumerate(items) if place not in outdated]


def _last_updated(paper: Paper, calendar: Calendar) -> When | None:
    try:
        meta = _decode(paper[2]).meta
    except UNDECODABLE:
        return None
    return calendar.read(meta and meta.last_updated)
