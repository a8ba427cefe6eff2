"""The Studio widget."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import traitlets
from traitlets import Bool, Enum

from ...io.access import FilePath, as_path
from ...pipeline.selection import PRIORS
from ..display import snapshot
from ..display.strokes import BRUSH, POLYGON
from ..frame import layout
from ..frame.app import App
from ..frame.runner import SCREEN
from . import jobs, places
from .annotations import Annotation
from .desk import Desk
from .pages import ExplorePage, OutlinePage, ReviewPage, top_bar
from .run import Run
from .script import as_code

# Seconds between redrawings of the gallery while results pour in.
_REDRAW = 0.5


class Studio(Desk):
    """Outline a few images, segment their whole folder, correct the worst, and export.

    The images are only ever read. Every stroke is saved at once, with the model and the results,
    in a folder named ``shapewidgets-studio`` beside them, and the folder opens again as it was
    left. ``result`` is a `Batch`.

    Parameters
    ----------
    folder : str or path, optional
        By default, the one last chosen in a Studio here, or else simulated radar images.
    **traits
        Starting values for any of the controls, such as ``masks``, ``prior`` or ``tune``.
    """

    prior = Enum(PRIORS, "auto", help="The kind of shape prior.")
    tune = Bool(False, help="Try other weights on held-out examples, and keep any that do better.")
    explorer = traitlets.Any(read_only=True, help="The explorer that is open, if one is.")

    _kept = (*Desk._kept, "prior", "tune")

    def __init__(self, folder: FilePath | None = None, **traits: Any) -> None:
        # While results arrive, the least trustworthy is kept on show until the user picks one.
        self._following = False
        self._drawn_at = 0.0
        later = {
            key: traits.pop(key) for key in ("image", "label", "masks", "page") if key in traits
        }
        super().__init__("Studio", **traits)
        self._bar = top_bar(self)
        self._outline, self._review = OutlinePage(self), ReviewPage(self)
        self._explore = ExplorePage(self)
        self._arrange(self._bar, self._outline.box, self._review.box, self._explore.box)
        self.add_class("sw-studio")
        self._begin(folder, {key: traits[key] for key in self._kept if key in traits})
        for name, value in later.items():
            setattr(self, name, value)

    @property
    def code(self) -> str:
        """Python that reproduces the result, as "Copy as code" gives it."""
        return as_code(self._session, self._settings)

    @property
    def _settings(self) -> dict[str, Any]:
        return {"prior": self.prior, "tune": self.tune}

    def segment(self) -> None:
        """Learn from the examples and segment every image, in the background."""
        with SCREEN:
            session = self._session
            self._editor.flush()
            if self._runner.busy and self._after_loading is not None:
                self._after_loading[:] = [self.segment]
                return
            self._rescan()
            session.reload()
            session.check_examples()
            self.set_trait("result", None)
            self._following = session.begun = True

            def show(run: Run) -> None:
                session.run = run
                if time.monotonic() > self._drawn_at + _REDRAW:
                    self._draw_results()

            session.project.prepare()
            learnt = session.stamps()
            steps = jobs.segment_folder(session.project, self._settings, learnt, session.run)
            self._run(steps, show, self._conclude)
            self.page = "review"

    def accept(self) -> None:
        """Make the result on show an example, with the class on show, and go on to the next.

        If an explorer is open, the result is the explorer's.
        """
        with SCREEN:
            session, name = self._session, self.image
            self._editor.flush()
            following = session.after(name)
            if self.explorer is None and name in session.outlined:
                session.vouch_for(name)
            else:
                result = session.proposal(name) if self.explorer is None else self.explorer.result
                if result is None or not result.mask.any():
                    raise ValueError(f"There is no result for {name} to accept yet.")
                label = str(result.label) if len(getattr(result, "classes", ())) > 1 else self.label
                self._annotate(name, Annotation.of(result.mask, label, from_result=True))
            self._choose(following)
            self.page = "review"
            self._draw()

    def reject(self) -> None:
        """Record that the image on show has no object, and go on to the next."""
        with SCREEN:
            self._editor.flush()
            following = self._session.after(self.image)
            self._annotate(self.image, Annotation.of(np.zeros(self._open_editor(), bool)))
            self._choose(following)

    def revert(self) -> None:
        """Remove your outline of the image on show, so that the model's result stands."""
        with SCREEN:
            self._editor.flush()
            if self.image in self._session.outlined:
                self._annotate(self.image, None)

    def explore(self, sampling: bool = False) -> None:
        """Open the image on show in a `ContourExplorer`, or in a `SampleExplorer`."""
        run, name, self._following = self._finished_run(), self.image, False

        def embed(build: Callable[[], App]) -> None:
            self.image = name
            self.set_trait("explorer", build())
            layout.refill(self._explore.nest, self.explorer)
            self.page = "explore"
            self._say(name)

        self._run(jobs.prepare_explorer(self._session.project, name, run, sampling), finish=embed)

    def export(self, folder: FilePath | None = None, download: bool = False) -> None:
        """Write the table, masks and outlines in the background, with every correction so far.

        They go to ``results`` in the workspace unless a folder is given. With ``download``, the
        browser then saves them as one ZIP file.
        """
        self._finished_run()
        self._rescan()
        self._session.reload()
        self._renew_result()
        self._refresh()
        project, batch = self._session.project, self._session.batch()
        target = project.workspace / "results" if folder is None else as_path(folder).resolve()

        def finish(written: tuple[Path | None, bytes | None]) -> None:
            earlier, content = written
            if content is not None:
                self._transfer.download(f"{project.folder.name}-results.zip", content)
            done = f"{len(batch)} of {len(project.names)} images"
            moved = f". The last export is in {earlier.relative_to(target)}" if earlier else ""
            self._say(f"Exported {done} to {places.shorten(target)}{moved}")

        self._run(jobs.export_results(batch, target, download), finish=finish)

    def wait(self, timeout: float | None = None) -> None:
        """Block until the work in hand is done, an open explorer's too, and raise any error."""
        super().wait(timeout)
        if self.explorer is not None:
            self.explorer.wait(timeout)

    def stop(self) -> None:
        """Abandon the work in hand. Segmenting again goes on from where it stopped."""
        with SCREEN:
            super().stop()
            self._guarded(self._session.keep_run)()
            self._draw_results()

    def _on_prior(self) -> None:
        if self._session.begun:
            self.segment()

    _on_tune = _on_prior

    def _on_page(self) -> None:
        self._draw()

    def _choose(self, name: str) -> None:
        self._following, self.image = False, name

    def _note_edit(self, name: str, news: str) -> None:
        self._following = False
        super()._note_edit(name, news)

    def _correct(self) -> None:
        self._following, self.page = False, "outline"
        outcome = self._session.outcome(self.image)
        self._editor.canvas.tool = (BRUSH if outcome and outcome.contours else POLYGON).name

    def _conclude(self, _: Run) -> None:
        self._session.keep_run()
        self._session.reload()
        self._draw_results()
        self._keep()
        self.set_trait("result", self._session.batch())
        self._say(f"{self.result.summary}. The least trustworthy come first.")

    def _finished_run(self) -> Run:
        if self._runner.busy:
            raise ValueError("Wait for the work in hand to finish, or stop it.")
        if self._session.run is None:
            raise ValueError("There are no results yet; outline a few images, and segment.")
        return self._session.run

    def _show_page(self) -> None:
        if self.page != "explore":
            layout.refill(self._explore.nest)
            self.set_trait("explorer", None)
        layout.set_visible(self._outline.box, self.page == "outline")
        layout.set_visible(self._review.box, self.page == "review")
        layout.set_visible(self._explore.box, self.page == "explore")
        layout.set_visible(self._bar, self.page != "explore")

    def _draw_results(self) -> None:
        self._drawn_at = time.monotonic()
        if self._following and self.page == "review" and (ranked := self._session.ranked()):
            self.image = ranked[0]
        self._refresh()

    def _draw(self) -> None:
        self._show_page()
        if self.page == "review":
            self._review.draw(self._session, self.image, self._settings)
        elif self.page == "outline":
            try:
                self._open_editor()
            finally:
                self._outline.draw(self._session, self.image)

    def _picture(self) -> bytes:
        return snapshot.of(self)
