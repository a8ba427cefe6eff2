"""ipympl figures that leave pyplot and the user's backend alone."""

from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from .runner import SCREEN

_FONT_SIZE = 7.5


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
    canvas = _Canvas(Figure(inches, dpi, facecolor="none", layout="constrained"))
    canvas.syncing_data_url = False
    canvas.toolbar_visible = canvas.header_visible = canvas.footer_visible = False
    canvas.resizable = False
    _ipympl.FigureManager(canvas, 0)
    return canvas


def shrink_text(axes: Axes) -> None:
    """Make a plot fit a sidebar."""
    axes.set_title("")
    axes.set_facecolor("none")
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=_FONT_SIZE, length=2, pad=2)
    for text in axes.findobj(Text):
        text.set_fontsize(_FONT_SIZE)
