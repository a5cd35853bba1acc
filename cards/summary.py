"""A card's one line: a figure or range, its horizon, and what it is for."""

import re
import textwrap

from cards.policy import is_not_elective, is_organ_donor
from cards.wording import as_studied, listed, points_between, risk_text, unmeasured_text
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment
from risk_scores.declaration import Score
from risk_scores.published import POSPOM

LONGEST_SUMMARY = 139

_SHORTEST_NAME = 30
_NOT_PLAIN = re.compile(r"[^\w ,+'/-]|_")
"""A summary is plain text, but not every EHR treats it so."""


def summary(appraisal: Appraisal, lead: Assessment, high_risks: list[Assessment]) -> str:
    name = _plain(appraisal.anchor.label)
    if is_organ_donor(appraisal):
        return _fit("No risk of death is given for ", name, ": the ASA class is VI, an organ donor")
    if lead.total is None:
        parts = list(appraisal.unread)
        unread = listed(parts) if 0 < len(parts) < 4 else "the chart"
        what = "risk" if appraisal.stage is Stage.BEFORE_SURGERY else _title(lead.score)
        return _fit(f"No {what} figure for ", name, f": {unread} could not be read")
    unread = "; chart partly unread" if appraisal.unread else ""
    match appraisal.stage:
        case Stage.BEFORE_SURGERY:
            return _before_surgery(appraisal, lead, high_risks, name, unread)
        case Stage.INTENSIVE_CARE:
            return _in_intensive_care(appraisal, lead)
        case Stage.AFTER_SURGERY:
            result = f"{points_between(lead.total)} points (scale {points_between(lead.score.scale)}"
            result += "; low is bad)" if lead.score.low_is_bad else ")"
            return _fit(f"{_headline(lead.score)}: {result}, day {appraisal.day} after ", name, unread)


def _before_surgery(
    appraisal: Appraisal, lead: Assessment, high_risks: list[Assessment], name: str, unread: str
) -> str:
    risk = risk_text(lead) or ""
    remarks = ["; urgency not counted"] if lead.score.id == POSPOM.id and is_not_elective(appraisal) else []
    if high_risks and all(one is not lead for one in high_risks):  # or the warning would have no visible cause
        remarks.append(f"; higher by {high_risks[0].score.title}")
    tail = "".join(remarks) + unread
    opening = f"Risk of {lead.score.prediction}: {risk}"
    head = f"{opening} ({lead.score.title}{_locally(lead)}) for "
    if len(head + tail) >= LONGEST_SUMMARY - len("surgery"):
        head = f"{opening} ({lead.score.title}) for "
    if lead.missing and " to " in risk:
        first, *others = lead.missing
        depending = f", depending on {first.label}" + (f" and {len(others)} more" if others else "")
        if len(head + name[:_SHORTEST_NAME] + depending + tail) <= LONGEST_SUMMARY:
            tail = depending + tail
    return _fit(head, name, tail if len(head + tail) < LONGEST_SUMMARY - len("surgery") else unread)


def _in_intensive_care(appraisal: Appraisal, lead: Assessment) -> str:
    """The study's own figure, which takes unmeasured values as normal and says so."""
    studied = as_studied(lead)
    assert studied.total
    risk = f"{lead.score.prediction} {risk_text(studied)}"
    remarks = filter(None, (unmeasured_text(lead), "first hour still open" if appraisal.provisional else None))
    tail = "".join(f"; {remark}" for remark in remarks)
    points, equation = f"{points_between(studied.total)} points", f"{lead.score.equation_name} equation"
    choices = (
        f"{lead.score.title} at ICU admission: {points}, {risk} ({equation}{_locally(lead)}){tail}",
        f"{lead.score.title}: {points}, {risk} ({equation}{_locally(lead)}){tail}",
        f"{lead.score.title}: {points}, {risk} ({equation}){tail}",
        f"{lead.score.title}: {points}, {risk}{tail}",
    )
    return next(line for line in choices if len(line) <= LONGEST_SUMMARY)


def _locally(lead: Assessment) -> str:
    risk = lead.local and risk_text(as_studied(lead.local))
    return f"; local {risk}" if risk else ""


def _headline(score: Score) -> str:
    if score.is_derived:
        return f"{_title(score)}, a local score"
    return (score.offer and score.offer.headline) or f"{score.title} for {score.prediction}"


def _title(score: Score) -> str:
    """A derived score's title is a user's text, of any length."""
    return _plain(score.title)[:_SHORTEST_NAME]


def _plain(text: str) -> str:
    return " ".join(_NOT_PLAIN.sub(" ", text).split())


def _fit(head: str, name: str, tail: str) -> str:
    """Only the operation's name gives way, and only by whole words, so no number is ever cut."""
    room = LONGEST_SUMMARY - len(head) - len(tail)
    if len(name) > room:
        name = textwrap.shorten(name, room, placeholder="…", break_on_hyphens=False, break_long_words=False)
    return head + (name if 1 < len(name) <= room else "surgery") + tail
