"""How well predictions part deaths from survivors: the ROC and precision-recall curves."""

from collections.abc import Mapping

import numpy as np

from risk_calibration.curves import roc_curve
from risk_calibration.measures import Tally, auc, average_precision
from risk_calibration.reports.blocks import Plot
from risk_calibration.reports.figures import (
    GREY,
    LONGEST_IN_A_LEGEND,
    PERCENT,
    drawing,
    finish,
    label,
    legend_below,
    panels,
    stroke,
)
from risk_calibration.reports.numbers import fixed


@drawing
def ranking_plot(series: Mapping[str, Tally]) -> Plot:
    figure, (roc, precision) = panels(2, height=4.1)
    for place, (name, rows) in enumerate(series.items()):
        alarms, found = roc_curve(rows)
        roc.plot(
            alarms, found, label=f"{label(name, LONGEST_IN_A_LEGEND)} (AUC {fixed(auc(rows), 3)})", **stroke(place)
        )
        deaths = found[:-1] * rows.deaths.sum()
        right = deaths / (deaths + alarms[:-1] * rows.survivors.sum())
        precision.plot(found, np.append(right, right[-1]), drawstyle="steps-post", **stroke(place))
    roc.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    precision.axhline(rows.deaths.sum() / rows.counts.sum(), linestyle="--", color=GREY, linewidth=1)
    roc.set(title="ROC curve", xlabel="Survivors flagged", ylabel="Deaths flagged")
    precision.set(title="Precision and recall", xlabel="Deaths flagged", ylabel="Flagged patients who died")
    for axes in (roc, precision):
        axes.set(xlim=(0, 1), ylim=(0, 1.01))
        axes.xaxis.set_major_formatter(PERCENT)
        axes.yaxis.set_major_formatter(PERCENT)
    legend_below(roc, columns=2)
    areas = (f"{name}: {fixed(auc(rows), 3)} and {fixed(average_precision(rows), 3)}." for name, rows in series.items())
    return finish(
        figure,
        alt=f"ROC and precision-recall curves, with their areas. {' '.join(areas)}",
        caption="What happens as the cut for flagging a patient is lowered. Higher curves are better; the dashed "
        "lines are chance.",
    )
