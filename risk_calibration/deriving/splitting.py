"""Which rows are held out, and the folds of the rest."""

import numpy as np

from risk_calibration.solver import Floats, Indices, Mask

HELD_OUT = 0.2


def dealt(patients: Indices, died: Floats, hands: int, seed: int) -> Indices:
    """Deal the rows at random into even hands, each with its share of the deaths. A patient's rows stay together."""
    _, patient = np.unique(patients, return_inverse=True)
    has_died = np.bincount(patient, died) > 0
    shuffled = np.random.default_rng(seed).permutation(len(has_died))
    hand = np.empty(len(has_died), np.intp)
    hand[shuffled[np.argsort(has_died[shuffled], kind="stable")]] = np.arange(len(has_died)) % hands
    return hand[patient]


def at_random(patients: Indices, died: Floats, seed: int) -> Mask:
    held_out: Mask = dealt(patients, died, round(1 / HELD_OUT), seed) == 0
    return held_out


def by_centre(centres: Indices, seed: int) -> Mask:
    """Whole centres in a random order, taking each that brings the held-out rows nearer to a fifth."""
    sizes = np.bincount(centres)
    wanted, taken = HELD_OUT * len(centres), []
    for centre in np.random.default_rng(seed).permutation(np.flatnonzero(sizes)):
        if sizes[centre] < 2 * wanted:
            taken.append(centre)
            wanted -= sizes[centre]
    return np.isin(centres, taken or np.where(sizes > 0, sizes, np.inf).argmin())


def by_time(times: Floats) -> Mask:
    """The latest rows, as near to a fifth as can be without parting rows of one time. There must be two times."""
    moments, counts = np.unique(times, return_counts=True)
    from_then_on = 1 - np.cumsum(counts)[:-1] / len(times)
    held_out: Mask = times >= moments[1:][np.abs(from_then_on - HELD_OUT).argmin()]
    return held_out
