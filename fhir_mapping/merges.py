"""Patients that `Patient.link` shows to be one person. What is left under one id is lacking from the others' charts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import msgspec

from fhir_mapping.deaths import is_deceased
from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.resources import Patient
from fhir_mapping.sorting import Folder, Gaps
from fhir_mapping.sources import Source

_CAUSE = "some are under another Patient, linked to this one"


def people(links: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """For each linked Patient, all that stand for the same person, through any chain of merges."""
    groups: dict[str, set[str]] = {}
    for pair in links:
        smaller, larger = sorted((groups.setdefault(one, {one}) for one in pair), key=len)
        if smaller is not larger:
            larger |= smaller
            groups |= dict.fromkeys(smaller, larger)
    return groups


def held_in(folder: Folder) -> set[Source]:
    """A death counts among the Encounters, since it is with those unread that silence does not show survival."""
    kinds = {paper[0] for paper in folder.papers}
    if any(paper[0] == "Patient" and _may_tell_a_death(paper[2]) for paper in folder.papers):
        kinds.add(Source.ENCOUNTERS)
    return {source for source in Source if source in kinds}


def left_elsewhere(groups: Mapping[str, set[str]], held: Mapping[str, set[Source]]) -> dict[str, Gaps]:
    gaps: defaultdict[str, Gaps] = defaultdict(Gaps)
    for holder, sources in held.items():
        for other in groups[holder] - {holder} if sources else ():
            gaps[other].update(Gaps(dict.fromkeys(sources, _CAUSE)))
    return dict(gaps)


def _may_tell_a_death(patient: bytes) -> bool:
    try:
        return is_deceased(msgspec.json.decode(patient, type=Patient))
    except UNDECODABLE:
        return True
