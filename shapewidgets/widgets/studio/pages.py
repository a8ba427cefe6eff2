"""The Studio's pages: their controls, and how they are laid out."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import ipywidgets

from ...io.access import listing
from ...io.labels import describe_lookalikes
from ...pipeline.outcome import FOUND, UNFAMILIAR
from ..display import scene
from ..display.canvas import Canvas
from ..frame import controls
from ..frame.layout import box, note, row, section, set_visible, sidebar, stage
from . import uploads
from .gallery import Gallery
from .session import Session

if TYPE_CHECKING:
    from .studio import Studio

_HOW_TO = {
    "polygon": "Click round the object, and on the first corner to finish.",
    "freehand": "Drag once round the object.",
    "brush": "Paint to add to the outline.",
    "eraser": "Paint to take from the outline.",
    "pan": "Drag to move the view.",
}
_ZOOMING = " Ctrl and the wheel zoom; Shift and a drag pan."
_PRIORS = {
    "Auto": ("auto", "Kernel for several classes or for shapes with holes, and otherwise affine"),
    "Affine": ("affine", "One closed outline, however it is stretched or sheared"),
    "Similarity": ("similarity", "One closed outline, moved, turned and scaled only"),
    "Kernel": ("kernel", "Several classes, holes and pieces; gives a probability for each pixel"),
    "None": ("none", "No shape prior: the image and smoothness alone"),
}


def field(
    studio: "Studio", name: str, placeholder: str, enter: Callable[[str], None] | None = None
) -> ipywidgets.Combobox:
    """A text box with suggestions, which sets a trait on Enter or on leaving it."""
    control = ipywidgets.Combobox(
        placeholder=placeholder, tooltip=getattr(type(studio), name).help, continuous_update=False
    )
    ipywidgets.dlink((studio, name), (control, "value"))
    enter = enter or functools.partial(setattr, studio, name)

    def commit(change: Any) -> None:
        studio._guarded(enter)(change.new)
        control.value = getattr(studio, name)  # The trait may have spelt it otherwise.

    control.observe(commit, "value")
    return control


def top_bar(studio: "Studio") -> ipywidgets.Box:
    """The choice of page, the folder, and Upload."""
    folder = field(
        studio, "folder", "Choose a folder of images, or type its path…", studio._pick_folder
    )
    folder.options = studio._nearby
    pages = controls.choice(studio, "page", {"Outline": "outline", "Review": "review"})
    return box("sw-bar", pages, folder, studio._transfer)


class OutlinePage:
    """The folder's images, the editor, and the choices for fitting."""

    def __init__(self, studio: "Studio") -> None:
        action = studio._action
        self.strip = Gallery(2, 4, lambda name: studio._session.image_card(name), label="Images")
        self.strip.canvas.on_select(studio._guarded(studio._choose))
        masks = field(studio, "masks", "Load masks from a folder…")
        masks.options = studio._nearby
        self._label = field(studio, "label", "Class (optional)")
        self._name, self._count = note().add_class("sw-strong"), note()
        self._size = field(studio, "pixel_size", "")
        units = controls.choice(studio, "unit", {"mm": "mm", "µm": "um"})
        how_to = note()
        ipywidgets.dlink(
            (studio._editor.canvas, "tool"), (how_to, "value"), lambda t: _HOW_TO[t] + _ZOOMING
        )
        tips = [tip for _, tip in _PRIORS.values()]
        priors = {label: value for label, (value, _) in _PRIORS.items()}
        self._start = action("", "Learn from the examples, and segment", studio.segment, True)
        self._remove = action(
            "Remove", "Take this image out of the uploads", studio._moving_on(studio.remove_image)
        )
        self.box = box(
            "sw-page",
            self.strip.add_class("sw-strip"),
            stage(studio._editor.canvas),
            sidebar(
                section(
                    "Image",
                    self._name,
                    self._label,
                    row(self._size, units).add_class("sw-size"),
                    row(
                        action("Previous", "The image before", lambda: studio._step(-1)),
                        action("Next", "The image after", lambda: studio._step(1)),
                        self._remove,
                    ),
                ),
                section("Examples", self._count, masks),
                section(
                    "Shape prior",
                    controls.choice(studio, "prior", priors, tips),
                    beside=controls.toggle(studio, "tune", "Tune"),
                ),
                box("sw-foot", how_to, row(self._start)),
            ),
        )

    def draw(self, session: Session, name: str) -> None:
        """Show a session, at one of its images."""
        count, total = len(session.outlined), len(session.project.names)
        self.strip.show(session.project, session.project.names, name)
        self._name.value = name
        size = session.pixel_size(name)
        stated = size and f"{size.height:.3g} × {size.width:.3g} {size.symbol} pixels"
        self._size.placeholder = stated or "Pixel size (optional)"
        set_visible(self._remove, uploads.is_set(session.project.folder))
        self._label.options = sorted(set(session.labels.values()))
        advice = "Every stroke is saved."
        if count < 5:
            advice = "Aim for five to ten varied ones. " + advice
        self._count.value = f"{count} of {total} outlined. {advice}"
        self._start.description = f"Segment all {total}" if total > 1 else "Segment"


class ReviewPage:
    """The results, least trustworthy first, and what can be done with one or with all."""

    def __init__(self, studio: "Studio") -> None:
        action = studio._action
        self.gallery = Gallery(
            5,
            3,
            lambda name: studio._session.result_card(name),
            label="Results, least trustworthy first",
            hint="Outline a few images, then press Segment all.",
        )
        self.gallery.canvas.on_select(studio._guarded(studio._choose))
        self._preview = Canvas(label="The chosen result")
        self._shown = ""
        self._details, self._summary = note(), note()
        self._label = field(studio, "label", "Class (optional)")
        self._accept = action(
            "Accept", "Make this result an example", studio._moving_on(studio.accept)
        )
        self._undo = action("Undo", "Take back the last change (Ctrl+Z)", studio.undo)
        self._redo = action("Redo", "Make it again (Ctrl+Shift+Z)", studio.redo)
        self._revert = action("Revert", "Drop your outline for the model's result", studio.revert)
        history = [self._undo.add_class("sw-undo"), self._redo.add_class("sw-redo"), self._revert]
        self.gallery.pager.children += (box("sw-history", *history),)
        self._refit = action(
            "Refit", "Learn from the examples, and segment every image", studio.segment
        )
        verdicts = row(
            self._accept,
            action("Correct", "Mend or redraw this outline", studio._correct),
            action(
                "No object",
                "Record that this image has no object",
                studio._moving_on(studio.reject),
            ),
        )
        exports = row(
            action("Export", "Write the table, masks and outlines", studio.export, True),
            action(
                "Download",
                "Export, and save it all as a ZIP file",
                lambda: studio.export(download=True),
            ),
        )
        explorers = row(
            action("Contour explorer", "Try other weights or another start", studio.explore),
            action("Sample explorer", "See every plausible answer", lambda: studio.explore(True)),
        )
        self._needing_a_run = [*explorers.children, *exports.children]
        self.box = box(
            "sw-page",
            self.gallery,
            sidebar(
                self._preview,
                box("sw-stack", self._details, self._label, verdicts, explorers),
                section("Model", self._summary, beside=self._refit),
                exports,
            ),
        ).add_class("sw-review")

    def draw(self, session: Session, name: str, settings: dict) -> None:
        """Show a session, with one of its results chosen."""
        self.gallery.show(session.project, session.ranked(), name)
        if self._shown != session.project.subject(name):
            self._shown = session.project.subject(name)
            try:
                self._preview.set_backdrop([scene.picture(session.project.image(name), 1024)])
            except (ValueError, OSError):  # The details give the reason.
                self._preview.set_backdrop([])
        card, outcome = session.result_card(name), session.outcome(name)
        found = outcome is not None and outcome.status in (FOUND, UNFAMILIAR)
        trust = f"Confidence {outcome.confidence:.2f}" if outcome and found else scene.BLANK
        lines = scene.lines(card.outlines, card.color)
        self._preview.show(
            [
                scene.Panel(
                    [lines, *scene.scale_bar(session.pixel_size(name))], title=name, caption=trust
                )
            ]
        )
        self._details.value = session.details(name)
        self._label.options = sorted(set(session.labels.values()))
        set_visible(self._label, bool(session.labels and card.outlines))
        self._accept.disabled = not card.outlines
        self._undo.disabled, self._redo.disabled = not session.edits.done, not session.edits.undone
        self._revert.disabled = name not in session.outlined or session.proposal(name) is None
        self._summary.value = _summary(session, settings)
        self._refit.description = "Refit" if session.run else "Segment all"
        for control in self._needing_a_run:
            control.disabled = session.run is None


def _summary(session: Session, settings: dict) -> str:
    """What the model is, or why it should be fitted again."""
    if session.run is None:
        return "No model yet."
    if edited := session.edited:
        return f"Refit to learn from {listing(edited, 2)}."
    if outdated := session.outdated:
        return f"The results of {listing(outdated, 2)} are from the model before. Refit to go on."
    if session.run.settings not in ({}, settings):
        return "Refit to use the shape prior that you have chosen."
    return f"{session.run.summary} {describe_lookalikes(session.labels.values())}".strip()


class ExplorePage:
    """An explorer, and the ways out of it."""

    def __init__(self, studio: "Studio") -> None:
        action = studio._action
        self.nest = box("sw-nest")
        bar = box(
            "sw-bar",
            action("‹ Back", "Return to the results", lambda: setattr(studio, "page", "review")),
            note("Move the sliders or paint on the image until the result is right."),
            action(
                "Accept as example",
                "Save this result as an example",
                studio._moving_on(studio.accept),
                True,
            ),
        )
        self.box = box("sw-explore", bar, self.nest)
