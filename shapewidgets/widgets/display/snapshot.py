"""Sheets of panels drawn as a PNG, as the canvas draws them, for readers with no live widget."""

from collections.abc import Iterator, Sequence
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D, Bbox

from ...plots.figures import TEXT, figure_as_png
from ...plots.layers import outline_path
from . import scene
from .canvas import Canvas
from .scene import Layer, Panel, Sheet

# In pixels, which at 72 dots an inch are Matplotlib's points too.
_DPI = 72
_WIDTH, _SHEET_HEIGHT, _LINE, _GAP = 900, 330, 18, 14


def of(widget: ipywidgets.Widget) -> bytes:
    """The canvases that are on show in a widget."""
    return png([canvas.sheet() for canvas in _visible_canvases(widget)])


def _visible_canvases(widget: ipywidgets.Widget) -> Iterator[Canvas]:
    if widget.layout.display == "none":
        return
    if isinstance(widget, Canvas):
        yield widget
    for child in getattr(widget, "children", ()):
        yield from _visible_canvases(child)


def png(sheets: Sequence[Sheet]) -> bytes:
    """Sheets side by side, on as many lines as they need. Those without panels are left out."""
    placed, left, top, bottom, right = [], 0.0, 0.0, 1.0, 1.0
    for grid in (_Grid(sheet) for sheet in sheets if sheet.panels):
        if left and left + grid.width > _WIDTH:
            left, top = 0, bottom + _GAP
        placed.append((grid, left, top))
        right, bottom = max(right, left + grid.width), max(bottom, top + grid.height)
        left += grid.width + _GAP
    page = _Page(int(right), int(bottom))
    for grid, left, top in placed:
        grid.draw(page, left, top)
    return figure_as_png(page.figure)


class _Page:
    """A figure whose coordinates are pixels from its top left corner."""

    def __init__(self, width: int, height: int) -> None:
        self.figure = Figure((width / _DPI, height / _DPI), _DPI, facecolor="white")
        self._renderer = FigureCanvasAgg(self.figure).get_renderer()
        self.pixels = Affine2D().scale(1, -1).translate(0, height)

    def write(self, words: str, x: float, y: float, **style: Any) -> float:
        """Put plain text on the line below ``y``, and return where it ends."""
        text = self.figure.text(x, y + _LINE / 2, words, transform=self.pixels, **TEXT)
        text.set(fontsize=11.5, va="center", **style)
        return float(text.get_window_extent(self._renderer).x1)

    def key(self, color: str, x: float, y: float, width: float) -> None:
        """A short bar on the line below ``y``."""
        bar = Rectangle((x, y + _LINE / 2 - 2), width, 4, color=color, transform=self.pixels)
        self.figure.add_artist(bar)


class _Grid:
    """The size of a sheet and of its cells."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, panels = sheet, sheet.panels
        self.columns = sheet.columns or len(panels)
        rows = -(-len(panels) // self.columns)
        *_, high, wide = scene.box_of(max(panels, key=lambda panel: bool(panel.layers)))
        aspect = float(np.clip(wide / high, 0.8, 2.5 if rows == 1 else 1))
        self.cell_width = min(_WIDTH / self.columns, aspect * _SHEET_HEIGHT / rows)
        self.picture = self.cell_width / aspect
        pictures = [panel for panel in panels if panel.layers]
        self.above = _LINE * any(panel.title for panel in pictures)
        self.cell_height = self.above + self.picture + _LINE * any(p.caption for p in pictures)
        self.width = self.columns * self.cell_width
        self.height = rows * self.cell_height + _LINE * (bool(sheet.title) + bool(sheet.legend))

    def draw(self, page: _Page, left: float, top: float) -> None:
        page.write(self.sheet.title, left + 2, top, weight="bold")
        first = top + _LINE * bool(self.sheet.title)
        for index, panel in enumerate(self.sheet.panels):
            row, column = divmod(index, self.columns)
            self._cell(page, panel, left + column * self.cell_width, first + row * self.cell_height)
        x, y = left + 2, top + self.height - _LINE
        for name, key in (self.sheet.legend or {}).items():
            if isinstance(key, str):
                page.key(key, x, y, 10)
                x = page.write(name, x + 14, y) + 10
            else:
                x = page.write(f"{name} {key.low}", x, y) + 4
                for step, color in enumerate(_colormap(key.colors)(np.linspace(0, 1, 16))):
                    page.key(color, x + 3 * step, y, 3)
                x = page.write(key.high, x + 52, y) + 10

    def _cell(self, page: _Page, panel: Panel, left: float, top: float) -> None:
        middle = left + self.cell_width / 2
        above, below = top, top + self.above + self.picture
        if panel.layers:
            area = Bbox.from_bounds(left, top + self.above, self.cell_width, self.picture)
            _draw_layers(page, panel, area.padded(-2))
        else:
            above, below = top + self.picture / 2 - _LINE, top + self.picture / 2
        for words, y, weight in ((panel.title, above, "bold"), (panel.caption, below, "normal")):
            if words:
                page.write(words, middle, y, ha="center", weight=weight)


def _draw_layers(page: _Page, panel: Panel, area: Bbox) -> None:
    top, left, height, width = scene.box_of(panel)
    view = (
        Affine2D()
        .translate(-left - width / 2, -top - height / 2)
        .scale(min(area.width / width, area.height / height))
        .translate(*area.get_points().mean(axis=0))
    ) + page.pixels
    clip = Bbox.from_extents(*np.sort(page.pixels.transform(area.get_points()), axis=0).ravel())
    for layer in (layer for layer in panel.layers if layer["kind"] in _ARTISTS):
        artist = _ARTISTS[layer["kind"]](layer, view)
        artist.set(clip_box=clip, zorder=1)
        page.figure.add_artist(artist)


def _raster(layer: Layer, view: Any) -> BboxImage:
    top, left, height, width = layer.get("window") or layer["box"]
    corners = Bbox(view.transform([(left, top + height), (left + width, top)]))
    levels = np.frombuffer(layer["levels"], np.uint8).reshape(layer["shape"])
    image = BboxImage(
        corners, cmap=_colormap(layer["colors"]), norm=Normalize(0, 255), origin="upper"
    )
    stride = max(int(levels.shape[1] / (2 * corners.width)), 1)
    image.set(data=levels[::stride, ::stride], alpha=layer.get("opacity"))
    return image


def _lines(layer: Layer, view: Any) -> PathPatch:
    width, opacity, dashes = layer["width"], layer["opacity"], layer["dash"]
    halo = withStroke(linewidth=width + 2, foreground=layer["halo"], alpha=0.55)
    return PathPatch(
        outline_path(scene.outlines_at(layer, -1)),
        transform=view,
        facecolor=to_rgba(layer["color"], layer["fill"] * opacity),
        edgecolor=to_rgba(layer["color"], opacity),
        linewidth=width,
        linestyle=(0, [length / width for length in dashes]) if dashes else "-",
        joinstyle="round",
        path_effects=[halo] if layer["halo"] and width and not layer["fill"] else [],
    )


def _dots(layer: Layer, view: Any) -> Line2D:
    rows, columns = scene.points_of(layer).T
    marker = {"": "o", "plus": r"$\oplus$", "minus": r"$\ominus$"}[layer["sign"]]
    dots = Line2D(columns, rows, linestyle="", color=layer["color"], transform=view)
    dots.set(
        marker=marker, markersize=16 if layer["sign"] else 8, markeredgewidth=2, fillstyle="none"
    )
    return dots


def _colormap(colors: Sequence[str]) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("", list(colors))


_ARTISTS: dict[str, Any] = {"raster": _raster, "lines": _lines, "dots": _dots}
