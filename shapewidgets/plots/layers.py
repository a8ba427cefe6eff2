"""The layers of a picture: an image, outlines over it, and filled shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from ..appearance.images import as_image, hidden_pixels
from ..geometry.masks import boundaries
from ..io.contrast import stretch
from . import palette

HEAT = LinearSegmentedColormap.from_list("heat", palette.HEAT)
LOG_RATIO = LinearSegmentedColormap.from_list("log ratio", palette.LOG_RATIO)

_SHOWN_PIXELS = 1024
_WHITE = 0.86  # Images are dimmed a little, so that the lines over them are the brightest thing.


def draw_image(ax: Axes, image: ArrayLike) -> None:
    """Show an image of any bit depth, with its contrast stretched and NaN pixels tinted."""
    pixels = as_image(image)
    height, width = pixels.shape[:2]
    stride = max(1, max(height, width) // _SHOWN_PIXELS)
    pixels = pixels[::stride, ::stride]
    colours = np.atleast_3d(stretch(pixels)) * np.full(3, _WHITE)
    colours[hidden_pixels(pixels)] = to_rgba(palette.HIDDEN)[:3]
    draw_map(ax, colours, extent=(-0.5, width - 0.5, height - 0.5, -0.5))


def draw_map(ax: Axes, values: np.ndarray, **options: Any) -> None:
    """Show an array with row 0 at the top, sharp when enlarged, and with no axis marks."""
    interpolation = "nearest" if max(values.shape) <= 256 else "antialiased"
    ax.imshow(values, origin="upper", aspect="equal", interpolation=interpolation, **options)
    ax.set_axis_off()


def draw_outlines(
    ax: Axes, outlines: Sequence[np.ndarray], colour: str, width: float = 1.6, dashed: bool = False
) -> None:
    """Draw outlines on a dark halo, so that they show over any image."""
    halo = withStroke(linewidth=width + 1.3, foreground=palette.HALO, alpha=0.55)
    dashes = (0, (3, 2)) if dashed else "-"
    _add(ax, outlines, fill=False, color=colour, lw=width, ls=dashes, path_effects=[halo])


def draw_truth(ax: Axes, truth: ArrayLike | None) -> None:
    """Draw the true boundary, if there is one, as a dashed line."""
    if truth is not None:
        draw_outlines(ax, boundaries(truth), palette.TRUTH, 1.7, dashed=True)


def draw_shape(
    ax: Axes, outlines: Sequence[np.ndarray], colour: str, fill: float = 0.16, width: float = 1.3
) -> None:
    """Draw outlines on the page, tinted inside to the opacity ``fill``; holes stay clear."""
    _add(ax, outlines, facecolor=to_rgba(colour, fill), edgecolor=colour, lw=width)


def frame(ax: Axes, outlines: Sequence[np.ndarray], extent: float | None = None) -> None:
    """Centre a square view on some outlines; it is ``extent`` across, or else just holds them."""
    points = np.concatenate([*outlines] or [np.eye(2)])
    row, column = (points.min(axis=0) + points.max(axis=0)) / 2
    half = 0.55 * (extent or np.ptp(points, axis=0).max() or 1)
    ax.set(xlim=(column - half, column + half), ylim=(row + half, row - half), aspect="equal")
    ax.set_axis_off()


def outline_path(outlines: Sequence[np.ndarray]) -> Path:
    """One path, in (x, y), round some (row, column) outlines."""
    rings = [Path(np.vstack([points, points[:1]])[:, ::-1], closed=True) for points in outlines]
    return Path.make_compound_path(*rings)


def _add(ax: Axes, outlines: Sequence[np.ndarray], **style: Any) -> None:
    if len(outlines):
        ax.add_artist(PathPatch(outline_path(outlines), joinstyle="round", **style))
