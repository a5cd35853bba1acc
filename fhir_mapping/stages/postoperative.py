"""After surgery. The table says where each input comes from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from fhir_mapping.deaths import has_died
from fhir_mapping.operation import Operation
from fhir_mapping.rules import operation_classes, transfusion
from fhir_mapping.rules.day_five import BloodCount, GivenDirectly, OnDayFive
from fhir_mapping.rules.intraoperative import LowestDuring, OnsetDuring, TotalDuring, VerySlowPulse
from fhir_mapping.rules.kidney_injury import LAST_DAY, acute_kidney_injury
from fhir_mapping.rules.measurements import Latest
from fhir_mapping.rules.operation_view import RecoveryView
from fhir_mapping.rules.presence import AnyOf
from fhir_mapping.rules.subgroups import subgroup_of
from fhir_mapping.rules.view import Computed, Rule, Scene
from fhir_mapping.sources import Source
from fhir_mapping.stages import preoperative
from fhir_mapping.stages.plan import Plan
from fhir_mapping.times import DAY, AsOf, Between
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment, Status
from risk_scores.declaration import Score
from risk_scores.findings import Finding, State
from risk_scores.inputs import Input
from risk_scores.published import POSPOM, S_MPM, chae, common, surgical_apgar
from risk_scores.span import Span

LAST_OFFERED_DAY = 30

_TWO_MONTHS = 61
_BLOOD_COUNT = BloodCount()


def _nmlpr_scale(view: RecoveryView) -> Finding:
    if (scale := view.site.nmlpr_scale) is None:
        return Finding(State.UNKNOWN, note="the paper's unit is in doubt, and this site has not set one")
    return Finding(State.ENTERED, Span.point(scale), note="set by this site")


RULES: Mapping[Input, Rule[RecoveryView]] = {
    **preoperative.RULES,
    # Chae's scores
    chae.BRAIN_SURGERY: operation_classes.tagged("brain"),
    chae.RED_CELL_UNITS: Computed(transfusion.red_cell_units, transfusion.SOURCES, transfusion.VALUE_SETS),
    common.PLATELETS: Latest("platelets", days=_TWO_MONTHS),
    chae.ALBUMIN: Latest("albumin", days=_TWO_MONTHS),
    chae.ALBUMIN_DAY5: OnDayFive("albumin"),
    chae.NEUTROPHILS_DAY5: _BLOOD_COUNT,
    chae.LYMPHOCYTES_DAY5: _BLOOD_COUNT,
    chae.PLATELETS_DAY5: _BLOOD_COUNT,
    chae.MPV_DAY5: _BLOOD_COUNT,
    chae.NMLPR_SCALE: Computed(_nmlpr_scale),
    chae.NMLPR: GivenDirectly("nmlpr"),
    chae.ACUTE_KIDNEY_INJURY: Computed(acute_kidney_injury, (Source.OBSERVATIONS,), ("creatinine",)),
    # The Surgical Apgar score
    surgical_apgar.BLOOD_LOSS: TotalDuring("blood_loss"),
    surgical_apgar.LOWEST_MEAN_PRESSURE: LowestDuring("mean_pressure", panel="blood_pressure_panel"),
    surgical_apgar.LOWEST_HEART_RATE: LowestDuring("heart_rate"),
    surgical_apgar.BRADYARRHYTHMIA: AnyOf(OnsetDuring("bradyarrhythmia"), VerySlowPulse()),
}

PLAN = Plan(Stage.AFTER_SURGERY, RULES)
COURSE = Plan(Stage.BEFORE_SURGERY, preoperative.RULES, always=(common.URGENCY,), only=(POSPOM, S_MPM))
"""What the card shows of the time before surgery."""


def view_of(scene: Scene, operation: Operation, past: Sequence[Operation]) -> RecoveryView:
    return RecoveryView(scene, RULES, operation, past)


def has_ended(operation: Operation) -> bool:
    """On a day that is known."""
    ended = operation.ended
    return ended is not None and ended.end - ended.start <= 2 * DAY and not operation.is_under_way


def is_recent(operation: Operation, now: AsOf) -> bool:
    if operation.ended is None or not has_ended(operation) or now.precedes(operation.ended):
        return False
    return now.when.start - operation.ended.end <= (LAST_OFFERED_DAY + 1) * DAY


def observed_between(view: RecoveryView) -> Between:
    """A month more than any window, so that a value which is just too old can be shown as that."""
    rules = (RULES.get(one) for score in PLAN.scores(view.site.scores) for one in score.inputs)
    longest = max(*(rule.days for rule in rules if isinstance(rule, Latest)), *view.site.look_back_days.values())
    return Between(view.cutoff - (longest + 30) * DAY, view.ended.end + (LAST_DAY + 2) * DAY)


def at_one_week(scene: Scene, operation: Operation) -> Scene:
    """For a look back on a whole chart: once day 7 has passed, every input is settled."""
    assert operation.ended
    settled = operation.ended.start + (LAST_DAY + 1) * DAY
    is_this_week = operation.ended.start <= scene.now.when.start < settled
    return scene if is_this_week else scene._replace(now=AsOf.replaying(settled))


def appraise(view: RecoveryView, also_read: Iterable[Source] = (), *, whatever_the_day: bool = False) -> Appraisal:
    appraisal = PLAN.appraise(view, also_read=also_read)
    assessments = tuple(
        each
        if each.status is Status.NOT_APPLICABLE or (reason := why_not_now(view, each.score, whatever_the_day)) is None
        else Assessment(each.score, Status.NOT_APPLICABLE, reason)
        for each in appraisal.assessments
    )
    appraisal = replace(appraisal, assessments=assessments, day=view.today, provisional=view.today <= LAST_DAY)
    if not appraisal.applicable:
        return appraisal
    before_view = preoperative.view_of(view.scene, view.operation, view.past)
    before_view.entries_until = view.entries_until
    before = COURSE.appraise(before_view, subgroup=subgroup_of(view.operation))
    return replace(appraisal, before=before, unread={**before.unread, **appraisal.unread})


def why_not_now(view: RecoveryView, score: Score, whatever_the_day: bool = False) -> str | None:
    assert score.offer
    first, last = score.offer.days
    if view.today < first or (view.today > last and not whatever_the_day):
        return f"it is for days {first:g} to {last:g} after surgery, and this is day {view.today}"
    a_week_on = AsOf.replaying(view.ended.end + LAST_DAY * DAY)
    if score.if_alive_at_one_week and whatever_the_day and has_died(view.chart, view.site, a_week_on):
        return "the patient died in the first week"
    return None
