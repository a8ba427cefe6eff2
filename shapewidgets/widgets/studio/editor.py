"""Drawing one image's mask, or its label image of many objects."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from ...geometry.masks import TOUCHING, largest_component, outlines_of
from ...io.units import PixelSize
from ...plots import palette
from ...results.objects import Objects
from ..common.clicks import layers as mark_layers
from ..display import scene
from ..display.canvas import Canvas
from ..display.strokes import BRUSH, ERASER, FREEHAND, INSIDE, OUTSIDE, PAN, POLYGON, Stroke
from . import clicks, crowd
from .annotations import Annotation, Click
from .project import Project

if TYPE_CHECKING:
    from .assistant import Assistant

EXAMPLE = palette.TRUTH

_ACTIONS = {"undo": "Undo (Ctrl+Z)", "redo": "Redo (Ctrl+Shift+Z)", "clear": "Remove this outline"}
# A new outline that shares less than this with a piece, of the smaller's area, is beside it.
_BESIDE = 0.25


class Editor:
    """A canvas that hands what each finished stroke or click leaves to ``save``.

    The model's result may be on show as a proposal, and a stroke changes all that is on show.

    With one object, a new outline replaces the pieces that it overlaps, or all of a mask that
    began as a result. Clicks have the model solve again, but only nudge what was drawn by hand,
    or what would take too long to sample again.

    With many, an outline or a click inside adds an object, two clicks inside one or a cut with
    the eraser split it, and a click outside removes one.

    Parameters
    ----------
    save : callable
        Called with the image's name and its annotation, which has no class.
    assistant : Assistant
    """

    def __init__(self, save: Callable[[str, Annotation], None], assistant: "Assistant") -> None:
        drawing = (replace(tool, color=EXAMPLE) for tool in (POLYGON, FREEHAND, BRUSH))
        tools = [*drawing, ERASER, INSIDE, OUTSIDE, PAN]
        self.canvas = Canvas(tools, _ACTIONS, label="The image to outline")
        self.pixel_size: PixelSize | None = None
        self.many = False
        self._save, self._assistant = save, assistant
        self._target: tuple[Project, str] | None = None
        self._image: np.ndarray = np.zeros((0, 0), np.float32)
        self._labels: np.ndarray = np.zeros((0, 0), np.int32)
        self._before = self._labels  # As they were when the stroke in hand began.
        self._brushed = 1
        self._proposal: np.ndarray | None = None
        self._first_proposed: int | None = None  # Numbers from this one up are the proposal's.
        self._clicks: tuple[Click, ...] = ()
        self._from_result = self._solved = self._unsaved = False

    @property
    def is_proposing(self) -> bool:
        """Whether any of what is on show is the model's, and not saved."""
        return self._first_proposed is not None

    def open(self, project: Project, name: str, proposal: np.ndarray | None = None) -> tuple:
        """Show an image with what is saved, and what the model adds to that; return their size."""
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
        return self._labels.shape

    def close(self) -> None:
        """Save, and let go of the image."""
        self.flush()
        self._target = None

    def stroke(self, stroke: Stroke) -> None:
        """Add a click, a stroke, or a piece of one."""
        clicked = stroke.tool in (INSIDE.name, OUTSIDE.name)
        if self._target is None or not (clicked or stroke.radius or len(stroke.points) > 2):
            return
        if stroke.first:
            self._read()  # Another Studio may have drawn on this image meanwhile.
            self._before = self._labels
        if clicked:
            if not self._click(stroke):
                return
        else:
            self._clicks, self._solved = (), False
            (self._paint if stroke.radius else self._enclose)(stroke)
        self._first_proposed, self._unsaved = None, True
        if stroke.last:
            self.flush()
        else:
            self._draw()

    def flush(self) -> None:
        """Save whatever is not saved yet. If that fails it is kept, for another try."""
        if self._unsaved and self._target is not None:
            self._unsaved, name = False, self._target[1]
            details = {"clicks": self._clicks, "solved": self._solved}
            try:
                self._save(
                    name, Annotation.of(self._labels, "", from_result=self._from_result, **details)
                )
            except (ValueError, OSError) as error:
                self._unsaved = True
                self._draw()
                raise OSError(f"The outline of {name} could not be saved: {error}") from error

    def _paint(self, stroke: Stroke) -> None:
        marked = stroke.mask(self._labels.shape)
        if stroke.tool == ERASER.name:
            self._labels = self._labels * ~marked
            if self.many and stroke.last:
                self._labels = crowd.split_cut(self._before, self._labels)
        elif not self.many:
            self._set_mask((self._labels > 0) | marked)
        else:
            if stroke.first:
                start = replace(stroke, points=stroke.points[:1]).mask(marked.shape)
                self._brushed = crowd.brushed_number(self._labels, start)
            self._labels = np.where(marked, self._brushed, self._labels)

    def _enclose(self, stroke: Stroke) -> None:
        marked = stroke.mask(self._labels.shape)
        if not marked.any():
            return
        marked = largest_component(marked)  # A hand that overshoots leaves small loops.
        if self.many:
            self._labels = crowd.add(self._labels, marked)
            return
        kept = self._labels * (not self._from_result) * _beside(self._labels > 0, marked)
        self._labels, self._from_result = np.maximum(kept, marked), False
        if (kept[marked] > 0).any():  # These may be the first two of many, so they stay apart.
            self._labels = crowd.add(crowd.numbered(kept), marked)

    def _click(self, stroke: Stroke) -> bool:
        """Follow a click, and return whether there is anything to save."""
        row, column = (round(along) for along in stroke.points[0].tolist())
        if not (0 <= row < self._labels.shape[0] and 0 <= column < self._labels.shape[1]):
            return False
        inside, mask = stroke.tool == INSIDE.name, self._labels > 0
        if not (inside or (mask[row, column] if self.many else mask.any())):
            return False
        others = (click for click in self._clicks if click[:2] != (row, column))
        made = (*others, (row, column, inside))
        if self.many:
            self._click_among_many(made)
        elif not mask.any() or (self._solved and not self._assistant.model.sampling):
            self._set_mask(self._assistant.solve(self._image, clicks.marks_of(made)))
            self._clicks, self._solved = made, True
        else:
            self._set_mask(clicks.nudge(self._image, mask, clicks.marks_of(made)))
            self._clicks, self._solved = made, False
        return True

    def _click_among_many(self, made: tuple[Click, ...]) -> None:
        labels, (row, column, inside) = self._labels, made[-1]
        number = labels[row, column]
        points = clicks.marks_of(made).inside
        points = points[labels[tuple(points.T)] == number]
        if not inside:
            labels = crowd.remove(labels, number)
        elif not number:
            finder = self._assistant.model.finder
            labels = crowd.add(labels, clicks.object_at(self._image, labels, (row, column), finder))
        elif len(points) > 1:
            labels = crowd.split(labels, points)
        self._labels, self._solved = labels, False
        self._clicks = tuple(click for click in made if labels[click[:2]])

    def _set_mask(self, mask: np.ndarray) -> None:
        """Take a new mask of one object. Any numbers that its parts had are kept."""
        self._labels = np.maximum(self._labels, 1) * mask

    def _show_image(self, project: Project, name: str) -> None:
        project.identify(name)
        self._image = project.image(name)
        picture = scene.picture(self._image)
        self._target, self._labels = (project, name), np.zeros(self._image.shape[:2], np.int32)
        self._clicks, self._first_proposed = (), None
        with self.canvas.hold_sync():
            self.canvas.subject = project.subject(name)
            self.canvas.set_backdrop([picture])
            self._draw()

    def _read(self) -> None:
        if self._unsaved or self._target is None:
            return
        project, name = self._target
        saved, proposal = project.annotation(name), self._proposal
        labels = np.zeros_like(self._labels) if saved is None else saved.label_image
        if labels.shape != self._labels.shape:
            raise ValueError(
                f"The mask of {name} is not the size of its image; move it out of "
                f"{project.annotations.masks}."
            )
        labels = crowd.numbered(labels) if self.many else labels.astype(np.int32)
        self._first_proposed = None
        if proposal is not None and (saved is None or (self.many and not saved.from_result)):
            self._first_proposed = int(labels.max()) + 1
            proposal = crowd.numbered(proposal) if self.many else proposal > 0
            labels = np.where((labels == 0) & (proposal > 0), proposal + labels.max(), labels)
        self._labels, self._clicks = labels, saved.clicks if saved else ()
        self._from_result = self.is_proposing or bool(saved and saved.from_result)
        self._solved = saved is None or saved.solved

    def _draw(self) -> None:
        labels, layers, legend = self._labels, [], {}
        first, width = self._first_proposed or labels.max() + 1, 1.5 if self.many else 2
        if own := self._outlines(labels * (labels < first)):
            layers.append(scene.lines(own, EXAMPLE, width=width, fill=0.12))
            legend["Example"] = EXAMPLE
        if proposed := self._outlines(labels * (labels >= first)):
            layers.append(scene.lines(proposed, width=width, dash=(5, 3)))
            legend["The model's: accept it, or mend it"] = palette.CONTOUR
        marks = clicks.marks_of(self._clicks)
        if not self.many:
            layers += mark_layers(marks, labels.shape)
        elif marks:  # A ring with a sign would hide a small object.
            layers.append(scene.dots(marks.inside, palette.INSIDE))
        self.canvas.show([scene.Panel([*layers, *scene.scale_bar(self.pixel_size)])], legend)

    def _outlines(self, labels: np.ndarray) -> list[np.ndarray]:
        if not (self.many and labels.any()):
            return outlines_of(labels > 0)
        ranks = np.cumsum(np.bincount(labels.ravel())[1:] > 0)
        return Objects.drawn(np.append(0, ranks)[labels]).contours


def _beside(mask: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pieces of a mask that overlap another little, or not at all."""
    pieces, _ = ndimage.label(mask, TOUCHING)
    areas = np.bincount(pieces.ravel())
    shared = np.bincount(pieces[other], minlength=len(areas))
    return mask & (shared < _BESIDE * np.minimum(areas, other.sum()))[pieces]
