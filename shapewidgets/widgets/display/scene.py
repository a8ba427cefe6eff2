"""What a canvas shows: panels, each a stack of layers in (row, column) coordinates.

A layer is a plain dictionary whose arrays are bytes, ready to be sent to the browser.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ...appearance.images import as_image
from ...geometry.masks import bounding_box
from ...io.contrast import stretch
from ...io.units import PixelSize
from ...plots import palette

Layer: TypeAlias = dict[str, Any]
Outlines: TypeAlias = Sequence[np.ndarray]

# A title or a caption that keeps its line, so that the picture does not jump when words come.
BLANK = "\N{NO-BREAK SPACE}"

# Larger rasters are thinned to about this many pixels a side before they are sent.
_LARGEST_SIDE = 2048


class Scale(NamedTuple):
    """The key to a colour map, with the words at its two ends."""

    colors: Sequence[str]
    low: str
    high: str


Legend: TypeAlias = Mapping[str, str | Scale]


@dataclass(frozen=True)
class Panel:
    """One cell of a canvas.

    Attributes
    ----------
    layers : sequence of layers
        From the bottom up.
    box : (top, left, height, width), optional
        What is in view. By default, the first raster, or else all the outlines.
    title, caption : str
        Plain text above and below the picture.
    meter : float, optional
        A bar, filled from 0 to 1.
    key : hashable, optional
        A panel with a key can be clicked, and glides to its new place when panels are reordered.
    tooltip : str
    """

    layers: Sequence[Layer] = ()
    box: Sequence[float] | None = None
    title: str = ""
    caption: str = ""
    meter: float | None = None
    key: Hashable = None
    tooltip: str = ""


@dataclass(frozen=True)
class Sheet:
    """Some panels under a heading. With no number of columns, they are one row."""

    title: str
    panels: list[Panel]
    columns: int | None = 1
    legend: Legend | None = None


def picture(image: ArrayLike, side: int = _LARGEST_SIDE, like: ArrayLike | None = None) -> Layer:
    """A grey or colour image, its contrast stretched as that of ``like`` would be, if given.

    Give a small ``side`` for a thumbnail.
    """
    full = as_image(image)
    levels = stretch(_thin(full, side), None if like is None or like is image else as_image(like))
    return _raster(levels, full.shape, ("#000000", "#ffffff"))


def heat(
    values: np.ndarray,
    colors: Sequence[str] = palette.HEAT,
    opacity: float = 1.0,
    side: int = _LARGEST_SIDE,
) -> Layer:
    """A map of values from 0 to 1, through evenly spaced colours."""
    return _raster(_thin(values, side), values.shape, colors) | {"opacity": opacity}


def wash(mask: np.ndarray, color: str, opacity: float = 0.55, side: int = _LARGEST_SIDE) -> Layer:
    """One colour over a mask, or in proportion to values from 0 to 1."""
    rows, columns = bounding_box(mask) if mask.any() else (slice(0, 1), slice(0, 1))
    marked = heat(mask[rows, columns], (color + "00", color), opacity, side)
    window = [rows.start - 0.5, columns.start - 0.5, *marked["box"][2:]]
    return marked | {"window": window, "box": [-0.5, -0.5, *mask.shape]}


def lines(outlines: Outlines, color: str = palette.CONTOUR, **style: Any) -> Layer:
    """Closed outlines, with the styles of `film`."""
    return film([outlines], color, **style)


def film(
    frames: Sequence[Outlines],
    color: str = palette.CONTOUR,
    width: float = 2.0,
    dash: Sequence[float] = (),
    fill: float = 0.0,
    opacity: float = 1.0,
    halo: bool = True,
) -> Layer:
    """Closed outlines that change from frame to frame.

    ``width`` and ``dash`` are in screen pixels, ``fill`` is the opacity of the inside, and a
    ``halo`` keeps the line visible on any image.
    """
    outlines = [outline for frame in frames for outline in frame]
    return {
        "kind": "lines",
        "points": _pack(outlines),
        "lengths": [[len(outline) for outline in frame] for frame in frames],
        "color": color,
        "width": width,
        "dash": list(dash),
        "fill": fill,
        "opacity": opacity,
        "halo": palette.HALO if halo else None,
    }


def dots(points: ArrayLike, color: str = palette.START, sign: str = "") -> Layer:
    """Rings at (row, column) points, each of which may hold a ``sign``: "plus" or "minus"."""
    style = {"color": color, "halo": palette.HALO, "sign": sign}
    return {"kind": "dots", "points": _pack([points])} | style


def points_of(layer: Layer) -> np.ndarray:
    """All the (row, column) points of a layer of lines or of dots."""
    return np.frombuffer(layer["points"], "<f4").reshape(-1, 2)


def outlines_at(layer: Layer, frame: int) -> Outlines:
    """The outlines in one frame of a film. A film stays on its last frame once it has ended."""
    frames = layer["lengths"]
    frame = min(frame, len(frames) - 1)
    ends = sum(map(sum, frames[:frame])) + np.cumsum([0, *frames[frame]], dtype=int)
    return np.split(points_of(layer), ends)[1:-1]


def still(layer: Layer, frame: int) -> Layer:
    """A layer as it is at one frame."""
    if layer["kind"] != "lines":
        return layer
    outlines = outlines_at(layer, frame)
    return layer | {"points": _pack(outlines), "lengths": [[len(each) for each in outlines]]}


def box_of(panel: Panel) -> Sequence[float]:
    """What a panel has in view."""
    for box in (panel.box, *(layer.get("box") for layer in panel.layers)):
        if box is not None:
            return box
    points = [points_of(layer) for layer in panel.layers if layer["points"]]
    return box_around(points) if points else [0, 0, 1, 1]


def scale_bar(size: PixelSize | None) -> list[Layer]:
    """A bar of a round length in the corner, whatever the zoom. With no size there is none."""
    if size is None:
        return []
    style = {"color": "#ffffff", "halo": palette.HALO, "width": 3}
    return [{"kind": "scale", "pixel": size.width, "unit": size.symbol, **style}]


def box_around(outlines: Iterable[np.ndarray], margin: float = 0.06) -> list[float]:
    """The box that holds some outlines, so that several panels can share one scale."""
    points = np.concatenate([np.reshape(outline, (-1, 2)) for outline in outlines])
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    gap = margin * size.max()
    return [*(low - gap).tolist(), *(size + 2 * gap).tolist()]


def _thin(array: np.ndarray, side: int) -> np.ndarray:
    stride = -(-max(array.shape[:2]) // side)
    return array[::stride, ::stride]


def _raster(values: np.ndarray, size: Sequence[int], colors: Sequence[str]) -> Layer:
    levels = np.nan_to_num(values.astype(np.float32)).clip(0, 1) * 255 + 0.5
    return {
        "kind": "raster",
        "levels": levels.astype(np.uint8).tobytes(),
        "shape": list(values.shape),
        "box": [-0.5, -0.5, *size[:2]],
        "colors": list(colors),
    }


def _pack(outlines: Sequence[ArrayLike]) -> bytes:
    return b"".join(np.asarray(outline, "<f4").tobytes() for outline in outlines)
