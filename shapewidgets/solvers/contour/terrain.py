"""The log-ratio map as a contour feels it: smoothed, bounded, and with a scale of length.

Dividing by the object's own strength of evidence, area and thickness is what lets one set of
weights suit any image.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...appearance.evidence import beyond_chance
from ...core.jit import inline, kernel
from ...geometry.masks import TOUCHING, outline_of
from ...geometry.outlines import curve_area, curve_length, to_curve
from ...priors.elastic.curves import blur

# A blob with less evidence than this, in nats, is taken for noise.
_LEAST_EVIDENCE = 3.0
_MOST_BLOBS = 4
# Pixels that look like background may be an occluder, so they push less than the object pulls.
_REPULSION = 0.45
_SATURATION = 0.7
_USUAL_EVIDENCE = 150
_LEAST_BLUR = 0.8


@dataclass(frozen=True, eq=False)
class Terrain:
    """The image force, and the blobs of positive evidence that it was scaled by.

    Attributes
    ----------
    force : (H, W) float32 array
        Outward, from -0.45 to 1.
    blobs : tuple of curves
        The boundaries of the strongest blobs, strongest first; none if there is no object.
    belief_sums : array
        The ``running_sums`` of a map that is 0 on typical background and 1 on the object. It
        shows faint parts of an object that the force would push out.
    area, thickness : float
        Of the strongest blob. Thickness is the radius of a disc, and the width of a strip.
    doubt : float
        From 0.25 for a clear image to 1.5 for a murky one: how much the examples should count.
    """

    force: np.ndarray
    blobs: tuple[np.ndarray, ...]
    belief_sums: np.ndarray
    area: float
    thickness: float
    doubt: float


def survey(log_ratio: np.ndarray, focus: np.ndarray | None = None, expected: float = 1) -> Terrain:
    """The terrain of a log-ratio map, for an object of about the ``expected`` area or more.

    With a ``focus`` mask, only blobs that meet it count.
    """
    smooth = ndimage.gaussian_filter(log_ratio, _blur_width(log_ratio), truncate=3)
    positive = smooth > 0
    labels, count = ndimage.label(positive, TOUCHING)
    evidence = np.bincount(labels[positive], smooth[positive], count + 1)
    if focus is not None and (evidence[labels[focus]] > _LEAST_EVIDENCE).any():
        evidence *= np.bincount(labels[focus], minlength=count + 1) > 0
    ranked = np.argsort(-evidence)[:_MOST_BLOBS]
    ranked = ranked[evidence[ranked] > max(_LEAST_EVIDENCE, evidence.max() / 20)]
    if focus is None and len(ranked):
        share = np.count_nonzero(labels == ranked[0]) / expected
        ranked = ranked if beyond_chance(evidence.max(), share, labels.size) else ranked[:0]
    boxes = ndimage.find_objects(labels, ranked.max(initial=0))
    blobs = tuple(_boundary(labels[boxes[k - 1]] == k, boxes[k - 1]) for k in ranked)
    if blobs:
        box = boxes[ranked[0] - 1]
        strength = smooth[box][labels[box] == ranked[0]].mean()
        area = curve_area(blobs[0])
        thickness = 2 * area / curve_length(blobs[0])
    else:
        strength = max(np.abs(smooth).mean(), 1e-30)
        area = max(log_ratio.size / 16 if focus is None else focus.sum(), 16)
        thickness = np.sqrt(area / np.pi)
    bound = np.where(positive, np.float32(1), np.float32(_REPULSION))
    force = bound * np.tanh(smooth / (bound * np.float32(_SATURATION * strength)))
    # Belief starts one standard deviation above the usual background.
    low, usual = np.quantile(np.minimum(smooth[::4, ::4], 0), [0.16, 0.5])
    floor = np.float32(min(usual + (usual - low), 0))
    belief = running_sums(((smooth - floor) / np.float32(strength - floor)).clip(0, 1))
    doubt = np.clip(np.sqrt(_USUAL_EVIDENCE / max(evidence.max(), 1)), 0.25, 1.5)
    return Terrain(force, blobs, belief, float(area), float(thickness), float(doubt))


def _boundary(piece: np.ndarray, box: tuple[slice, ...]) -> np.ndarray:
    curve = to_curve(outline_of(np.pad(piece, 1))) + complex(box[0].start - 1, box[1].start - 1)
    return blur(curve, min(1.0, len(curve) / 40))


def _blur_width(log_ratio: np.ndarray) -> float:
    """The least smoothing that brings the map's noise well below its typical value."""
    top, left = (max((extent - 192) // 2, 0) for extent in log_ratio.shape)
    sample = log_ratio[top : top + 192, left : left + 192]
    seen = sample != 0
    width = _LEAST_BLUR
    while width < 4 and seen.any():
        fine, coarse = (
            ndimage.gaussian_filter(sample, w, truncate=3)[seen] for w in (width, 2 * width)
        )
        if np.median(np.abs(fine - coarse)) < 0.2 * np.median(np.abs(coarse)):
            break
        width *= 1.3
    return width


def running_sums(field: np.ndarray) -> np.ndarray:
    """The integral of a field along each row, from its left edge up to each pixel's edge."""
    sums = np.zeros((field.shape[0], field.shape[1] + 1), np.float32)
    np.cumsum(field, axis=1, out=sums[:, 1:])
    return sums


@inline
def _interpolate(field: np.ndarray, row: float, column: float) -> float:
    row = min(max(row, 0.0), field.shape[0] - 1.000001)
    column = min(max(column, 0.0), field.shape[1] - 1.000001)
    i, j = int(row), int(column)
    above = field[i, j] + (column - j) * (field[i, j + 1] - field[i, j])
    below = field[i + 1, j] + (column - j) * (field[i + 1, j + 1] - field[i + 1, j])
    return above + (row - i) * (below - above)


@kernel
def values_at(field: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A field at finite complex points, interpolated linearly."""
    values = np.empty(len(points))
    for i in range(len(points)):
        values[i] = _interpolate(field, points[i].real, points[i].imag)
    return values


@kernel
def enclosed(sums: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """The integral of a field inside each curve, from its ``running_sums``, by Green's theorem.

    The field is 0 beyond the image.
    """
    totals = np.zeros(len(curves))
    bottom = sums.shape[0] - 0.5
    for k in range(len(curves)):
        for i in range(curves.shape[1]):
            start, end = curves[k, i - 1], curves[k, i]
            low, high = min(max(start.real, -0.5), bottom), min(max(end.real, -0.5), bottom)
            column = (start.imag + end.imag) / 2 + 0.5
            totals[k] -= (high - low) * _interpolate(sums, (low + high) / 2, column)
    return totals
