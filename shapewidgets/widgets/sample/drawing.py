"""An explorer whose image can be drawn on."""

from typing import Any

import numpy as np
import traitlets

from ...plots import palette
from ..common.image_explorer import ACTIONS, HIDE
from ..common.one_object import OneObject
from ..display.strokes import PAN, Stroke, Tool
from .retouch import Retouch

DRAWING_TOOLS = [
    Tool("erase", "brush", "Erase", "Paint background over the object", palette.HALO, "eraser"),
    Tool("draw", "brush", "Draw", "Paint more of the object", palette.START),
    HIDE,
    PAN,
]
DRAWING_ACTIONS = ACTIONS | {"blank": "Erase everything, to draw your own"}


class Drawable(OneObject):
    """Drawing and erasing replace ``image`` by a painted copy, and leave the original alone."""

    _retouch: Any = traitlets.Any()
    _painted = ("_retouch", "image", "truth", "hidden", "inside", "outside")
    _original_truth: Any = None

    def _object(self) -> np.ndarray | None:
        """Where the object is thought to be, which is where the ink gets its tone."""
        raise NotImplementedError

    def _original(self) -> Any:
        retouched = self._retouch is not None and self._retouch.image is self.image
        return self._retouch.original if retouched else self.image

    def _paint(self, stroke: Stroke) -> None:
        if stroke.tool == "hide":
            super()._paint(stroke)
        else:
            self._repaint(stroke.mask(np.shape(self.image)), draw=stroke.tool == "draw")

    def _repaint(self, stroke: np.ndarray, draw: bool) -> None:
        retouch = self._retouch
        if self._original() is self.image:
            region = self._object() if self.truth is None else self._region(self.truth, "truth")
            retouch, self._original_truth = Retouch.of(self.image, region), self.truth
        retouch = retouch.painted(stroke, draw)
        # Erasing a part leaves the truth true. Drawing does not.
        truth = None if draw or stroke.all() else self.truth
        self._set({"_retouch": retouch, "image": retouch.image, "truth": truth})

    def _on_action(self, name: str) -> None:
        super()._on_action(name)
        if name == "blank" and self.image is not None:
            with self._showing_errors(), self._as_one_change():
                self._remember()
                self._repaint(np.ones(np.shape(self.image)[:2], bool), draw=False)
                self._set({"hidden": None, "inside": None, "outside": None, "tool": "draw"})

    def _unpainted(self) -> dict[str, Any]:
        truth = self.truth if self._original() is self.image else self._original_truth
        return super()._unpainted() | {"image": self._original(), "truth": truth}
