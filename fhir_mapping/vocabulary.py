"""What a coded concept means to us: the value sets that it is in, and the kinds of operation that it names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from fhir_mapping import systems
from fhir_mapping.catalogue import Match, match_code, match_name
from fhir_mapping.resources import Concept, Location, Observation, Reference, codes, each
from fhir_mapping.shipped import Role, Tags, measurement_sets, shipped
from fhir_mapping.site_codes import SiteCodes, plain_text
from risk_scores.units import plain_unit

_WORD = re.compile(r"[^\W\d_]+")
_REMEMBERED = 20_000
_LONGEST_CODE = 100
_LONGEST_NAME = 500

NOT_AN_OPERATION = re.compile(
    r"\b(?:follow[ -]?up|(?:pre|post)[ -]?op\w*|pre[ -]?(?:admission|an(?:a)?esth\w+)|assessment|clinic|consult\w*"
    r"|rehab\w*|physio\w*|education|check[ -]?up|visit|s/p|history of)\b",
    re.IGNORECASE,
)
"""Words by which one field shows that an operation named in another is merely mentioned."""


ANSWERED = "(answered)"
"""The tag of an Observation whose meaning depends on its answer."""


class Recognised(NamedTuple):
    match: Match
    by_name: bool

    @classmethod
    def together(cls, several: Sequence[Recognised]) -> Recognised:
        matches = [one.match for one in several]
        match = Match(
            frozenset(kind for match in matches for kind in match.kinds),
            emergency=any(match.emergency for match in matches),
            partial=any(match.partial for match in matches),
        )
        return cls(match, by_name=any(one.by_name for one in several))


class Vocabulary:
    def __init__(self, own: SiteCodes | None = None) -> None:
        self.own = own = own or SiteCodes()
        self._systems = dict(systems.NAMES) | {systems.plain_address(one): name for one, name in own.aliases.items()}
        self._site = {self._key(row.system, row.code): row for row in own.codes if not row.answer}
        self._answers = {
            (self._key(row.system, row.code), plain_text(row.answer)): row.value_sets for row in own.codes if row.answer
        }
        self._answered = {key for key, _ in self._answers}
        self._default_units = {self._key(*coding): unit for coding, unit in own.default_units.items()}
        self._unit_spellings = {plain_unit(spelling): unit for spelling, unit in own.unit_spellings.items()}
        self._tags_of_code = lru_cache(_REMEMBERED)(self._look_up)
        self._match_of_code = lru_cache(_REMEMBERED)(self._look_up_operation)
        self._match_of_name = lru_cache(_REMEMBERED)(match_name)
        self._systems_of = cache(self._look_up_systems)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process fills its own caches."""
        return Vocabulary, (self.own,)

    def tags(self, concept: Concept | None, *, of_procedure: bool = False) -> Tags:
        """Every coding counts, with its system. Codings that contradict each other make a question."""
        tags: dict[str, Role] = {}
        for system, code in _codings(concept):
            for name, role in self._tags_of_code(system, code, of_procedure).items():
                roles = {role, tags.get(name, role)}
                agree = len(roles) == 1 or Role.QUESTION in roles
                tags[name] = min(roles, key=lambda one: one is Role.QUESTION) if agree else Role.QUESTION
        return tags

    def drug_tags(self, concept: Concept) -> Tags:
        """A drug is also known by the words of its name, where one excluded word outweighs all else."""
        tags = dict(self.tags(concept))
        if self.is_own(concept):
            return tags
        names = concept.names or list(codes(concept))  # some systems' codes are the names themselves
        found = [shipped().get(("word", word), {}) for name in names for word in _WORD.findall(name.casefold())]
        for wanted in (Role.INCLUDE, Role.QUESTION):
            tags = {name: role for words in found for name, role in words.items() if role is wanted} | tags
        return tags | {
            name: role for words in found for name, role in words.items() if role is Role.EXCLUDE and name in tags
        }

    def answer_tags(self, observation: Observation) -> Tags:
        """By the answer's code, text or number, where the site has said what each means."""
        if not self._answers:
            return {}
        concept, quantity = observation.value_codeable_concept, observation.value_quantity
        number = quantity.value if quantity else observation.value_integer
        answers = [
            observation.value_string,
            None if number is None else f"{number:g}",
            *codes(concept),
            *(concept.names if concept else ()),
        ]
        keys = [
            (self._key(*coding), plain_text(one)) for coding in _codings(observation.code) for one in answers if one
        ]
        return {name: Role.INCLUDE for key in keys for name in self._answers.get(key, ())}

    def place_tags(self, reference: Reference, location: Location | None) -> set[str]:
        """What kind of place it is: by the site's word for its id or name, or else by its type."""
        names = (
            (reference.reference or "").rpartition("/")[2],
            location and location.id,
            location and location.name,
            reference.display,
        )
        for name in names:
            if name and (own := self.own.places.get(plain_text(name))) is not None:
                return set(own)
        return self.included(*each(location.type)) if location else set()

    def included(self, *concepts: Concept | None) -> set[str]:
        return {name for one in concepts for name, role in self.tags(one).items() if role is Role.INCLUDE}

    def unit(self, spelling: str | None, of: Concept | None) -> str | None:
        """The unit as the site means it, or the one that it has set for a code whose values carry none."""
        if spelling:
            return self._unit_spellings.get(plain_unit(spelling), spelling) if self._unit_spellings else spelling
        return next(filter(None, (self._default_units.get(self._key(*coding)) for coding in _codings(of))), None)

    def is_own(self, concept: Concept | None) -> bool:
        return any(self._key(*coding) in self._site for coding in _codings(concept))

    def would_show(self, concept: Concept | None, value_set: str) -> bool:
        """Whether it is coded in a system where we know the set's codes, so that a miss means something else."""
        return any(self._key(*coding)[0] in self._systems_of(value_set) for coding in _codings(concept))

    def knows_system(self, address: str) -> bool:
        return systems.plain_address(address) in self._systems

    def is_legible_diagnosis(self, concept: Concept | None) -> bool:
        """Whether a miss in the value sets means that it is some other disease."""
        keys = (self._key(*coding) for coding in _codings(concept))
        return any(key[0] in systems.DIAGNOSIS_SYSTEMS or key in self._site for key in keys)

    def operation(self, concept: Concept | None) -> Recognised | None:
        """By code where one is known, and by name otherwise or where the name lists more."""
        if concept is None:
            return None
        coded = [self._match_of_code(*coding) for coding in _codings(concept)]
        if own := [match for match, is_own in coded if is_own]:
            return Recognised(own[0], by_name=False) if own[0] and own[0].kinds else None
        by_code = next((match for match, _ in coded if match), None)
        names = [name for name in concept.names if len(name) <= _LONGEST_NAME]
        by_name = max(filter(None, map(self._match_of_name, names)), key=lambda one: bool(one.kinds), default=None)
        if by_code and not (by_name and by_name.kinds > by_code.kinds):
            return Recognised(by_code, by_name=False)
        if by_name and not any(NOT_AN_OPERATION.search(name) for name in names):
            return Recognised(by_name, by_name=True)
        return Recognised(by_code, by_name=False) if by_code else None

    def search_tokens(self, value_sets: Iterable[str]) -> list[str]:
        """The codes of these sets' Observations as `system|code`, for a search."""
        every = frozenset(value_sets)
        wanted = every & measurement_sets()
        standard = _standard_tokens(wanted)
        own = (
            f"{systems.URLS.get(row.system, row.system)}|{row.code}"
            for row in self.own.codes
            if row.value_sets & (every if row.answer else wanted)
        )
        # A site that keeps LOINC under an address of its own must be asked under that address.
        tokens = {*standard, *own}
        for address, name in self.own.aliases.items():
            tokens |= {
                one.replace(systems.URLS[name], address) for one in tokens if one.startswith(f"{systems.URLS[name]}|")
            }
        return sorted(tokens)

    def _key(self, address: str, code: str, of_procedure: bool = False) -> tuple[str, str]:
        address = systems.plain_address(address)
        system = self._systems.get(address, address)
        if of_procedure and system == "icd9cm":  # one URL serves ICD-9's diagnoses and its procedures
            system = "icd9proc"
        return system, systems.plain_code(system, code)

    def _look_up(self, address: str, code: str, of_procedure: bool) -> Tags:
        tags = self._tags_in_sets(address, code, of_procedure)
        return {**tags, ANSWERED: Role.INCLUDE} if self._key(address, code) in self._answered else tags

    def _tags_in_sets(self, address: str, code: str, of_procedure: bool) -> Tags:
        system, plain = key = self._key(address, code, of_procedure)
        if own := self._site.get(key) or self._site.get(self._key(address, code)):
            return dict.fromkeys(own.value_sets, Role.INCLUDE)
        if system not in systems.PREFIX_SYSTEMS:
            return shipped().get(key, {}) if system in systems.URLS else {}
        # In each set the longest prefix decides, and a variant's own row outweighs one for all of ICD-10.
        families = ("icd10", system) if system in {"icd10cm", "icd10who"} else (system,)
        tags: dict[str, Role] = {}
        for length in range(1, len(plain) + 1):
            for family in families:
                tags |= shipped().get((family, plain[:length]), {})
        return tags

    def _look_up_systems(self, value_set: str) -> set[str]:
        standard = {system for (system, _), tags in shipped().items() if value_set in tags}
        return standard | {system for (system, _), row in self._site.items() if value_set in row.value_sets}

    def _look_up_operation(self, address: str, code: str) -> tuple[Match | None, bool]:
        """The code's match, and whether it is the site's own."""
        key = self._key(address, code, of_procedure=True)
        if own := self._site.get(key) or self._site.get(self._key(address, code)):
            return Match(own.kinds), True
        return match_code(*key), False


def _codings(concept: Concept | None) -> Iterator[tuple[str, str]]:
    """A code without its system means nothing."""
    for coding in each(concept.coding) if concept else ():
        if coding.system and coding.code and len(coding.code) <= _LONGEST_CODE and len(coding.system) <= _LONGEST_NAME:
            yield coding.system, coding.code


@lru_cache(maxsize=64)
def _standard_tokens(value_sets: frozenset[str]) -> tuple[str, ...]:
    return tuple(
        f"{systems.URLS[system]}|{code}"
        for (system, code), tags in shipped().items()
        if system in {"loinc", "snomed"} and any(tags[name] is Role.INCLUDE for name in tags.keys() & value_sets)
    )
