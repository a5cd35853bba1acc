"""A validation's own plots. Calibration and ranking are drawn by those that all reports share."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from risk_calibration.curves import decision_curve
from risk_calibration.measures import Measures, Tally
from risk_calibration.reports.blocks import Plot
from risk_calibration.reports.calibration import HOW_TO_READ, draw_calibration, square
from risk_calibration.reports.figures import (
    BLUE,
    GREY,
    INK,
    LONGEST_IN_A_LEGEND,
    ORANGE,
    PERCENT,
    arrange,
    drawing,
    finish,
    label,
    legend_below,
    panels,
    stroke,
)
from risk_calibration.reports.numbers import fixed, percent
from risk_calibration.validation.results import PointTotal


@drawing
def decision_plot(series: Mapping[str, Tally]) -> Plot:
    figure, (axes,) = panels()
    _draw_decisions(axes, series)
    axes.set(xlabel="Risk at which one would act", ylabel="Net deaths found in 100 patients")
    legend_below(axes, columns=3 if len(series) == 1 else 2)
    curves = {name: decision_curve(rows) for name, rows in series.items()}
    at_five = (
        f"{name}: {fixed(100 * np.interp(0.05, each.threshold, each.net_benefit))}." for name, each in curves.items()
    )
    return finish(
        figure,
        alt=f"Decision curve. Net benefit in 100 patients, acting at a risk of 5%. {' '.join(at_five)}",
        caption="Decision curve: the deaths that acting on the score would find, less its false alarms, weighed by "
        "the threshold. The score helps where its curve lies above both acting on everyone and acting on no one.",
    )


@drawing
def points_plot(totals: Sequence[PointTotal]) -> Plot:
    figure, (axes, sizes) = panels(2, columns=1, height=2.2)
    axes.get_gridspec().set_height_ratios([3.2, 1])  # type: ignore[union-attr]
    sizes.sharex(axes)
    _draw_totals(axes, totals)
    axes.set_ylabel("Mortality")
    axes.tick_params(labelbottom=False)
    sizes.bar([each.points for each in totals], [each.n for each in totals], color=GREY)
    sizes.set(xlabel="Points", ylabel="Patients")
    legend_below(axes)
    ends = (f"{percent(each.observed)} at {each.points:g} points" for each in (totals[0], totals[-1]))
    return finish(
        figure,
        alt=f"Mortality for each point total: {' and '.join(ends)}.",
        caption="Mortality for each point total, above the number of patients who have it.",
    )


@drawing
def groups_plot(grouping: str, groups: Sequence[tuple[str, Measures]]) -> Plot:
    every = (("AUC", "auc", None), ("Observed / expected", "oe", 1), ("Calibration slope", "slope", 1))
    shown = [each for each in every if any(getattr(found, f"{each[1]}_ci") for _, found in groups)]
    figure, all_axes = panels(len(shown), height=1 + 0.22 * len(groups))
    for axes, (title, name, ideal) in zip(all_axes, shown, strict=True):
        places, values, intervals = zip(
            *(
                (place, getattr(found, name), interval)
                for place, (_, found) in enumerate(groups)
                if (interval := getattr(found, f"{name}_ci"))
            ),
            strict=True,
        )
        axes.hlines(places, *np.transpose(intervals), color=BLUE, linewidth=1.2)
        axes.plot(values, places, "o", color=BLUE)
        if ideal:
            axes.axvline(ideal, color=GREY, linestyle="--", linewidth=1)
        axes.set(title=title, ylim=(len(groups) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.set_yticks(range(len(groups)), [label(group) for group, _ in groups])
        axes.tick_params(axis="y", length=0, labelleft=axes is all_axes[0])
    return finish(
        figure,
        alt=f"{', '.join(title for title, _, _ in shown)} by {grouping}. The table below has the figures.",
        caption=f"By {grouping}, with intervals, on complete rows with a known outcome. Groups with fewer than ten "
        "deaths are in the table only.",
    )


@drawing
def group_points_plot(grouping: str, groups: Mapping[str, Sequence[PointTotal]]) -> Plot:
    figure, own = _small_panels(groups, "Points", "Mortality", share=True)
    for group, totals in groups.items():
        _draw_totals(own[group], totals, size=2.5)
    return finish(
        figure,
        alt=f"Mortality for each point total in each {grouping}: {', '.join(groups)}.",
        caption=f"Mortality for each point total, by {grouping}. Dots are observed, and a line is what was predicted.",
    )


@drawing
def group_calibration_plot(grouping: str, groups: Mapping[str, Tally]) -> Plot:
    figure, own = _small_panels(groups, "Predicted", "Observed")
    for group, rows in groups.items():
        draw_calibration(own[group], rows, 0, group)
        square(own[group], ticks=4)
        own[group].set(xlabel="", ylabel="")
    return finish(
        figure,
        alt=f"A calibration plot for each {grouping}: {', '.join(groups)}.",
        caption=f"Calibration by {grouping}, each on its own scale. {HOW_TO_READ}",
    )


@drawing
def group_decision_plot(grouping: str, groups: Mapping[str, Tally]) -> Plot:
    figure, own = _small_panels(groups, "Risk at which one would act", "Net deaths found in 100")
    for group, rows in groups.items():
        _draw_decisions(own[group], {group: rows})
    return finish(
        figure,
        alt=f"A decision curve for each {grouping}: {', '.join(groups)}.",
        caption=f"Decision curves by {grouping}, each on its own scale. The dashed line is acting on everyone.",
    )


def _small_panels(groups: Collection[str], x: str, y: str, *, share: bool = False) -> tuple[Figure, dict[str, Axes]]:
    figure, all_axes = panels(len(groups), columns=3 if len(groups) in (5, 6, 9) else 4, height=2.2, share=share)
    for axes, group in zip(all_axes, groups, strict=True):
        axes.set_title(label(group, 20))
        axes.tick_params(labelsize=8.5)
    arrange(figure, left=0.77, above=0.3, below=0.55, between=0.55)
    figure.supxlabel(x, y=0.06 / figure.get_figheight(), fontsize=10)
    figure.supylabel(y, x=0.005, fontsize=10)
    return figure, dict(zip(groups, all_axes, strict=True))


def _draw_totals(axes: Axes, totals: Sequence[PointTotal], size: float = 4.5) -> None:
    points, observed = [each.points for each in totals], [each.observed for each in totals]
    axes.vlines(points, *np.transpose([each.observed_ci for each in totals]), color=BLUE, linewidth=size / 5, alpha=0.4)
    axes.plot(points, observed, "o", color=BLUE, markersize=size, label="Observed, with its interval")
    if predicted := [each.predicted for each in totals if each.predicted is not None]:
        axes.plot(points, predicted, color=ORANGE, label="Predicted")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PERCENT)


def _draw_decisions(axes: Axes, series: Mapping[str, Tally]) -> None:
    """All are of the same patients."""
    mortality = max(rows.deaths.sum() / rows.counts.sum() for rows in series.values())
    furthest, lowest = min(0.5, max(0.1, 10 * mortality)), -mortality / 4
    for place, (name, rows) in enumerate(series.items()):
        curve = decision_curve(rows)
        axes.plot(curve.threshold, 100 * curve.net_benefit, label=label(name, LONGEST_IN_A_LEGEND), **stroke(place))
        lowest = min(lowest, 1.1 * curve.net_benefit[curve.threshold <= furthest].min())
    axes.plot(curve.threshold, 100 * curve.treat_all, "--", color=GREY, linewidth=1.1, label="Act on everyone")
    axes.axhline(0, color=INK, linewidth=0.8, label="Act on no one")
    axes.set(xlim=(0, furthest), ylim=(100 * lowest, 105 * mortality))
    axes.xaxis.set_major_formatter(PERCENT)
