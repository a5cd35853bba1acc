"""A card's detail, in Markdown: the results, then what is missing, then what the figures rest on."""

from cards.grounds import Grounds, cited
from cards.markdown import bullets, escape
from cards.policy import is_organ_donor, shown
from cards.results import after_surgery, before_surgery, in_intensive_care
from cards.telling import circumstances, unread_parts
from cards.wording import DISCLAIMER, listed, sentence_case
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.published.common import ASA

_RESULTS = {
    Stage.BEFORE_SURGERY: before_surgery,
    Stage.INTENSIVE_CARE: in_intensive_care,
    Stage.AFTER_SURGERY: after_surgery,
}


def detail(appraisal: Appraisal) -> str:
    if is_organ_donor(appraisal):
        evidence = appraisal.findings[ASA.name].evidence[0]
        return f"No score applies to a brain-dead organ donor. If the class is wrong, correct it: {cited(evidence)}."
    assessments, unread = shown(appraisal), unread_parts(appraisal)
    grounds = Grounds(appraisal, assessments)
    blocks = (
        _heading(appraisal),
        f"**Could not be read:** {unread}." if unread else "",
        *_RESULTS[appraisal.stage](appraisal, assessments),
        bullets(grounds.missing(), "Missing or uncertain"),
        bullets(grounds.counted(), "Counted"),
        grounds.assumed_absent(),
        bullets(grounds.set_aside(), "Set aside"),
        bullets([escape(note) for note in appraisal.notes], "Notes"),
        f"_{DISCLAIMER}_",
    )
    return "\n\n".join(filter(None, blocks))


def _heading(appraisal: Appraisal) -> str:
    anchor = appraisal.anchor
    line = ", ".join((f"**{escape(sentence_case(anchor.label))}**", *map(escape, circumstances(appraisal))))
    if anchor.recognised and not anchor.by_name:
        return f"{line}."
    names = listed(f'"{escape(name)}"' for name in dict.fromkeys(one.display or "" for one in anchor.evidence))
    if anchor.recognised:
        return f"{line}. Recognised by its name, {names}, and not by a code."
    return f"{line}. Not recognised in full: {names}. What is not recognised widens the range."
