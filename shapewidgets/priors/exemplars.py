"""A prior's examples as shapes that can be placed on a map, and how closely they fit new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.fitting import (
    Moments,
    Objective,
    edge_moments,
    edges_of_outlines,
    fit_shapes,
    mask_moments,
    matching_poses,
)
from ..geometry.integrals import running_sums
from ..geometry.masks import rasterize
from ..geometry.outlines import curve_area, curve_length, to_outline
from ..geometry.poses import ANGLE, COLUMN, POSE, ROW, SCALE, STRETCH, posed

# Examples often come aligned, so they understate how much a pose can vary.
LEAST_TURN, LEAST_ZOOM = np.radians(10), 0.12
_STRETCH = 0.1
_TURNS = 12
# Held-out examples are drawn with this root area, and this many of them are used.
_TRIAL_SIDE, _TRIALS = 48, 10
# The error expected of examples before any is held out. It counts as much as one that is.
_USUAL_ERROR = 0.03


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Example shapes, and the prior of their poses.

    Attributes
    ----------
    outlines : tuple of tuples of curves
        Each example's outlines, about the point that a pose's row and column refer to.
    usual, spread : (n, 6) arrays
        Each example's usual pose, and the spread of each part: 0 if fixed, infinite if free.
    upright : bool
        Whether the search leaves out large turns, which would make a 6 into a 9.
    """

    outlines: tuple[tuple[np.ndarray, ...], ...]
    usual: np.ndarray
    spread: np.ndarray
    upright: bool = False

    @classmethod
    def as_drawn(cls, curves: Sequence[np.ndarray], affine: bool) -> Exemplars:
        """Single outlines, whose usual poses are those that they were drawn in."""
        area, centres, _, _ = edge_moments(np.array([edges_of_outlines([c], 64) for c in curves]))
        usual, spread = np.zeros((2, len(curves), POSE))
        usual[:, :2] = to_outline(centres)
        spread[:, :2] = max(centres.std(), np.sqrt(np.median(area)) / 8)
        spread[:, ANGLE] = LEAST_TURN
        spread[:, SCALE] = max(np.log(area).std() / 2, LEAST_ZOOM)
        spread[:, STRETCH:] = _STRETCH * affine
        return cls(tuple((c - z,) for c, z in zip(curves, centres, strict=True)), usual, spread)

    def scaled(self, factor: float) -> Exemplars:
        """The same examples, with every length multiplied by a factor."""
        lengths = np.where(np.arange(POSE) <= COLUMN, factor, 1)
        outlines = tuple(tuple(curve * factor for curve in each) for each in self.outlines)
        scaled = replace(
            self, outlines=outlines, usual=self.usual * lengths, spread=self.spread * lengths
        )
        vars(scaled).update(edges=self.edges * factor, error=self.error)
        return scaled

    @cached_property
    def edges(self) -> np.ndarray:
        """(n, E, 2): each example's edges, which are about half as long as its limbs are wide."""
        slenderness = [
            sum(map(curve_length, each)) ** 2 / max(sum(map(curve_area, each)), 1e-12)
            for each in self.outlines
        ]
        count = int(np.clip(np.median(slenderness), 48, 160))
        return np.array([edges_of_outlines(each, count) for each in self.outlines])

    @cached_property
    def moments(self) -> Moments:
        """The moments of each example."""
        return edge_moments(self.edges)

    @cached_property
    def radius(self) -> float:
        """The median radius of gyration."""
        return float(np.sqrt(np.median(self.moments.spread)))

    def starts(self, target: Moments) -> np.ndarray:
        """(n, m, 6) poses from which to search for an object with some moments.

        Each example is given those moments, and is also tried as it is, on and round the target,
        which may be only a part of the object.
        """
        turns, affine = 1 if self.upright else _TURNS, bool(self.spread[0, STRETCH] > 0)
        matched = matching_poses(self.moments, target, turns, affine and not self.upright)
        if self.upright:  # A stroke may be thinner than the examples', so match its reach too.
            area = self.moments.area * target.spread / self.moments.spread
            reaching = matching_poses(self.moments, target._replace(area=area), 1, False)
            matched = np.concatenate([matched, reaching], axis=1)
        ring = np.exp(2j * np.pi * np.arange(6) / 6)
        places = target.centre + self.radius * np.concatenate([[0], 0.5 * ring, ring])
        plain = np.zeros((len(matched), len(places), POSE))
        plain[..., :2] = to_outline(places - self.moments.centre[:, None])
        return np.concatenate([matched, plain], axis=1)

    def placed(self, index: int, pose: np.ndarray) -> list[np.ndarray]:
        """An example's (K, 2) outlines at a pose."""
        return [to_outline(posed(curve, pose)) for curve in self.outlines[index]]

    def coverage(self, poses: np.ndarray, weights: np.ndarray, size: Sequence[int]) -> np.ndarray:
        """The weighted share of the placed examples that covers each pixel of an image."""
        chosen = np.flatnonzero(weights > weights.max() / 100)
        covered = np.zeros(size, np.float32)
        for k in chosen.tolist():
            outlines = self.placed(k, poses[k])
            points = np.concatenate(outlines)
            low, high = np.clip([points.min(axis=0), points.max(axis=0) + 1], 0, size).astype(int)
            box = covered[low[0] : high[0], low[1] : high[1]]
            box[rasterize([each - low for each in outlines], box.shape)] += weights[k]
        return covered / np.float32(weights[chosen].sum())

    @cached_property
    def error(self) -> float:
        """How far a new shape's outline lies from those of the examples, once they are placed.

        It is a typical distance over the shape's root area, measured by leaving examples out.
        """
        count = len(self.outlines)
        errors = [self._held_out_error(k) for k in range(0, count, -(-count // _TRIALS))]
        errors = [_USUAL_ERROR, *errors] if count > 1 else [_USUAL_ERROR]
        return float(np.exp(np.log(np.maximum(errors, _USUAL_ERROR / 30)).mean()))

    def _held_out_error(self, index: int) -> float:
        pose = np.zeros(POSE)
        pose[SCALE] = np.log(_TRIAL_SIDE**2 / self.moments.area[index]) / 2
        points = np.concatenate(self.placed(index, pose))
        margin = _TRIAL_SIDE // 2
        pose[[ROW, COLUMN]] = margin + 0.5 - points.min(axis=0)
        outlines = self.placed(index, pose)
        mask = rasterize(outlines, tuple(np.ptp(points, axis=0).astype(int) + 2 * margin))
        if not mask.any():
            return _USUAL_ERROR
        spread = self.spread.copy()
        spread[:, [ROW, COLUMN, SCALE]] = np.inf
        objective = Objective(running_sums(2.0 * mask - 1), 0.0, mask.sum(), self.usual, spread)
        starts = self.starts(mask_moments(mask))
        poses, scores, _ = fit_shapes(self.edges, objective, starts, tries=1)
        scores[index] -= 1e3
        covered = self.coverage(poses, np.exp(scores - scores.max()), mask.shape)
        length = sum(map(curve_length, self.outlines[index])) * np.exp(pose[SCALE])
        return float(((covered > 0.5) != mask).sum() / length / _TRIAL_SIDE)
