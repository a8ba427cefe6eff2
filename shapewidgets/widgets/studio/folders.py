"""The part of the Studio that opens a folder, follows its files, and takes uploads and masks."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import traitlets
from traitlets import CUnicode, Enum

from ...io.access import FilePath
from ...io.pairing import list_masks
from ...io.units import UNITS
from ..frame.runner import SCREEN
from . import jobs, places, uploads
from .desk import Desk
from .project import Practice, Project
from .session import Session
from .transfer import Transfer
from .typed import typed_path, typed_size
from .watch import Watch


class Folders(Desk):
    """A desk with a choice of folders, each of which has its own pixel size."""

    folder = CUnicode(help="The folder of images. Choose one, or type its path and press Enter.")
    masks = CUnicode(help="A folder of masks or outlines to copy in, named after their images.")
    pixel_size = traitlets.Any(
        "", help="The side of a pixel, or height × width, in place of what the files state."
    )
    unit = Enum(UNITS, "mm", help="The unit of the pixel size, and of the table.")

    _watch: Watch | None = None
    _filling: Path | None = None  # The set that files are being uploaded to.
    _kept: tuple[str, ...] = (*Desk._kept, "pixel_size", "unit")
    # While masks are being loaded, what has been asked for since. Otherwise None.
    _after_loading: list[Callable[[], None]] | None = None

    def __init__(self, title: str, **traits: Any) -> None:
        super().__init__(title, **traits)
        self._transfer = Transfer(self._guarded(self._take_upload))
        self._nearby = places.nearby_folders(Path.cwd())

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
        self._assistant.close()
        super().close()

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

    def _leave(self) -> None:
        """Save all that there is to save of the open folder."""
        if hasattr(self, "_session"):
            self._editor.close()
            self._session.keep_run()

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
        kept.setdefault("objects", "auto")
        image, page = kept.pop("image", None), kept.pop("page", "review")
        if session.run is None:
            page = "outline"
        if image not in project.sources or (session.run is None and image in session.outlined):
            waiting = [name for name in project.names if name not in session.outlined]
            image = [*session.to_review(), *waiting, *project.names][0]
        page = "outline" if page == "outline" else "review"
        self._set_quietly(**{**kept, **(given or {})}, masks="", label="", image=image, page=page)
        self._calibrate()
        session.objects = self.objects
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
