"""Portraits of what has been learnt: the two priors, and the appearance."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import ndimage

from ..appearance.densities import Densities
from ..geometry.masks import boundaries
from . import palette
from .figures import add_legend, axes_or_new, chart, panels, set_title
from .layers import LOG_RATIO, draw_map, draw_shape, frame

if TYPE_CHECKING:
    from ..appearance.model import Appearance
    from ..priors.elastic.prior import ElasticPrior
    from ..priors.kernel.prior import KernelPrior

_MOST_OUTLINES, _MOST_CLASSES, _MODES = 30, 20, 3
_SIGHT = 32


def elastic_prior(prior: ElasticPrior, ax: Axes | None = None) -> Axes:
    """The aligned examples with their mean, and two standard deviations along the first modes."""
    modes = min(len(prior.mode_sd), _MODES)
    ax, (first, *cells) = panels(ax, 1 + modes, 1 + modes, width=1.9)
    for outline in prior.aligned[:_MOST_OUTLINES]:
        draw_shape(first, [outline], palette.SHAPE, fill=0.03, width=0.5)
    draw_shape(first, [prior.mean], palette.MEAN, fill=0, width=2)
    set_title(first, f"{prior.invariance} mean of {len(prior.examples)}")
    for mode, cell in enumerate(cells):
        for amount, colour in ((-2, palette.SHAPE), (2, palette.ORANGE)):
            draw_shape(cell, [prior.shape_at([0] * mode + [amount])], colour, fill=0.12)
        set_title(cell, f"mode {mode + 1}, ±2 sd")
    for cell in (first, *cells):
        frame(cell, [prior.mean], 1.15 * np.ptp(prior.aligned, axis=(0, 1)).max())
    return ax


def kernel_prior(prior: KernelPrior, ax: Axes | None = None) -> Axes:
    """Each class's aligned examples laid over each other, and the borders of any patches."""
    classes, masks = prior.classes[:_MOST_CLASSES], prior.masks
    ax, cells = panels(ax, len(classes), min(len(classes), 10), width=1.4 if classes[1:] else 2.6)
    whole = boundaries(masks.any(axis=0))
    owners = prior.patch_weights.argmax(axis=0)
    for cell, label, members in zip(cells, classes, prior.members, strict=False):
        shown = members[:_MOST_OUTLINES]
        for mask in masks[shown]:
            draw_shape(cell, boundaries(mask), palette.SHAPE, min(1.1 / len(shown), 0.3), 0.15)
        for patch in range(len(prior.patch_weights)) if owners.any() else ():
            draw_shape(cell, boundaries(owners == patch), palette.MEAN, fill=0, width=0.6)
        frame(cell, boundaries(np.ones_like(owners)) if owners.any() else whole)
        set_title(cell, label if classes[1:] else f"{len(members)} aligned")
    return ax


def appearance(model: Appearance, image: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """What counts as object (orange) and as background (blue).

    With an ``image`` this is its log-ratio map. Otherwise it is the densities f and g or, for the
    texture model, the surroundings that make a pixel look most like each.
    """
    if image is not None:
        ax = axes_or_new(ax, 3.2, 3.2)
        scores = model.log_ratio(image)
        limit = np.abs(scores).max() or 1
        draw_map(ax, scores, cmap=LOG_RATIO, vmin=-limit, vmax=limit)
        return ax
    if isinstance(model.model, Densities):
        return _densities(model.model, ax)
    ax, cells = panels(ax, 2, 2, width=2.0)
    surroundings = _surroundings(model)
    limit = np.abs(surroundings).max() or 1
    for cell, name, mean in zip(cells, ("object", "background"), surroundings, strict=True):
        draw_map(cell, mean, cmap="gray", vmin=-limit, vmax=limit)
        cell.plot(_SIGHT, _SIGHT, "+", color=palette.CONTOUR, markersize=10, markeredgewidth=1.5)
        set_title(cell, f"round a pixel of {name}")
    return ax


def _surroundings(model: Appearance) -> np.ndarray:
    """The mean view round the pixels of a cloudy noise image that score highest, and lowest."""
    noise = np.random.default_rng(0).standard_normal((3, 512, 512))
    clouds = sum(
        ndimage.gaussian_filter(layer, scale, mode="wrap") * 2.2 * scale
        for layer, scale in zip(noise, (0.5, 2.5, 7.0), strict=True)
    )
    scores = model.model.score(np.array([clouds] * model.channels, np.float32))
    low, high = np.quantile(scores, [0.3, 0.95])
    chosen = np.array([scores >= high, scores <= low])
    sums = np.fft.irfft2(np.fft.rfft2(clouds) * np.fft.rfft2(chosen).conj())
    view = np.roll(sums, _SIGHT, axis=(1, 2))[:, : 2 * _SIGHT + 1, : 2 * _SIGHT + 1]
    return view / chosen.sum(axis=(1, 2), keepdims=True)


def _densities(model: Densities, ax: Axes | None) -> Axes:
    """f and g; for colour, the density of each channel."""
    ax = chart(ax, "brightness (normalised)", "density")
    entries = []
    for name, density, colour in [
        ("object, f", model.inside, palette.ORANGE),
        ("background, g", model.outside, palette.BLUE),
    ]:
        for channel, (low, high) in enumerate(model.limits.T):
            values, spacing = np.linspace(low, high, len(density), retstep=True)
            heights = (
                np.moveaxis(density, channel, 0).reshape(len(density), -1).sum(axis=1) / spacing
            )
            ax.fill_between(values, heights, color=colour, alpha=0.18 / density.ndim, linewidth=0)
            (line,) = ax.plot(values, heights, color=colour, linewidth=1.6)
        entries.append((name, line))
    ax.set_ylim(bottom=0)
    add_legend(ax, entries)
    return ax
