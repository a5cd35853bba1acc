"""Kinds of operation: one alone, or all as a variable of the model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from risk_calibration.sample import NO_LABEL
from risk_calibration.solver import Mask
from risk_calibration.updating.methods import Start
from risk_calibration.updating.patients import Factors
from risk_scores.errors import InputError, unknown_name
from risk_scores.local import Subgroup
from risk_scores.published.euroscore import OTHER_THAN_ISOLATED_CABG

MOST_SUBGROUPS = 20
EFFECT = "subgroup: "
"""Starts the name of a subgroup's term, which no factor's name can."""


def split(labels: NDArray[Any]) -> dict[str, Mask]:
    """The rows of each subgroup, by the card's names and in its order, then the others from the largest down."""
    found: dict[str, Mask] = {}
    left = np.ones(len(labels), np.bool_)
    while left.any():
        label = labels[left.argmax()]
        rows, name = labels == label, Subgroup.name_for(str(label))
        found[name], left = found.get(name, False) | rows, left & ~rows
        if len(found) > MOST_SUBGROUPS:
            raise InputError(f"The subgroup column has more than {MOST_SUBGROUPS} values. Group the operations first.")
    others = sorted(found.keys() - set(Subgroup), key=lambda name: (-found[name].sum(), name))
    return {name: found[name] for name in (*map(str, Subgroup), *others) if name in found}


def one_of(subgroups: dict[str, Mask], asked: str) -> str:
    wanted = Subgroup.name_for(asked.strip()).casefold()
    if (name := next((name for name in subgroups if name.casefold() == wanted), None)) in (None, NO_LABEL):
        raise unknown_name("subgroup", asked, subgroups)
    return str(name)


def as_variable(start: Start, factors: Factors, subgroups: dict[str, Mask]) -> tuple[Start, Factors]:
    """A term for each subgroup but the first. They start where they change no patient's risk.

    They take the place of the EuroSCORE's "other than isolated CABG", as in the paper, if they say all that it says.
    """
    _, *others = subgroups
    if not others:
        raise InputError("Subgroup as a variable needs at least two subgroups, and these rows hold one.")
    terms, coefficients = (*start.terms, *(EFFECT + name for name in others)), start.coefficients.copy()
    effects = np.zeros(len(others))
    widened = [*factors, *(subgroups[name] for name in others)]
    if OTHER_THAN_ISOLATED_CABG.name in terms and Subgroup.CABG in subgroups:
        place = terms.index(OTHER_THAN_ISOLATED_CABG.name)
        if (factors[place - 1] == ~subgroups[Subgroup.CABG]).all():
            effects[:], coefficients[place] = coefficients[place], 0
            widened[place - 1] = np.zeros_like(factors[place - 1])
    return start._replace(terms=terms, coefficients=np.concatenate([coefficients, effects])), widened
