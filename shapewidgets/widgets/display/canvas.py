"""The one canvas: images, overlays, animation, drawing and galleries."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import traitlets
from traitlets import Bool, Dict, Float, Int, List, Unicode

from ..assets import Scripted, asset
from ..frame.runner import SCREEN
from .scene import BLANK, Layer, Legend, Panel, Sheet, still
from .strokes import Stroke, Tool


class Canvas(Scripted):
    """A grid of panels, drawn in the browser. It fills the box that it is put in.

    Parameters
    ----------
    tools : sequence of Tool
        A canvas with tools has a toolbar, and its panels zoom and pan together.
    actions : mapping
        Further buttons, as ``{name: tooltip}``. The name is also the icon's, such as
        "clear", or "undo" and "redo", which Ctrl+Z and Ctrl+Shift+Z press.
    columns : int or str, optional
        A number of columns, or a CSS ``grid-template-columns``. By default, one row.
    row_height : int, optional
        In screen pixels; the grid then scrolls. By default, the rows share the height.
    player : bool
        Whether to offer play, pause, step and scrub, for the films that it shows.
    label : str
        What a screen reader calls the canvas.
    """

    _esm = asset("dom.js", "startup.js", "layers.js", "tools.js", "player.js", "canvas.js")
    _css = asset("canvas.css")

    tool = Unicode(help="The name of the tool in hand.").tag(sync=True)
    brush_size = Float(14.0, help="The brush's radius, in screen pixels.").tag(sync=True)
    columns = traitlets.Any().tag(sync=True)
    row_height = Int(None, allow_none=True).tag(sync=True)
    player = Bool(False).tag(sync=True)
    label = Unicode("Image").tag(sync=True)
    variant = Unicode(help="The name of a layout in ``static/canvas.css``.").tag(sync=True)
    hint = Unicode(help="Shown while there are no panels.").tag(sync=True)
    subject = Unicode(help="Names what is on show. Each stroke quotes it.").tag(sync=True)
    film_name = Unicode(help="What the player counts, such as 'Step'.").tag(sync=True)
    selected: List = List(help="The keys of the highlighted panels.")
    frame = Int(0, help="The frame of the film on show.")
    playing = Bool(False, help="Whether the film is playing.")

    _tools: List = List().tag(sync=True)
    _actions = Dict().tag(sync=True)
    _backdrop: List = List().tag(sync=True)
    _panels: List = List().tag(sync=True)
    _legend: List = List().tag(sync=True)
    _selected: List = List().tag(sync=True)
    # A panel's own caption is that of its film's last frame. These are for one earlier frame.
    _captions: Dict = Dict({"frame": -1, "texts": []}).tag(sync=True)
    # The player obeys each new cue and quotes its number, so that late reports can be ignored.
    _cue = Dict({"number": 0, "frame": 0, "playing": False}).tag(sync=True)

    def __init__(
        self, tools: Sequence[Tool] = (), actions: Mapping[str, str] | None = None, **traits: Any
    ) -> None:
        self._keys: dict[str, Hashable] = {}
        self._listeners: dict[str, list[Callable[[Any], None]]] = defaultdict(list)
        self._following = False
        self._shown = Sheet("", [])
        super().__init__(
            _tools=[dataclasses.asdict(tool) for tool in tools],
            _actions=dict(actions or {}),
            **{"tool": tools[0].name if tools else ""} | traits,
        )
        self.on_msg(self._receive)

    def show(self, panels: Sequence[Panel], legend: Legend | None = None) -> None:
        """Replace the panels. A legend maps names to colours, or to scales."""
        self._keys = {_name(panel.key): panel.key for panel in panels if panel.key is not None}
        self._shown = Sheet("", list(panels), None, legend)
        with self.hold_sync():
            self._captions = {"frame": -1, "texts": []}
            self._panels = [vars(panel) | {"key": _name(panel.key)} for panel in panels]
            self._legend = list((legend or {}).items())

    def caption_frame(self, frame: int, captions: Sequence[str]) -> None:
        """Give the panels captions for one frame. Their own are shown only once a film ends."""
        self._captions = {"frame": frame, "texts": list(captions)}

    def sheet(self) -> Sheet:
        """What is on show, for a saved picture. A film that is playing is taken at its end."""
        frame = -1 if self.playing else self.frame
        captions = self._captions["texts"] if frame == self._captions["frame"] >= 0 else []
        stills = [
            dataclasses.replace(
                panel,
                layers=[still(layer, frame) for layer in (*self._backdrop, *panel.layers)],
                caption=(captions[index] if captions else panel.caption).strip(BLANK),
            )
            for index, panel in enumerate(self._shown.panels)
        ]
        columns = self.columns if isinstance(self.columns, int) else None
        return Sheet("", stills, columns, self._shown.legend)

    def set_backdrop(self, layers: Sequence[Layer]) -> None:
        """Put layers under every panel. They are sent once, however often the panels change."""
        self._backdrop = list(layers)

    def cue(self, frame: int, playing: bool = False) -> None:
        """Go to a frame of the film, and play from it or rest there."""
        self._cue = {"number": self._cue["number"] + 1, "frame": frame, "playing": playing}
        self._follow(frame, playing)

    def on_stroke(self, listener: Callable[[Stroke], None]) -> None:
        """Call back with whatever is drawn."""
        self._listeners["stroke"].append(listener)

    def on_select(self, listener: Callable[[Any], None]) -> None:
        """Call back with the key of each panel that is clicked."""
        self._listeners["select"].append(listener)

    def on_action(self, listener: Callable[[str], None]) -> None:
        """Call back with the name of each action that is pressed."""
        self._listeners["action"].append(listener)

    def close(self) -> None:
        """Close, and let go of the pictures."""
        super().close()
        self._backdrop, self._panels, self._shown = [], [], Sheet("", [])

    @traitlets.observe("selected")
    def _highlight(self, _: Any) -> None:
        self._selected = [_name(key) for key in self.selected]

    @traitlets.observe("frame", "playing")
    def _recue(self, _: Any) -> None:
        if not self._following:
            self.cue(self.frame, self.playing)

    def _follow(self, frame: int, playing: bool) -> None:
        following, self._following = self._following, True
        try:
            self.frame, self.playing = frame, playing
        finally:
            self._following = following

    def _receive(self, _: Any, event: dict[str, Any], buffers: Any) -> None:
        with SCREEN:
            match event:
                case {"type": "frame", "cue": number} if number == self._cue["number"]:
                    self._follow(event["frame"], event["playing"])
                case {"type": "stroke", "points": points, **details}:
                    self._tell("stroke", Stroke(points=np.array(points, float), **details))
                case {"type": "select", "key": name} if name in self._keys:
                    self._tell("select", self._keys[name])
                case {"type": "action", "name": name}:
                    self._tell("action", name)

    def _tell(self, kind: str, value: Any) -> None:
        for listener in self._listeners[kind]:
            listener(value)


def _name(key: Hashable) -> str:
    return "" if key is None else repr(key)
