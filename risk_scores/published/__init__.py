"""The published scores: one file for each paper, to be read beside it."""

from collections.abc import Mapping

from risk_scores.appraisal import Stage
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
from risk_scores.published.surgical_apgar import SURGICAL_APGAR

__all__ = [
    "BY_STAGE",
    "CHAE_1MONTH",
    "CHAE_1WEEK",
    "EUROSCORE_II",
    "INPUTS",
    "POSPOM",
    "SAPS3",
    "SCORES",
    "SORT",
    "S_MPM",
    "score_named",
]

BY_STAGE: Mapping[Stage, tuple[Score, ...]] = {
    Stage.BEFORE_SURGERY: (S_MPM, POSPOM, EUROSCORE_LOGISTIC, EUROSCORE_ADDITIVE, EUROSCORE_II, SORT, RCRI),
    Stage.INTENSIVE_CARE: (SAPS3,),
    Stage.AFTER_SURGERY: (CHAE_1WEEK, CHAE_1MONTH, SURGICAL_APGAR),
}
SCORES: Mapping[str, Score] = {score.id: score for scores in BY_STAGE.values() for score in scores}
INPUTS: Mapping[str, Input] = {each.name: each for score in SCORES.values() for each in score.inputs}


def score_named(name: str) -> Score:
    try:
        return SCORES[name.strip().casefold().replace("_", "-")]
    except KeyError:
        raise unknown_name("score", name, SCORES) from None
