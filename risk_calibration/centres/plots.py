"""Caterpillar and funnel plots."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from risk_calibration.centres.comparison import Centre, Comparison
from risk_calibration.reports.blocks import Plot
from risk_calibration.reports.figures import BLUE, GREY, INK, ORANGE, drawing, finish, label, legend_below, panels
from risk_calibration.solver import Floats

_LOOKS = {None: (GREY, "o"), "high": (ORANGE, "^"), "low": (BLUE, "v")}
_MOST_NAMED = 45


@drawing
def caterpillar_plot(comparisons: Mapping[str, Comparison]) -> Plot:
    """A panel for each comparison, under its title. All keep the centres in the order of the first."""
    ranked = (sorted(each.centres, key=lambda centre: centre.effect) for each in comparisons.values())
    order = list(dict.fromkeys(centre.centre for centres in ranked for centre in centres))
    places = {name: place for place, name in enumerate(order)}
    named = list(map(label, order)) if len(order) <= _MOST_NAMED else []
    height = 1.2 + 0.19 * (len(named) or 25)
    figure, all_axes = panels(len(comparisons), columns=4, height=height, share=True)
    for axes, (title, comparison) in zip(all_axes, comparisons.items(), strict=True):
        axes.axvline(0, color=INK, linewidth=0.8)
        for side, (colour, marker) in _LOOKS.items():
            if centres := [each for each in comparison.centres if each.outlier == side]:
                y = [places[each.centre] for each in centres]
                axes.hlines(y, *np.transpose([each.effect_ci for each in centres]), color=colour, linewidth=1.3)
                axes.plot([each.effect for each in centres], y, marker, color=colour, markersize=6 if side else 4)
        axes.set_title(title)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda effect, _: f"{math.exp(effect):.3g}"))
        axes.grid(False, axis="y")
        axes.set_yticks(range(len(named)), named)
        axes.tick_params(axis="y", length=0, labelleft=all_axes.index(axes) % 4 == 0)
    all_axes[0].set_xticks(_round_odds(*all_axes[0].get_xlim(), most=9 if len(comparisons) == 1 else 4))
    figure.supxlabel("Odds of death against the average centre", fontsize=10)
    found = (f"{title}: {_outliers(each)}." if title else f"{_outliers(each)}." for title, each in comparisons.items())
    return finish(
        figure,
        alt=f"Caterpillar plot of {len(order)} centres. {' '.join(found)}",
        caption="Each centre's odds at equal risk, with its interval. A triangle marks an outlier: its interval "
        "leaves out 1. Small centres are drawn towards the average."
        + ("" if named else " The table names the centres, in the same order."),
    )


def _round_odds(low: float, high: float, most: int) -> Floats:
    """Where round odds ratios fall on an axis of log odds."""
    doublings = 2.0 ** np.arange(-6, 7)
    finest_first = (
        np.arange(1, 100) / 20,
        np.arange(1, 50) / 10,
        np.arange(1, 25) / 5,
        np.arange(1, 20) / 2,
        doublings,
    )
    for odds in (*finest_first, doublings**2, doublings**4):
        places: Floats = np.log(odds)
        if len(places := places[(low <= places) & (places <= high)]) <= most:
            break
    return places


def _outliers(comparison: Comparison) -> str:
    high, low = (", ".join(comparison.outliers(side)) or "none" for side in ("high", "low"))
    return f"High outliers: {high}; low outliers: {low}"


@drawing
def funnel_plot(comparison: Comparison) -> Plot:
    figure, (axes,) = panels(height=4.4)
    sizes = [each.expected_at_average for each in comparison.centres]
    ratios = [each.observed / each.expected_at_average for each in comparison.centres]
    grid = np.geomspace(max(min(sizes) / 2, 0.01), max(sizes) * 1.08, 80)
    for name, tail, line in (("95% limits", 0.025, "--"), ("99.8% limits", 0.001, ":")):
        low, high = ([comparison.funnel_limit(mean, share) for mean in grid] for share in (tail, 1 - tail))
        axes.plot(grid, low, line, color=GREY, linewidth=1.1)
        axes.plot(grid, high, line, color=GREY, linewidth=1.1, label=name)
    axes.axhline(1, color=INK, linewidth=0.8)
    _draw_centres(axes, comparison.centres, sizes, ratios)
    typical = float(np.median(sizes))
    top = 1.12 * max(*ratios, comparison.funnel_limit(typical, 0.999), 1.5)
    bottom = min(*ratios, comparison.funnel_limit(typical, 0.001), 0.6) - 0.08 * top
    axes.set(
        xlim=(0, grid[-1]),
        ylim=(max(bottom, -0.02 * top), top),
        xlabel="Deaths expected at the average centre",
        ylabel="Observed / expected",
    )
    legend_below(axes, columns=5)
    return finish(
        figure,
        alt=f"Funnel plot. Observed over expected deaths run from {min(ratios):.2f} to {max(ratios):.2f}.",
        caption="Deaths against those expected, by the size of the centre. Chance alone puts one centre in twenty "
        "outside the dashed limits, and one in five hundred outside the dotted ones. Nothing here is drawn towards "
        "the average, so a centre can lie outside the limits and not be an outlier.",
    )


def _draw_centres(axes: Axes, centres: Sequence[Centre], sizes: Sequence[float], ratios: Sequence[float]) -> None:
    for side, (colour, marker) in _LOOKS.items():
        if points := [(x, y) for each, x, y in zip(centres, sizes, ratios, strict=True) if each.outlier == side]:
            name = f"{side.capitalize()} outlier" if side else "Not an outlier"
            axes.plot(*np.transpose(points), marker, color=colour, markersize=7 if side else 5, label=name)
    outliers = sum(each.outlier is not None for each in centres)
    for each, x, y in zip(centres, sizes, ratios, strict=True):
        is_short = len(centres) <= 20 and len(each.centre) <= 3
        if is_short or (each.outlier and outliers <= 20):
            way = -1 if x > 0.7 * max(sizes) and not is_short else 1
            axes.annotate(
                label(each.centre),
                (x, y),
                (5 * way, 3),
                textcoords="offset points",
                fontsize=8.5,
                ha="left" if way > 0 else "right",
            )
