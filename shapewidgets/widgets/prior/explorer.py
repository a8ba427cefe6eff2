"""`PriorExplorer`: what a prior has learnt."""

from typing import Any

import ipywidgets
import numpy as np
import traitlets
from traitlets import Bool, Int

from ...priors.elastic.prior import ElasticPrior
from ...priors.kernel.prior import KernelPrior
from ..common.examples import SHADOWS
from ..common.kernel_settings import KernelSettings, adjusted
from ..common.script import Script
from ..display.canvas import Canvas
from ..frame import controls, layout
from ..frame.live import Live
from ..frame.traits import Checked, one_of
from . import views
from .jobs import Outcome, View, elastic_job, kernel_job
from .mode_sliders import ModeSliders

_VIEWS = {"Aligned": "aligned", "Modes": "modes", "Random": "random", "Geodesic": "geodesic"}
_INVARIANCES = {"Similarity": "similarity", "Affine": "affine"}
_GRIDS = {"2 × 1": (2, 1), "2 × 2": (2, 2), "3 × 3": (3, 3), "4 × 2": (4, 2)}
_NOTES = {
    "aligned": "Pose is taken out of each example, and the mean lies closest to them all. "
    "Affine takes out stretch and shear too. Click an example to pick it out.",
    "modes": "Each slider moves the mean along one principal mode, in standard deviations.",
    "random": "Draws from the prior: the shapes that it expects to meet.",
    "geodesic": "The least bending and stretching that turns one example into another. "
    "Click two examples, or use the sliders.",
    "kernel": "A random shape is an example, disturbed by about σ. Click a class to see it alone.",
    "patches": "With a local prior each patch follows an example of its own, so parts combine "
    "in ways that no one example shows.",
}


def _as_amounts(value: Any, name: str) -> tuple[float, ...]:
    return tuple(np.ravel(value).astype(float).tolist())


class PriorExplorer(Live, KernelSettings):
    """See what a prior has learnt. Its ``result`` is the prior with the settings on show.

    Every argument, and every control, is a trait that can be set at any time.

    Parameters
    ----------
    prior : ElasticPrior or KernelPrior, optional
        By default, one learnt from ten simulated sonar shadows.
    view : {"aligned", "modes", "random", "geodesic"}
        What is shown of an elastic prior.
    invariance : {"affine", "similarity"}
        The shape space. By default, the prior's own.
    compare : bool
        Whether to show both spaces.
    example : int, optional
        The example that is picked out among the aligned ones.
    coefficients : sequence of float
        Standard deviations along the leading modes.
    first, last : int
        The examples at the ends of the geodesic.
    kernel_size, patches
        As for `KernelPrior.fit`. By default, the prior's own.
    label : optional
        The class of a kernel prior to show. By default, all.
    rng : int
        The seed of the random shapes.
    """

    prior = traitlets.Any(help="The prior on show.").tag(solve=True)
    view = one_of(tuple(_VIEWS.values()), "What is shown.").tag(solve=True, view=True)
    invariance = one_of(("affine", "similarity"), "The shape space.").tag(solve=True)
    compare = Bool(True, help="Show similarity beside affine.").tag(solve=True, view=True)
    example = Int(None, allow_none=True, help="The example picked out.").tag(solve=True)
    coefficients = Checked((), _as_amounts, "Standard deviations along each mode.").tag(solve=True)
    first = Int(0, help="The example at which the geodesic starts.").tag(solve=True)
    last = Int(1, help="The example at which the geodesic ends.").tag(solve=True)
    label = traitlets.Any(help="The class on show, or None for all.").tag(solve=True)
    rng = Int(0, min=0, help="The seed of the random shapes.").tag(solve=True)

    def __init__(self, prior: Any = None, **traits: Any) -> None:
        self._outcome: Outcome | None = None
        self._pages: dict[str, ipywidgets.Widget] = {}
        super().__init__("Prior explorer", prior=prior, **traits)
        self._canvases = [Canvas(label="Shapes") for _ in range(2)]
        self._strip = Canvas(columns="repeat(auto-fill, minmax(54px, 1fr))", row_height=70)
        self._strip.on_select(self._select)
        self._sections = [layout.section("", canvas) for canvas in (*self._canvases, self._strip)]
        self._sheets = layout.box("sw-sheets", *self._sections[:2])
        self._sidebar = layout.sidebar()
        strip = layout.box("sw-strip", self._sections[2])
        self._arrange(layout.stage(self._sheets, strip), self._sidebar)
        self.add_class("sw-shapes")
        self._furnish()
        self._begin()

    @property
    def code(self) -> str:
        """Python that reproduces the result, as "Copy as code" gives it."""
        if self.prior is None:
            raise ValueError("there is no code until the example has loaded; wait for it.")
        script, count = Script(), views.RANDOM_SHAPES
        if isinstance(self.prior, KernelPrior):
            prior = script.input("prior", adjusted(self.prior, self.patches))
            size = "" if self.kernel_size is None else f".with_kernel_size({self.kernel_size})"
            result = script.assign("result", prior + size)
            script.assign(
                "shapes", f"{result}.sample({count}, rng={self.rng}, label={self.label!r})"
            )
            return str(script)
        space = f'"{self.invariance}"'
        result = script.assign(
            "result", f"{script.input('prior', self.prior)}.with_invariance({space})"
        )
        ends = [f"{result}.examples[{end}]" for end in self._ends()]
        amounts = self.coefficients[: len(self.prior.with_invariance(self.invariance).mode_sd)]
        shown = {
            "aligned": {"shapes": f"{result}.aligned", "mean": f"{result}.mean"},
            "modes": {"shape": f"{result}.shape_at({list(amounts)})"},
            "random": {"shapes": f"{result}.sample({count}, rng={self.rng})"},
            "geodesic": {
                "shapes": script.call("elastic_geodesic", *ends, str(views.GEODESIC_STEPS), space)
            },
        }
        for name, expression in shown[self.view].items():
            script.assign(name, expression)
        return str(script)

    # Controls

    @traitlets.observe("prior")
    def _adopt_prior(self, change: Any) -> None:
        if isinstance(self.prior, ElasticPrior) and not SHADOWS.part_that_is(self.prior):
            self.invariance = self.prior.invariance
        if self._begun:
            if change.old is not None:
                self._set({"label": None, "example": None, "first": 0, "last": 1})
            self._outcome = None
            self._furnish()

    def _furnish(self) -> None:
        """Offer the controls that suit the prior."""
        self._kernel_box = None
        if isinstance(self.prior, KernelPrior):
            self._pages = {}
            grids = controls.choice(self, "patches", _GRIDS)
            kernel = self._kernel_slider(), layout.note(_NOTES["kernel"])
            sections = [
                layout.section("Kernel", *kernel, beside=self._shuffle()),
                layout.section("Patches", self._scope(), grids, layout.note(_NOTES["patches"])),
            ]
        else:
            sections = self._elastic_controls()
        layout.refill(self._sidebar, *sections)
        self._set({}, self._redraw)

    def _elastic_controls(self) -> list[ipywidgets.Widget]:
        examples = range(max(len(getattr(self.prior, "examples", ())), 2))
        self._mode_sliders = ModeSliders(self)
        reset = controls.button(
            "Reset", "Go back to the mean", lambda: self._set({"coefficients": []})
        )
        ends = [
            controls.slider(self, "first", "From", examples, str),
            controls.slider(self, "last", "To", examples, str),
        ]
        notes = {view: layout.note(_NOTES[view]) for view in _VIEWS.values()}
        self._pages = {
            "aligned": layout.section("Alignment", notes["aligned"]),
            "modes": layout.section("Modes", self._mode_sliders, notes["modes"], beside=reset),
            "random": layout.section("Random shapes", notes["random"], beside=self._shuffle()),
            "geodesic": layout.section("Geodesic", *ends, notes["geodesic"]),
        }
        space = controls.choice(self, "invariance", _INVARIANCES)
        compare = controls.toggle(self, "compare", "Compare")
        return [
            controls.choice(self, "view", _VIEWS),
            layout.section("Shape space", space, beside=compare),
            *self._pages.values(),
        ]

    def _shuffle(self) -> ipywidgets.Widget:
        return controls.button("Shuffle", "Draw others", lambda: self._set({"rng": self.rng + 1}))

    def _select(self, key: Any) -> None:
        if isinstance(self.prior, KernelPrior):
            self.label = None if key == (self.label,) else key[0]
        elif self.view == "geodesic":
            self._set({"first": self.last, "last": key})
        else:
            self._set({"example": None if key == self.example else key, "view": "aligned"})

    # Work

    def _spaces(self) -> list[str]:
        return list(_INVARIANCES.values()) if self.compare else [self.invariance]

    def _ends(self) -> tuple[int, int]:
        alone = isinstance(self.prior, ElasticPrior) and len(self.prior.examples) == 1
        return (0, 0) if alone else (self.first, self.last)

    def _solve(self) -> None:
        if self.prior is None:
            self._run(SHADOWS.load("prior"), finish=self._set)
            return
        if isinstance(self.prior, KernelPrior):
            steps = kernel_job(self.prior, self.patches, self.kernel_size, self.label, self.rng)
        else:
            view = View(self.view, self.example, self.coefficients, self.rng, self._ends())
            steps = elastic_job(self.prior, self.invariance, self._spaces(), view)
        self._run_solver((PriorExplorer, type(self.prior)), steps, self._show, self._finish)

    def _show(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._redraw()

    def _finish(self, outcome: Outcome) -> None:
        prior = outcome.prior
        if isinstance(prior, ElasticPrior):
            shown = map(self.prior.with_invariance, self._spaces())
            self._mode_sliders.offer(max(len(each.mode_sd) for each in shown))
        self._header.report("ready", views.summary(prior))
        self.set_trait("result", prior)

    def _draw(self) -> None:
        for view, page in self._pages.items():
            layout.set_visible(page, view == self.view)
        if self._outcome is None:
            return
        sheets = [*self._outcome.sheets, None][:2]
        for section, sheet in zip(self._sections, [*sheets, self._outcome.strip], strict=True):
            layout.set_visible(section, sheet is not None)
            if sheet is not None:
                heading, canvas = section.children
                heading.children[0].value = sheet.title
                with canvas.hold_sync():
                    canvas.columns = sheet.columns or canvas.columns
                    canvas.show(sheet.panels, sheet.legend)
        stacked = self._outcome.sheets[0].columns == views.GEODESIC_STEPS
        self._sheets.layout.flex_flow = "column" if stacked else "row"
        self._strip.selected = self._picked_out()

    def _picked_out(self) -> list[Any]:
        if isinstance(self.prior, KernelPrior):
            return [(self.label,)]
        if self.view == "geodesic":
            return [self.first, self.last]
        return [self.example] if self.view == "aligned" else []

    def _picture(self) -> bytes:
        if self.result is None or self._outcome is None:
            return super()._picture()
        from ..display import snapshot

        return snapshot.png(self._outcome.sheets)
