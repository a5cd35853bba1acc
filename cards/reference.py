"""A score's reference page in Markdown, made from its declaration, so that the two cannot differ."""

import math
from collections.abc import Iterable, Iterator, Sequence

from cards.markdown import bullets
from cards.wording import percent, points_between, sentence_case
from risk_scores.declaration import Band, Score
from risk_scores.inputs import Flag, Input, is_absent_unless_charted
from risk_scores.numbers import Number
from risk_scores.terms import Slope


def score_index(scores: Iterable[Score]) -> str:
    rows = [(f"`{each.id}`", each.title, each.prediction, each.citation) for each in scores]
    return _table(("Score", "Name", "Predicts", "Paper"), rows) + "\n"


def score_page(score: Score) -> str:
    facts = {
        "Name in commands": f"`{score.id}`, version {score.version}",
        "Paper": score.citation,
        "Predicts": sentence_case(score.prediction),
        "Population": score.population,
        "Performance": score.performance,
        "Does not apply if": "; ".join(exclusion.text for exclusion in score.exclusions),
        "Offered": f"on days {points_between(score.offer.days)} after surgery" if score.offer else None,
        "On the card": "only where `optional_scores` in the settings names it" if score.optional else None,
        "Direction": "fewer points mean a higher risk" if score.low_is_bad else None,
        "Caution": " ".join(filter(None, (score.remark, *(one.text for one in score.caveats)))),
    }
    sections = {
        "Inputs": _table(("Input", "Values", "If not given", "Definition"), map(_input_row, score.inputs)),
        "Terms": _table(("Term", "When", "Points" if score.has_points else "Coefficient"), _term_rows(score)),
        "From the total to the risk": _equation(score),
        "Substitutes for what the paper holds": bullets(score.substitutes),
        "Our judgements": bullets(score.judgements),
    }
    blocks = [
        f"# {score.title}",
        bullets(f"**{name}:** {fact}" for name, fact in facts.items() if fact),
        *(f"## {heading}\n\n{body}" for heading, body in sections.items() if body),
    ]
    return "\n\n".join(blocks) + "\n"


def _input_row(each: Input) -> tuple[str, ...]:
    default = "absent" if is_absent_unless_charted(each) else "unknown"
    values = each.accepts
    if isinstance(each, Number) and each.units.other_spellings:
        values += f"; also in {', '.join(each.units.other_spellings)}"
    return f"`{each.name}`", values, default, each.definition


def _term_rows(score: Score) -> Iterator[tuple[str, ...]]:
    for term in score.terms:
        label = sentence_case(term.label)
        if isinstance(term, Slope):
            yield label, f"for each of `max(1, {term.input.name} - {term.origin:g})`", str(term.per_unit)
            continue
        is_flag = term.inputs and all(isinstance(each, Flag) for each in term.inputs)
        for case in term.cases:
            if case.weight or not is_flag:
                yield label, f"`{case.text}`" if case.criteria else "always", str(case.weight)
                label = ""


def _equation(score: Score) -> str:
    equation = score.equation
    blocks = [f"`{equation.formula}`, where `expit(x) = 1 / (1 + exp(-x))`." if equation else "There is no equation."]
    if score.equations:
        rows = ((f"`{name}`", f"`{one.formula}`") for name, one in score.equations.items())
        blocks.append(_table(("A site can choose", "Equation"), rows))
    if score.bands:
        blocks.append(_table(("Total", "Group", "People are told"), map(_band_row, score.bands)))
    return "\n\n".join(blocks)


def _band_row(band: Band) -> tuple[str, ...]:
    if math.isinf(band.highest):
        totals = f"{band.lowest:g} or more"
    else:
        totals = " to ".join(dict.fromkeys(f"{end:g}" for end in (band.lowest, band.highest)))
    return totals, band.name or "", percent(band.quote) if band.quote else "the points"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
