"""Drawing one image's mask."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...geometry.masks import TOUCHING, largest_component, outlines_of
from ...io.units import PixelSize
from ...plots import palette
from ..display import scene
from ..display.canvas import Canvas
from ..display.strokes import BRUSH, ERASER, FREEHAND, PAN, POLYGON, Stroke
from .project import Project

EXAMPLE = palette.TRUTH

_ACTIONS = {"undo": "Undo (Ctrl+Z)", "redo": "Redo (Ctrl+Shift+Z)", "clear": "Remove this outline"}


class Editor:
    """A canvas that hands each finished stroke's mask to ``save``.

    Where an image has no mask yet, a result may stand in as a proposal. The brush and the eraser
    correct what is there. A new outline replaces the pieces that it overlaps, or all of a mask
    that began as a result.

    Parameters
    ----------
    save : callable
        Called with the image's name, its mask, and whether that began as a result.
    """

    def __init__(self, save: Callable[[str, np.ndarray, bool], None]) -> None:
        tools = [
            *(replace(tool, color=EXAMPLE) for tool in (POLYGON, FREEHAND, BRUSH)),
            ERASER,
            PAN,
        ]
        self.canvas = Canvas(tools, _ACTIONS, label="The image to outline")
        self.pixel_size: PixelSize | None = None
        self._save = save
        self._target: tuple[Project, str] | None = None
        self._mask: np.ndarray = np.zeros((0, 0), bool)
        self._proposal: np.ndarray | None = None
        self._proposed = self._from_result = self._unsaved = False

    def open(self, project: Project, name: str, proposal: np.ndarray | None = None) -> tuple:
        """Show an image with its saved mask, or else a proposal, and return their size."""
        try:
            if self._target != (project, name) or self.canvas.subject != project.subject(name):
                self.close()
                self._show_image(project, name)
            self._proposal = proposal
            self._read()
        except (ValueError, OSError):
            if not self._unsaved:
                self._target = None
                self.canvas.show([])
            raise
        self._draw()
        return self._mask.shape

    def close(self) -> None:
        """Save, and let go of the image."""
        self.flush()
        self._target = None

    def stroke(self, stroke: Stroke) -> None:
        """Add a stroke, or a piece of one."""
        if self._target is None or not (stroke.radius or len(stroke.points) > 2):
            return
        if stroke.first:
            self._read()  # Another Studio may have drawn on this image meanwhile.
        marked = stroke.mask(self._mask.shape)
        if stroke.tool == ERASER.name:
            self._mask = self._mask & ~marked
        elif stroke.radius:
            self._mask = self._mask | marked
        elif marked.any():
            marked = largest_component(marked)  # A hand that overshoots leaves small loops.
            self._mask = marked if self._from_result else marked | _clear_of(self._mask, marked)
            self._from_result = False
        self._proposed, self._unsaved = False, True
        if stroke.last:
            self.flush()
        else:
            self._draw()

    def flush(self) -> None:
        """Save whatever is not saved yet. If that fails it is kept, for another try."""
        if self._unsaved and self._target is not None:
            self._unsaved, name = False, self._target[1]
            try:
                self._save(name, self._mask, self._from_result)
            except (ValueError, OSError) as error:
                self._unsaved = True
                self._draw()
                raise OSError(f"The outline of {name} could not be saved: {error}") from error

    def _show_image(self, project: Project, name: str) -> None:
        project.identify(name)
        image = project.image(name)
        picture = scene.picture(image)
        self._target, self._mask = (project, name), np.zeros(image.shape[:2], bool)
        with self.canvas.hold_sync():
            self.canvas.subject = project.subject(name)
            self.canvas.set_backdrop([picture])
            self._draw()

    def _read(self) -> None:
        if self._unsaved or self._target is None:
            return
        project, name = self._target
        saved = project.annotation(name)
        mask = self._proposal if saved is None else saved.mask
        if mask is not None and mask.shape != self._mask.shape:
            raise ValueError(
                f"The mask of {name} is not the size of its image; move it out of "
                f"{project.annotations.masks}."
            )
        self._mask = np.zeros_like(self._mask) if mask is None else mask
        self._proposed = saved is None and mask is not None
        self._from_result = self._proposed if saved is None else saved.from_result

    def _draw(self) -> None:
        layers, legend = [], {}
        if self._proposed:
            layers = [scene.lines(outlines_of(self._mask), dash=(5, 3))]
            legend = {"Result: brush to correct it, or outline afresh": palette.CONTOUR}
        elif self._mask.any():
            layers = [scene.lines(outlines_of(self._mask), EXAMPLE, fill=0.12)]
            legend = {"Example": EXAMPLE}
        self.canvas.show([scene.Panel([*layers, *scene.scale_bar(self.pixel_size)])], legend)


def _clear_of(mask: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pieces of a mask that do not overlap another."""
    pieces, _ = ndimage.label(mask, TOUCHING)
    return mask & ~np.isin(pieces, np.unique(pieces[other]))
