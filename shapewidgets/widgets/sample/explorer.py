"""`SampleExplorer`: every plausible segmentation, by class, with confidence bounds."""

from typing import Any

import numpy as np
import traitlets
from traitlets import Bool, Int

from ... import plots
from ...core.checks import MAX_SAMPLES, as_count
from ...geometry.masks import outlines_of
from ...plots import palette
from ...results.samples import Samples
from ...solvers.sampling import METHODS
from ..common import verdict
from ..common.examples import DIGITS
from ..common.kernel_settings import KernelSettings, adjusted, is_kernel
from ..display import scene
from ..display.canvas import Canvas
from ..display.chart import Chart
from ..display.scene import Layer, Panel
from ..frame import controls, layout
from ..frame.controls import WEIGHTS
from ..frame.runner import SCREEN, Runner
from ..frame.traits import Checked, one_of
from . import views
from .drawing import DRAWING_ACTIONS, DRAWING_TOOLS, Drawable
from .gallery import Gallery, ranking
from .jobs import Digest, digests, point_estimate

_COUNTS = [50, 100, 200, 300, 500, 1000, 2000, 3000, 5000, 10_000]
_LEVELS = [0.01, 0.025, *controls.evenly(0.05, 0.45, 0.05)]
_SETTINGS = ("n_samples", "method", "rng", "kernel_size", "image_weight", "prior_weight")
_CONTOUR_SETTINGS = ("smooth_weight", "placement_weight")
_WEIGHTS = {
    "image_weight": "Data weight",
    "smooth_weight": "Smoothness",
    "prior_weight": "Prior weight",
    "placement_weight": "Placement",
}
_PUBLISHED_SETTINGS = ("gamma", "accept_on")
# What `Model.sample` takes, beside the weights, unless the model's settings say otherwise.
_OF_A_MODEL = {
    "n_samples": 200,
    "method": "posterior",
    "kernel_size": None,
    "gamma": 1,
    "accept_on": "shape",
}
_NO_TUNING = "Auto tunes the posterior sampler only"


def _as_size(value: int, name: str) -> int:
    return as_count(value, name, MAX_SAMPLES)


def _as_level(value: float, name: str) -> float:
    if not 0 < value <= 0.5:
        raise ValueError(f"{name} is {value!r}; give a number above 0, and 0.5 at most.")
    return float(value)


class SampleExplorer(Drawable, KernelSettings):
    """Sample segmentations, and paint on the image. Its ``result`` is what `sample` returns.

    Every argument, and every control, is a trait that can be set at any time.

    Parameters
    ----------
    image : array, list of arrays, stack, Dataset or Object, optional
        With several there is a slider, ``index``, and a Dataset's masks are the truth. With
        none, the widget opens on occluded MNIST digits. Drawing replaces it by a painted copy.
    model : Model, optional
        Gives the prior, the appearance and the settings, where they are not given as well.
    prior, appearance, hidden, inside, outside, n_samples, method, kernel_size, gamma, accept_on
        As for `sample`, and so are the four weights and ``rng``, which is a whole number.
    object_index : int, optional
        With a model of many objects, which of ``objects`` to work on. By default, the surest.
    patches
        As for `KernelPrior.fit`. By default, the prior's own.
    truth : mask or outline, optional
        To draw, and for precision and recall.
    examples : Dataset, optional
        The training images and masks, for Auto.
    label, rank : optional
        The class on show, and which of its samples, counting from 0 for the lowest energy.
    level : float
        The bounds are drawn where H is ``level`` and ``1 - level``.
    show_bounds, show_heat, show_occluder, show_truth : bool
        The overlays.
    rank_by : {"probability", "energy"}
        The order of the gallery.
    chart : {"energy", "area", "precision"}
        Only a kernel prior has a chart of energies. The others show the areas in its place.
    """

    method = one_of(METHODS, "Which sampler is used.").tag(solve=True, view=True)
    n_samples = Checked(500, _as_size, "How many samples are drawn.").tag(solve=True)
    gamma = Checked(1, _as_size, "How many examples pull at each step.").tag(solve=True)
    accept_on = one_of(("shape", "full"), "The energy that a step must lower.").tag(solve=True)
    rng = Int(0, min=0, help="The seed.").tag(solve=True)
    label = traitlets.Any(help="The class on show, or None for all.").tag(view=True)
    rank = Int(None, min=0, allow_none=True, help="The sample on show.").tag(view=True)
    level = Checked(0.1, _as_level, "The levels of H at the two bounds.").tag(view=True)
    show_bounds = Bool(True, help="Show the marginal confidence bounds.").tag(view=True)
    show_heat = Bool(False, help="Show H: how many samples hold each pixel.").tag(view=True)
    show_occluder = Bool(False, help="Show where something may hide the object.").tag(view=True)
    show_truth = Bool(False, help="Show the true boundary, dashed.").tag(view=True)
    rank_by = one_of(("probability", "energy"), "The order of the classes.")
    chart = one_of(("energy", "area", "precision"), "Which chart is on show.")

    _example = DIGITS
    _fitted = ("prior",)
    _modelled = Drawable._modelled | _OF_A_MODEL

    def __init__(
        self, image: Any = None, prior: Any = None, appearance: Any = None, **traits: Any
    ) -> None:
        self._digest: Digest | None = None
        self._stopped_at: Digest | None = None
        super().__init__("Sample explorer", image, prior=prior, appearance=appearance, **traits)
        self._aside = Runner(lambda _: None, self._fail)
        tools = [*self._click_tools(), *DRAWING_TOOLS]
        canvas = Canvas(tools, DRAWING_ACTIONS, player=True, label="The image and its samples")
        if self._has_kernel() and self.model is None:
            canvas.tool = "erase"
        self._gallery = Gallery()
        self._gallery.on_select(self._select)
        chart = Chart(244, 132)
        self._lay_out(canvas, chart)
        self._begin_on(canvas, chart)

    @property
    def code(self) -> str:
        """Python that reproduces the result, as "Copy as code" gives it."""
        script, image, shared = self._script()
        prior, settings = (
            script.input("prior", adjusted(self.prior, self.patches)),
            self._settings(),
        )
        stopped = self._stopped_at
        if stopped is not None and self.method == "published":  # Its chains are drawn in turn.
            settings["n_samples"], stopped = len(stopped.samples), None
        keywords = shared | {name: repr(value) for name, value in settings.items()}
        if stopped is None:
            script.assign("samples", script.call("sample", image, prior, **keywords))
        else:
            stages = script.assign("stages", script.call("iter_sample", image, prior, **keywords))
            stage = f"next(s for k, s in enumerate({stages}) if k == {stopped.stage})"
            script.assign("samples", f"{stage}  # Where Stop was pressed.")
        return str(script)

    def tune(self) -> None:
        """Choose the posterior sampler's settings from the training examples, as Auto does."""
        if self.method == "published":
            self._say(_NO_TUNING)
        else:
            super().tune()

    def stop(self) -> None:
        """Stop sampling. The samples on show become the result, if they are for these settings."""
        with SCREEN:
            digest = self._runner.snapshot
            if isinstance(digest, Digest):
                self._show(digest)
            super().stop()
            if isinstance(digest, Digest):
                self._remark, self._stopped_at = "Stopped early", digest
                self._finish(digest)

    def close(self) -> None:
        """Stop work, leave the page and free everything but `result` and the settings."""
        if self.comm is not None:
            self._aside.close()
        super().close()
        self._digest = self._stopped_at = None

    def _lay_out(self, canvas: Canvas, chart: Chart) -> None:
        methods = {"Posterior": "posterior", "Published": "published"}
        about = ["Draws from the stated model", "The paper's heuristic: its bounds are too narrow"]
        accepts = {"Accept on shape": "shape", "On full energy": "full"}
        self._published_controls = layout.box(
            "sw-stack",
            controls.slider(self, "gamma", "γ shapes", range(1, 11), str),
            controls.choice(self, "accept_on", accepts),
        )
        self._occluder_chip = controls.toggle(self, "show_occluder", "Occluder")
        self._chart_choice = layout.box("sw-stack")
        self._offer_charts()
        self._kernel_controls = layout.box(
            "sw-stack",
            layout.box("sw-pair", controls.choice(self, "method", methods, about), self._scope()),
            self._kernel_slider(),
        )
        self._weights = {
            name: controls.slider(self, name, label, WEIGHTS) for name, label in _WEIGHTS.items()
        }
        overlays = layout.row(
            controls.toggle(self, "show_bounds", "Bounds"),
            controls.toggle(self, "show_heat", "Heat map"),
            self._occluder_chip,
            self._truth_chip,
        )
        levels = controls.slider(self, "level", "Levels", _LEVELS, lambda p: f"{p:g}, {1 - p:g}")
        orders = {"Probability": "probability", "Energy": "energy"}
        self._order = controls.choice(self, "rank_by", orders)
        self._arrange(
            layout.stage(canvas, overlays, levels.add_class("sw-wide-readout"), self._object_box),
            layout.sidebar(layout.section("Gallery", self._gallery, beside=self._order)),
            layout.sidebar(
                *self._chooser(),
                layout.section(
                    "Sampler",
                    self._kernel_controls,
                    *self._weights.values(),
                    controls.slider(self, "n_samples", "Samples", _COUNTS, "{:,}".format),
                    self._published_controls,
                    beside=self._auto,
                ),
                layout.box("sw-stack", self._chart_choice, chart),
            ),
        )
        self.add_class("sw-three-columns")

    def _has_kernel(self) -> bool:
        return is_kernel(self.prior) or (self._loading and self.prior is None)

    def _offer_charts(self) -> None:
        first = {"Energy by class": "energy"} if self._has_kernel() else {"Area": "area"}
        if self.chart == "energy" and not self._has_kernel():
            self.chart = "area"
        charts = first | {"Precision, recall": "precision"}
        layout.refill(self._chart_choice, controls.choice(self, "chart", charts))

    @traitlets.observe("prior")
    def _adopt_prior(self, change: Any) -> None:
        if not self._begun:
            return
        if not self._has_kernel():  # Their controls are about to be hidden.
            self._set({"method": "posterior", "kernel_size": None})
        elif self.chart == "area" and not is_kernel(change.old):
            self.chart = "energy"
        self._offer_charts()
        self._set({}, self._redraw)

    # Sampling

    def _settings(self) -> dict[str, Any]:
        names = _SETTINGS + _PUBLISHED_SETTINGS * (self.method == "published")
        names += _CONTOUR_SETTINGS * (not self._has_kernel())
        return {name: getattr(self, name) for name in names}

    def _start(self) -> None:
        self._aside.stop()
        self._stopped_at = None
        settings = self._settings() | {"inside": self.inside, "outside": self.outside}
        steps = digests(self._subject, self.prior, self.patches, settings, self.rank_by)
        source, one = self._original(), self._subject.one

        def show(digest: Digest) -> None:
            if source is self._original() and one is self._subject.one:
                self._show(digest)

        self._run_solver((self.method, type(self.prior)), steps, show, self._finish)

    def _show(self, digest: Digest) -> None:
        self._digest = digest
        layout.set_visible(self._order, len(digest.samples.classes) > 1)
        self._gallery.rank(digest.gallery, len(digest.samples.classes))
        with self._canvas.hold_sync():
            self._redraw()
            self._rest()
        drawn = len(digest.samples)
        self._header.report("busy", f"Sampling… {drawn:,} so far", drawn / self.n_samples)

    def _finish(self, digest: Digest) -> None:
        summary = views.summary(digest.samples, self._has_kernel())
        self._conclude(digest.samples, summary)
        self._plot()

    def _forget(self) -> None:
        super()._forget()
        self._digest = None
        self._gallery.clear()

    def _object(self) -> np.ndarray | None:
        return None if self._digest is None else self._digest.samples.mask

    # Auto

    def _tuning(self) -> dict[str, Any]:
        return {"prior": adjusted(self.prior, self.patches), "sampling": True}

    def _as_traits(self, settings: dict[str, Any]) -> dict[str, Any]:
        automatic = self._has_kernel() and settings["kernel_size"] == self.prior.kernel_size
        return settings | {"kernel_size": None} if automatic else settings

    def _why_not_tune(self) -> str:
        return _NO_TUNING if self.method == "published" else super()._why_not_tune()

    # Showing

    def _draw(self) -> None:
        layout.set_visible(self._published_controls, self.method == "published")
        kernel, prior = self._has_kernel(), self.prior is not None
        layout.set_visible(self._kernel_controls, kernel)
        layout.set_visible(self._weights["smooth_weight"], not kernel)
        layout.set_visible(self._weights["prior_weight"], kernel or prior)
        layout.set_visible(self._weights["placement_weight"], prior and not kernel)
        layout.set_visible(self._occluder_chip, kernel and self.method == "posterior")
        layout.set_visible(self._chart_choice, self.truth is not None)
        self._gallery.selected = [(self.label, self.rank)]
        super()._draw()

    def _draw_outcome(self, picture: Layer) -> None:
        layers, over, legend = self._marks()
        if (digest := self._digest) and digest.gallery:
            samples, label = digest.samples, self._class_on_show()
            if self.show_heat:
                layers.insert(0, scene.heat(samples.marginal(label), opacity=0.85))
                legend["H"] = scene.Scale(palette.HEAT, "0", "1")
            if self.show_occluder and samples.occluders is not None:
                layers.append(scene.wash(samples.occlusion(label), palette.OCCLUDER, 0.8))
                legend["Occluder"] = palette.OCCLUDER
            if self.show_bounds:
                bounds, levels = views.bounds(samples, label, self.level)
                layers, legend = layers + bounds, {**levels, **legend}
            if chosen := self._chosen_sample(samples):
                legend["Sample"] = palette.START
            layers.append(scene.film([*digest.film(label), chosen], palette.START, fill=0.3))
            name = "Chain" if self._has_kernel() else "Sample"
            self._canvas.film_name = name if label is None else f"Class {label} ·"
        warning = verdict.unfamiliar(digest.samples) if digest else ""
        with self._canvas.hold_sync():
            self._canvas.set_backdrop([picture])
            self._canvas.show([Panel(layers + over, self._view(), warning)], legend)

    def _class_on_show(self) -> Any:
        """``label``, if the samples on show have such a class."""
        known = self._digest is not None and self.label in self._digest.samples.classes
        return self.label if known else None

    def _chosen_sample(self, samples: Samples) -> list[np.ndarray]:
        if self.rank is None or self.label not in (None, *samples.classes):
            return []
        chosen = samples.indices(self.label)[self.rank :]
        return outlines_of(samples.shapes[chosen[0]]) if len(chosen) else []

    def _select(self, key: tuple[Any, int | None]) -> None:
        """Show what was clicked in the gallery, or everything if it was on show already."""
        label, rank = (None, None) if key == (self.label, self.rank) else key
        self._set({"label": label, "rank": rank})

    def _on_action(self, name: str) -> None:
        with self._as_one_change():
            super()._on_action(name)
            if name == "blank":
                self._show_all_classes()

    @traitlets.observe("index")
    def _show_all_classes(self, _: Any = None) -> None:
        if self._begun:
            self._set({"label": None, "rank": None})

    @traitlets.observe("rank", "label")
    def _rest(self, _: Any = None) -> None:
        """Go to the film's last frame, which holds the chosen sample."""
        if self._digest is not None:
            self._canvas.cue(len(self._digest.film(self._class_on_show())))

    @traitlets.observe("rank_by")
    def _reorder(self, _: Any) -> None:
        if self._begun and self._runner.busy:
            self.refresh()
        elif self._digest is not None and self._digest.gallery:
            self._gallery.show(ranking(self._digest.samples, self.rank_by))

    @traitlets.observe("chart", "label")
    def _plot(self, _: Any = None) -> None:
        if (samples := self.result) is None:
            return
        self._aside.stop()
        label, truth = self._class_on_show(), self._truth()
        if self.chart != "precision" or truth is None:
            name = "energy_by_class" if self._has_kernel() and self.chart != "area" else "areas"
            return self._chart.plot(lambda axes: getattr(plots, name)(samples, axes, label=label))
        if not self._has_kernel():
            return self._chart.plot(lambda axes: plots.precision_recall(samples, truth, ax=axes))
        self._aside.submit(
            point_estimate(self._subject, self.prior, self.patches, self.kernel_size),
            finish=lambda estimate: self._chart.plot(
                lambda axes: plots.precision_recall(samples, truth, estimate, axes, label=label)
            ),
        )
