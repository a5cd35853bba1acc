"""The paper's figures of the methods: three measures in each test year, and the coefficients over the years."""

import math
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from risk_calibration.reports.blocks import Plot
from risk_calibration.reports.figures import (
    COLOURS,
    GREY,
    INK,
    MARKERS,
    arrange,
    drawing,
    finish,
    label,
    legend_below,
    panels,
)
from risk_calibration.reports.numbers import counted
from risk_calibration.solver import Floats
from risk_calibration.study.cases import Case
from risk_calibration.study.wording import group_name
from risk_calibration.updating.methods import ORIGINAL, Start, short_name
from risk_calibration.updating.refusals import Flaw
from risk_scores.local import Method

_LOOKS = {
    name: {"color": colour, "marker": marker}
    for name, colour, marker in zip((*Method, ORIGINAL), COLOURS, MARKERS, strict=True)
}
_MEASURES = {  # the title, the ideal, and the widest scale: a fit with no finite estimate must not flatten the rest
    "auc": ("AUC: higher is better", None, (0.4, 1)),
    "citl": ("Calibration-in-the-large: below 0, too many deaths were predicted", 0, (-3, 3)),
    "slope": ("Calibration slope: below 1, the risks were too extreme", 1, (0, 2)),
}
_WEIGH_FACTORS = (Method.RECALIBRATION, Method.REVISION, Method.SHRINKAGE, Method.CLOSED_TEST, Method.BAYES)
_MOST_TERMS, _MOST_CASES, _TITLE = 24, 10, 26


@drawing
def measures_plot(cases: Sequence[Case]) -> Plot:
    """Of one subgroup."""
    years = sorted({case.window.test_year for case in cases})
    windows = {case.window.years for case in cases}
    latest = years[-max(1, _MOST_CASES // len(windows)) :]
    shown = [case for case in cases if case.window.test_year in latest]
    figure, all_axes = panels(len(_MEASURES), columns=1, height=2.05)
    for axes, (name, (title, ideal, widest)) in zip(all_axes, _MEASURES.items(), strict=True):
        if ideal is not None:
            axes.axhline(ideal, color=INK, linewidth=0.8, zorder=1)
        _draw_measure(axes, shown, name, widest)
        for place, (left, right) in enumerate(pairwise(shown)):
            is_new_window = left.window.years != right.window.years
            axes.axvline(place + 0.5, color=GREY, linewidth=1.2 if is_new_window else 0.3)
        axes.set_title(title, y=1, pad=7)
        axes.set(xlim=(-0.5, len(shown) - 0.5), xticks=[])
        axes.grid(False, axis="x")
    ticks = [f"{case.window.test_year}\nfrom {counted(case.window.years, 'year')}" for case in shown]
    all_axes[-1].set_xticks(range(len(shown)), ticks, fontsize=9 if len(shown) < 9 else 7.5)
    legend_below(all_axes[0], columns=7)
    arrange(figure, left=0.55, above=0.3, below=0.78, between=0.4)
    who = group_name(cases[0].subgroup)
    return finish(
        figure,
        alt=f"{who}: AUC, calibration-in-the-large and slope of each method. The table below gives their means.",
        caption=f"{who}: each method in the year after those that it was fitted on, with its interval. A hollow mark "
        "is a fit that is not to be trusted. A mark on the edge lies beyond it."
        + f" Years before {latest[0]} are not drawn."
        * (len(latest) < len(years)),
    )


def _draw_measure(axes: Axes, cases: Sequence[Case], name: str, widest: tuple[float, float]) -> None:
    methods = list(cases[0].trials)
    for method, shift in zip(methods, np.linspace(-0.36, 0.36, len(methods)), strict=True):
        trials = [case.trials[method] for case in cases]
        values = np.array([getattr(each.measures, name) for each in trials], float).clip(*widest)
        intervals = [getattr(each.measures, f"{name}_ci") or (None, None) for each in trials]
        places, look = np.arange(len(cases)) + shift, _LOOKS[method]
        axes.vlines(places, *np.array(intervals, float).clip(*widest).T, color=look["color"], linewidth=0.8)
        _draw_marks(axes, places, values, [bool(each.flaws) for each in trials], method, linestyle="none")
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, widest[0]), min(high, widest[1]))


def _draw_marks(
    axes: Axes, x: ArrayLike, y: ArrayLike, are_flawed: Sequence[bool], method: str, *, linestyle: str
) -> None:
    look: dict[str, Any] = {**_LOOKS[method], "clip_on": False}
    axes.plot(x, y, linestyle=linestyle, linewidth=1, label=short_name(method), **look)
    if any(are_flawed):
        axes.plot(x, np.where(are_flawed, y, np.nan), linestyle="none", markerfacecolor="white", **look)


@drawing
def coefficients_plot(start: Start, cases: Sequence[Case]) -> Plot:
    """Of one subgroup and one length of window."""
    fitted = {method: np.array([_finite(case, method) for case in cases]) for method in _WEIGH_FACTORS}
    before = start.coefficients if start.is_published else fitted[Method.RECALIBRATION]
    terms = _most_changed(fitted[Method.BAYES] - before)
    years = [case.window.fitted[1] for case in cases]
    figure, all_axes = panels(len(terms), columns=4, height=1.6 if len(terms) > 4 else 3)
    for axes, term in zip(all_axes, terms, strict=True):
        if start.is_published:
            axes.axhline(start.coefficients[term], color=INK, linestyle="--", linewidth=1, label=short_name(ORIGINAL))
        for method, values in fitted.items():
            are_flawed = [bool(case.trials[method].flaws) for case in cases]
            _draw_marks(axes, years, values[:, term], are_flawed, method, linestyle="-")
        axes.set_title(_two_lines(start.terms[term]), fontsize=8.5, y=1, pad=4)
        if term:  # against 0, a change is seen in proportion, and so is a reversed sign
            axes.axhline(0, color=GREY, linewidth=0.6)
        axes.set_xlim(years[0] - 0.4, years[-1] + 0.4)
        axes.set_xticks(years[:: math.ceil(len(years) / 3)])
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.tick_params(labelsize=8)
    legend_below(all_axes[0], columns=6)
    arrange(figure, left=0.55, above=0.38, below=0.6, between=0.62)
    fitted_on = counted(cases[0].window.years, "year")
    return finish(
        figure,
        alt=f"{len(terms)} coefficients from {years[0]} to {years[-1]}, by five methods fitted on {fitted_on}.",
        caption=f"Coefficients in log odds, fitted on {fitted_on} that ended in the year shown. Each panel has its own "
        "scale. A hollow mark is a fit that is not to be trusted, and one with no finite value is left out."
        + f" Of {len(start.terms)} terms, these moved most."
        * (len(terms) < len(start.terms)),
    )


def _two_lines(term: str) -> str:
    first, *rest = textwrap.wrap(term.replace("_", " "), _TITLE) or [""]
    return "\n".join(label(line, _TITLE + 2) for line in (first, " ".join(rest)) if line)


def _finite(case: Case, method: str) -> Floats:
    fitted, found, _ = case.trials[method]
    is_infinite = np.isin(case.terms, case.separated_terms) & (Flaw.SEPARATION in found)
    return np.where(is_infinite | (Flaw.NO_ESTIMATE in found), np.nan, fitted.coefficients)


def _most_changed(changes: Floats) -> list[int]:
    """The intercept and as many others as fit on a page, in the score's order."""
    sizes = np.nan_to_num(np.abs(changes)).mean(axis=0)
    sizes[0] = np.inf
    return sorted(np.argsort(-sizes, kind="stable")[:_MOST_TERMS].tolist())
