"""ipympl figures that leave pyplot and the user's backend alone."""

from itertools import accumulate
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator

from ...plots.figures import TEXT
from ..frame.runner import SCREEN

_FONT_SIZE = 7.2
_MARGINS = (0.58, 0.31, 0.08, 0.2)  # Left, bottom, right and top, in inches.
_LEGEND_LETTERS = 42


def _import_ipympl() -> Any:
    """Importing ipympl switches Matplotlib's backend, so that call is disarmed meanwhile."""
    use, matplotlib.use = matplotlib.use, lambda *arguments, **options: None
    try:
        from ipympl import backend_nbagg
    finally:
        matplotlib.use = use
    return backend_nbagg


_ipympl = _import_ipympl()


class _Canvas(_ipympl.Canvas):  # type: ignore[name-defined]
    def _handle_message(self, widget: Any, content: Any, buffers: Any) -> None:
        with SCREEN:
            super()._handle_message(widget, content, buffers)


def new_canvas(inches: tuple[float, float], dpi: float) -> Any:
    """A bare ipympl canvas on a transparent figure, which suits light and dark themes alike."""
    canvas = _Canvas(Figure(inches, dpi, facecolor="none"))
    canvas.syncing_data_url = False
    canvas.toolbar_visible = canvas.header_visible = canvas.footer_visible = False
    canvas.resizable = False
    _ipympl.FigureManager(canvas, 0)
    return canvas


def fresh_axes(figure: Figure) -> Axes:
    """The only axes of a figure, empty, and inside fixed margins.

    Making axes and their ticks again, or a layout engine, would cost more than drawing them.
    """
    if figure.axes:
        return _emptied(figure.axes[0])
    width, height = figure.get_size_inches()
    left, bottom, right, top = _MARGINS
    inside = (width - left - right) / width, (height - bottom - top) / height
    return figure.add_axes((left / width, bottom / height, *inside))


def _emptied(axes: Axes) -> Axes:
    for artist in filter(None, [*axes.lines, *axes.collections, *axes.texts, axes.get_legend()]):
        artist.remove()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(AutoLocator())
    axes.relim()
    axes.autoscale()
    return axes


def make_compact(axes: Any) -> None:
    """Fit a plot into a sidebar: small text, few ticks, and a legend of one line."""
    axes.set_facecolor("none")
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=_FONT_SIZE, length=0, pad=3)
    axes.xaxis.labelpad = axes.yaxis.labelpad = 2
    for label in (axes.xaxis.label, axes.yaxis.label):
        label.set_fontsize(_FONT_SIZE)
    for crowded in set(axes.texts) - set(axes.texts[::-3]):
        crowded.remove()
    if (legend := axes.get_legend()) is not None:
        names = [text.get_text()[:12] for text in legend.texts]
        fitting = sum(end <= _LEGEND_LETTERS for end in accumulate(len(name) + 5 for name in names))
        row = axes.legend(
            legend.legend_handles[:fitting], ["-"] * fitting, ncols=fitting, fontsize=_FONT_SIZE,
            loc="upper right", bbox_to_anchor=(1, 1), bbox_transform=axes.figure.transFigure,
            frameon=False, borderaxespad=0, handlelength=1.4, handletextpad=0.4, columnspacing=0.9,
        )  # fmt: skip
        for text, name in zip(row.texts, names, strict=False):
            text.set(text=name, **TEXT | {"fontsize": _FONT_SIZE})
