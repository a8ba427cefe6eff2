"""Fitting the poses of shapes to a map.

A shape is given by its edges, an (E, 2) complex array of starts and ends, so it may have holes
and several pieces.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.jit import inline, kernel
from ..core.threads import parallel_map
from .integrals import edge_integral
from .outlines import cross, curve_length, resample_curve
from .poses import ANGLE, COLUMN, POSE, ROW, SCALE, SHEAR, STRETCH, inlined_linear_part

_JOB = 25  # The shapes that a thread takes at a time.
_ROUNDS = 14  # The steps that are tried in each part of a pose.
_MOST_STRETCH = 0.75  # In either component; this is four to one.
# A map's errors are correlated, so a whole object is worth only this many independent pixels.
_OBSERVATIONS = 8.0
# The share of the object that even the right shape leaves unexplained.
_LEAST_MISFIT = 0.05
# The density of a position, angle, scale or stretch that is unlike the examples', over the usual.
_UNUSUAL = 0.03


class Moments(NamedTuple):
    """A region's area, its centroid, and the means of |z|² and z² about the centroid."""

    area: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    skew: np.ndarray


def edges_of_outlines(curves: Sequence[np.ndarray], count: int) -> np.ndarray:
    """``count`` edges along some curves. Curves too short for three edges are left out."""
    lengths = np.array([curve_length(curve) for curve in curves])
    edges, used = np.zeros((count, 2), complex), 0
    for curve, share in zip(curves, (count * (lengths / lengths.sum())).astype(int), strict=True):
        if share >= 3:
            points = resample_curve(curve, share)
            edges[used : used + share] = np.column_stack([np.roll(points, 1), points])
            used += share
    return edges


def edge_moments(edges: np.ndarray) -> Moments:
    """The moments of shapes, as sums over the triangles that their edges make with the origin."""
    a, b = edges[..., 0], edges[..., 1]
    triangles = (a.conj() * b).imag / 2
    area = triangles.sum(axis=-1).clip(1e-12)
    centre = (triangles * (a + b)).sum(axis=-1) / (3 * area)
    spread = (triangles * (a * a.conj() + a * b.conj() + b * b.conj()).real).sum(axis=-1)
    skew = (triangles * (a * a + a * b + b * b)).sum(axis=-1)
    spread = (spread / (6 * area) - np.abs(centre) ** 2).clip(1e-12)
    return Moments(area, centre, spread, skew / (6 * area) - centre**2)


def mask_moments(mask: np.ndarray, corner: complex = 0) -> Moments:
    """The moments of a mask whose first pixel lies at ``corner``."""
    points = np.argwhere(mask) @ np.array([1, 1j])
    offsets = points - points.mean()
    spread = (np.abs(offsets) ** 2).mean() + 1 / 6
    return Moments(np.array(len(points)), corner + points.mean(), spread, (offsets**2).mean())


def matching_poses(shapes: Moments, target: Moments, turns: int, affine: bool) -> np.ndarray:
    """(n, turns, 6) poses that give shapes a target's centroid and size, at even angles.

    If ``affine``, they give them its elongation too.
    """

    def shear(moments: Moments) -> np.ndarray:
        """k for which z + k z̄ takes a round shape to one with these moments."""
        root = np.sqrt((moments.spread**2 - np.abs(moments.skew) ** 2).clip(0))
        return affine * np.reshape(moments.skew / (moments.spread + root) * 0.999, (-1, 1))

    # The map z → a z + b z̄ makes the shape round, turns it, and stretches it like the target.
    own, wanted, turn = shear(shapes), shear(target), np.exp(2j * np.pi * np.arange(turns) / turns)
    a, b = turn - wanted * (turn * own).conj(), wanted * turn.conj() - turn * own
    stretch = b * np.exp(-1j * np.angle(a)) / np.sqrt(np.abs(a) ** 2 - np.abs(b) ** 2)
    stretch /= np.maximum(np.abs(stretch) / _MOST_STRETCH, 1)
    scale = np.log(target.area / shapes.area)[:, None] / 2
    centre = shapes.centre[:, None]
    moved = np.sqrt(1 + np.abs(stretch) ** 2) * centre + stretch * centre.conj()
    place = target.centre - np.exp(scale + 1j * np.angle(a)) * moved
    parts = place.real, place.imag, np.angle(a), scale, stretch.real, stretch.imag
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


class Objective(NamedTuple):
    """The log posterior of a pose: a likelihood of the map, and a prior round a usual pose.

    Attributes
    ----------
    sums : array
        The ``running_sums`` of a map that is 1 on the object and negative off it, plus
        ``beyond``.
    beyond : float
        What it costs to cover a pixel beyond the image.
    mass : float
        The integral of the map inside a perfect fit.
    usual, spread : (n, 6) arrays
        Each shape's usual pose, and the spread of each part: 0 if fixed, infinite if free.
    """

    sums: np.ndarray
    beyond: float
    mass: float
    usual: np.ndarray
    spread: np.ndarray


def fit_shapes(
    edges: np.ndarray, objective: Objective, starts: np.ndarray, tries: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Climb from the best ``tries`` of each shape's (n, starts, 6) poses.

    Returns each shape's best pose, its log posterior, and the share of the mass that it explains.
    """
    sums, beyond, mass, usual, spread = objective
    count, radii = len(edges), np.sqrt(edge_moments(edges).area / np.pi)
    poses, results = np.empty((count, POSE)), np.empty((count, 2))
    inputs = [np.array(each, order="C") for each in (edges, radii, usual, spread, starts)]

    def fit(first: int) -> None:
        job = slice(first, first + _JOB)
        own = [each[job] for each in (*inputs, poses, results)]
        _fit(sums, float(beyond), float(mass), tries, *own)

    parallel_map(fit, range(0, count, _JOB))
    return poses, results[:, 0], results[:, 1]


@inline
def _density(squared: float) -> float:
    """Student's t with three degrees of freedom, over a flat floor. It is about 1 at 0."""
    return 1 / (1 + squared / 3) ** 2 + _UNUSUAL


@kernel
def _evaluate(
    sums: np.ndarray,
    beyond: float,
    mass: float,
    edges: np.ndarray,
    usual: np.ndarray,
    spread: np.ndarray,
    pose: np.ndarray,
) -> tuple[float, float]:
    """A pose's log posterior, and the share of the mass that it explains.

    The likelihood is that of residuals of unknown variance, so it counts a misfit by its ratio
    to another: a close fit outweighs any pose, and a loose one leaves the choice to the prior.
    """
    if max(abs(pose[STRETCH]), abs(pose[SHEAR])) > _MOST_STRETCH:
        return -np.inf, 0.0
    a, b, c, d = inlined_linear_part(pose)
    centre, down, across = complex(pose[ROW], pose[COLUMN]), complex(a, c), complex(b, d)
    total = 0.0
    for e in range(len(edges)):
        start = centre + edges[e, 0].real * down + edges[e, 0].imag * across
        end = centre + edges[e, 1].real * down + edges[e, 1].imag * across
        total += edge_integral(sums, start, end) - beyond * cross(start, end) / 2
    place = ((pose[ROW] - usual[ROW]) / spread[ROW]) ** 2
    place += ((pose[COLUMN] - usual[COLUMN]) / spread[COLUMN]) ** 2
    stretch = (pose[STRETCH] ** 2 + pose[SHEAR] ** 2) / max(spread[STRETCH] ** 2, 1e-12)
    # Examples in other units are wrong in position and scale at once, which is one surprise.
    prior = _density(place) * _density((pose[SCALE] / spread[SCALE]) ** 2) + _UNUSUAL
    prior *= _density(stretch) * _density((pose[ANGLE] / spread[ANGLE]) ** 2)
    misfit = max(1 - total / mass, 0.0) + _LEAST_MISFIT
    return math.log(prior) - _OBSERVATIONS / 2 * math.log(misfit), total / mass


@kernel
def _fit(
    sums: np.ndarray,
    beyond: float,
    mass: float,
    tries: int,
    edges: np.ndarray,
    radii: np.ndarray,
    usual: np.ndarray,
    spread: np.ndarray,
    starts: np.ndarray,
    poses: np.ndarray,
    results: np.ndarray,
) -> None:
    """A compass search: a step that fails is turned round and shortened."""
    steps, pose, scores = np.empty(POSE), np.empty(POSE), np.empty(starts.shape[1])
    for k in range(len(edges)):
        shape, mean, sd = edges[k], usual[k], spread[k]
        for start in range(len(scores)):
            scores[start] = _evaluate(sums, beyond, mass, shape, mean, sd, starts[k, start])[0]
        for attempt in range(tries):
            start = int(scores.argmax())
            scores[start] = -np.inf
            for part in range(POSE):
                pose[part], steps[part] = starts[k, start, part], 0.08 * (sd[part] > 0)
            steps[ROW] = steps[COLUMN] = 0.15 * radii[k] * math.exp(pose[SCALE])
            best, share = _evaluate(sums, beyond, mass, shape, mean, sd, pose)
            for trial in range(_ROUNDS * POSE):
                part = trial % POSE
                if steps[part] == 0:
                    continue
                pose[part] += steps[part]
                score, explained = _evaluate(sums, beyond, mass, shape, mean, sd, pose)
                if score > best + 1e-9:
                    best, share = score, explained
                else:
                    pose[part] -= steps[part]
                    steps[part] *= -0.7
            if attempt == 0 or best > results[k, 0] + 1e-9:
                results[k, 0], results[k, 1] = best, share
                for part in range(POSE):
                    poses[k, part] = pose[part]
