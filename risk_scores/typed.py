"""Score one patient from values that a person or a program gives directly."""

from collections.abc import Mapping

from risk_scores.assessment import Assessment
from risk_scores.declaration import Score
from risk_scores.errors import InputError, unknown_name
from risk_scores.findings import NOT_RECORDED, UNKNOWN, Finding, Findings, State
from risk_scores.grades import read_grade
from risk_scores.inputs import Choice, Input, is_absent_unless_charted, snake_case
from risk_scores.published import score_named
from risk_scores.published.common import ASA, EMERGENCY
from risk_scores.scoring import assess
from risk_scores.span import NO, YES, Span

type Value = str | float | bool | None

NOT_KNOWN = frozenset({"", "?", "unknown"})
E_BUT_NOT_EMERGENCY = "The ASA class is marked E, for emergency, but emergency is no."


def score(name: str, /, *, equation: str | None = None, **values: Value) -> Assessment:
    """Score one patient: `score("s-mpm", asa=3, procedure_risk="intermediate", emergency=False)`.

    A number is in the input's declared unit. Text may carry a unit, a bound or a range: "200 umol/L", "<20",
    "30-35". A diagnosis or past event that is left out is assumed absent, and the assessment lists it.
    Anything else that is left out is unknown, as is any input given as None or "unknown". `equation` picks
    one of SAPS 3's regional equations.

    Raises `InputError` for a name or a value that cannot be used.
    """
    declared = score_named(name).using(equation) if equation else score_named(name)
    return assess(declared, typed_findings(declared, values))


def typed_findings(declared: Score, values: Mapping[str, Value]) -> Findings:
    inputs = {each.name: each for each in declared.inputs}
    given: dict[str, Finding] = {}
    marked_emergency = False
    for spelling, value in values.items():
        if (name := snake_case(spelling)) not in inputs:
            raise unknown_name(f"{declared.id} input", spelling, inputs)
        if name in given:
            raise InputError(f"{name} is given twice.")
        given[name] = _finding(inputs[name], value)
        if name == ASA.name and (grade := read_grade(ASA, str(value))):
            marked_emergency = grade.emergency

    if marked_emergency:
        if given.get(EMERGENCY.name, UNKNOWN).span == NO:
            raise InputError(E_BUT_NOT_EMERGENCY)
        given[EMERGENCY.name] = Finding(State.ENTERED, YES, note="the ASA class is marked E")
    absent = (name for name, each in inputs.items() if is_absent_unless_charted(each))
    return dict.fromkeys(absent, NOT_RECORDED) | given


def _finding(of: Input, value: Value) -> Finding:
    text = "" if value is None else str(value).strip()
    if text.casefold() in NOT_KNOWN:
        return UNKNOWN
    if not isinstance(value, str):
        text = text.removesuffix(".0")  # 3.0 from a table is ASA III, and 1.0 is yes
    try:
        return Finding(State.ENTERED, read_value(of, text))
    except InputError as error:
        raise InputError(f"{of.name}: {text!r} {error}.") from None


def read_value(of: Input, text: str) -> Span:
    """As `Input.read`, and also a class as people write it."""
    if isinstance(of, Choice) and of.graded and (grade := read_grade(of, text)):
        return grade.span
    return of.read(text)
