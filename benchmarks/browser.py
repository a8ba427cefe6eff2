"""From input to pixels, in real JupyterLab in Chromium.

The page notes the time of each key press, and of each drawing on a canvas.
"""

import contextlib
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import lab
from .report import Row, duration

_RECORDER = """() => {
    window.log = {pressed: 0, drawn: [], loaded: []};
    addEventListener("keydown", (event) => {
        log = {pressed: event.timeStamp, drawn: [], loaded: []};
    }, true);
    document.addEventListener("load", () => log.loaded.push(performance.now()), true);
    const clear = CanvasRenderingContext2D.prototype.clearRect;
    CanvasRenderingContext2D.prototype.clearRect = function (...area) {
        clear.apply(this, area);
        const panel = this.canvas.closest(".sw-panel");
        if (!panel) return;
        const gallery = Boolean(panel.closest(".sw-ranking"));
        queueMicrotask(() => log.drawn.push({gallery, at: performance.now()}));
    };
}"""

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
# Long enough for a chart to have been drawn, as it would between a person's moves.
_PAUSE_MS = 600


def rows(data: Path, quick: bool) -> Iterator[Row]:
    """The widgets on their built-in data, beside ``interact`` with scikit-image's Chan–Vese."""
    if lab.find_chromium() is None:
        yield Row("Widgets in a browser", "not measured: no Chromium on PATH")
        return
    repeats = 3 if quick else 11
    with (
        tempfile.TemporaryDirectory() as home,
        lab.serve(Path(home)) as server,
        lab.chromium() as browser,
    ):
        with _running(server, browser, _PEER) as tab:
            peer = statistics.median(_interact(tab) for _ in range(min(repeats, 5)))
        with _running(server, browser, "import shapewidgets as sw\nsw.ContourExplorer()") as tab:
            yield from _contour_rows(tab, repeats, peer)
        with _running(server, browser, "import shapewidgets as sw\nsw.SampleExplorer()") as tab:
            yield from _sample_rows(tab, repeats)


@contextlib.contextmanager
def _running(server: lab.Server, browser: object, code: str) -> Iterator[lab.Tab]:
    with contextlib.closing(lab.Tab(server, browser)) as tab:
        tab.open(code)
        tab.page.locator(".jp-OutputArea img, .sw-chart canvas").first.wait_for(state="attached")
        tab.page.evaluate(_RECORDER)
        yield tab


def _interact(tab: lab.Tab) -> float:
    tab.page.locator(".noUi-handle").press("ArrowRight")
    tab.page.wait_for_function("log.loaded.length")
    tab.wait_for_kernel()
    return tab.page.evaluate("log.loaded[0] - log.pressed") / 1000


def _drawings(tab: lab.Tab, control: object, key: str) -> tuple[list[float], list[float]]:
    """Press a key; return the seconds to each drawing of the image, and to each of the gallery."""
    tab.settle()
    tab.page.wait_for_timeout(_PAUSE_MS)
    control.press(key)
    tab.page.wait_for_function("log.drawn.length", polling=100)
    tab.settle()
    log = tab.page.evaluate("log")
    times = [(entry["gallery"], (entry["at"] - log["pressed"]) / 1000) for entry in log["drawn"]]
    return [t for gallery, t in times if not gallery], [t for gallery, t in times if gallery]


def _timed_row(work: str, times: list[float], target: float, peer: str = "") -> Row:
    median = statistics.median(times)
    return Row(work, duration(median), peer, f"≤ {duration(target)}", median <= target)


def _contour_rows(tab: lab.Tab, repeats: int, peer: float) -> Iterator[Row]:
    slider = tab.slider("λ₃")
    times = [_drawings(tab, slider, "ArrowRight")[0][-1] for _ in range(repeats)]
    beside = f"interact with chan_vese, {duration(peer)}"
    yield _timed_row("Slider to converged contour on screen", times, 0.1, beside)

    frames, _ = _drawings(tab, tab.button("Play or pause"), "Enter")
    rate = (len(frames) - 1) / (frames[-1] - frames[0])
    yield Row("Animation", f"{rate:.0f} frames a second", "", "≥ 50", rate >= 50)


def _sample_rows(tab: lab.Tab, repeats: int) -> Iterator[Row]:
    slider = tab.slider("σ kernel")
    keys = ["ArrowRight", "ArrowLeft"] * repeats
    runs = [_drawings(tab, slider, key) for key in keys[:repeats]]
    firsts = [max(image[0], gallery[0]) for image, gallery in runs]
    yield _timed_row("Slider to first samples and bounds on screen", firsts, 0.3)
    lasts = statistics.median(image[-1] for image, _ in runs)
    yield Row("Slider to all 500 samples on screen", duration(lasts))

    orders = [tab.button("Energy"), tab.button("Probability")] * repeats
    times = [_drawings(tab, button, "Enter")[1][-1] for button in orders[:repeats]]
    yield _timed_row("Gallery of 30 samples, ranked again", times, 0.12)
