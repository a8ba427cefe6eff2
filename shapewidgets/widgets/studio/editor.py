"""Drawing one image's mask, with undo."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...geometry.masks import largest_component, outlines_of
from ...geometry.stack import MaskStack
from ...plots import palette
from ..display import scene
from ..display.canvas import Canvas
from ..display.strokes import BRUSH, ERASER, FREEHAND, PAN, POLYGON, Stroke
from .project import Project

EXAMPLE = palette.TRUTH

_UNDO_STEPS = 100


class Editor:
    """A canvas on which every finished stroke is saved, before ``on_save`` is called.

    Where an image has no mask yet, a result may stand in as a proposal. The brush and the eraser
    correct the proposal, and a new outline replaces it.
    """

    def __init__(self, on_save: Callable[[str], None]) -> None:
        actions = {"undo": "Undo (Ctrl+Z)", "clear": "Remove this outline"}
        tools = [
            *(replace(tool, color=EXAMPLE) for tool in (POLYGON, FREEHAND, BRUSH)),
            ERASER,
            PAN,
        ]
        self.canvas = Canvas(tools, actions, label="The image to outline")
        self._on_save = on_save
        self._history: dict[Path, deque[MaskStack]] = defaultdict(lambda: deque(maxlen=_UNDO_STEPS))
        self._target: tuple[Project, str] | None = None
        self._mask: np.ndarray = np.zeros((0, 0), bool)
        self._proposal: np.ndarray = self._mask
        self._unsaved = False

    def open(self, project: Project, name: str) -> tuple[int, ...]:
        """Show an image and its saved mask, if they are not on show, and return their size."""
        if self._target == (project, name):
            return self._mask.shape
        self.close()
        try:
            image, mask = project.image(name), project.mask(name)
            picture = scene.picture(image)
            if mask is not None and mask.shape != image.shape[:2]:
                raise ValueError(
                    f"{name} has changed size since it was outlined; restore it, or move its "
                    f"mask out of {project.masks}."
                )
        except (ValueError, OSError):
            self.canvas.show([])
            raise
        self._target = project, name
        self._proposal = np.zeros(image.shape[:2], bool)
        self._mask = self._proposal if mask is None else mask
        with self.canvas.hold_sync():
            self.canvas.subject = project.subject(name)
            self.canvas.set_backdrop([picture])
            self._draw()
        return self._mask.shape

    def close(self) -> None:
        """Save, and let go of the image."""
        self.flush()
        self._target = None

    def propose(self, mask: np.ndarray | None) -> None:
        """Offer a result for the open image, or withdraw the offer."""
        if self._target is not None:
            fits = mask is not None and mask.shape == self._mask.shape
            self._proposal = mask if mask is not None and fits else np.zeros_like(self._mask)
            self._draw()

    def stroke(self, stroke: Stroke) -> None:
        """Add a stroke, or a piece of one."""
        if self._target is None or not (stroke.radius or len(stroke.points) > 2):
            return
        if stroke.first:
            self._remember()
            if stroke.radius and not self._mask.any():
                self._mask = self._proposal
        marked = stroke.mask(self._mask.shape)
        if not stroke.radius:
            marked = largest_component(marked)  # A hand that overshoots leaves small loops.
        self._mask = self._mask & ~marked if stroke.tool == ERASER.name else self._mask | marked
        self._changed(save=stroke.last)

    def replace(self, mask: np.ndarray) -> None:
        """Put a mask in place of the present one, as a step that can be undone."""
        if self._target is not None:
            self._remember()
            self._mask = mask
            self._changed()

    def act(self, action: str) -> None:
        """Clear or undo."""
        if action == "clear":
            self.replace(np.zeros_like(self._mask))
        elif self._target is not None and self._earlier:
            self._mask = self._earlier.pop()[0]
            self._changed()

    def flush(self) -> None:
        """Save whatever is not saved yet. If that fails it is kept, for another try."""
        if self._unsaved and self._target is not None:
            project, name = self._target
            try:
                project.set_mask(name, self._mask if self._mask.any() else None)
            except OSError as error:
                raise OSError(f"The outline of {name} could not be saved: {error}") from error
            self._unsaved = False
            self._on_save(name)

    @property
    def _earlier(self) -> deque[MaskStack]:
        assert self._target is not None
        return self._history[self._target[0].folder / self._target[1]]

    def _remember(self) -> None:
        assert self._target is not None
        if not self._unsaved:  # Another Studio may have drawn on this image meanwhile.
            saved = self._target[0].mask(self._target[1])
            self._mask = np.zeros_like(self._mask) if saved is None else saved
        self._earlier.append(MaskStack.pack(self._mask[None], self._mask.shape))

    def _changed(self, save: bool = True) -> None:
        self._unsaved = True
        self._draw()
        if save:
            self.flush()

    def _draw(self) -> None:
        layers, legend = [], {}
        if self._mask.any():
            layers = [scene.lines(outlines_of(self._mask), EXAMPLE, fill=0.12)]
            legend = {"Example": EXAMPLE}
        elif self._proposal.any():
            layers = [scene.lines(outlines_of(self._proposal), dash=(5, 3))]
            legend = {"Result: brush to correct it, or outline afresh": palette.CONTOUR}
        self.canvas.show([scene.Panel(layers)], legend)
