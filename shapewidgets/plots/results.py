"""Results drawn over their images."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..geometry.masks import boundaries
from . import palette
from .figures import axes_or_new, panels, set_title
from .layers import HEAT, draw_image, draw_map, draw_outlines, draw_truth

if TYPE_CHECKING:
    from ..results.samples import Samples
    from ..solvers.segmentation import Segmentation

_SIDE = 3.2


def segmentation(
    result: Segmentation, truth: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """The contour over its image, with the truth dashed."""
    ax = axes_for(ax, result.image)
    draw_image(ax, result.image)
    draw_truth(ax, truth)
    if result.found:
        draw_outlines(ax, result.contours, palette.CONTOUR)
    else:
        note(ax, "nothing found")
    return ax


def bounds(
    samples: Samples,
    label: Hashable = None,
    truth: ArrayLike | None = None,
    levels: tuple[float, float] = (0.1, 0.9),
    ax: Axes | None = None,
) -> Axes:
    """The outer (yellow) and inner (red) confidence bounds over the image, with the truth dashed.

    Parameters
    ----------
    samples : Samples
    label : optional
        Use the samples of this class alone.
    truth : mask or outline, optional
    levels : (float, float)
        The shares of the samples that hold the pixels on the two bounds.
    ax : matplotlib.axes.Axes, optional
    """
    ax = axes_for(ax, samples.image)
    draw_image(ax, samples.image)
    found = samples.bounds(label, levels)
    outer, inner = found[min(levels)], found[max(levels)]
    draw_outlines(ax, outer, palette.OUTER_BOUND, 1.3)
    draw_outlines(ax, inner, palette.INNER_BOUND, 1.3)
    draw_truth(ax, truth)
    if not (samples.found and samples.fits):
        note(ax, "no example fits" if samples.found else "nothing found")
    return ax


def marginal(
    samples: Samples,
    label: Hashable = None,
    truth: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The heat map H: for each pixel, the share of the samples that hold it.

    Parameters
    ----------
    samples : Samples
    label : optional
        Use the samples of this class alone.
    truth : mask or outline, optional
        Drawn dashed.
    ax : matplotlib.axes.Axes, optional
    """
    ax = axes_for(ax, samples.image, 0.5)
    draw_map(ax, samples.marginal(label), cmap=HEAT, vmin=0, vmax=1)
    draw_truth(ax, truth)
    scale = ax.inset_axes((1.03, 0, 0.04, 1))
    ax.figure.colorbar(ax.images[-1], cax=scale, ticks=[0, 0.5, 1], format="%g")
    scale.tick_params(colors=palette.INK, labelsize=8, length=0)
    scale.set_frame_on(False)
    return ax


def gallery(samples: Samples, classes: int = 3, best: int = 3, ax: Axes | None = None) -> Axes:
    """A row for each of the likeliest classes: its best samples, then its confidence bounds.

    Parameters
    ----------
    samples : Samples
    classes : int
        How many classes to show.
    best : int
        How many samples of each class to show, lowest energy first.
    ax : matplotlib.axes.Axes, optional
    """
    labels = samples.ranking()[:classes]
    height, width = samples.image.shape[:2]
    columns = best + 1
    ax, cells = panels(ax, len(labels) * columns, columns, width=1.5, aspect=height / width)
    for row, label in enumerate(labels):
        *first, last = cells[row * columns : (row + 1) * columns]
        for cell, mask in zip(first, samples.best(label, best), strict=False):
            draw_image(cell, samples.image)
            draw_outlines(cell, boundaries(mask), palette.CONTOUR, 1.3)
        set_title(bounds(samples, label, ax=last), "bounds")
        share = f"class {label}: {samples.class_probabilities[label]:.0%}"
        set_title(cells[row * columns], share if len(samples.classes) > 1 else "best samples")
    return ax


def axes_for(ax: Axes | None, image: np.ndarray, beside: float = 0) -> Axes:
    """Axes with an image's proportions, and so many inches to spare beside it."""
    aspect = float(np.clip(image.shape[0] / image.shape[1], 0.25, 4)) ** 0.5
    return axes_or_new(ax, _SIDE / aspect + beside, _SIDE * aspect)


def note(ax: Axes, text: str) -> None:
    """Write a few words over the foot of an image."""
    box = {"facecolor": palette.HALO, "edgecolor": "none", "alpha": 0.75, "boxstyle": "round"}
    ax.text(0.5, 0.06, text, transform=ax.transAxes, ha="center", bbox=box, color="white", size=9)
