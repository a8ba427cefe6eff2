"""Many objects drawn over their image."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ..geometry.boxes import grown
from . import palette
from .figures import add_legend
from .layers import draw_image, draw_outlines, draw_truth
from .results import axes_for, note

if TYPE_CHECKING:
    from ..results.objects import Object, Objects

_COLOURS = (palette.ORANGE, palette.GREEN, palette.PINK, palette.YELLOW, palette.VERMILION)


def objects(found: Objects, truth: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """Each object's outline over the image, coloured by class or else unlike its neighbours."""
    ax = _background(found, truth, ax)
    classes = list(dict.fromkeys(sorted(found.labels, key=str)))
    kinds = [classes.index(label) for label in found.labels]
    shades = np.mod(kinds if len(classes) > 1 else _unlike_neighbours(found), len(_COLOURS))
    for shade, colour in enumerate(_COLOURS):
        draw_outlines(ax, found[shades == shade].contours, colour, 1.1)
    if len(classes) > 1:
        lines = [Line2D([], [], color=_COLOURS[k % len(_COLOURS)]) for k in range(len(classes))]
        add_legend(ax, list(zip(classes, lines, strict=True)))
    if not found.found:
        note(ax, "nothing found")
    return ax


def one_object(one: Object, truth: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """A close view of one object, with its outer (yellow) and inner (red) confidence bounds."""
    ax = _background(one.among, truth, ax)
    outer, inner = one.bounds().values()
    draw_outlines(ax, outer, palette.OUTER_BOUND, 0.8)
    draw_outlines(ax, inner, palette.INNER_BOUND, 0.8)
    draw_outlines(ax, one.contours, palette.CONTOUR)
    margin = max(side.stop - side.start for side in one.box) // 2 + 3
    rows, columns = grown(one.box, margin, one.among.masks.image_shape)
    ax.set(xlim=(columns.start - 0.5, columns.stop - 0.5), ylim=(rows.stop - 0.5, rows.start - 0.5))
    return ax


def _background(found: Objects, truth: ArrayLike | None, ax: Axes | None) -> Axes:
    image = found.mask if found.image is None else found.image
    ax = axes_for(ax, image)
    draw_image(ax, image)
    draw_truth(ax, truth)
    return ax


def _unlike_neighbours(found: Objects) -> np.ndarray:
    """A colour for each object: the one whose nearest use so far is furthest away."""
    shades = np.full(len(found), -1)
    if found.found:
        centres = np.array([outlines[0].mean(axis=0) for outlines in found.outlines])
        nearest = KDTree(centres).query(centres, range(1, min(len(found), 12) + 1))[1]
        for index, neighbours in enumerate(nearest):
            used = [*shades[neighbours].tolist(), *range(len(_COLOURS))]
            shades[index] = max(range(len(_COLOURS)), key=used.index)
    return shades
