"""Every stage's plan and value sets, and the number that each set of Observations holds."""

from collections.abc import Mapping
from typing import Any

from fhir_mapping.rules.measurements import Latest
from fhir_mapping.stages import intensive_care, postoperative, preoperative
from fhir_mapping.stages.plan import Plan
from risk_scores.appraisal import Stage
from risk_scores.numbers import Number
from risk_scores.published import BY_STAGE, INPUTS, chae, saps3, surgical_apgar

PLANS: Mapping[Stage, Plan[Any]] = {
    Stage.BEFORE_SURGERY: preoperative.PLAN,
    Stage.INTENSIVE_CARE: intensive_care.PLAN,
    Stage.AFTER_SURGERY: postoperative.PLAN,
}

EVERY_VALUE_SET = frozenset().union(*(plan.value_sets(BY_STAGE[stage]) for stage, plan in PLANS.items()))

_NUMBERS = {name: of for name, of in INPUTS.items() if isinstance(of, Number)}

MEASURED: Mapping[str, Number] = {name: of for name, of in _NUMBERS.items() if name in EVERY_VALUE_SET} | {
    "core_temperature": saps3.TEMPERATURE,
    "mean_pressure": surgical_apgar.LOWEST_MEAN_PRESSURE,
    "po2": saps3.PAO2,
    "neutrophils": chae.NEUTROPHILS_DAY5,
    "lymphocytes": chae.LYMPHOCYTES_DAY5,
    "mpv": chae.MPV_DAY5,
}

LOOK_BACK_DAYS: Mapping[str, int] = {
    of.name: rule.days for plan in PLANS.values() for of, rule in plan.rules.items() if isinstance(rule, Latest)
}
"""The windows that a site can set, by input name."""
