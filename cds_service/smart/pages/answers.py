"""Read a form that was made from the scores' declarations. A refused answer never costs the others."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fhir_mapping.catalogue import Kind, all_kinds
from risk_scores.errors import InputError
from risk_scores.inputs import Input
from risk_scores.numbers import Number, Reading
from risk_scores.span import Span

NOT_KNOWN = "unknown"
PICKERS = ("operation", "with_operation")

_LONGEST = 40

type Form = Mapping[str, str]


class Answers(NamedTuple):
    values: dict[Input, Span | None]
    """None is the answer "not known"."""

    faults: dict[Input, str]


def read_answers(form: Form, inputs: Iterable[Input], required: Iterable[Input] = ()) -> Answers:
    """An empty field, or an option that was already marked, is no answer. For what is `required` that is a fault."""
    answers, needed = Answers({}, {}), frozenset(required)
    for of in inputs:
        text = form.get(of.name, "").strip()
        is_not_known = text == NOT_KNOWN or f"{of.name}.not_known" in form
        try:
            if is_not_known and text not in {"", NOT_KNOWN}:
                raise InputError('Give a value or mark "not measured", and not both.')
            if of in needed and not (text or is_not_known):
                raise InputError(f"This is blank. It takes {of.accepts}.")
            if (text or is_not_known) and text != form.get(f"{of.name}.was"):
                answers.values[of] = None if is_not_known else _value(of, text, form.get(f"{of.name}.unit"))
        except InputError as error:
            answers.faults[of] = str(error)
    return answers


def fields_of(form: Form, inputs: Iterable[Input]) -> dict[str, str]:
    names = {one.name for one in inputs}
    return {field: text for field, text in form.items() if field.partition(".")[0] in names}


def picked_kinds(form: Form) -> list[Kind]:
    return [kind for name in PICKERS if (kind := all_kinds().get(form.get(name, "")))]


def _value(of: Input, text: str, unit: str | None) -> Span:
    """A unit that is typed beside the number goes before the one that is chosen."""
    typed = text[:_LONGEST]
    try:
        if not isinstance(of, Number):
            return of.read(text)
        if (reading := Reading.parse(text)) is None:
            raise InputError(f"cannot be read as a number. It takes {of.accepts}")
        typed += "" if reading.unit else f" {unit or ''}"
        return of.convert(reading._replace(unit=reading.unit or unit))
    except InputError as error:
        raise InputError(f"“{typed.strip()}” {error}.") from None
