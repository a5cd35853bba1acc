"""A card's detail, in Markdown: the results, then what is missing, then what the figures rest on."""

from cards.grounds import Grounds, cited
from cards.markdown import bullets, escape
from cards.policy import is_organ_donor
from cards.results import after_surgery, before_surgery, in_intensive_care
from cards.wording import listed, sentence_case, urgency_text
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment
from risk_scores.published.common import ASA, URGENCY

_RESULTS = {
    Stage.BEFORE_SURGERY: before_surgery,
    Stage.INTENSIVE_CARE: in_intensive_care,
    Stage.AFTER_SURGERY: after_surgery,
}
_FOOTER = "_Estimates for groups of similar patients. Not a certified medical device._"


def detail(appraisal: Appraisal, lead: Assessment) -> str:
    if is_organ_donor(appraisal):
        evidence = appraisal.findings[ASA.name].evidence[0]
        return f"No score applies to a brain-dead organ donor. If the class is wrong, correct it: {cited(evidence)}."
    shown = sorted(
        appraisal.applicable, key=lambda each: (each is not lead, each.score.is_derived, each.score.overestimates)
    )
    grounds = Grounds(appraisal, shown)
    unread = "; ".join(f"{part} ({cause})" for part, cause in appraisal.unread.items())
    blocks = (
        _heading(appraisal),
        f"**Could not be read:** {unread}." if unread else "",
        *_RESULTS[appraisal.stage](appraisal, shown),
        bullets(grounds.missing(), "Missing or uncertain"),
        bullets(grounds.counted(), "Counted"),
        grounds.assumed_absent(),
        bullets(grounds.set_aside(), "Set aside"),
        bullets([escape(note) for note in appraisal.notes], "Notes"),
        _FOOTER,
    )
    return "\n\n".join(filter(None, blocks))


def _heading(appraisal: Appraisal) -> str:
    anchor = appraisal.anchor
    facts = [f"**{escape(sentence_case(anchor.label))}**"]
    if anchor.time:
        length = len("2026-03-01T08:00" if appraisal.stage is Stage.INTENSIVE_CARE else "2026-03-01")
        facts.append(escape(anchor.time[:length].replace("T", " ")))
    if appraisal.stage is Stage.BEFORE_SURGERY:
        facts.append(urgency_text(appraisal.findings[URGENCY.name].span))
    elif appraisal.stage is Stage.AFTER_SURGERY:
        facts.append(f"now day {appraisal.day}")
    line = ", ".join(facts)
    if anchor.recognised and not anchor.by_name:
        return f"{line}."
    names = listed(f'"{escape(name)}"' for name in dict.fromkeys(one.display or "" for one in anchor.evidence))
    if anchor.recognised:
        return f"{line}. Recognised by its name, {names}, and not by a code."
    return f"{line}. Not recognised in full: {names}. What is not recognised widens the range."
