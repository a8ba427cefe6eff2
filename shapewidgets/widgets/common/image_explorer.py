"""What the two image explorers share: the choice of image, painting, the truth and Auto."""

from collections.abc import Iterator, Sequence, Sized
from typing import Any, ClassVar

import ipywidgets
import numpy as np
import traitlets
from traitlets import Bool, Int, Unicode, link

from ...appearance.images import as_image, hidden_pixels
from ...core.checks import as_count, as_weight
from ...datasets.dataset import Dataset
from ...geometry.marks import Marks
from ...geometry.masks import as_region, is_outline, outlines_of
from ...io.units import as_pixel_size
from ...pipeline.cases import FEWEST_EXAMPLES
from ...plots import palette
from ..display import scene
from ..display.canvas import Canvas
from ..display.chart import Chart
from ..display.history import History
from ..display.strokes import Stroke, Tool
from ..frame import controls, layout
from ..frame.live import Live
from ..frame.runner import Progress
from ..frame.traits import Checked
from . import clicks
from .examples import Example
from .script import Script
from .subject import Subject

HIDE = Tool("hide", "brush", "Hide", "Paint over pixels to ignore them", palette.HIDDEN, "hide")
ACTIONS = {
    "undo": "Undo the last stroke (Ctrl+Z)",
    "redo": "Redo (Ctrl+Shift+Z)",
    "clear": "Clear all that was drawn by hand",
}

_UNDO_DEPTH = 30
_AUTO = "Tune on the training examples alone"


class ImageExplorer(Live):
    """A solver at work on one image. A subclass has `_start`, `_draw_outcome` and `_tuning`."""

    image = traitlets.Any(help="The image on show.").tag(solve=True, view=True)
    model = traitlets.Any(help="A Model. Setting it sets the prior, appearance and weights.")
    prior = traitlets.Any(help="The shape prior.").tag(solve=True)
    appearance = traitlets.Any(help="The model of object and background.").tag(solve=True)
    hidden = traitlets.Any(help="The pixels that say nothing.").tag(solve=True, view=True)
    inside = traitlets.Any(help="Points, or a mask, in the object.").tag(solve=True, view=True)
    outside = traitlets.Any(help="Points, or a mask, not in it.").tag(solve=True, view=True)
    truth = traitlets.Any(help="The true mask or outline, if known.").tag(solve=True, view=True)
    examples = traitlets.Any(help="The training Dataset, on which Auto tries settings.")
    index = Int(0, help="Which of the images is on show.")
    image_weight = Checked(1.0, as_weight, "How far the image is trusted.").tag(solve=True)
    prior_weight = Checked(1.0, as_weight, "How firmly the learnt shape is held.").tag(solve=True)
    smooth_weight = Checked(1.0, as_weight, "How short and round it is kept.").tag(solve=True)
    placement_weight = Checked(
        1.0, as_weight, "How firmly the examples, placed on the image, hold its size and extent."
    ).tag(solve=True)
    show_truth = Bool(True, help="Show the true boundary, dashed.").tag(view=True)
    tool = Unicode(help="The tool in hand.")
    frame = Int(0, help="The step of the animation on show.")
    playing = Bool(False, help="Whether the animation is playing.")

    _example: ClassVar[Example]
    # The traits that the built-in example fits.
    _fitted: ClassVar[tuple[str, ...]]
    # What strokes change, and so what Undo restores.
    _painted: ClassVar[tuple[str, ...]]
    # The traits that a model sets, each with its value if the model's settings lack it.
    _modelled: ClassVar[dict[str, Any]] = dict.fromkeys(
        ("image_weight", "smooth_weight", "prior_weight", "placement_weight"), 1.0
    )

    def __init__(self, title: str, image: Any, **traits: Any) -> None:
        several = _is_collection(image)
        self._loading = image is None
        self._choices: Any = image if several else None
        self._count = self._example.cases if self._loading else len(image) if several else 1
        self._source: Any = None
        self._chosen: Any = None
        self._chosen_truth: Any = None
        self._history: History[dict[str, Any]] = History(_UNDO_DEPTH)
        self._interrupted = self.refresh
        self._subject = Subject(None, None, None)
        self._backdrop: scene.Layer | None = None
        self._remark = ""
        # What is given beside a model comes after it, and so takes the place of the model's own.
        first = {name: traits.pop(name, None) for name in ("model", "prior", "appearance")}
        given = {name: value for name, value in first.items() if value is not None}
        super().__init__(title, image=None if several else image, **given, **traits)
        self._auto = controls.button("Auto", _AUTO, self.tune)
        self._truth_chip = controls.toggle(self, "show_truth", "Truth")

    def tune(self) -> None:
        """Choose settings from the training examples alone, in the background, as Auto does."""
        if not self._loading:
            given = {"examples": self.examples, "appearance": self.appearance, "image": self.image}
            self._run(_tune(**given, **self._tuning()), finish=self._adopt_tuning)
            self._interrupted = self.tune

    def close(self) -> None:
        """Stop work, leave the page and free everything but `result` and the settings."""
        super().close()
        self._history.clear()
        self._subject, self._backdrop = Subject(None, None, None), None

    def _start(self) -> None:
        """Start the solver on ``_subject``."""
        raise NotImplementedError

    def _draw_outcome(self, picture: scene.Layer) -> None:
        """Put the image and the latest outcome on the canvas."""
        raise NotImplementedError

    def _tuning(self) -> dict[str, Any]:
        """The arguments of `iter_tune` that only a subclass knows."""
        raise NotImplementedError

    def _forget(self) -> None:
        """Drop all that is on show of an outcome, since it is of another image."""
        self._chart.clear()

    def _resume(self) -> None:
        with self._as_one_change():
            self._interrupted()

    def _begin_on(self, canvas: Canvas, chart: Chart) -> None:
        """Start work, once the subclass has laid itself out round these."""
        self._canvas, self._chart = canvas, chart
        self.tool = self.tool or canvas.tool
        for name in ("tool", "frame", "playing"):
            link((self, name), (canvas, name))
        canvas.on_stroke(self._on_stroke)
        canvas.on_action(self._on_action)
        if self._choices is not None:
            self._set(self._choice())
        self._begin()

    def _solve(self) -> None:
        self._chart.postpone()
        self._remark, self._interrupted = "", self.refresh
        if self._loading:
            parts = self._example.load("test", *self._fitted)
            self._run(parts, self._show_example, self._adopt_example)
        else:
            self._start()

    def _draw(self) -> None:
        layout.set_visible(self._truth_chip, self.truth is not None)
        self._offer_auto()
        if self.image is not None:
            self._backdrop = self._backdrop or scene.picture(self.image, like=self._original())
            self._draw_outcome(self._backdrop)

    @traitlets.validate("model")
    def _check_model(self, proposal: Any) -> Any:
        from ...pipeline.model import Model

        if not isinstance(proposal.value, Model | None):
            kind = type(proposal.value).__name__
            raise ValueError(f"model is a {kind}; give the result of Model.fit, or None.")
        return proposal.value

    @traitlets.observe("model")
    def _adopt_model(self, _: Any) -> None:
        if (model := self.model) is not None:
            settings = {name: model.settings.get(name, v) for name, v in self._modelled.items()}
            self._set({"prior": model.prior, "appearance": model.appearance} | settings)

    @traitlets.observe("image", "prior", "appearance", "hidden")
    def _renew_subject(self, change: Any) -> None:
        if change["name"] != "prior" or self.appearance is None:
            self._subject = Subject(self.image, self.appearance, self.hidden)
        if change["name"] == "image":
            self._backdrop = None
            if self._begun and self._original() is not self._source:
                self._forget()
                self._set({"inside": None, "outside": None})
            self._source = self._original()
            if self.truth is self._chosen_truth and self._original() is not self._chosen:
                self.truth = None  # It came with another image.

    @traitlets.validate("image")
    def _check_image(self, proposal: Any) -> Any:
        if _is_collection(proposal.value):
            raise ValueError("image is several images; set one, or open a new explorer on them.")
        return proposal.value

    def _original(self) -> Any:
        """The image before any drawing on it."""
        return self.image

    # The choice of image

    def _chooser(self) -> list[ipywidgets.Widget]:
        """A slider over the images, if there are several."""
        return [controls.counter(self, "index", "Image", self._count)] if self._count > 1 else []

    @traitlets.validate("index")
    def _check_index(self, proposal: Any) -> int:
        return as_count(proposal.value, "index", self._count - 1, least=0)

    @traitlets.observe("index")
    def _change_image(self, _: Any) -> None:
        if self._begun and self._choices is not None:
            self._history.clear()
            try:
                self._set(self._unpainted() | self._choice())
            except (ValueError, OSError) as error:  # The image is read only now.
                self.set_trait("result", None)
                self._runner.fail(error)

    def _choice(self) -> dict[str, Any]:
        if isinstance(self._choices, Dataset):
            self._chosen, self._chosen_truth = self._choices[self.index]
            return {"image": self._chosen, "truth": self._chosen_truth}
        self._chosen = self._choices[self.index]
        return {"image": self._chosen}

    def _show_example(self, parts: dict[str, Any]) -> None:
        if self._choices is None:
            self._choices = parts["test"]
            if self.image is None:
                self._set(self._choice())

    def _adopt_example(self, parts: dict[str, Any]) -> None:
        given = {name: parts[name] for name in self._fitted}
        if self.prior is None:
            given["examples"] = self._example.examples
        self._loading = False
        self._set({k: v for k, v in given.items() if getattr(self, k) is None}, self.refresh)

    # Painting

    def _on_stroke(self, stroke: Stroke) -> None:
        if self.image is not None:
            with self._showing_errors():
                if stroke.tool in clicks.SIDES:
                    return self._click(stroke)
                if stroke.first:
                    self._remember()
                self._paint(stroke)

    def _click(self, stroke: Stroke) -> None:
        size = np.shape(self.image)[:2]
        if changes := clicks.clicked(self._clicks(), stroke.tool, stroke.points[0], size):
            self._remember()
            self._set(changes)

    def _clicks(self) -> Marks:
        return Marks.of(self.inside, self.outside, np.shape(self.image)[:2])

    def _paint(self, stroke: Stroke) -> None:
        """Apply a stroke. This deals with the tools "hide" and "reveal"."""
        size = np.shape(self.image)[:2]
        hidden = self._region(np.zeros(size) if self.hidden is None else self.hidden, "hidden")
        hidden[stroke.mask(size)] = stroke.tool == "hide"
        self.hidden = hidden if hidden.any() else None

    def _on_action(self, name: str) -> None:
        if name == "undo":
            self._restore(self._history.undo(self._painting()))
        elif name == "redo":
            self._restore(self._history.redo(self._painting()))
        elif name == "clear":
            self._remember()
            self._set(self._unpainted())

    def _remember(self) -> None:
        self._history.record(self._painting())

    def _painting(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._painted}

    def _restore(self, painting: dict[str, Any]) -> None:
        self._set({k: value for k, value in painting.items() if value is not getattr(self, k)})

    def _unpainted(self) -> dict[str, Any]:
        return dict.fromkeys(self._painted)

    # What both explorers show and say

    def _marks(
        self, truth_color: str = palette.TRUTH
    ) -> tuple[list[scene.Layer], list[scene.Layer], dict[str, Any]]:
        """What goes under a result, what goes over it, and their legend."""
        under, over, legend = [], [], {}
        if self.hidden is not None or not np.isfinite(self.image).all():
            hidden = hidden_pixels(as_image(self.image), self.hidden)
            under.append(scene.wash(hidden, palette.HIDDEN, 0.6))
            legend["Hidden"] = palette.HIDDEN
        if self.show_truth and (truth := self._truth()) is not None:
            given = is_outline(truth)
            outlines = [np.asarray(truth)] if given else outlines_of(self._region(truth, "truth"))
            over.append(scene.lines(outlines, truth_color, width=2.25, dash=(5, 7)))
            legend["Truth"] = truth_color
        over += clicks.layers(self._clicks(), np.shape(self.image)[:2])
        return under, over + self._scale_bar(), legend

    def _scale_bar(self) -> list[scene.Layer]:
        """A bar for an image of a stack, or of a Dataset, that has a pixel size."""
        sizes = getattr(self._choices, "pixel_sizes", None)
        size = getattr(self._choices, "pixel_size", None) if sizes is None else sizes[self.index]
        is_known = size is not None and self._original() is self._chosen
        return scene.scale_bar(as_pixel_size(size)) if is_known else []

    def _truth(self) -> Any:
        """What a result is scored against."""
        return self.truth

    def _region(self, region: Any, name: str) -> np.ndarray:
        return as_region(region, np.shape(self.image)[:2], name, allow_blank=True)

    def _conclude(self, result: Any, summary: str) -> None:
        self._header.report("ready", " · ".join(filter(None, [self._remark.rstrip("."), summary])))
        self.set_trait("result", result)

    def _picture(self) -> bytes:
        from ..display import snapshot

        return super()._picture() if self.result is None else snapshot.of(self)

    def _script(self) -> tuple[Script, str, dict[str, str]]:
        """A script, and the code for the image and for the inputs that both solvers take."""
        if self._loading:
            raise ValueError("there is no code until the example has loaded; wait for it.")
        script, marks = Script(), self._clicks()
        image, shared = self._inputs(script)
        for side in clicks.SIDES:
            if len(points := getattr(marks, side)) > clicks.MOST_POINTS:
                shared[side] = script.input(side, points)
            elif len(points):
                shared[side] = repr(clicks.as_points(points))
        return script, image, shared

    def _inputs(self, script: Script) -> tuple[str, dict[str, str]]:
        """The code for the image, and for the arguments that make evidence of it."""
        image = self.image if type(self.image) is np.ndarray else as_image(self.image)
        shared = {
            name: script.input(name, getattr(self, name)) for name in ("appearance", "hidden")
        }
        return script.input("image", image), shared

    # Auto

    def _why_not_tune(self) -> str:
        """Why Auto could find nothing with the present settings, if that is so."""
        if self._loading:
            return "The example is still loading"
        shapes = getattr(self.prior, "examples", ()) if self.examples is None else self.examples
        if not isinstance(shapes, Sized) or len(shapes) < FEWEST_EXAMPLES:
            return f"Auto needs {FEWEST_EXAMPLES} examples: a prior's, or those given as examples"
        if self.examples is None and self.result is not None and not self.result.found:
            return "Auto needs an object in the image, or training images given as examples"
        return ""

    @traitlets.observe("examples", "result")
    def _offer_auto(self, _: Any = None) -> None:
        if self._begun and self.comm is not None:
            reason = self._why_not_tune()
            self._auto.disabled, self._auto.tooltip = bool(reason), reason or _AUTO

    def _adopt_tuning(self, tuning: Any) -> None:
        settings = self._as_traits(tuning.settings)
        moved = [
            name.replace("_", " ") for name in settings if settings[name] != getattr(self, name)
        ]
        reset = ", ".join(name for name in moved if name not in tuning.summary.lower())
        self._set(settings, self.refresh)
        self._remark = f"Reset {reset} · " * bool(reset) + tuning.summary

    def _as_traits(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The values of the traits that give some tuned settings."""
        return settings


def _tune(**arguments: Any) -> Iterator[Any]:
    yield Progress("Tuning…", 0.0)
    from ...pipeline.tuning import iter_tune

    for tuning in iter_tune(**arguments):
        yield tuning if tuning.progress == 1 else Progress(tuning.summary, tuning.progress)


def _is_collection(image: Any) -> bool:
    """Whether this is several images. A 3-D array is not: it may be colour, or a mistake."""
    if isinstance(image, Dataset):
        return len(image) > 0
    return isinstance(image, Sequence) and len(image) > 0 and np.ndim(image[0]) > 1
