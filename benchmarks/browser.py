"""From input to pixels, in real JupyterLab in Chromium.

The page notes the time of each input, and of whatever is drawn after it. A stroke is timed from
its end, and a widget's opening from Run in a new kernel.
"""

import contextlib
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import lab
from .report import Row, duration

_RECORDER = """() => {
    const begin = (at) => (window.log = {at, seen: []});
    const note = (node, fresh) => log.seen.push({node, fresh, at: performance.now()});
    begin(0);
    for (const type of ["keydown", "pointerup"])
        addEventListener(type, (event) => begin(event.timeStamp), true);
    jupyterapp.commands.commandExecuted.connect((_, {id}) => {
        if (id === "notebook:run-all-cells") begin(performance.now());
    });
    addEventListener("sw-drawn", (event) => note(event.target, event.detail.fresh));
    document.addEventListener("load", (event) => note(event.target, true), true);
    const draw = CanvasRenderingContext2D.prototype.drawImage;
    CanvasRenderingContext2D.prototype.drawImage = function (...image) {
        draw.apply(this, image);
        if (this.canvas.closest(".sw-chart")) note(this.canvas, true);
    };
    new MutationObserver((changes) => {
        for (const {target} of changes)
            if (target.matches(".sw-header *")) requestAnimationFrame(() => note(target, true));
    }).observe(document.body, {childList: true, subtree: true});
    window.times = (place, fresh) => log.seen
        .filter((entry) => entry.node.closest(place) && (entry.fresh || !fresh))
        .map((entry) => (entry.at - log.at) / 1000);
}"""
# The pause is long enough for a chart to have been drawn, as it would between a person's moves.
_IS_OVER = """([place, fresh]) => times(place, fresh).length
    && !document.querySelector(".sw-header[data-state=busy], [data-playing=true]")
    && log.seen.every(({node, at}) => node.closest(".sw-chart") || at + 450 < performance.now())"""

_PEER = """
import matplotlib.pyplot as plt
from ipywidgets import interact
from skimage.segmentation import chan_vese
import shapewidgets as sw

image = sw.datasets.radar(11).images[10]

@interact(mu=(0.05, 1.0, 0.01))
def show(mu=0.25):
    plt.imshow(image, cmap="gray")
    plt.contour(chan_vese(image, mu=mu, tol=0, max_num_iter=200))
    plt.show()
"""
_ULTRASOUND = """
import shapewidgets as sw
from skimage.data import coffee

data = sw.datasets.ultrasound(14)
model = sw.Model.fit(data[:10])
"""
_STAGE, _RANKING = ".sw-stage", ".sw-ranking"

Action = Callable[[int], object]


class Bench:
    """Times actions in a tab. An action is called with the number of its trial."""

    def __init__(self, tab: lab.Tab, quick: bool) -> None:
        self.tab, self.repeats = tab, 1 if quick else 3
        self.more_repeats = 3 if quick else 7

    def times(self, place: str, fresh: bool = True) -> list[float]:
        """The seconds from the last input to each drawing under a CSS selector, once all is still.

        A drawing is fresh if it shows something new from the kernel.
        """
        self.tab.page.wait_for_function(_IS_OVER, arg=[place, fresh], polling=50)
        return self.tab.page.evaluate("given => times(...given)", [place, fresh])

    def median(self, action: Action, place: str, fresh: bool = True, repeats: int = 0) -> float:
        """The median time to the last fresh drawing, or to the first of any kind."""
        seconds = []
        for trial in range(repeats or self.repeats):
            action(trial)
            seconds.append(self.times(place, fresh)[-1 if fresh else 0])
        return statistics.median(seconds)

    def row(self, work: str, action: Action, place: str = ".sw-canvas", **options: int) -> Row:
        return Row(work, duration(self.median(action, place, **options)))

    def open(self, widget: str) -> Row:
        self.tab.clear()
        self.tab.open(f"import shapewidgets as sw\nw = sw.{widget}()\nw")
        self.tab.settle()
        return Row(f"{widget}: opening, in a new kernel", duration(self.times(".sw-canvas")[-1]))

    def click(self, *names: str) -> Action:
        """Press some buttons, a different one at each trial."""
        return lambda trial: self.tab.button(names[trial % len(names)]).click()

    def slide(self, label: str) -> Action:
        return lambda _: self.tab.slider(label).press("ArrowRight")

    def pick(self, grid: str, step: int = 1) -> Action:
        panels = self.tab.page.locator(f"{grid} .sw-panel[role=button]:visible")
        return lambda trial: panels.nth(1 + step * trial).click()

    def draw(self, tool: str, *points: tuple[float, float]) -> Action:
        """Take a tool, and drag through some points, a little lower at each trial."""
        self.tab.button(tool).click()
        view = self.tab.page.locator("[data-tool] .sw-view:visible").first
        return lambda trial: self.tab.drag(view, [(y + 0.04 * trial, x) for y, x in points], 2)


def rows(data: Path, quick: bool) -> Iterator[Row]:
    """The widgets on their built-in data, beside ``interact`` with scikit-image's Chan–Vese."""
    if lab.find_chromium() is None:
        yield Row("Widgets in a browser", "not measured: no Chromium on PATH")
        return
    with (
        tempfile.TemporaryDirectory() as home,
        lab.serve(Path(home)) as server,
        lab.chromium() as browser,
        contextlib.closing(lab.Tab(server, browser)) as tab,
    ):
        tab.visit()
        tab.page.evaluate(_RECORDER)
        bench = Bench(tab, quick)
        yield from _contour_rows(bench, _peer(bench))
        yield from _sample_rows(bench)
        yield from _click_rows(bench)
        yield from _prior_rows(bench)
        yield from _studio_rows(bench)


def _against(work: str, seconds: float, target: float, peer: str = "") -> Row:
    return Row(
        work, duration(seconds), peer=peer, target=f"≤ {duration(target)}", met=seconds <= target
    )


def _peer(bench: Bench) -> str:
    bench.tab.open(_PEER)
    bench.times("img")
    handle = bench.tab.page.locator(".noUi-handle")
    seconds = bench.median(lambda _: handle.press("ArrowRight"), "img")
    return f"interact with chan_vese, {duration(seconds)}"


def _contour_rows(bench: Bench, peer: str) -> Iterator[Row]:
    tab, row = bench.tab, bench.row
    yield bench.open("ContourExplorer")
    seconds = bench.median(bench.slide("λ₃"), _STAGE, repeats=bench.more_repeats)
    yield _against("Slider to converged contour on screen", seconds, 0.1, peer)
    yield Row("The same, to the chart of energies", duration(bench.times(".sw-chart")[0]))

    tab.button("Play or pause").press("Enter")
    frames = bench.times(_STAGE, fresh=False)
    rate = (len(frames) - 1) / (frames[-1] - frames[0])
    yield Row("Animation", f"{rate:.0f} frames a second", target="≥ 50", met=rate >= 50)

    scrubber, grid = tab.page.locator(".sw-player input"), tab.page.locator("[data-tool]")
    yield row("Scrubbing", lambda _: scrubber.press("ArrowLeft"), fresh=False)
    yield row("Zooming", lambda trial: grid.press("+0"[trial % 2]), fresh=False)
    grid.press("0")
    yield row("Another prior", bench.click("Similarity", "Affine"))
    yield row("An overlay", bench.click("Log ratio"))
    yield row("Hiding with the brush", bench.draw("Hide", (0.45, 0.3), (0.45, 0.6)))
    yield row("Undo", bench.click("Undo the last stroke (Ctrl+Z)"))
    yield row("A click where to start", bench.draw("Start", (0.5, 0.45)))
    yield row("Another image", bench.slide("Image"))
    yield row("Copy as code", bench.click("Copy as code"), ".sw-code", repeats=1)
    tab.button("Close").click()
    yield row("Auto, on ten examples", bench.click("Auto"), repeats=1)
    yield row("Three priors side by side", bench.click("Compare"), repeats=1)


def _sample_rows(bench: Bench) -> Iterator[Row]:
    row = bench.row
    yield bench.open("SampleExplorer")
    firsts, lasts = [], []
    for trial in range(bench.more_repeats):
        bench.tab.slider("σ kernel").press(("ArrowRight", "ArrowLeft")[trial % 2])
        gallery, image = bench.times(_RANKING), bench.times(_STAGE)
        firsts.append(max(image[0], gallery[0]))
        lasts.append(image[-1])
    yield _against("Slider to first samples and bounds on screen", statistics.median(firsts), 0.3)
    yield Row("Slider to all 500 samples on screen", duration(statistics.median(lasts)))
    seconds = bench.median(bench.click("Energy", "Probability"), _RANKING)
    yield _against("Gallery of 30 samples, ranked again", seconds, 0.12)

    yield row("A sample from the gallery", bench.pick(_RANKING, 4), _STAGE)
    yield row("Other confidence levels", bench.slide("Levels"))
    yield row("The heat map", bench.click("Heat map"))
    yield row("The chart of precision", bench.click("Precision"), ".sw-chart", repeats=1)
    bench.click("Energy by class")(0)
    yield row("Another image, to all samples", bench.slide("Image"), _RANKING)
    erase = bench.draw("Erase", (0.4, 0.3), (0.4, 0.7))
    yield row("Erasing, to all samples", erase, _RANKING)
    yield row("A local prior, to all samples", bench.click("Local"), _RANKING, repeats=1)
    yield row("The published method, to all samples", bench.click("Published"), _RANKING, repeats=1)


def _click_rows(bench: Bench) -> Iterator[Row]:
    """A click's ring is the first thing drawn, and the outline that obeys it is the second."""
    cases = {
        "Click to contour, on ultrasound": "ContourExplorer(data[10:], model=model)",
        "Click to first samples, on ultrasound": "SampleExplorer(data[10:], model=model)",
        "Click to contour, on a photograph with no model": "ContourExplorer(coffee())",
    }
    bench.tab.clear()
    bench.tab.open(_ULTRASOUND, *(f"sw.{widget}" for widget in cases.values()))
    for index, work in enumerate(cases):
        bench.tab.settle(index)
        view = bench.tab.app(index).locator("[data-tool] .sw-view")
        view.scroll_into_view_if_needed()
        outlines, ends = [], []
        for trial in range(bench.more_repeats):
            bench.tab.drag(view, [(0.3 + 0.07 * trial, 0.45 + 0.06 * trial)])
            drawn = bench.times(_STAGE)
            outlines.append(drawn[:2][-1])
            ends.append(drawn[-1])
        yield _against(work, statistics.median(outlines), 0.15)
        yield Row("The same, to the final bounds", duration(statistics.median(ends)))


def _prior_rows(bench: Bench) -> Iterator[Row]:
    row = bench.row
    yield bench.open("PriorExplorer")
    yield row("Picking out an example", bench.pick(".sw-strip"))
    yield row("Another view", bench.click("Modes", "Random", "Geodesic"))
    for view, work, action in [
        ("Modes", "A mode's slider", bench.slide("Mode 1")),
        ("Random", "Other random shapes", bench.click("Shuffle")),
        ("Geodesic", "Another geodesic", bench.slide("To")),
    ]:
        bench.click(view)(0)
        bench.tab.settle()
        yield row(work, action)
    bench.tab.run("d = sw.datasets.digits(100); w.prior = sw.KernelPrior.fit(d.masks, d.labels)")
    bench.tab.settle()
    yield row("A kernel prior's σ", bench.slide("σ kernel"))


def _studio_rows(bench: Bench) -> Iterator[Row]:
    row = bench.row
    yield bench.open("Studio")
    yield row("A page of thumbnails", bench.click("›", "›", "‹"))
    yield row("Segmenting 24 images", bench.click("Segment all"), ".sw-status", repeats=1)
    yield row("Choosing a result", bench.pick(".sw-gallery"))

    def accept(trial: int) -> None:
        bench.tab.page.wait_for_timeout(600)  # Any sooner, it would count as a double click.
        bench.click("Accept")(trial)

    yield row("Accepting it", accept)
    yield row("Export", bench.click("Export"), ".sw-status", repeats=1)
    yield row("Opening an explorer on it", bench.click("Contour explorer"), ".sw-nest", repeats=1)
    bench.click("Back")(0)
    yield row("Opening it for correction", bench.click("Correct"), repeats=1)
    yield row("A brush stroke, saved", bench.draw("Brush", (0.4, 0.4), (0.4, 0.6)))
    loop = bench.draw("Freehand", (0.2, 0.3), (0.2, 0.7), (0.6, 0.7), (0.6, 0.3))
    yield row("A freehand outline, saved", loop)
    yield row("The next image", bench.click("Next"))
