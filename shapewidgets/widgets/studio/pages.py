"""The Studio's pages: their controls, and how they are laid out."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import ipywidgets

from ...pipeline.outcome import FOUND, UNFAMILIAR
from ...plots import palette
from ..display import scene
from ..display.canvas import Canvas
from ..display.strokes import Tool
from ..frame import controls
from ..frame.layout import box, note, row, section, set_visible, sidebar, stage
from . import cards, uploads
from .gallery import Gallery
from .session import Session

if TYPE_CHECKING:
    from .studio import Studio

_HOW_TO = {
    "polygon": "Click round the object, and on the first corner to finish.",
    "freehand": "Drag once round the object.",
    "brush": "Paint to add to the outline.",
    "eraser": "Paint to take from the outline.",
    "inside": "Click on the object, or on a part that the outline misses.",
    "outside": "Click on a part that the outline should leave out.",
    "pan": "Drag to move. With any tool, Shift and a drag pan, and Ctrl and the wheel zoom.",
}
_HOW_TO_AMONG_MANY = _HOW_TO | {
    "polygon": "Click round each object. You need not outline them all.",
    "freehand": "Drag once round each object. You need not outline them all.",
    "brush": "Paint from an object to add to it, or elsewhere to make one.",
    "eraser": "Paint to take from objects. Cut through one to split it.",
    "inside": "Click on an object to add it. To split one, click on each part.",
    "outside": "Click on an object to remove it.",
}
_OBJECTS = {
    "Auto": ("auto", "Tell from the examples whether an image has one object or many"),
    "One object": ("one", "One object in each image, which may be in pieces"),
    "Many": ("many", "Many objects in each image, with a row for each"),
}
_CHOOSE = Tool("choose", "point", "Choose", "Click one of the objects")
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


def _choice(studio: "Studio", name: str, options: dict[str, tuple[str, str]]) -> ipywidgets.Widget:
    """A row of buttons, from each one's value and tooltip."""
    values = {label: value for label, (value, _) in options.items()}
    return controls.choice(studio, name, values, [tip for _, tip in options.values()])


def top_bar(studio: "Studio") -> ipywidgets.Box:
    """The choice of page, the folder, how many objects its images have, and Upload."""
    folder = field(
        studio, "folder", "Choose a folder of images, or type its path…", studio._pick_folder
    )
    folder.options = studio._nearby
    pages = controls.choice(studio, "page", {"Outline": "outline", "Review": "review"})
    objects = _choice(studio, "objects", _OBJECTS).add_class("sw-objects")
    return box("sw-bar", pages, folder, objects, studio._transfer)


class OutlinePage:
    """The folder's images, the editor, and the choices for fitting."""

    def __init__(self, studio: "Studio") -> None:
        action = studio._action
        self.strip = Gallery(
            2, 4, lambda name: cards.image_card(studio._session, name), label="Images"
        )
        self.strip.canvas.on_select(studio._guarded(studio._choose))
        masks = field(studio, "masks", "Load masks from a folder…")
        masks.options = studio._nearby
        self._label = field(studio, "label", "Class (optional)")
        self._name, self._count = note().add_class("sw-strong"), note()
        self._size = field(studio, "pixel_size", "")
        units = controls.choice(studio, "unit", {"mm": "mm", "µm": "um"})
        self._how_to, self._canvas, self._many = note(), studio._editor.canvas, False
        self._canvas.observe(self._explain_tool, "tool")
        self._accept = action(
            "Accept", "Make this outline an example, and go on", studio._moving_on(studio.accept)
        ).add_class("sw-accept")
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
                        self._accept,
                        self._remove,
                    ),
                ),
                section("Examples", self._count, studio._news, masks),
                section(
                    "Shape prior",
                    _choice(studio, "prior", _PRIORS),
                    beside=controls.toggle(studio, "tune", "Tune"),
                ),
                box("sw-foot", self._how_to, row(self._start)),
            ),
        )

    def draw(self, session: Session, name: str, proposing: bool) -> None:
        """Show a session, at one of its images."""
        self._many = session.many
        self._explain_tool()
        self._accept.disabled = not (proposing or (session.run and name in session.outlined))
        count, total = len(session.outlined), len(session.project.names)
        self.strip.show(session.project, session.project.names, name)
        self._name.value = name
        size = session.pixel_size(name)
        stated = size and f"{size.height:.3g} × {size.width:.3g} {size.symbol} pixels"
        self._size.placeholder = stated or "Pixel size (optional)"
        set_visible(self._remove, uploads.is_set(session.project.folder))
        self._label.options = sorted(set(session.labels.values()))
        advice = "Every stroke is saved."
        if count < 5 and not session.many:
            advice = "Aim for five to ten varied ones. " + advice
        outcome = session.outcome(name) if name in session.outlined else None
        here = f", with {cards.count(outcome)} here" if outcome and outcome.objects else ""
        self._count.value = f"{count} of {total} outlined{here}. {advice}"
        self._start.description = f"Segment all {total}" if total > 1 else "Segment"

    def _explain_tool(self, _: Any = None) -> None:
        self._how_to.value = (_HOW_TO_AMONG_MANY if self._many else _HOW_TO)[self._canvas.tool]


class ReviewPage:
    """The results, least trustworthy first, and what can be done with one or with all."""

    def __init__(self, studio: "Studio") -> None:
        action = studio._action
        self.gallery = Gallery(
            5,
            3,
            lambda name: cards.result_card(studio._session, name),
            label="Results, least trustworthy first",
            hint="Outline a few images, then press Segment all.",
        )
        self.gallery.canvas.on_select(studio._guarded(studio._choose))
        self._preview = Canvas([_CHOOSE], label="The chosen result").add_class("sw-preview")
        self._preview.on_stroke(studio._guarded(studio._choose_object))
        self._cautions = note().add_class("sw-caution")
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
        self._reliability = action(
            "Reliability", "See how the bounds held on held-out examples", studio.show_reliability
        )
        self._reject = action(
            "No object", "Record that this image has no object", studio._moving_on(studio.reject)
        )
        self._remove = action(
            "Remove object", "Take the chosen object out", studio._moving_on(studio.remove_object)
        )
        correct = action("Correct", "Mend or redraw this outline", studio._correct)
        verdicts = row(self._accept, correct, self._reject, self._remove)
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
                section(
                    "Model",
                    self._cautions,
                    self._summary,
                    beside=row(self._reliability, self._refit),
                ),
                exports,
            ),
        ).add_class("sw-review")

    def draw(self, session: Session, name: str, number: int | None, settings: dict) -> None:
        """Show a session, with one of its results chosen, and perhaps one object of that."""
        self.gallery.show(session.project, session.ranked(), name)
        if self._shown != session.project.subject(name):
            self._shown = session.project.subject(name)
            try:
                self._preview.set_backdrop([scene.picture(session.project.image(name), 1024)])
            except (ValueError, OSError):  # The details give the reason.
                self._preview.set_backdrop([])
        card, outcome = cards.result_card(session, name), session.outcome(name)
        found = outcome is not None and outcome.status in (FOUND, UNFAMILIAR)
        trust = f"Confidence {outcome.confidence:.2f}" if outcome and found else scene.BLANK
        objects = outcome.objects if outcome else None
        layers = card.layers(1.2 if objects else 2)
        if objects and number:
            layers.append(scene.lines(objects[number - 1].contours, palette.START, fill=0.3))
        layers += scene.scale_bar(session.pixel_size(name))
        self._preview.show([scene.Panel(layers, title=name, caption=trust)])
        self._details.value = cards.details(session, name, number)
        set_visible(self._reject, number is None)
        set_visible(self._remove, number is not None)
        self._label.options = sorted(set(session.labels.values()))
        set_visible(self._label, bool(session.labels and card.outlines))
        self._accept.disabled = not card.outlines
        self._undo.disabled, self._redo.disabled = not session.edits.done, not session.edits.undone
        self._revert.disabled = name not in session.outlined or session.proposal(name) is None
        self._summary.value = cards.model_summary(session, settings)
        self._cautions.value = " ".join(session.run.cautions) if session.run else ""
        set_visible(self._cautions, bool(self._cautions.value))
        set_visible(self._reliability, bool(session.run and session.run.model.reliability))
        self._refit.description = "Refit" if session.run else "Segment all"
        for control in self._needing_a_run:
            control.disabled = session.run is None


class ExplorePage:
    """An explorer or the reliability plot, and the ways out of it."""

    def __init__(self, studio: "Studio") -> None:
        action = studio._action
        self.nest, self._advice = box("sw-nest"), note()
        back = action("‹ Back", "Return to the results", lambda: setattr(studio, "page", "review"))
        accept = studio._moving_on(studio.accept)
        self._accept = action("Accept as example", "Save this result as an example", accept, True)
        self.box = box("sw-explore", box("sw-bar", back, self._advice, self._accept), self.nest)

    def draw(self, exploring: bool) -> None:
        """Say what is on show."""
        set_visible(self._accept, exploring)
        self._advice.value = (
            "Move the sliders or paint on the image until the result is right."
            if exploring
            else "On held-out examples. The first two plots should lie near the diagonal, and in "
            "the third, nine intervals of ten should cross the line."
        )
