"""The bar along the top of every widget: its title, status, errors, Stop and Copy as code."""

from collections.abc import Callable, Mapping
from typing import Any

from traitlets import Bool, Enum, Float, Unicode

from ..assets import Scripted, asset


class Header(Scripted):
    """Shows what its widget is doing. It also brings the whole widget's styles and shortcuts.

    ``actions`` says what to call when the browser sends "stop", "resume", "dismiss" or "code".
    The state is "stopped" when no work is in hand and what is on show is out of date.
    """

    _esm = asset("dom.js", "startup.js", "keys.js", "kernel.js", "header.js")
    _css = asset("app.css")

    title = Unicode().tag(sync=True)
    state = Enum(["ready", "busy", "stopped", "error"], "ready").tag(sync=True)
    text = Unicode().tag(sync=True)
    fraction = Float(None, allow_none=True).tag(sync=True)
    resumable = Bool(False, help="Whether Resume is on offer.").tag(sync=True)
    seen = Bool(False, help="Whether a browser has shown the widget.").tag(sync=True)

    def __init__(self, title: str, actions: Mapping[str, Callable[[], None]]) -> None:
        super().__init__(title=title)
        self._actions = actions
        self.on_msg(self._receive)

    def report(self, state: str, text: str | None = None, fraction: float | None = None) -> None:
        """Change the state, and the text too if one is given."""
        if text is None:
            text = "" if self.state == "error" or self.resumable else self.text
        with self.hold_sync():
            self.state, self.text, self.fraction = state, text, fraction
            self.resumable &= state != "busy"

    def _receive(self, _: Any, event: dict[str, Any], buffers: Any) -> None:
        self._actions[event["type"]]()
