"""The one plot style, and how a figure gets into a page.

@drawing
def trend(years, rates) -> Plot:
    figure, (axes,) = panels()
    axes.plot(years, rates)
    return finish(figure, alt="Mortality fell from 3.3% to 2.6%.", caption="Mortality by year.")
"""

import io
import math
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from risk_calibration.reports.blocks import Plot

INK, GREY, PALE = "#1f2933", "#7b8794", "#e4e8ec"
BLUE, ORANGE, GREEN = "#1f5f8b", "#d0601a", "#1b8a6b"
COLOURS = (BLUE, ORANGE, GREEN, "#a8528f", "#56a4d9", "#b8960c", INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
"""One for each colour, so that series differ in black and white too."""

PERCENT = FuncFormatter(lambda share, _: f"{share * 100:zg}%")
LONGEST_IN_A_LEGEND = 44

_WIDTH = 8.5  # inches: the page's column
_DASHES = ("-", (0, (5, 1.5)), "-.", ":")
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # a user's "$" stays text
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "savefig.dpi": 150,
}


def drawing[**P, R](draw: Callable[P, R]) -> Callable[P, R]:
    """Draw in our style, whatever the caller's own, and leave theirs as it was.

    Text is never read as mathematics, so a logarithmic axis needs a plain formatter.
    """

    @wraps(draw)
    def styled(*args: P.args, **kwargs: P.kwargs) -> R:
        with mpl.rc_context(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables beside a plot give such a label in full
            mpl.rcdefaults()
            mpl.rcParams.update(_STYLE)
            return draw(*args, **kwargs)

    return styled


def panels(number: int = 1, *, columns: int = 3, height: float = 3.8, share: bool = False) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page. `height` is that of one row, in inches; `share` gives all the same scales."""
    columns = min(number, columns)
    rows = math.ceil(number / columns)
    figure = Figure(figsize=(_WIDTH, rows * height), layout="constrained")
    made: list[Axes] = []
    for place in range(1, number + 1):
        first = made[0] if share and made else None
        made.append(figure.add_subplot(rows, columns, place, sharex=first, sharey=first))
    return figure, made


def arrange(figure: Figure, *, left: float, above: float, below: float, between: float) -> None:
    """Set the margins, in inches. Matplotlib's own layout measures every label, which is slower than drawing them."""
    figure.set_layout_engine(None)
    height, rows = figure.get_figheight(), len({axes.get_position().y0 for axes in figure.axes})
    panel = (height - above - below - between * (rows - 1)) / rows
    figure.subplots_adjust(left / _WIDTH, below / height, 0.98, 1 - above / height, wspace=0.32, hspace=between / panel)


def stroke(place: int) -> dict[str, Any]:
    """The colour and dashes of one line among several."""
    return {"color": COLOURS[place % len(COLOURS)], "linestyle": _DASHES[place % len(_DASHES)]}


def legend_below(axes: Axes, columns: int = 3) -> None:
    """Under the whole figure, where it hides nothing."""
    axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def label(text: object, longest: int = 32) -> str:
    """A user's text, cut to fit. Matplotlib leaves out of a legend whatever starts with an underscore."""
    shown = "".join(filter(str.isprintable, str(text)))
    shown = shown if len(shown) <= longest else f"{shown[: longest - 1]}…"
    return f" {shown}" if shown.startswith("_") else shown


def finish(figure: Figure, *, alt: str, caption: str) -> Plot:
    image = io.BytesIO()
    figure.savefig(image, format="png", metadata={"Software": None})
    return Plot(image.getvalue(), alt, caption)
