"""From a sample to an update: choose the rows, refuse what cannot be trusted, fit, and say what was found."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from risk_calibration.gaps import often_in, refuse_unrecorded_deaths, with_shares
from risk_calibration.measures import DEATHS_PER_COEFFICIENT
from risk_calibration.models import other_outcome
from risk_calibration.periods import Years, in_years, period_of
from risk_calibration.reports.numbers import capitalised, counted
from risk_calibration.sample import NO_LABEL, Incomplete, Sample
from risk_calibration.solver import Mask, one_thread
from risk_calibration.updating import subgroups
from risk_calibration.updating.bayes import Bayes
from risk_calibration.updating.held_out import Performance, performance
from risk_calibration.updating.methods import ORIGINAL, Refit, in_words
from risk_calibration.updating.patients import Pool
from risk_calibration.updating.refusals import (
    deaths_to_revise,
    default_method,
    rarer_outcome,
    refuse_if_flawed,
    revises,
)
from risk_calibration.updating.result import Updated
from risk_calibration.updating.starts import by_name, factors_of, has_factors, start_of
from risk_scores.design import INTERCEPT
from risk_scores.errors import InputError, unknown_name
from risk_scores.local import Method, Subgroup
from risk_scores.local.in_use import ScoresInUse

_ONE_LINE_FOR_ALL = (Method.INTERCEPT, Method.RECALIBRATION)
_READY_TOTALS = "With ready totals no method can weigh the factors apart: each fits one line through the totals."


@one_thread()
def update(
    sample: Sample,
    method: Method | str | None = None,
    *,
    years: Years | None = None,
    only: str | None = None,
    subgroup_as_variable: bool = False,
    incomplete: Incomplete | str | None = None,
    bayes: Bayes | None = None,
) -> Updated:
    """Refit a score on the sample's outcomes, or raise an `InputError` that says why that would not be safe.

    `years` are the first and the last, and `only` is one subgroup. Giving `bayes` asks for that method.
    """
    asked = _asked(method, bayes)
    if only and subgroup_as_variable:
        raise InputError("Fit one subgroup alone, or subgroup as a variable, not both.")
    sample = in_years(sample, years)
    labelled = _labelled(sample) if only or subgroup_as_variable else {}
    if only:
        only = subgroups.one_of(labelled, only)
        sample = sample.where(labelled[only])
    unfollowed = list(_unfollowed(sample, "year", *["subgroup"] * subgroup_as_variable))
    sample = sample.for_fitting(incomplete)
    refuse_unrecorded_deaths(sample)

    start, factors, effects = start_of(sample), factors_of(sample), {}
    if subgroup_as_variable:
        if NO_LABEL in (fitted_apart := _labelled(sample)):
            raise InputError(f"The subgroup is empty in {counted(int(fitted_apart[NO_LABEL].sum()), 'row')}.")
        start, factors = subgroups.as_variable(start, factors, fitted_apart)
        effects = dict.fromkeys(fitted_apart, 0.0)
    pool = Pool.of(factors, sample.outcome)
    refit = Refit(start, pool.everyone, bayes)
    chosen = asked or default_method(refit)
    if subgroup_as_variable and chosen in _ONE_LINE_FOR_ALL:
        raise InputError(
            f"Subgroup as a variable gives each subgroup a coefficient, which {chosen} does not fit"
            f"{'' if asked else f' (the default here, with {rarer_outcome(refit)})'}. Use --method bayes, or update "
            "each subgroup alone with --only."
        )
    refuse_if_flawed(refit, chosen)

    fitted = refit.by(chosen)
    effects |= {
        term.removeprefix(subgroups.EFFECT): value
        for term, value in zip(start.terms, fitted.coefficients.tolist(), strict=True)
        if term.startswith(subgroups.EFFECT)
    }
    before, after = (by_name(sample, each) for each in (start_of(sample).coefficients, fitted.coefficients))
    reversed_terms = tuple(name for name, value in after.items() if name != INTERCEPT and value * before[name] < 0)
    fixed_terms = tuple(name for name in start.named(~refit.varies) if after.get(name) == before.get(name))
    held_out = performance(start, pool, sample.groups.get("year"), chosen, bayes or Bayes())
    found = Updated(
        score=sample.score,
        outcome=sample.outcome_name,
        method=chosen,
        period=period_of(sample),
        subgroup=only,
        rows=pool.everyone.size,
        deaths=pool.everyone.dead,
        published=before if start.is_published else {},
        coefficients=after,
        subgroup_effects=effects,
        fixed_terms=fixed_terms,
        reversed_terms=reversed_terms,
        details=fitted.details,
        performance=held_out,
        notes=(
            *sample.notes,
            *[_READY_TOTALS] * (not has_factors(sample)),
            *_notes(refit, chosen, fixed_terms, is_default=not asked),
        ),
        cautions=(
            *_cautions(refit, chosen, reversed_terms, held_out),
            *unfollowed,
            *_subgroup_cautions(labelled, only),
        ),
    )
    return replace(found, cautions=(*found.cautions, *_for_the_card(found)))


def _asked(method: str | None, bayes: Bayes | None) -> Method | None:
    if method is not None and method not in Method:
        raise unknown_name("method", method, (each.value for each in Method))
    if bayes and method not in (None, Method.BAYES):
        raise InputError(f"The prior and the posterior belong to the method bayes, not to {method}.")
    return Method(method or Method.BAYES) if method or bayes else None


def _labelled(sample: Sample) -> dict[str, Mask]:
    if (labels := sample.groups.get("subgroup")) is None:
        raise InputError("Name the column of subgroups with --subgroup.")
    return subgroups.split(labels)


def _notes(refit: Refit, method: Method, fixed_terms: tuple[str, ...], *, is_default: bool) -> Iterator[str]:
    if not refit.start.is_published:
        yield "The score has no published equation, so its probability comes from this fit alone."
    elif is_default:
        yield (
            f"The default is bayes from {DEATHS_PER_COEFFICIENT} deaths for each coefficient, here "
            f"{deaths_to_revise(refit)}, and intercept below that."
        )
    if method is Method.CLOSED_TEST:
        chosen = refit.closed_test.details["chosen"]
        yield f"The closed test {'kept the published score' if chosen == ORIGINAL else f'chose {chosen}'}."
    if method is Method.SHRINKAGE:
        yield f"The shrinkage factor is {refit.shrinkage.details['factor']:.2f}: 0 is recalibration, and 1 revision."
    if fixed_terms and method is not Method.INTERCEPT:
        yield f"The same for every patient, so kept as published: {', '.join(fixed_terms)}."
    if revises(refit, method) and refit.aliased_terms:
        yield f"Determined by the other factors in these rows, so not refitted: {', '.join(refit.aliased_terms)}."


def _cautions(refit: Refit, method: Method, reversed_terms: tuple[str, ...], held_out: Performance) -> Iterator[str]:
    if reversed_terms:
        yield f"The sign was reversed, against the published score, for: {', '.join(reversed_terms)}."
    for rival in held_out.lost_to:
        yield f"{capitalised(in_words(rival))} would have done better than {method} on held-out rows, by log loss."
    if held_out.updated.can_judge and not held_out.updated.beats_chance:
        yield "On held-out rows, this update is not shown to rank patients better than chance."
    if method is Method.BAYES and refit.patients.events < deaths_to_revise(refit):
        yield (
            f"There are {rarer_outcome(refit)} for {refit.varies.sum()} coefficients. Below {DEATHS_PER_COEFFICIENT} "
            f"for each, {default_method(refit)} is the safer method."
        )


def _unfollowed(sample: Sample, *groupings: str) -> Iterator[str]:
    for grouping in groupings:
        if shares := often_in(sample, grouping, np.isnan(sample.outcome)):
            yield f"The outcome is often empty in {with_shares(shares)}. Leaving those rows out inflates mortality."


def _subgroup_cautions(labelled: dict[str, Mask], only: str | None) -> Iterator[str]:
    foreign = [name for name in labelled if name not in Subgroup and name != NO_LABEL]
    if foreign and only == Subgroup.OTHER:
        yield f"On the card, other is all heart surgery but CABG and AVR. Here it leaves out {', '.join(foreign)}."
    if only and NO_LABEL in labelled:
        yield f"The subgroup is empty in {counted(int(labelled[NO_LABEL].sum()), 'row')}: left out."


def _for_the_card(found: Updated) -> Iterator[str]:
    """What would otherwise come to light only once the file is approved."""
    if found.score is None:
        return
    if mismatch := other_outcome(found.score, found.outcome):
        yield mismatch
    if found.period is None:
        yield "The card can show no period for this update. Name the column of years with --year."
    if not found.score.is_derived:
        try:
            ScoresInUse(turned_on=(found.score.id,), updates=(found.file,))
        except InputError as error:
            yield f"The service will refuse this file, though `validate` and `compare` can use it. {error}"
