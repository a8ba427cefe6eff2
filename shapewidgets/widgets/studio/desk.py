"""The part of the Studio that makes examples of images."""

import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike
from traitlets import Enum, Unicode

from ...geometry.masks import as_region, is_outline
from ...pipeline.exports import pixels_of
from ...pipeline.many import OBJECTS
from ...pipeline.outcome import Outcome
from ..display.strokes import Stroke
from ..frame.layout import note
from ..frame.runner import SCREEN
from . import crowd, places
from .annotations import Annotation
from .assistant import Assistant
from .base import Base
from .editor import Editor


class Desk(Base):
    """The image on show, its editor, and the model's help. A subclass lays these out, and draws."""

    page = Enum(["outline", "review", "explore"], "outline", help="Draw examples, or see results.")
    image = Unicode(help="The name of the image on show.")
    label = Unicode(help="The class of this image. It carries over to the next that you outline.")
    objects = Enum(OBJECTS, "auto", help="Whether an image has one object, or many.")

    _kept: tuple[str, ...] = ("page", "image", "objects")

    def __init__(self, title: str, **traits: Any) -> None:
        super().__init__(title, **traits)
        self._news = note()
        self._assistant = Assistant(
            self._guarded(self._draw), lambda text: setattr(self._news, "value", text)
        )
        self._editor = Editor(self._save, self._assistant)
        self._editor.canvas.on_stroke(self._guarded(self._take_stroke))
        self._editor.canvas.on_action(self._guarded(self._act))

    def outline(self, shape: ArrayLike) -> None:
        """Make a mask, a label image or an outline the example for the image on show."""
        with SCREEN:
            self._editor.flush()
            pixels = as_region(shape, self._open_editor(), allow_blank=True)
            if not is_outline(shape) and len(np.unique(np.asarray(shape)[pixels])) > 1:
                pixels = crowd.numbered(np.asarray(shape))
            self._save(self.image, Annotation.of(pixels))

    def undo(self) -> None:
        """Take back the latest change to any image's outline or class, and show that image."""
        self._step_back(True)

    def redo(self) -> None:
        """Make again the change that was last undone."""
        self._step_back(False)

    def _rescan(self) -> None:
        session, project = self._session, self._session.project
        self._editor.flush()
        if project.rescan():
            session.reload()
            self._renew_result()
            self._say(project.summary + " Refit to include any that are new." * session.begun)
            if self.image not in project.sources:
                self.image = project.names[0]
            self._refresh()

    @traitlets.validate("image")
    def _check_image(self, proposal: Any) -> str:
        project = self._session.project
        if proposal.value not in project.sources:
            raise ValueError(f"There is no image {proposal.value!r} in {project.folder}.")
        self._editor.flush()
        return proposal.value

    def _on_image(self) -> None:
        if self._header.state == "error":
            self._say("")
        if self.page == "explore":
            self.page = "review"
        if self._session.project.has_changed(self.image):
            self._rescan()
        self._session.reload(self.image)
        self._refresh()

    def _on_objects(self) -> None:
        self._editor.flush()
        self._session.objects = self.objects
        self._renew_result()
        self._draw()

    def _refresh(self) -> None:
        """Show the image's class, if it has one, and draw."""
        if (label := self._session.label(self.image)) is not None:
            self._set_quietly(label=label)
        self._draw()

    def _offered(self) -> Outcome | None:
        """The model's outcome for the image on show, if it has an object: a run's, or an offer."""
        outcome = self._session.proposal(self.image) or self._assistant.offer
        return outcome if outcome and outcome.contours else None

    def _open_editor(self) -> tuple:
        session, name = self._session, self.image
        self._assist()
        if name in session.outlined:
            skipped = session.skipped(name)
            proposal = skipped.label_image if skipped else None
        else:
            offered = self._offered()
            proposal = None if offered is None else pixels_of(offered)
        self._editor.pixel_size, self._editor.many = session.pixel_size(name), session.many
        return self._editor.open(session.project, name, proposal)

    def _assist(self) -> None:
        """Have the assistant follow the image on show."""
        raise NotImplementedError

    def _step(self, step: int) -> None:
        names = self._session.project.names
        self.image = names[(names.index(self.image) + step) % len(names)]

    def _take_stroke(self, stroke: Stroke) -> None:
        """Draw on the image that the user saw, even if the click on Next arrived first."""
        if stroke.subject == self._editor.canvas.subject:
            self._editor.stroke(stroke)
            return
        project, shown = self._session.project, self.image
        for name in project.names:
            if project.subject(name) == stroke.subject:
                self.image = name
                self._open_editor()
                self._editor.stroke(stroke)
                self.image = shown

    def _act(self, action: str) -> None:
        """Carry out a button of the editor."""
        if action != "clear":
            self._step_back(action == "undo", self.image)
        elif (outcome := self._session.outcome(self.image) or self._offered()) and outcome.contours:
            self.outline(np.zeros_like(outcome.mask))

    def _step_back(self, back: bool, only: str | None = None) -> None:
        with SCREEN:
            self._editor.flush()
            if name := self._session.edits.step(back, only):
                self._session.reload(name)
                self.image = name
                self._note_edit(name, f"{'Undid' if back else 'Redid'} a change to {name}.")

    @traitlets.validate("label")
    def _check_label(self, proposal: Any) -> str:
        label = unicodedata.normalize("NFC", " ".join(proposal.value.split()))
        return proposal.value if self._quiet else self._session.spelling(label, self.image)

    def _on_label(self) -> None:
        """Give an example its class. A result whose class is corrected becomes an example."""
        self._editor.flush()
        session, name = self._session, self.image
        if saved := session.project.annotation(name):
            if saved.numbers and saved.label != self.label:
                self._annotate(name, replace(saved, label=self.label))
        elif self.label and (proposal := session.proposal(name)) and proposal.contours:
            self._save(name, Annotation.of(pixels_of(proposal), from_result=True))

    def _save(self, name: str, annotation: Annotation) -> None:
        """Save under the class on show. A blank overrules a result, which would take its place."""
        if annotation.numbers or self._session.proposal(name):
            self._annotate(name, replace(annotation, label=self.label * bool(annotation.numbers)))
        else:
            self._assistant.decline()
            if name in self._session.project.outlined():
                self._annotate(name, None)
            else:
                self._draw()

    def _annotate(self, name: str, annotation: Annotation | None) -> None:
        self._session.edits.make(name, annotation)
        news = f"Saved in {places.shorten(self._session.project.annotations.masks)}"
        if annotation is None:
            news = f"Removed your outline of {name}."
        elif not annotation.numbers:
            news = f"Saved {name} as having no object."
        self._note_edit(name, news)

    def _note_edit(self, name: str, news: str) -> None:
        self._session.reload(name)
        if not self._runner.busy:
            self._say(news)
        self._renew_result()
        self._refresh()
        self._keep()
