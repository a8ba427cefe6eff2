"""The bar along the top of every widget: its title, status, errors, Stop and Copy as code."""

from collections.abc import Callable
from typing import Any

import anywidget
from traitlets import Enum, Float, Unicode

from ..assets import asset


class Header(anywidget.AnyWidget):
    """Shows what its widget is doing. It also brings the stylesheet of the whole widget."""

    _esm = asset("dom.js", "header.js")
    _css = asset("app.css")

    title = Unicode().tag(sync=True)
    state = Enum(["ready", "busy", "error"], "ready").tag(sync=True)
    text = Unicode().tag(sync=True)
    fraction = Float(None, allow_none=True).tag(sync=True)

    def __init__(self, title: str, stop: Callable[[], None], code: Callable[[], str]) -> None:
        super().__init__(title=title)
        self._stop, self._code = stop, code
        self.on_msg(self._receive)

    def report(self, state: str, text: str | None = None, fraction: float | None = None) -> None:
        """Change the state, and the text too if one is given."""
        if text is None:
            text = "" if self.state == "error" else self.text
        with self.hold_sync():
            self.state, self.text, self.fraction = state, text, fraction

    def _receive(self, _: Any, event: dict[str, Any], buffers: Any) -> None:
        if event["type"] == "stop":
            self._stop()
        elif event["type"] == "code":
            self.send({"code": self._code()})
