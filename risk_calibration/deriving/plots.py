"""The plots that only a derivation has."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from risk_calibration.deriving.choosing import GAIN_TO_KEEP, Selection
from risk_calibration.deriving.derivation import Derivation
from risk_calibration.distributions import wilson_interval
from risk_calibration.reports.blocks import Plot
from risk_calibration.reports.figures import BLUE, GREY, INK, ORANGE, PERCENT, drawing, finish, label, panels
from risk_calibration.solver import expit

_MOST_SHOWN = 15
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", [BLUE, "#c9c2bb", ORANGE]).with_extremes(bad=INK)


@drawing
def risk_plot(derivation: Derivation) -> Plot:
    figure, (risk, patients) = panels(2)
    groups, line = derivation.held_out.by_steps_of_points(), derivation.file.equation
    totals = np.linspace(derivation.held_out.totals[0], derivation.held_out.totals[-1], 100)
    risk.plot(totals, expit(line.intercept + line.slope * totals), color=BLUE, label="The equation")
    places = [np.average(own, weights=rows.counts) for own, rows in groups]
    deaths, counts = np.transpose([(rows.deaths.sum(), rows.counts.sum()) for _, rows in groups])
    risk.vlines(
        places, *np.transpose(list(map(wilson_interval, deaths, counts, strict=True))), color=INK, linewidth=0.9
    )
    risk.plot(places, deaths / counts, "o", color=INK, label="Observed, with its interval")
    risk.set(title="Mortality", xlabel="Points")
    risk.yaxis.set_major_formatter(PERCENT)
    risk.legend(loc="upper left")

    step = max(np.ptp(own) + 1 for own, _ in groups)
    edges = np.arange(totals[0] // step * step, totals[-1] + step + 1, step) - 0.5
    rows = derivation.held_out.points.tally
    for name, who, colour in (("Survived", rows.survivors, BLUE), ("Died", rows.deaths, ORANGE)):
        shares, _ = np.histogram(derivation.held_out.totals, edges, weights=who / who.sum())
        patients.stairs(shares, edges, fill=True, alpha=0.5, color=colour, label=name)
    patients.set(title="Share of each outcome's patients", xlabel="Points")
    patients.yaxis.set_major_formatter(PERCENT)
    patients.legend()
    for axes in (risk, patients):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    alt = "Mortality against points, and the points of deaths and of survivors. The next table has the figures."
    return finish(figure, alt=alt, caption="From points to risk, in the held-out rows.")


@drawing
def importance_plot(selection: Selection) -> Plot:
    names = list(selection.importances)[: max(_MOST_SHOWN, len(selection.features))]
    figure, (ranking, gains) = panels(2, height=max(3, 1 + 0.22 * len(names)))
    colours = [BLUE if name in selection.features else GREY for name in names]
    ranking.barh(range(len(names)), [selection.importances[name] for name in names], color=colours)
    ranking.set_yticks(range(len(names)), map(label, names))
    ranking.set(title="Permutation importance", xlabel="Rise in log loss when shuffled")
    ranking.xaxis.set_major_locator(MaxNLocator(4))
    ranking.invert_yaxis()
    ranking.grid(axis="y", visible=False)
    gains.plot([0, *selection.gains], "o-", color=GREY)
    gains.plot([0, *selection.gains[: len(selection.features)]], "o-", color=BLUE)
    gains.axhline(GAIN_TO_KEEP, linestyle="--", color=GREY, linewidth=1)
    gains.set(title="Share of the best model's gain", xlabel="Features, from the most important")
    gains.xaxis.set_major_locator(MaxNLocator(integer=True))
    gains.yaxis.set_major_formatter(PERCENT)
    alt = f"The features that were kept, from the most important: {', '.join(selection.features)}."
    caption = f"Features in blue were kept. The dashed line is {GAIN_TO_KEEP:.0%} of the gain."
    return finish(figure, alt=alt, caption=caption)


@drawing
def shap_plot(selection: Selection) -> Plot:
    contributions, values = selection.shap
    shown = np.argsort(-np.abs(contributions).mean(axis=0), kind="stable")[:_MOST_SHOWN]
    names = [selection.columns[place].name for place in shown]
    figure, (axes,) = panels(height=max(2.4, 1 + 0.3 * len(shown)))
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(values))
    for row, place in enumerate(shown):
        own = values[:, place]
        low, high = np.quantile(own, [0.05, 0.95] if len(np.unique(own)) > 5 else [0, 1])
        shade = (own - low) / ((high - low) or 1)
        dots = axes.scatter(
            contributions[:, place], row + jitter, 6, shade, vmin=0, vmax=1, linewidths=0, plotnonfinite=True
        )
        dots.set_cmap(_LOW_TO_HIGH)
    axes.set_yticks(range(len(names)), map(label, names))
    axes.set(xlabel="What the feature adds to a patient's log odds")
    axes.invert_yaxis()
    axes.axvline(0, color=GREY, linewidth=1)
    figure.colorbar(dots, aspect=30).set_ticks([0, 1], labels=["Low or no", "High or yes"])
    caption = "SHAP summary of the LightGBM model. Each dot is a patient, coloured by the value. Categories are black."
    return finish(
        figure, alt=f"SHAP values, from the feature that moves risk most: {', '.join(names)}.", caption=caption
    )
