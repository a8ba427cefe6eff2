"""`ContourExplorer`: one contour, evolving under the sliders."""

from dataclasses import replace
from typing import Any

import numpy as np
import traitlets
from traitlets import Bool

from ... import plots
from ...core.checks import as_count
from ...plots import palette
from ...solvers.segmentation import MAX_STEPS
from ..common import verdict
from ..common.examples import SHADOWS
from ..common.image_explorer import ACTIONS, HIDE
from ..common.kernel_settings import is_kernel
from ..common.one_object import OneObject
from ..display import scene
from ..display.canvas import Canvas
from ..display.chart import Chart
from ..display.scene import BLANK, Panel
from ..display.strokes import PAN, Stroke, Tool
from ..frame import controls, layout
from ..frame.controls import WEIGHTS
from ..frame.traits import Checked, one_of
from .jobs import LEVELS, Outcome, as_used, segment_each, summary

_START = Tool("start", "freehand", "Start", "Click or draw where to start", palette.START, "point")
_REVEAL = Tool("reveal", "brush", "Reveal", "Paint to undo hiding", palette.START, "eraser")
_TOOLTIPS = {
    "None": "No shape prior",
    "Similarity": "The learnt shape, moved, turned and scaled",
    "Affine": "The learnt shape, stretched and sheared as well",
    "Kernel": "The point estimate of Kim et al.",
}
_WEIGHTS = {
    "image_weight": "λ₁ image",
    "smooth_weight": "λ₂ smooth",
    "prior_weight": "λ₃ prior",
    "placement_weight": "Placement",
}
_SETTINGS = ("init", "inside", "outside", "max_steps", *_WEIGHTS)
_STEPS = 400
# The demo's images are 128 pixels across. From this wide circle the contour has far to go.
_TURN = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_DEMO_START = 63.5 + 54 * np.c_[np.sin(_TURN), np.cos(_TURN)]


def _as_steps(value: int, name: str) -> int:
    return as_count(value, name, MAX_STEPS, least=0)


class ContourExplorer(OneObject):
    """Watch a contour evolve, and steer it. Its ``result`` is what `segment` returns.

    Every argument, and every control, is a trait that can be set at any time.

    Parameters
    ----------
    image : array, list of arrays, stack, Dataset or Object, optional
        With several there is a slider, ``index``, and a Dataset's masks are the truth. With
        none, the widget opens on simulated sonar shadows.
    model : Model, optional
        Gives the prior, the appearance and the weights, where they are not given as well.
    prior, appearance, init, hidden, inside, outside, max_steps
        As for `segment`, and so are the four weights.
    object_index : int, optional
        With a model of many objects, which of ``objects`` to work on. By default, the surest.
    truth : mask or outline, optional
        To draw, and to score against.
    examples : Dataset, optional
        The training images and masks, for Auto.
    invariance : {"affine", "similarity", None}
        The shape space in which the prior is used, or None for no prior. By default, its own.
    compare : bool
        Whether to show all of these side by side.
    show_bounds, show_start, show_truth, show_evidence : bool
        The overlays.
    """

    init = traitlets.Any(help="The start: a point, outline or mask.").tag(solve=True, view=True)
    max_steps = Checked(_STEPS, _as_steps, "The most steps that it takes.").tag(solve=True)
    invariance = one_of(("similarity", "affine"), "Which prior is used.", optional=True).tag(
        solve=True
    )
    compare = Bool(False, help="Show every prior side by side.").tag(solve=True)
    show_bounds = Bool(
        True, help="Show the band between the confidence bounds, where H is from 0.1 to 0.9."
    ).tag(view=True)
    show_start = Bool(False, help="Show the contour that it started from.").tag(view=True)
    show_evidence = Bool(
        False, help="Show the log-ratio map: orange is like the object, blue like background."
    ).tag(view=True)

    _example = SHADOWS
    _fitted = ("prior", "appearance")
    _painted = ("init", "hidden", "inside", "outside")
    _modelled = OneObject._modelled | {"max_steps": _STEPS}

    def __init__(
        self, image: Any = None, prior: Any = None, appearance: Any = None, **traits: Any
    ) -> None:
        self._outcome: Outcome | None = None
        self._replay = True
        self._prior_choice = layout.box("sw-stack")
        own = getattr(traits.get("model"), "prior", None) if prior is None else prior
        traits = {"invariance": _own_invariance(own)} | traits
        super().__init__("Contour explorer", image, prior=prior, appearance=appearance, **traits)
        canvas = Canvas(
            [*self._click_tools(), _START, HIDE, _REVEAL, PAN],
            ACTIONS,
            player=True,
            film_name="Step",
            label="The image and its contour",
        )
        chart = Chart(264, 148)
        self._chart_name = layout.note()
        self._offer_priors()
        sliders = [controls.slider(self, name, label, WEIGHTS) for name, label in _WEIGHTS.items()]
        self._prior_slider, self._placement_slider = sliders[-2:]
        overlays = layout.row(
            controls.toggle(self, "show_bounds", "Bounds"),
            controls.toggle(self, "show_start", "Start"),
            self._truth_chip,
            controls.toggle(self, "show_evidence", "Log ratio"),
        )
        self._arrange(
            layout.stage(canvas, overlays, self._object_box),
            layout.sidebar(
                *self._chooser(),
                self._prior_choice,
                layout.section("Weights", *sliders, beside=self._auto),
                layout.section("Energy changes", chart, beside=self._chart_name),
            ),
        )
        self.observe(lambda change: chart.mark(change.new), "frame")
        canvas.observe(self._score_frame, ["frame", "playing"])
        self._begin_on(canvas, chart)

    @property
    def code(self) -> str:
        """Python that reproduces the result, as "Copy as code" gives it."""
        script, image, shared = self._script()
        call = script.call(
            "segment",
            image,
            script.input("prior", as_used(self.prior, self.invariance)),
            **shared,
            init=script.input("init", self.init),
            **{name: repr(getattr(self, name)) for name in _WEIGHTS},
            max_steps=repr(None if self.max_steps == _STEPS else self.max_steps),
        )
        script.assign("result", call)
        return str(script)

    @traitlets.observe("prior")
    def _adopt_prior(self, _: Any) -> None:
        if self._begun:
            if not self._example.part_that_is(self.prior):
                self.invariance = _own_invariance(self.prior)
            self._offer_priors()

    @traitlets.observe("image", "init")
    def _replay_next(self, change: Any) -> None:
        self._replay = True
        if change["name"] == "image":
            self._outcome = None
            if self.init is _DEMO_START and self.image is not self._chosen:
                self.init = None

    def _forget(self) -> None:
        super()._forget()
        self._outcome, self._replay = None, True

    def _choice(self) -> dict[str, Any]:
        choice = super()._choice()
        if self._example.part_that_is(self._choices) and (self.init is None or not self._loading):
            choice["init"] = _DEMO_START
        return choice

    def _priors(self) -> dict[str, str | None]:
        """The invariances on offer, by title."""
        if is_kernel(self.prior):
            return {"None": None, "Kernel": "similarity"}
        if self.prior is None and not self._loading:
            return {"None": None}
        return {"None": None, "Similarity": "similarity", "Affine": "affine"}

    def _offer_priors(self) -> None:
        priors = self._priors()
        choice = controls.choice(self, "invariance", priors, [_TOOLTIPS[name] for name in priors])
        compare = controls.toggle(self, "compare", "Compare")
        layout.refill(self._prior_choice, layout.section("Shape prior", choice, beside=compare))
        layout.set_visible(self._prior_choice, len(priors) > 1)

    def _start(self) -> None:
        self._prior_slider.disabled = self.prior is None or not (self.invariance or self.compare)
        places = "Affine" in self._priors() and self.prior_weight > 0
        self._placement_slider.disabled = self._prior_slider.disabled or not places
        offered = list(self._priors().values())
        chosen = self.invariance if self.invariance in offered else offered[-1]
        settings = {name: getattr(self, name) for name in _SETTINGS}
        wanted = offered if self.compare else [chosen]
        steps = segment_each(self._subject, self.prior, wanted, settings, self._truth())
        self._run_solver(
            type(self.prior), steps, self._show, lambda outcome: self._finish(outcome, chosen)
        )

    def _show(self, outcome: Outcome) -> None:
        if outcome.subject.image is self.image and outcome.subject.one is self._subject.one:
            if not outcome.bounds and self._outcome is not None:  # Or else they would flicker.
                outcome = replace(outcome, bounds=self._outcome.bounds)
            self._outcome = outcome
            with self._canvas.hold_sync():
                self._canvas.cue(0 if self._replay and outcome.seconds else outcome.steps)
                self._redraw()

    def _finish(self, outcome: Outcome, invariance: str | None) -> None:
        result = outcome.results[invariance]
        self._chart_name.value = self._title(invariance) if len(outcome.results) > 1 else ""
        self._chart.plot(lambda axes: _plot_energies(outcome, invariance, axes))
        self._conclude(result, summary(outcome, invariance))
        if self._replay:
            self._replay = False
            self._canvas.cue(0, playing=True)

    def _score_frame(self, _: Any = None) -> None:
        """Score the step on which the player rests. A film in motion has no scores."""
        outcome = self._outcome
        if outcome is None or outcome.truth is None or self._canvas.playing:
            return
        if (step := self._canvas.frame) < outcome.steps:
            self._canvas.caption_frame(step, outcome.scores_at(step))

    def _draw_outcome(self, picture: scene.Layer) -> None:
        # The truth's blue would be lost on the log-ratio map.
        under, over, legend = self._marks(palette.START if self.show_evidence else palette.TRUTH)
        is_point = np.size(self.init) == 2
        if is_point:
            over.append(scene.dots([np.ravel(self.init)]))
        results = {} if self._outcome is None else self._outcome.results
        backdrop = [picture]
        if self.show_evidence and results:
            shown = results.get(self.invariance) or next(iter(results.values()))
            backdrop.append(_evidence_map(shown.log_ratio))
            legend["Log ratio"] = scene.Scale(palette.LOG_RATIO, "−", "+")
        if self.show_bounds:
            legend[f"H = {LEVELS[0]} to {LEVELS[1]}"] = palette.OUTER_BOUND
        if self.show_start or not (self.init is None or is_point):
            legend["Start"] = palette.START
        panels = [self._panel(key, under, over, "Start" in legend) for key in results]
        blank = BLANK * (self.truth is not None)
        with self._canvas.hold_sync():
            self._canvas.set_backdrop(backdrop)
            self._canvas.show(
                panels or [Panel(under + over, self._view(), caption=blank)],
                {"Contour": palette.CONTOUR, **legend},
            )
            self._score_frame()

    def _panel(
        self, invariance: str | None, under: list[scene.Layer], over: list[scene.Layer], start: bool
    ) -> Panel:
        assert self._outcome is not None
        result, alone = self._outcome.results[invariance], len(self._outcome.results) == 1
        frames = [step.contours for step in result.history]
        first = [scene.lines(frames[0], palette.START, width=1)] * start
        bounds = self._outcome.bounds.get(invariance, [])
        at_the_end: list[scene.Outlines] = [[]] * (len(frames) - 1) + [bounds]
        band = scene.film(at_the_end, palette.OUTER_BOUND, 0.75, fill=0.28, opacity=0.9, halo=False)
        return Panel(
            [*under, *first, *[band] * self.show_bounds, scene.film(frames, fill=0.1), *over],
            self._view(),
            title=verdict.unfamiliar(result) if alone else self._title(invariance),
            caption=self._outcome.scores.get(invariance, ""),
        )

    def _title(self, invariance: str | None) -> str:
        titles = {value: title for title, value in self._priors().items()} | {None: "No prior"}
        return titles.get(invariance, "")

    def _paint(self, stroke: Stroke) -> None:
        if stroke.tool != "start":
            return super()._paint(stroke)
        points = stroke.points.clip(0, np.subtract(np.shape(self.image)[:2], 1)).round(1)
        if len(points) == 1:
            self.init = tuple(points[0].tolist())
        elif (enclosed := stroke.mask(np.shape(self.image))).any():
            self.init = enclosed  # A hand-drawn line may cross itself, but its inside is sound.

    def _tuning(self) -> dict[str, Any]:
        return {"prior": as_used(self.prior, self.invariance)}

    def _why_not_tune(self) -> str:
        if self.invariance is None and self.examples is None:
            return "Auto needs a shape prior, or training images given as examples"
        return super()._why_not_tune()


def _own_invariance(prior: Any) -> str:
    """A kernel prior is aligned by similarity, and the built-in prior is affine."""
    return "affine" if prior is None else getattr(prior, "invariance", "similarity")


def _plot_energies(outcome: Outcome, invariance: str | None, axes: Any) -> None:
    plots.energies(outcome.until(invariance, outcome.steps), ax=axes)
    axes.set(xlim=(0, max(outcome.steps, 1)), ylabel="")  # The heading names the axis.


def _evidence_map(log_ratio: np.ndarray) -> scene.Layer:
    reach = np.abs(log_ratio).max() or 1
    return scene.heat(0.5 + log_ratio / (2 * reach), palette.LOG_RATIO, 0.75)
