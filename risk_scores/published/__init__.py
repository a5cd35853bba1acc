"""The published scores: one file for each paper, to be read beside it."""

from collections.abc import Mapping

from risk_scores.declaration import Score
from risk_scores.errors import unknown_name
from risk_scores.inputs import Input
from risk_scores.published.chae import CHAE_1MONTH, CHAE_1WEEK
from risk_scores.published.euroscore import EUROSCORE_ADDITIVE, EUROSCORE_LOGISTIC
from risk_scores.published.euroscore_ii import EUROSCORE_II
from risk_scores.published.pospom import POSPOM
from risk_scores.published.rcri import RCRI
from risk_scores.published.s_mpm import S_MPM
from risk_scores.published.saps3 import SAPS3
from risk_scores.published.sort import SORT

__all__ = [
    "CHAE_1MONTH",
    "CHAE_1WEEK",
    "EUROSCORE_II",
    "INPUTS",
    "POSPOM",
    "POSTOPERATIVE",
    "PREOPERATIVE",
    "SAPS3",
    "SCORES",
    "SORT",
    "S_MPM",
    "score_named",
]

PREOPERATIVE = (S_MPM, POSPOM, EUROSCORE_LOGISTIC, EUROSCORE_ADDITIVE, EUROSCORE_II, SORT, RCRI)
POSTOPERATIVE = (CHAE_1WEEK, CHAE_1MONTH)

SCORES: Mapping[str, Score] = {score.id: score for score in (*PREOPERATIVE, SAPS3, *POSTOPERATIVE)}
INPUTS: Mapping[str, Input] = {each.name: each for score in SCORES.values() for each in score.inputs}


def score_named(name: str) -> Score:
    try:
        return SCORES[name.strip().casefold().replace("_", "-")]
    except KeyError:
        raise unknown_name("score", name, SCORES) from None
