"""Record the manual's pictures from the real widgets, on their built-in data.

Run ``python -m docs.record`` from the root of the repository. It needs Playwright and Chromium.
"""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import shapewidgets as sw
from benchmarks import lab

IMAGES = Path(__file__).parent / "images"
_POINTER = """() => {
    const dot = document.body.appendChild(document.createElement("div"));
    dot.style.cssText = `position: fixed; z-index: 9999; width: 12px; height: 12px; margin: -8px;
        border: 2px solid #fff; border-radius: 50%; background: #1976d2; pointer-events: none`;
    addEventListener("pointermove", ({clientX, clientY}) => {
        Object.assign(dot.style, {left: `${clientX}px`, top: `${clientY}px`});
    }, true);
}"""
_CHART_MS = 700
_HEADS = "heads = sw.datasets.ultrasound(); model = sw.Model.fit(heads[:10])"


class Camera:
    """Takes frames of a tab's widget, each once its work is done, with a time to hold it."""

    def __init__(self) -> None:
        self.frames: list[Image.Image] = []
        self.milliseconds: list[int] = []

    def take(self, tab: lab.Tab, milliseconds: int = 110) -> None:
        self.frames.append(photograph(tab, _CHART_MS if milliseconds > 500 else 250))
        self.milliseconds.append(milliseconds)

    def follow(self, tab: lab.Tab, positions: np.ndarray, hold: int) -> None:
        """Drag through (x, y) positions on the page, with a frame at each."""
        tab.page.mouse.move(*positions[0])
        tab.page.mouse.down()
        for position in positions:
            tab.page.mouse.move(*position, steps=3)
            self.take(tab)
        tab.page.mouse.up()
        self.take(tab, hold)

    def paint(self, tab: lab.Tab, corners: list[tuple[float, float]], steps: int) -> None:
        """Paint through (down, across) fractions of the image."""
        positions = lab.on_page(tab.app().locator(".sw-view").first, corners)
        along = np.linspace(0, len(corners) - 1, steps * (len(corners) - 1) + 1)
        path = [np.interp(along, range(len(corners)), axis) for axis in np.transpose(positions)]
        self.follow(tab, np.transpose(path), 1500)

    def save(self, path: Path) -> None:
        """Write a GIF. With one palette for all, a frame stores only what has changed."""
        shared = reduced(Image.fromarray(np.vstack(self.frames[::3])))
        first, *rest = (f.quantize(palette=shared, dither=Image.Dither.NONE) for f in self.frames)
        first.save(path, save_all=True, append_images=rest, duration=self.milliseconds, loop=0)


def photograph(tab: lab.Tab, pause: int = _CHART_MS) -> Image.Image:
    tab.settle()
    tab.page.wait_for_timeout(pause)
    return Image.open(io.BytesIO(tab.app().screenshot())).convert("RGB")


def reduced(picture: Image.Image) -> Image.Image:
    return picture.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)


def save_still(tab: lab.Tab, name: str) -> None:
    reduced(photograph(tab)).save(IMAGES / f"{name}.png", optimize=True)


@contextlib.contextmanager
def showing(
    server: lab.Server, browser: object, widget: str, setup: str = "", **options: bool
) -> Iterator[lab.Tab]:
    with contextlib.closing(lab.Tab(server, browser, **options)) as tab:
        tab.open(f"import shapewidgets as sw\n{setup}\nw = sw.{widget}; w.wait(); w")
        tab.page.add_style_tag(content=".sw-zooms { display: none }")
        yield tab


def record_heads(tab: lab.Tab, camera: Camera) -> None:
    """Real scans with their bounds, of which the last is corrected with a click."""
    tab.page.evaluate(_POINTER)
    camera.take(tab, 1400)
    for _ in range(2):
        tab.slider("Image").press("ArrowRight")
        camera.take(tab, 1100)
    view = tab.app().locator(".sw-view").first
    # Fractions of the image's central square, which is 173 pixels wide and begins at column 41.5.
    *approach, target = lab.on_page(
        view, [(0.5 + k / 30, 0.775 + k / 20) for k in range(5, -1, -1)]
    )
    for position in approach:
        tab.page.mouse.move(*position)
        camera.take(tab)
    camera.follow(tab, np.array([target]), 2200)


def record_samples(tab: lab.Tab, camera: Camera) -> None:
    tab.page.evaluate(_POINTER)
    camera.take(tab, 1300)
    tab.button("Erase everything, to draw your own").click()
    camera.take(tab, 400)
    camera.paint(tab, [(0.22, 0.64), (0.8, 0.44)], 4)
    camera.paint(tab, [(0.22, 0.64), (0.23, 0.3)], 3)
    tab.button("Hide").click()
    tab.app().locator(".sw-toolbar input").fill("34")
    camera.paint(tab, [(0.24, 0.25), (0.24, 0.7), (0.4, 0.62), (0.4, 0.25)], 2)


def write_heads(folder: Path) -> None:
    """Bundled ultrasound images, five of them with masks."""
    (folder / "heads").mkdir()
    for k, (image, mask) in enumerate(sw.datasets.ultrasound(15), 1):
        Image.fromarray(image).save(folder / f"heads/head-{k}.png")
        if k <= 5:
            sw.export(mask, folder / f"outlines/head-{k}.png")


def record_studio(tab: lab.Tab) -> None:
    tab.page.get_by_role("button", name="Segment all").click()
    tab.page.get_by_text("The least trustworthy come first").wait_for()
    tab.page.mouse.move(0, 0)
    save_still(tab, "studio")


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    camera = Camera()
    with (
        tempfile.TemporaryDirectory() as home,
        lab.serve(Path(home)) as server,
        lab.chromium() as browser,
    ):
        heads = "ContourExplorer(heads[10:], model=model, index=15, tool='outside')"
        with showing(server, browser, heads, _HEADS) as tab:
            record_heads(tab, camera)
        with showing(server, browser, "SampleExplorer(index=19)") as tab:
            record_samples(tab, camera)
        with showing(server, browser, "ContourExplorer(index=2)") as tab:
            save_still(tab, "contour-explorer")
        with showing(server, browser, "SampleExplorer(index=9)", dark=True) as tab:
            save_still(tab, "sample-explorer")
        with showing(server, browser, "PriorExplorer(view='geodesic', first=5, last=8)") as tab:
            save_still(tab, "prior-explorer")
        write_heads(server.folder)
        with showing(server, browser, "Studio('heads', masks='outlines')") as tab:
            record_studio(tab)
    camera.save(IMAGES / "tour.gif")


if __name__ == "__main__":
    main()
