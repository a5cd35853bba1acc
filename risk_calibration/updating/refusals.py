"""When a fit is not to be trusted, and which method is the default."""

from enum import StrEnum

from risk_calibration.distributions import Z
from risk_calibration.measures import DEATHS_PER_COEFFICIENT, FEWEST_TO_JUDGE
from risk_calibration.predictions import CHECK_DEATH
from risk_calibration.reports.numbers import counted
from risk_calibration.updating.methods import ORIGINAL, Refit
from risk_scores.errors import InputError
from risk_scores.local import Method


class Flaw(StrEnum):
    """Why `update` refuses a fit, and `study` marks it."""

    FEW_DEATHS = "too_few_deaths"
    BACKWARDS = "backwards"
    FEW_DEATHS_PER_COEFFICIENT = "too_few_deaths_per_coefficient"
    SEPARATION = "separation"
    NO_ESTIMATE = "no_estimate"


def deaths_to_revise(refit: Refit) -> int:
    """The intercept counts as a coefficient, and a fixed one does not."""
    return DEATHS_PER_COEFFICIENT * int(refit.varies.sum())


def default_method(refit: Refit) -> Method:
    if not refit.start.is_published:
        return Method.RECALIBRATION
    return Method.BAYES if refit.patients.events >= deaths_to_revise(refit) else Method.INTERCEPT


def revises(refit: Refit, method: str) -> bool:
    """Whether the result rests on refitting every coefficient with no prior."""
    if method == Method.CLOSED_TEST:
        method = refit.closed_test.details["chosen"]
    return method in (Method.REVISION, Method.SHRINKAGE)


def flaws(refit: Refit, method: str) -> list[Flaw]:
    """The gravest first."""
    if method == ORIGINAL:
        return []
    events, line, is_revised = refit.patients.events, refit.recalibration.details, revises(refit, method)
    # An intercept update keeps the score's order, so only a slope that is clearly negative stands against it.
    doubt = Z * line["slope_se"] if method == Method.INTERCEPT else 0
    found = {
        Flaw.FEW_DEATHS: events < FEWEST_TO_JUDGE,
        Flaw.BACKWARDS: line["slope"] + doubt < 0,
        Flaw.FEW_DEATHS_PER_COEFFICIENT: is_revised and events < deaths_to_revise(refit),
        Flaw.SEPARATION: is_revised and bool(refit.separated_terms),
        Flaw.NO_ESTIMATE: not refit.by(method).converged and not (is_revised and refit.separated_terms),
    }
    return [flaw for flaw, is_found in found.items() if is_found]


def refuse_if_flawed(refit: Refit, method: Method) -> None:
    if method not in refit.start.methods:
        raise InputError("This score has no published equation, so it has no intercept to shift. Use recalibration.")
    if not (found := flaws(refit, method)):
        return
    patients = refit.patients
    there_are = f"these {counted(patients.size, 'row')} hold {rarer_outcome(refit)}"
    if Flaw.FEW_DEATHS in found:
        raise InputError(
            f"No update can rest on fewer than {FEWEST_TO_JUDGE} deaths, or as few survivors, and {there_are}. "
            "Take more years."
        )
    if Flaw.BACKWARDS in found:
        raise InputError(
            "The higher the score's risk, the fewer of these patients died: the outcome gives "
            f"{counted(patients.dead, 'death')} in {counted(patients.size, 'row')}. {CHECK_DEATH}"
        )
    causes = " ".join(_cause(refit, flaw) for flaw in found)
    subject = "The closed test ends in a revision, which" if _ends_in_revision(refit, method) else method.capitalize()
    sound = [other for other in refit.start.methods if other in _SAFER and not flaws(refit, other)]
    sound.sort(key=lambda other: other is not default_method(refit))
    others = f" ({' and '.join(sound[1:])} would fit too)" if sound[1:] else ""
    advice = f"Use --method {sound[0]}{others}, or take more years." if sound else "Take more years."
    raise InputError(f"{subject} cannot be trusted here: {there_are}. {causes} {advice}")


def rarer_outcome(refit: Refit) -> str:
    patients = refit.patients
    return counted(patients.events, "death" if patients.events == patients.dead else "survivor")


_SAFER = (Method.INTERCEPT, Method.RECALIBRATION, Method.BAYES)


def _ends_in_revision(refit: Refit, method: Method) -> bool:
    return method is Method.CLOSED_TEST and revises(refit, method)


def _cause(refit: Refit, flaw: Flaw) -> str:
    if flaw is Flaw.FEW_DEATHS_PER_COEFFICIENT:
        return (
            f"It needs {deaths_to_revise(refit)}, which is {DEATHS_PER_COEFFICIENT} for each of its "
            f"{refit.varies.sum()} coefficients."
        )
    if flaw is Flaw.SEPARATION:
        return (
            f"There is separation, so no finite coefficient, for {', '.join(refit.separated_terms)}: "
            "the patients on one side all lived, or all died."
        )
    return "The fit has no finite solution: the score is the same for all, or parts the dead from the living exactly."
