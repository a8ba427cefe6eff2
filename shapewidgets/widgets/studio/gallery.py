"""Thumbnails of any number of images, a page at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np

from ...plots import palette
from ..display import scene
from ..display.canvas import Canvas
from ..frame.controls import button
from ..frame.layout import box, note
from ..frame.runner import Runner
from .project import Project

_SIDE = 256
_MOST_CACHED = 200


@dataclass(frozen=True)
class Card:
    """What a thumbnail says of its image, and the outlines on it."""

    caption: str
    outlines: Sequence[np.ndarray] = ()
    color: str = palette.CONTOUR
    added: Sequence[np.ndarray] = ()  # The model's objects, in an example that skipped them.

    def layers(self, width: float) -> list[scene.Layer]:
        """The outlines, to draw over the image."""
        groups = (self.outlines, self.color), (self.added, palette.CONTOUR)
        return [scene.lines(outlines, color, width=width) for outlines, color in groups if outlines]


class Gallery(ipywidgets.Box):
    """A grid of clickable thumbnails. Only the images of the page on show are read."""

    def __init__(
        self, columns: int, rows: int, describe: Callable[[str], Card], **canvas_traits: Any
    ) -> None:
        self.canvas = Canvas(columns=columns, **canvas_traits)
        self.runner = Runner(lambda _: None, lambda _: None)
        self.names: Sequence[str] = ()
        self._describe, self._size, self._first = describe, columns * rows, 0
        self._project: Project | None = None
        self._changes = 0
        self._pictures: dict[str, list[scene.Layer]] = {}
        self._position = note()
        self._back = button("‹", "Previous page", lambda: self._turn(-1))
        self._forward = button("›", "Next page", lambda: self._turn(1))
        self.pager = box("sw-pager", self._back, self._position, self._forward)
        super().__init__([self.canvas, self.pager], _dom_classes=["sw-gallery"])

    @property
    def panels(self) -> list[scene.Panel]:
        """The page on show, with whichever pictures have been read."""
        panels = []
        for name in self.names[self._first : self._first + self._size]:
            card, picture = self._describe(name), self._pictures.get(name)
            lines = card.layers(1.5) if picture else []
            layers = [*(picture or [_BLANK]), *lines]
            panels.append(scene.Panel(layers, caption=card.caption, key=name, tooltip=name))
        return panels + [scene.Panel()] * ((self._size - len(panels)) * bool(panels))

    def show(self, project: Project, names: Sequence[str], selected: str) -> None:
        """List some images, and turn to the page of a newly selected one."""
        fresh = (project, project.changes) != (self._project, self._changes)
        if fresh or len(self._pictures) > _MOST_CACHED:
            self._project, self._changes, self._pictures = project, project.changes, {}
        if self._pictures.get(selected) == []:  # It may have been on its way into the folder.
            del self._pictures[selected]
        self.names = names
        if selected not in self.canvas.selected or self._first >= len(names):
            place = names.index(selected) if selected in names else 0
            self._first = place - place % self._size
        self.canvas.selected = [selected]
        self._turn(0)

    def close(self) -> None:
        """Close, and stop reading images."""
        self.runner.close()
        super().close()

    def _turn(self, pages: int) -> None:
        self._first = max(self._first + pages * self._size, 0)
        last = min(self._first + self._size, len(self.names))
        self._position.value = f"{self._first + 1}–{last} of {len(self.names)}" if last else ""
        self._back.disabled, self._forward.disabled = not self._first, last == len(self.names)
        self.canvas.show(self.panels)
        unread = [name for name in self.names[self._first : last] if name not in self._pictures]
        if unread and self._project is not None:
            steps = _read_pictures(self._project, unread, self._pictures)
            self.runner.submit(steps, lambda _: self.canvas.show(self.panels))


_BLANK = scene.wash(np.ones((4, 4)), palette.INK, 0.15)


def _read_pictures(
    project: Project, names: Sequence[str], pictures: dict[str, list[scene.Layer]]
) -> Iterator[str]:
    for name in names:
        try:
            pictures[name] = [scene.picture(project.image(name), _SIDE)]
        except (ValueError, OSError):  # Choosing the image shows the reason.
            pictures[name] = []
        yield name
