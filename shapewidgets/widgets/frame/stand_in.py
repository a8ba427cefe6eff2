"""The picture that stands in for a widget in a saved notebook.

JupyterLab prefers a widget's view to any picture in the same output, even when the kernel is gone
and the view is only an error. So the picture is a second output, whose style shows one of the two.
It can then be replaced without disturbing the widget.
"""

import asyncio
import base64
import io
from collections.abc import Callable
from typing import Any

from IPython.display import DisplayHandle, display

from ...plots import palette
from .runner import SCREEN, running_loop

# Drawing holds up the event loop, so it waits until the widget has been still this long.
_QUIET_SECONDS = 0.6
_STYLE = """<style>
.jp-OutputArea-child:has(.sw-app) + .jp-OutputArea-child:has(.sw-stand-in),
.jp-OutputArea-child:not(:has(.sw-app)):has(+ .jp-OutputArea-child .sw-stand-in) { display: none }
</style>"""


class StandIn:
    """Displays a widget's view with a picture of it, and keeps the picture up to date.

    Parameters
    ----------
    name : str
        For readers that show only text.
    draw : callable
        Returns a PNG of the widget as it is now.
    """

    def __init__(self, name: str, draw: Callable[[], bytes]) -> None:
        self._name, self._draw = name, draw
        self._handle = DisplayHandle()
        self._shown: bytes | None = None
        self._timer: asyncio.TimerHandle | None = None

    def display(self, view: dict[str, Any]) -> None:
        """Add both outputs to the running cell."""
        # The empty HTML is for readers that cannot show a view, and would complain of it.
        display(view | {"text/html": "<div></div>"}, raw=True)
        self._shown = self._draw()
        self._handle.display(self._bundle(self._shown), raw=True)

    def update(self) -> None:
        """Replace the picture, if it is in a notebook and has changed."""
        with SCREEN:
            if self._shown is not None and (png := self._draw()) != self._shown:
                self._shown = png
                self._handle.update(self._bundle(png), raw=True)

    def update_when_still(self) -> None:
        """`update`, after a pause in which this is not called again."""
        self.cancel()
        if self._shown is not None and (loop := running_loop()):
            self._timer = loop.call_later(_QUIET_SECONDS, self.update)

    def cancel(self) -> None:
        """Drop an update that is waiting."""
        if self._timer is not None:
            self._timer.cancel()

    def _bundle(self, png: bytes) -> dict[str, str]:
        encoded = base64.b64encode(png).decode()
        tag = f'<img class="sw-stand-in" alt="{self._name}" src="data:image/png;base64,{encoded}">'
        return {"text/plain": self._name, "text/html": _STYLE + tag, "image/png": encoded}


def title_card(title: str) -> bytes:
    """The PNG for a widget that has nothing to show yet."""
    from PIL import Image, ImageDraw

    card = Image.new("LA", (480, 56))
    text = f"{title}: run this notebook to use it."
    ImageDraw.Draw(card).text((12, 18), text, palette.INK, font_size=16)
    file = io.BytesIO()
    card.save(file, "png")
    return file.getvalue()
