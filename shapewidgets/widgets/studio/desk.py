"""The half of the Studio that opens a folder and makes examples of its images."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import traitlets
from numpy.typing import ArrayLike
from traitlets import CUnicode, Enum, Unicode

from ...geometry.masks import as_region
from ...io.access import FilePath
from ...io.pairing import list_masks
from ..display.strokes import Stroke
from ..frame import controls
from ..frame.app import App
from ..frame.runner import SCREEN
from . import places
from .editor import Editor
from .project import Practice, Project
from .session import Session
from .transfer import Transfer, keep_upload
from .watch import Watch


class Desk(App):
    """A folder, the image on show, and its editor. A subclass lays these out, and draws.

    A change to the trait ``name`` calls ``_on_name``, and an error there shows in the header.
    """

    folder = CUnicode(help="The folder of images. Choose one, or type its path and press Enter.")
    masks = CUnicode(help="A folder of masks or outlines to copy in, named after their images.")
    page = Enum(["outline", "review", "explore"], "outline", help="Draw examples, or see results.")
    image = Unicode(help="The name of the image on show.")
    label = Unicode(help="The class of this example. It carries over to the next that you outline.")

    _session: Session
    _watch: Watch | None = None
    _quiet = True
    # While masks are being loaded, what has been asked for since. Otherwise None.
    _after_loading: list[Callable[[], None]] | None = None

    def __init__(self, title: str, **traits: Any) -> None:
        super().__init__(title, **traits)
        self._editor = Editor(self._saved)
        self._editor.canvas.on_stroke(self._guarded(self._take_stroke))
        self._editor.canvas.on_action(self._guarded(self._editor.act))
        self._transfer = Transfer(self._guarded(self._take_upload))
        self._nearby = places.nearby_folders(Path.cwd())

    def outline(self, shape: ArrayLike) -> None:
        """Make a mask or an outline the example for the image on show, as drawing it would."""
        with SCREEN:
            size = self._editor.open(self._session.project, self.image)
            self._editor.replace(as_region(shape, size, allow_blank=True))

    def close(self) -> None:
        """Save any unfinished stroke, stop work and leave the page."""
        if self.comm is not None:
            self._guarded(self._editor.flush)()
        if self._watch is not None:
            self._watch.close()
        super().close()

    def _draw(self) -> None:
        """Bring the page on show up to date."""
        raise NotImplementedError

    def _begin(self, folder: FilePath | None) -> None:
        """Open the first folder, once the subclass has laid itself out."""
        self._quiet = False
        self._set_quietly(folder=os.fspath(folder or places.last_opened() or ""))
        try:
            project = self._named_project()
        except (ValueError, OSError) as error:
            self._open(Practice())
            self._runner.fail(error)
        else:
            self._guarded(self._open)(project)

    def _run(self, *job: Any, **callbacks: Any) -> None:
        self._after_loading = None
        super()._run(*job, **callbacks)

    def _guarded(self, work: Callable[..., Any]) -> Callable[..., Any]:
        return self._showing_errors()(work)

    def _action(
        self, label: str, tooltip: str, work: Callable[[], Any], primary: bool = False
    ) -> Any:
        return controls.button(label, tooltip, self._guarded(work), primary)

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

    # The folder

    def _named_project(self) -> Project:
        return Project(_typed_path(self.folder)) if self.folder.strip() else Practice()

    def _on_folder(self) -> None:
        try:
            project = self._named_project()
        except (ValueError, OSError) as error:
            self._runner.fail(error)
        else:
            self._open(project)

    def _pick_folder(self, folder: str) -> None:
        """Open a folder that was chosen in the browser, and come back to it next time."""
        if folder != self.folder:
            self.folder = folder
            places.remember(self._session.project.folder)

    def _take_upload(self, name: str, content: bytes, last: bool) -> None:
        keep_upload(places.UPLOADS, name, content)
        if last:
            self._open(Project(places.UPLOADS))
            self._set_quietly(folder=str(places.UPLOADS))
            places.remember(self._session.project.folder)
            if list_masks(places.UPLOADS, places.UPLOADS):
                self.masks = str(places.UPLOADS)

    def _open(self, project: Project) -> None:
        self._editor.close()
        self._runner.close()
        self._session = session = Session(project)
        if self._watch is not None:
            self._watch.close()
        self._watch = Watch(project.folder, self._notice_files)
        self.set_trait("result", None)
        first = next((name for name in project.names if name not in session.outlined), None)
        self._set_quietly(masks="", label="", image=first or project.names[0])
        self._say(project.summary)
        self.page = "outline"
        self._on_image()

    def _notice_files(self) -> bool:
        """Follow the folder, unless work on it is in hand; return whether that was done."""
        free = not self._runner.busy and self.page != "explore"
        if free:
            self._guarded(self._rescan)()
        return free

    def _rescan(self) -> None:
        session, project = self._session, self._session.project
        if project.rescan():
            session.reload()
            self._renew_result()
            self._say(project.summary + ". Refit to include any that are new." * session.begun)
            if self.image not in project.sources:
                self.image = project.names[0]
            self._draw()

    # Images and their examples

    @traitlets.validate("image")
    def _check_image(self, proposal: Any) -> str:
        project = self._session.project
        if proposal.value not in project.sources:
            raise ValueError(f"There is no image {proposal.value!r} in {project.folder}.")
        self._editor.flush()
        return proposal.value

    def _on_image(self) -> None:
        session, name = self._session, self.image
        guess = getattr(session.proposal(name), "label", None) or self.label
        self._set_quietly(label=session.labels.get(name, "" if name in session.outlined else guess))
        if self._header.state == "error":
            self._say("")
        if self.page == "explore":
            self.page = "review"
        self._draw()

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
                self._editor.open(project, name)
                self._editor.stroke(stroke)
                self.image = shown

    def _on_label(self) -> None:
        if self.image in self._session.outlined:
            self._saved(self.image)

    def _on_masks(self) -> None:
        if self.masks.strip():
            steps = self._session.project.load_masks(_typed_path(self.masks))
            self._run(steps, self._say, self._loaded_masks)
            self._after_loading = []

    def _loaded_masks(self, _: str) -> None:
        earlier = self._session.outlined
        self._session.reload()
        self._session.edited |= self._session.outlined - earlier
        self._editor.close()
        self._renew_result()
        waiting, self._after_loading = self._after_loading or [], None
        self._guarded(self._on_image)()
        for work in waiting:
            work()

    def _saved(self, name: str) -> None:
        self._session.project.set_labels({name: self.label.strip()})
        self._session.note_edit(name)
        if not self._runner.busy:
            self._say(f"Saved in {places.shorten(self._session.project.masks)}")
        self._renew_result()
        self._draw()

    def _renew_result(self) -> None:
        if self.result is not None:
            self.set_trait("result", self._session.batch())


def _typed_path(text: str) -> str:
    """A path without the spaces and quotes that come with copying it."""
    return text.strip().strip('"')
