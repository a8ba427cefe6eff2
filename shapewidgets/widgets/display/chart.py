"""An ipympl chart that waits its turn."""

import asyncio
from collections.abc import Callable
from typing import Any

import ipywidgets

from ...plots import palette
from ..frame.cells import close_family
from ..frame.runner import SCREEN, running_loop

# Drawing holds up the event loop, so it waits until the controls have been still this long.
_QUIET_SECONDS = 0.3
# It is then done in two halves, with time between them for any input to be taken.
_BREATH_SECONDS = 0.01
_DPI = 100


class Chart(ipywidgets.Box):
    """A small figure, drawn when nothing else is going on. Its size is in screen pixels.

    Its legend is a piece of the page above it, which takes as many lines as it needs.
    """

    children: tuple[ipywidgets.Widget, ...]

    def __init__(self, width: int, height: int) -> None:
        self._legend = ipywidgets.HTML().add_class("sw-chart-legend")
        self._holder = ipywidgets.Box(layout={"width": f"{width}px", "height": f"{height}px"})
        super().__init__([self._legend, self._holder], layout={"width": f"{width}px"})
        self.add_class("sw-chart")
        self._inches = width / _DPI, height / _DPI
        self._pending: Callable[[Any], object] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._canvas: Any = None
        self._cursor: Any = None
        self._position: float | None = None
        self._background: Any = None

    @property
    def axes(self) -> Any:
        """The Matplotlib axes, brought up to date."""
        self._build()
        self._render()
        return self._canvas.figure.axes[0]

    def plot(self, draw: Callable[[Any], object]) -> None:
        """Call ``draw`` with fresh axes, after a pause."""
        self.postpone()
        self._pending = draw
        if loop := running_loop():
            self._timer = loop.call_later(_QUIET_SECONDS, self._build)

    def postpone(self) -> None:
        """Draw nothing until `plot` is called again, since newer work has begun."""
        if self._timer is not None:
            self._timer.cancel()

    def clear(self) -> None:
        """Show nothing until the next `plot` is drawn."""
        self.postpone()
        self._pending = None
        self.layout.visibility = "hidden"

    def mark(self, position: float) -> None:
        """Move a vertical cursor, without drawing the rest again."""
        self._position = position
        if self._pending is None and self._background is not None:
            self._canvas.restore_region(self._background)
            self._draw_cursor()
            self._canvas.blit()

    def close(self) -> None:
        """Close, and free the figure."""
        if self.comm is not None:
            self.postpone()
            super().close()
            if self._canvas is not None:
                close_family(self._canvas.toolbar)
            for child in self.children:
                close_family(child)
            self._canvas = self._pending = self._cursor = self._background = None
            self.children = self._holder.children = ()

    def _build(self) -> None:
        with SCREEN:
            draw, self._pending = self._pending, None
            if draw is None:
                return
            from .figure import fresh_axes, make_compact, new_canvas, take_legend

            if self._canvas is None:
                self._canvas = new_canvas(self._inches, _DPI)
                self._canvas.mpl_connect("draw_event", self._after_draw)
                self._holder.children = (self._canvas,)
            axes = fresh_axes(self._canvas.figure)
            draw(axes)
            make_compact(axes)
            self._legend.value = take_legend(axes)
            left = axes.get_xlim()[0]  # Anywhere else, the cursor might widen the axis.
            self._cursor = axes.axvline(left, color=palette.INK, linewidth=1, animated=True)
            self._cursor.set_visible(False)
            self._background = None
            if loop := running_loop():
                self._timer = loop.call_later(_BREATH_SECONDS, self._render)

    def _render(self) -> None:
        with SCREEN:
            if self._canvas is not None and self._background is None:
                self._canvas.draw()
                self.layout.visibility = None

    def _after_draw(self, _: Any) -> None:
        self._background = self._canvas.copy_from_bbox(self._canvas.figure.bbox)
        self._draw_cursor()

    def _draw_cursor(self) -> None:
        if self._position is not None:
            self._cursor.set(xdata=[self._position] * 2, visible=True)
            self._canvas.figure.draw_artist(self._cursor)
