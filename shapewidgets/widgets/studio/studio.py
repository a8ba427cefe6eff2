"""The Studio widget."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
import traitlets
from traitlets import Bool, Enum, Int

from ...appearance.fitting import FEATURES
from ...io.access import FilePath, as_path
from ...pipeline.exports import pixels_of
from ...pipeline.selection import PRIORS
from ...results.objects import Object, Objects
from ..display import snapshot
from ..display.strokes import INSIDE, Stroke
from ..frame import layout
from ..frame.app import App
from ..frame.runner import SCREEN
from . import crowd, jobs, places
from .annotations import Annotation
from .folders import Folders
from .pages import ExplorePage, OutlinePage, ReviewPage, top_bar
from .run import Run
from .script import as_code

# Seconds between redrawings of the gallery while results pour in.
_REDRAW = 0.5
# Seconds for which a saved picture waits for its thumbnails.
_THUMBNAILS = 0.5


class Studio(Folders):
    """Outline a few images, segment their whole folder, correct the worst, and export.

    The images are only ever read. Every stroke is saved at once, with the model and the results,
    in a folder named ``shapewidgets-studio`` beside them, and the folder opens again as it was
    left. ``result`` is a `Batch`.

    Parameters
    ----------
    folder : str or path, optional
        By default, the one last chosen in a Studio here, or else simulated radar images.
    **traits
        Starting values for any of the controls, such as ``masks``, ``objects`` or ``prior``.
    """

    prior = Enum(PRIORS, "auto", help="The kind of shape prior.")
    tune = Bool(False, help="Try other weights on held-out examples, and keep any that do better.")
    features = Enum(FEATURES, "auto", help="The features of the appearance, as in Model.fit.")
    chosen = Int(None, allow_none=True, help="The number of one of the image's many objects.")
    explorer = traitlets.Any(read_only=True, help="The explorer that is open, if one is.")

    _kept = (*Folders._kept, "prior", "tune", "features")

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
        self._header.observe(lambda _: self._guarded(self._assist)(), "seen")

    @property
    def code(self) -> str:
        """Python that reproduces the result, as "Copy as code" gives it."""
        return as_code(self._session, self._settings)

    @property
    def _settings(self) -> dict[str, Any]:
        objects = "many" if self._session.many else "one"
        return {
            "prior": self.prior,
            "tune": self.tune,
            "objects": objects,
            "features": self.features,
        }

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
            self._assistant.stop()
            self._set_quietly(chosen=None)
            self.set_trait("result", None)
            self._following = session.begun = True

            def show(run: Run) -> None:
                session.run = run
                if time.monotonic() > self._drawn_at + _REDRAW:
                    self._draw_results()

            session.project.prepare()
            learnt = session.stamps()
            runs = session.run, self._assistant.draft
            steps = jobs.segment_folder(session.project, self._settings, learnt, *runs)
            self._run(steps, show, self._conclude)
            self.page = "review"

    def accept(self) -> None:
        """Make the result on show an example, with the class on show, and go on to the next.

        If an explorer is open, the result is the explorer's. Before the first run, it is the
        outline on offer.
        """
        with SCREEN:
            session, name = self._session, self.image
            self._editor.flush()
            following = session.after(name)
            if self.explorer is not None:
                following = name if self.explorer.objects else following
                self._accept_explored()
            elif name in session.outlined and not session.skipped(name):
                session.vouch_for(name)
            elif (result := session.outcome(name) or self._offered()) and result.contours:
                self._save(name, Annotation.of(pixels_of(result), from_result=True))
            else:
                raise ValueError(f"There is no result for {name} to accept yet.")
            if session.run is None:
                self._step(1)
            else:
                self._choose(following)
                self.page = "review"
                self._draw()

    def remove_object(self) -> None:
        """Take the chosen object out of the result on show, which becomes an example."""
        with SCREEN:
            self._editor.flush()
            one = self._chosen_object()
            labels = crowd.remove(one.among.label_image, one.index + 1)
            self._save(self.image, Annotation.of(labels, from_result=True))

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
        """Open the image on show in a `ContourExplorer`, or in a `SampleExplorer`.

        Of many objects, it opens the chosen one, or else the least confident.
        """
        model, name, self._following = self._finished_run().model, self.image, False
        one = None if model.finder is None else self._chosen_object()

        def embed(build: Callable[[], App]) -> None:
            self.image = name
            self.set_trait("explorer", build())
            layout.refill(self._explore.nest, self.explorer)
            self.page = "explore"
            self._say(name)

        steps = jobs.prepare_explorer(self._session.project, name, model, sampling, one)
        self._run(steps, finish=embed)

    def show_reliability(self) -> None:
        """Plot how well the model's bounds and confidence held on held-out examples."""
        from ...plots.calibration import reliability
        from ...plots.figures import as_png

        with SCREEN:
            picture = as_png(reliability(self._finished_run().model))
            self.page = "review"
            layout.refill(self._explore.nest, ipywidgets.Image(value=picture).add_class("sw-plot"))
            self.page = "explore"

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
        self._assistant.wait(timeout)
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
        else:
            self._assist()

    _on_tune = _on_features = _on_prior

    def _on_page(self) -> None:
        self._draw()

    _on_chosen = _on_page

    def _on_image(self) -> None:
        self._set_quietly(chosen=None)
        super()._on_image()

    def _assist(self) -> None:
        """The assistant works of its own accord only while someone can see what it offers."""
        active = self._header.seen and self.page == "outline" and not self._runner.busy
        self._assistant.follow(self._session, self.image, self._settings, active)

    def _objects(self) -> Objects | None:
        outcome = self._session.outcome(self.image)
        return outcome.objects if outcome else None

    @traitlets.validate("chosen")
    def _check_chosen(self, proposal: Any) -> int | None:
        if proposal.value is not None and not 0 < proposal.value <= len(self._objects() or ()):
            raise ValueError(f"{self.image} has no object {proposal.value}.")
        return proposal.value

    def _chosen_object(self) -> Object:
        if not (objects := self._objects()):
            raise ValueError(f"{self.image} has no objects to choose from; outline one.")
        return objects[self.chosen - 1 if self.chosen else objects.confidences.argmin()]

    def _choose_object(self, click: Stroke) -> None:
        if objects := self._objects():
            labels, self._following = objects.label_image, False
            point = np.rint(click.points[0]).astype(int).clip(0, np.subtract(labels.shape, 1))
            self.chosen = int(labels[tuple(point)]) or None

    def _accept_explored(self) -> None:
        result = self.explorer.result
        if result is None or not result.mask.any():
            raise ValueError(f"There is no result for {self.image} to accept yet.")
        label = str(result.label) if len(getattr(result, "classes", ())) > 1 else self.label
        pixels, objects = result.mask, self.explorer.objects
        if objects:
            pixels = crowd.exchange(objects.label_image, self.explorer.object_index + 1, pixels)
        self._annotate(self.image, Annotation.of(pixels, label, from_result=True))

    def _choose(self, name: str) -> None:
        self._following, self.image = False, name

    def _note_edit(self, name: str, news: str) -> None:
        self._following = False
        self._set_quietly(chosen=None)
        super()._note_edit(name, news)

    def _correct(self) -> None:
        self._following, self.page = False, "outline"
        self._editor.canvas.tool = INSIDE.name

    def _conclude(self, _: Run) -> None:
        self._session.keep_run()
        self._session.reload()
        self._set_quietly(chosen=None)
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
        if self.page == "explore":
            self._explore.draw(self.explorer is not None)
        elif self.page == "review":
            self._assist()
            if (self.chosen or 0) > len(self._objects() or ()):
                self._set_quietly(chosen=None)
            self._review.draw(self._session, self.image, self.chosen, self._settings)
        else:
            try:
                self._open_editor()
            finally:
                self._outline.draw(self._session, self.image, self._editor.is_proposing)

    def _picture(self) -> bytes:
        with contextlib.suppress(TimeoutError):
            gallery = self._review.gallery if self.page == "review" else self._outline.strip
            gallery.runner.wait(_THUMBNAILS)
        return snapshot.of(self)
