"""What the command says of a cohort: the flow of counts, how often each input was found, and what to beware of."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cds_service.cohort.building import Cohort
from cds_service.cohort.flow import Flow
from cds_service.cohort.rows import Definition
from fhir_mapping.outcomes import Outcomes
from fhir_mapping.saved_charts import NO_FILE
from fhir_mapping.stages.plan import some
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.numbers import count, counted, percent
from risk_scores.appraisal import Stage
from risk_scores.published import SCORES

_MOST_REASONS = 6


def to_json(cohort: Cohort, definition: Definition) -> dict[str, object]:
    flow = cohort.flow
    return {
        "score": definition.score_id,
        "outcome": definition.score.outcome_column,
        "patients": flow.patients,
        "patients_with_rows": flow.patients_with_rows,
        "anchors": flow.anchors,
        "left_out": _ranked(flow.left_out),
        "rows": flow.rows,
        "statuses": _ranked(flow.statuses),
        "reasons": _ranked(flow.reasons),
        "outcomes": {
            name: dict(zip(("died", "survived", "unknown"), flow.fates(name), strict=True)) for name in Outcomes._fields
        },
        "inputs": {
            one.name: dict(zip(("found", "entered", "assumed_absent", "unknown"), flow.states(one.name), strict=True))
            for one in definition.inputs
        },
        "undated_diagnoses": _ranked(flow.undated),
        "unread": dict(sorted(cohort.incomplete.items())),
        "skipped_lines": cohort.skipped.lines,
        "passed_over": list(map(str, cohort.skipped.files)),
        "warnings": list(_warnings(cohort, definition)),
    }


def blocks(cohort: Cohort, definition: Definition) -> Iterator[str | Table]:
    """What to beware of comes last, where a terminal leaves it in view."""
    flow = cohort.flow
    yield Table("From the files to the rows", ("", "Count"), list(_flow(flow, definition)))
    yield Table(
        "The share of rows in which each input was found",
        ("Input", "On the chart", "Entered", "Taken as absent", "Unknown"),
        [
            (one.name, *(percent(rows / flow.rows) if rows else "" for rows in flow.states(one.name)))
            for one in definition.inputs
        ],
    )
    if flow.undated:
        yield Table(
            "Undated diagnoses that were not counted",
            ("Input", "Rows"),
            [(name, count(rows)) for name, rows in _ranked(flow.undated).items()],
            "They cannot be shown to have come first. Where they did, the row's risk is too low.",
        )
    yield Table(
        "Outcomes",
        ("Column", "Died", "Survived", "Unknown"),
        [(name, *map(count, flow.fates(name))) for name in Outcomes._fields],
    )
    if files := cohort.skipped.files:
        yield f"Passed over, as not FHIR charts: {some(path.name for path in files)}."
    yield from _warnings(cohort, definition)


def why_empty(cohort: Cohort, definition: Definition) -> str:
    flow = cohort.flow
    left_out = (f"Left out, as {reason}: {number:,}." for reason, number in _ranked(flow.left_out).items())
    return " ".join(
        (
            f"No {_anchor(definition)} of {counted(flow.patients, 'patient')} gives a row, so nothing was written.",
            *left_out,
            *_warnings(cohort, definition),
            "`periop codes` lists the codes and places that nothing maps.",
        )
    )


def next_step(cohort: Cohort, definition: Definition, out: Path) -> Iterator[str]:
    score = definition.score
    yield f"Wrote {counted(cohort.flow.rows, 'row')} to {out}. The file holds patient data."
    if score.outcome_column and score.id in SCORES and cohort.flow.rows > cohort.flow.reasons.total():
        command = ("periop", "validate", str(out), "--score", score.id, "--outcome", score.outcome_column)
        yield f"Next: {shlex.join(command)}"


def _flow(flow: Flow, definition: Definition) -> Iterator[tuple[str, str]]:
    lines = [
        ("Patients", flow.patients),
        ("  with a row", flow.patients_with_rows),
        ("ICU stays" if definition.stage is Stage.INTENSIVE_CARE else "Operations", flow.anchors),
        *((f"  left out: {reason}", number) for reason, number in _ranked(flow.left_out).items()),
        ("Rows", flow.rows),
        *((f"  {status.replace('_', ' ')}", rows) for status, rows in _ranked(flow.statuses).items()),
    ]
    if reasons := list(_ranked(flow.reasons).items()):
        lines.append(("Rows with no figure", flow.reasons.total()))
        lines += ((f"  {reason}", rows) for reason, rows in reasons[:_MOST_REASONS])
        if rest := sum(rows for _, rows in reasons[_MOST_REASONS:]):
            lines.append(("  other reasons, which the column `reason` gives", rest))
    return ((label, count(number)) for label, number in lines)


def _warnings(cohort: Cohort, definition: Definition) -> Iterator[str]:
    flow, skipped = cohort.flow, cohort.skipped
    yield from _unread(cohort)
    for (what, cause), rows in sorted(flow.unread.items()):
        if cause not in cohort.incomplete.values():
            yield f"In {counted(rows, 'row')}, the {what} could not be read: {cause}."
    if skipped.first:
        piece, line = skipped.first
        yield (
            f"Skipped {counted(skipped.lines, 'broken line')}, the first at {piece.place_of(line)}. "
            f"Of those, {skipped.traced:,} still named a patient, for whom that type is unread."
            + " Whoever the others were about may have too low a risk, or seem to have survived."
            * (skipped.traced < skipped.lines)
        )
    for kind, number in _ranked(cohort.unowned).items():
        yield f"Not used, as they name no patient: {number:,} of type {kind}."
    patients = (
        (flow.patients_missing, "Left out, as their Patient is missing or malformed"),
        (flow.patients_with_malformed, "With a malformed resource, which `periop assess --patient` names"),
        (flow.patients_in_unknown_places, "In a Location that is not in the files, and so perhaps in an ICU"),
    )
    yield from (f"{what}: {counted(number, 'patient')}." for number, what in patients if number)
    if rows := flow.rows_with_unmapped_disposition:
        yield (
            f"In {counted(rows, 'row')} the discharge disposition is in codes of which none is mapped to "
            "died_in_hospital, so only a date of death tells. `periop codes` lists them."
        )
    outcome = definition.score.outcome_column
    if outcome and (rows := flow.unknown[outcome]):
        may_declare = outcome != "died_in_hospital" and not definition.deaths_known_until
        advice = " If the death records are complete, say until when with --deaths-known-until." * may_declare
        yield f"{outcome}, the score's own outcome, is unknown in {counted(rows, 'row')}.{advice}"


def _unread(cohort: Cohort) -> Iterator[str]:
    causes = dict(sorted(cohort.incomplete.items()))
    without_a_file = [kind for kind, cause in causes.items() if cause == NO_FILE.format(kind)]
    yield from (f"{kind} is unread: {cause}." for kind, cause in causes.items() if kind not in without_a_file)
    if without_a_file:
        yield (
            f"Unread, for want of a file: {', '.join(without_a_file)}. List under not_offered in the settings any "
            "that your EHR does not have."
        )


def _anchor(definition: Definition) -> str:
    return "ICU stay" if definition.stage is Stage.INTENSIVE_CARE else "operation"


def _ranked(counts: Counter[str]) -> dict[str, int]:
    """The commonest first, and in the same order however the work was split."""
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
