"""Observed against predicted mortality."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from risk_calibration.curves import calibration_curve
from risk_calibration.distributions import wilson_interval
from risk_calibration.measures import Tally, tenths_of_risk
from risk_calibration.reports import numbers
from risk_calibration.reports.blocks import Plot
from risk_calibration.reports.figures import (
    COLOURS,
    GREY,
    MARKERS,
    PERCENT,
    drawing,
    finish,
    label,
    legend_below,
    panels,
)

HOW_TO_READ = (
    "Each point is a tenth of the patients, or more where many share one risk, with its interval. A curve is "
    "smoothed where there is enough to go on. Below the dashed line, fewer died than predicted."
)


@drawing
def calibration_plot(series: Mapping[str, Tally]) -> Plot:
    """One or several sets of predictions, on plain scales and on scales that spread out the low risks."""
    figure, (plain, spread) = panels(2, height=4.2)
    for place, (name, rows) in enumerate(series.items()):
        draw_calibration(plain, rows, place, name)
        draw_calibration(spread, rows, place, name)
    plain.set_title("Plain scale")
    spread.set_title("Logarithmic scale, to show low risks")
    square(plain)
    shares = (np.divide([each.observed, each.expected], each.n) for each in map(tenths_of_risk, series.values()))
    _square_logarithmic(spread, min(each[each > 0].min() for each in shares) / 2, plain.get_xlim()[1])
    if len(series) > 1:
        legend_below(plain)
    totals = (
        f"{name}: {numbers.percent(rows.deaths.sum() / rows.counts.sum())} died, and "
        f"{numbers.percent(float(np.average(rows.risk, weights=rows.counts)))} were predicted to."
        for name, rows in series.items()
    )
    return finish(
        figure,
        alt=f"Calibration plot. {' '.join(totals)}",
        caption=f"Calibration. {HOW_TO_READ} Where nobody died, the logarithmic scale shows the interval alone.",
    )


def draw_calibration(axes: Axes, rows: Tally, place: int, name: str) -> None:
    colour, marker = COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)]
    layer = 2 + 1 / (place + 2)  # the first series lies on top
    if curve := calibration_curve(rows):
        axes.fill_between(curve.predicted, curve.low, curve.high, color=colour, alpha=0.13, linewidth=0)
        axes.plot(curve.predicted, curve.observed, color=colour, zorder=layer)
    tenths = tenths_of_risk(rows)
    predicted = np.divide(tenths.expected, tenths.n)
    low, high = np.transpose(list(map(wilson_interval, tenths.observed, tenths.n, strict=True)))
    axes.vlines(predicted, low, high, color=colour, linewidth=0.9)
    observed = np.divide(tenths.observed, tenths.n)
    axes.plot(
        predicted,
        observed,
        marker,
        color=colour,
        markeredgecolor="white",
        markeredgewidth=0.5,
        markersize=5.5,
        label=label(name),
        zorder=layer + 1,
    )


def square(axes: Axes, ticks: int = 5) -> None:
    """Give both axes one scale, so that agreement is the diagonal."""
    top = min(1, 1.04 * max(axes.dataLim.x1, axes.dataLim.y1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    _frame(axes, 0, top)


def _square_logarithmic(axes: Axes, bottom: float, top: float) -> None:
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 3) if top / bottom < 2000 else (1,)))
        axis.set_minor_locator(NullLocator())
    _frame(axes, bottom, top)


def _frame(axes: Axes, bottom: float, top: float) -> None:
    axes.plot([bottom, top], [bottom, top], "--", color=GREY, linewidth=1, zorder=1)
    axes.set(xlim=(bottom, top), ylim=(bottom, top), xlabel="Predicted", ylabel="Observed")
    axes.xaxis.set_major_formatter(PERCENT)
    axes.yaxis.set_major_formatter(PERCENT)
