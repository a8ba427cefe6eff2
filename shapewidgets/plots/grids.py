"""Rows and grids: of results side by side, of bare shapes, and of a data set's images."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..geometry.masks import boundaries, is_outline
from ..geometry.overlap import overlap_scores, region_distance
from . import palette
from .figures import panels, set_title
from .layers import draw_image, draw_outlines, draw_shape, draw_truth, frame
from .results import bounds, segmentation

if TYPE_CHECKING:
    from ..datasets import Dataset


def compare(
    results: Mapping[Any, Any] | Sequence[Any],
    truth: ArrayLike | Sequence[ArrayLike] | None = None,
    image: ArrayLike | None = None,
    columns: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Results side by side, each under its title.

    Parameters
    ----------
    results : {title: item}, or a sequence of items
        An item is a `Segmentation`, `Samples`, an image, a Boolean mask or a (K, 2) outline.
    truth : mask or outline, or a sequence with one or None for each item, optional
        Drawn dashed. Titles then give F and d_bin; for `Samples`, those of their best answer.
    image : array, optional
        What masks and outlines are drawn over.
    columns : int, optional
        By default, as many as fit a notebook's width.
    ax : matplotlib.axes.Axes, optional
    """
    items = list(results.values() if isinstance(results, Mapping) else results)
    titles = list(map(str, results)) if isinstance(results, Mapping) else [""] * len(items)
    truths = _one_each(truth, len(items))
    grounds = [_ground(item, image) for item in items]
    aspect = max((np.shape(g)[0] / np.shape(g)[1] for g in grounds if g is not None), default=1)
    lines = max((title.count("\n") + bool(title) for title in titles), default=0)
    ax, cells = panels(
        ax, len(items), columns, width=2.3, aspect=aspect, title_lines=lines + (truth is not None)
    )
    for cell, title, item, true, ground in zip(cells, titles, items, truths, grounds, strict=True):
        shape = _draw(cell, item, true, ground)
        if true is not None and shape is not None:
            f, d_bin = overlap_scores(shape, true).f, region_distance(shape, true)
            title += f"\nF {f:.2f}   d_bin {d_bin:.2f}"
        set_title(cell, title.strip())
    return ax


def shapes(
    shapes: Mapping[Any, ArrayLike] | Iterable[ArrayLike],
    titles: Sequence[object] | None = None,
    columns: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Outlines or masks in a row, such as a prior's random shapes or the steps of a geodesic.

    They share one scale, unless their sizes differ more than threefold.

    Parameters
    ----------
    shapes : sequence of (K, 2) outlines or masks, or {title: shape}
    titles : sequence, optional
        One for each shape.
    columns : int, optional
        By default, as many as fit a notebook's width.
    ax : matplotlib.axes.Axes, optional
    """
    if isinstance(shapes, Mapping):
        titles, shapes = list(shapes), shapes.values()
    outlines = [boundaries(shape) for shape in shapes]
    if titles is not None and len(titles) != len(outlines):
        raise ValueError(
            f"there are {len(outlines)} shapes but {len(titles)} titles; give one each."
        )
    width = 1.6 if len(outlines) <= 5 else 1.05
    ax, cells = panels(ax, len(outlines), columns, width=width, title_lines=titles is not None)
    sizes = [np.ptp(np.concatenate(rings), axis=0).max() for rings in outlines if rings] or [1]
    for number, (cell, rings) in enumerate(zip(cells, outlines, strict=True)):
        draw_shape(cell, rings, palette.SHAPE)
        frame(cell, rings, max(sizes) if max(sizes) <= 3 * min(sizes) else None)
        if titles is not None:
            set_title(cell, titles[number])
    return ax


def dataset(data: Dataset, n: int | None = None, ax: Axes | None = None) -> Axes:
    """The first few images of a data set, with their masks outlined."""
    first = data[: n or (6 if data.labels is None else 10)]
    pairs = list(first)
    titles = first.names if first.labels is None else first.labels
    aspect = max((np.shape(image)[0] / np.shape(image)[1] for image, _ in pairs), default=1)
    ax, cells = panels(
        ax, len(pairs) or 1, min(len(pairs), 10) or 1,
        width=1.5, aspect=aspect, title_lines=titles is not None,
    )  # fmt: skip
    for number, (image, mask) in enumerate(pairs):
        draw_image(cells[number], image)
        draw_outlines(cells[number], boundaries(mask), palette.TRUTH, 0.9)
        if titles is not None:
            set_title(cells[number], titles[number])
    return ax


def _one_each(truth: Any, count: int) -> list[Any]:
    if truth is None or np.ndim(truth[0]) == 1:
        return [truth] * count
    if len(truth) != count:
        raise ValueError(
            f"there are {count} results but {len(truth)} truths; give one, or one each."
        )
    return list(truth)


def _is_shape(item: Any) -> bool:
    return is_outline(item) or np.asarray(item).dtype == bool


def _ground(item: Any, image: ArrayLike | None) -> Any:
    """The image under an item, if it has one."""
    if hasattr(item, "image"):
        return item.image
    if _is_shape(item) and (image is not None or is_outline(item)):
        return image
    return item


def _draw(ax: Axes, item: Any, truth: ArrayLike | None, ground: Any) -> Any:
    """Draw one item, and return the mask or outline that it claims, if any."""
    if hasattr(item, "image"):
        (bounds if hasattr(item, "marginal") else segmentation)(item, truth=truth, ax=ax)
        return item.mask
    if ground is None:
        frame(ax, [item])
    else:
        draw_image(ax, ground)
    draw_truth(ax, truth)
    if ground is not item:
        draw_outlines(ax, boundaries(item), palette.CONTOUR)
    return item if _is_shape(item) else None
