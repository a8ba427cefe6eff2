"""The half of the Studio that opens a folder and makes examples of its images."""

import functools
import os
import time
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike
from traitlets import CUnicode, Enum, Unicode

from ...geometry.masks import as_region
from ...io.access import FilePath
from ...io.pairing import list_masks
from ...io.units import UNITS
from ..display.strokes import Stroke
from ..frame import controls
from ..frame.app import App
from ..frame.runner import SCREEN
from . import jobs, places, uploads
from .annotations import Annotation
from .editor import Editor
from .project import Practice, Project
from .session import Session
from .transfer import Transfer
from .typed import typed_path, typed_size
from .watch import Watch

# A press that comes within this many seconds of the last is the second half of a double click.
_DOUBLE_CLICK = 0.5


class Desk(App):
    """A folder, the image on show, and its editor. A subclass lays these out, and draws.

    A change to the trait ``name`` calls ``_on_name``, and an error there shows in the header.
    """

    folder = CUnicode(help="The folder of images. Choose one, or type its path and press Enter.")
    masks = CUnicode(help="A folder of masks or outlines to copy in, named after their images.")
    page = Enum(["outline", "review", "explore"], "outline", help="Draw examples, or see results.")
    image = Unicode(help="The name of the image on show.")
    label = Unicode(help="The class of this image. It carries over to the next that you outline.")

    pixel_size = traitlets.Any(
        "", help="The side of a pixel, or height × width, in place of what the files state."
    )
    unit = Enum(UNITS, "mm", help="The unit of the pixel size, and of the table.")

    _session: Session
    _watch: Watch | None = None
    _filling: Path | None = None  # The set that files are being uploaded to.
    _quiet = True
    _moved_on_at = -np.inf
    # The traits that are saved with a folder's work.
    _kept: tuple[str, ...] = ("page", "image", "pixel_size", "unit")
    # While masks are being loaded, what has been asked for since. Otherwise None.
    _after_loading: list[Callable[[], None]] | None = None

    def __init__(self, title: str, **traits: Any) -> None:
        super().__init__(title, **traits)
        self._editor = Editor(self._save_mask)
        self._editor.canvas.on_stroke(self._guarded(self._take_stroke))
        self._editor.canvas.on_action(self._guarded(self._act))
        self._transfer = Transfer(self._guarded(self._take_upload))
        self._nearby = places.nearby_folders(Path.cwd())

    def outline(self, shape: ArrayLike) -> None:
        """Make a mask or an outline the example for the image on show, as drawing it would."""
        with SCREEN:
            self._editor.flush()
            size = self._open_editor()
            self._save_mask(self.image, as_region(shape, size, allow_blank=True))

    def undo(self) -> None:
        """Take back the latest change to any image's outline or class, and show that image."""
        self._step_back(True)

    def redo(self) -> None:
        """Make again the change that was last undone."""
        self._step_back(False)

    def remove_image(self) -> None:
        """Take the image on show out of a set of uploads."""
        with SCREEN:
            project, name = self._session.project, self.image
            self._editor.close()
            uploads.remove(project, name)
            if len(project.names) == 1:
                self.folder = ""
            else:
                self._step(1 if name != project.names[-1] else -1)
                self._rescan()
            self._say(f"Moved {name} to {places.shorten(project.workspace / 'removed')}")

    def close(self) -> None:
        """Save any unfinished stroke, stop work and leave the page."""
        if self.comm is not None:
            self._guarded(self._leave)()
        if self._watch is not None:
            self._watch.close()
        super().close()

    def _draw(self) -> None:
        """Bring the page on show up to date."""
        raise NotImplementedError

    def _begin(self, folder: FilePath | None, given: dict[str, Any]) -> None:
        """Open the first folder, once the subclass has laid itself out."""
        self._quiet = False
        self._set_quietly(folder=os.fspath(folder or places.last_opened() or ""))
        try:
            session = Session(self._named_project())
        except (ValueError, OSError) as error:
            self._open(Session(Practice()), given)
            self._runner.fail(error)
        else:
            self._guarded(self._open)(session, given)

    def _run(self, *job: Any, **callbacks: Any) -> None:
        self._after_loading = None
        super()._run(*job, **callbacks)

    def _guarded(self, work: Callable[..., Any]) -> Callable[..., Any]:
        return self._showing_errors()(work)

    def _action(
        self, label: str, tooltip: str, work: Callable[[], Any], primary: bool = False
    ) -> Any:
        return controls.button(label, tooltip, self._guarded(work), primary)

    def _moving_on(self, work: Callable[[], Any]) -> Callable[[], None]:
        """For a button that brings up the next image, which a double click must not decide."""

        @functools.wraps(work)
        def press() -> None:
            if time.monotonic() > self._moved_on_at + _DOUBLE_CLICK:
                work()
                self._moved_on_at = time.monotonic()

        return press

    def _set_quietly(self, **values: Any) -> None:
        quiet, self._quiet = self._quiet, True
        try:
            for name, value in values.items():
                setattr(self, name, value)
        finally:
            self._quiet = quiet

    @traitlets.observe(traitlets.All)
    def _react(self, change: Any) -> None:
        if not self._quiet and (reaction := getattr(self, f"_on_{change.name}", None)):
            self._guarded(reaction)()
            if change.name in self._kept:
                self._guarded(self._keep)()

    def _keep(self) -> None:
        self._session.project.keep(**{name: getattr(self, name) for name in self._kept})

    def _leave(self) -> None:
        """Save all that there is to save of the open folder."""
        if hasattr(self, "_session"):
            self._editor.close()
            self._session.keep_run()

    # The folder

    def _named_project(self) -> Project:
        return Project(typed_path(self.folder)) if self.folder.strip() else Practice()

    def _on_folder(self) -> None:
        try:
            session = Session(self._named_project())
        except (ValueError, OSError) as error:
            self._runner.fail(error)
        else:
            self._open(session)

    def _pick_folder(self, folder: str) -> None:
        """Open a folder that was chosen in the browser, and come back to it next time."""
        if folder != self.folder:
            self.folder = folder
            places.remember(self._session.project.path)

    def _take_upload(self, name: str, content: bytes, fresh: bool, last: bool) -> None:
        """Add a file to the open set of uploads, or else to a new one."""
        if fresh or self._filling is None:
            folder = self._session.project.folder
            self._filling = folder if uploads.is_set(folder) and not fresh else uploads.new_set()
        folder, self._filling = self._filling, None if last else self._filling
        uploads.keep(folder, name, content)
        if last:
            self._leave()
            self._open(Session(Project(folder)))
            self._set_quietly(folder=places.shorten(folder))
            places.remember(self._session.project.path)
            if list_masks(folder, folder):
                self.masks = self.folder

    def _open(self, session: Session, given: Mapping[str, Any] | None = None) -> None:
        """Show a folder as it was left, but for any settings that are given."""
        self._runner.close()
        self._leave()
        self._session, project = session, session.project
        if self._watch is not None:
            self._watch.close()
        self._watch = Watch(project.folder, self._notice_files)
        self._transfer.adding = uploads.is_set(project.folder)
        kept = {name: value for name, value in project.settings().items() if name in self._kept}
        kept.setdefault("pixel_size", "")  # Another folder's would be wrong here.
        image, page = kept.pop("image", None), kept.pop("page", "review")
        if session.run is None:
            page = "outline"
        if image not in project.sources or (session.run is None and image in session.outlined):
            waiting = [name for name in project.names if name not in session.outlined]
            image = [*session.to_review(), *waiting, *project.names][0]
        page = "outline" if page == "outline" else "review"
        self._set_quietly(**{**kept, **(given or {})}, masks="", label="", image=image, page=page)
        self._calibrate()
        self.set_trait("result", session.batch() if session.run else None)
        self._say(project.summary + session.notice)
        self._on_image()
        self._keep()

    def _notice_files(self) -> bool:
        """Follow the folder, unless work on it is in hand; return whether that was done."""
        free = not self._runner.busy and self.page != "explore"
        if free:
            self._guarded(self._rescan)()
        return free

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

    # Units

    @traitlets.validate("pixel_size")
    def _check_pixel_size(self, proposal: Any) -> str:
        size = typed_size(proposal.value, self.unit)
        return " × ".join(f"{side:.12g}" for side in dict.fromkeys(size[:2])) if size else ""

    def _on_pixel_size(self) -> None:
        self._calibrate()
        self._renew_result()
        if self._header.state == "error":
            self._say("")
        self._draw()

    _on_unit = _on_pixel_size

    def _calibrate(self) -> None:
        self._session.given_size = typed_size(self.pixel_size, self.unit)
        self._session.unit = self.unit

    # Images and their examples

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

    def _refresh(self) -> None:
        """Show the image's class, if it has one, and draw."""
        if (label := self._session.label(self.image)) is not None:
            self._set_quietly(label=label)
        self._draw()

    def _open_editor(self) -> tuple:
        proposal = self._session.proposal(self.image)
        offer = proposal.mask if proposal and proposal.contours else None
        self._editor.pixel_size = self._session.pixel_size(self.image)
        return self._editor.open(self._session.project, self.image, offer)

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
        elif (outcome := self._session.outcome(self.image)) and outcome.contours:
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
            if saved.mask.any() and saved.label != self.label:
                self._annotate(name, replace(saved, label=self.label))
        elif self.label and (proposal := session.proposal(name)) and proposal.contours:
            self._save_mask(name, proposal.mask, from_result=True)

    def _on_masks(self) -> None:
        if self.masks.strip():
            steps = jobs.load_masks(self._session.project, typed_path(self.masks))
            self._run(steps, self._say, self._loaded_masks)
            self._after_loading = []

    def _loaded_masks(self, _: str) -> None:
        self._session.reload()
        self._renew_result()
        waiting, self._after_loading = self._after_loading or [], None
        self._guarded(self._on_image)()
        for work in waiting:
            work()

    def _save_mask(self, name: str, mask: np.ndarray, from_result: bool = False) -> None:
        """Save a mask. A blank one overrules a result, which would otherwise take its place."""
        if mask.any() or self._session.proposal(name):
            self._annotate(name, Annotation.of(mask, self.label, from_result))
        elif name in self._session.project.outlined():
            self._annotate(name, None)

    def _annotate(self, name: str, annotation: Annotation | None) -> None:
        self._session.edits.make(name, annotation)
        news = f"Saved in {places.shorten(self._session.project.annotations.masks)}"
        if annotation is None:
            news = f"Removed your outline of {name}."
        elif not annotation.mask.any():
            news = f"Saved {name} as having no object."
        self._note_edit(name, news)

    def _note_edit(self, name: str, news: str) -> None:
        self._session.reload(name)
        if not self._runner.busy:
            self._say(news)
        self._renew_result()
        self._refresh()
        self._keep()

    def _renew_result(self) -> None:
        if self.result is not None:
            self.set_trait("result", self._session.batch())
