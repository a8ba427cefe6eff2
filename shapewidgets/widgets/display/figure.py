"""ipympl figures that leave pyplot and the user's backend alone."""

import html
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator

from ..frame.runner import SCREEN

_FONT_SIZE = 9
_MARGINS = (0.66, 0.38, 0.14, 0.06)  # Left, bottom, right and top, in inches.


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
    drawn = *axes.lines, *axes.collections, *axes.patches, *axes.texts, axes.get_legend()
    for artist in filter(None, drawn):
        artist.remove()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(AutoLocator())
    axes.relim()
    axes.autoscale()
    return axes


def make_compact(axes: Any) -> None:
    """Fit a plot into a sidebar: few ticks and few notes, in text that can be read from afar."""
    axes.set_facecolor("none")
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=_FONT_SIZE, length=0, pad=3)
    axes.xaxis.labelpad = axes.yaxis.labelpad = 2
    for label in (axes.xaxis.label, axes.yaxis.label):
        label.set_fontsize(_FONT_SIZE)
    for crowded in set(axes.texts) - set(axes.texts[::-3]):
        crowded.remove()
    for note in axes.texts:
        note.set_fontsize(_FONT_SIZE)


def take_legend(axes: Axes) -> str:
    """Remove the legend from some axes, and return it as HTML."""
    if (legend := axes.get_legend()) is None:
        return ""
    legend.remove()
    entries = zip(legend.legend_handles, legend.texts, strict=True)
    return "".join(
        f"<span>{_key(key)}{html.escape(name.get_text())}</span>" for key, name in entries
    )


def _key(artist: Any) -> str:
    if not isinstance(artist, Line2D):
        return f'<b style="color: {to_hex(artist.get_facecolor()[0])}">●</b>'
    dashes = "solid" if artist.get_linestyle() == "-" else "dotted"
    return f'<i style="border-top: 3px {dashes} {to_hex(artist.get_color())}"></i>'
