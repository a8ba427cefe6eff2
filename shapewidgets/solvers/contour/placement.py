"""Placing the prior's examples on the evidence.

The elastic energy is blind to pose, and half a shadow has much the shape of a whole one. The
examples know how large the object is, and how it lies: the best placed is the automatic start,
and together they vote on which pixels are inside, whatever those pixels look like.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.outlines import curve_area, curve_length, resample_curve, to_curve
from ...priors.elastic.curves import moments, standardise
from ...priors.elastic.prior import ElasticPrior
from .terrain import Terrain, enclosed
from .voting import vote

_POINTS, _COMPACT = 36, 15  # So many points for each so many thicknesses of outline.
_ANGLES = 12
_WINDOW = 1.6  # An example must explain the evidence in a hull this much larger than it.
_LEAST_SCALE_SD, _ANGLE_SD, _SHEAR_SD = 0.12, np.radians(12), 0.1
_POSE_WEIGHT, _MOST_SURPRISE = 0.27, 5
_TEMPERATURE = 0.15


@dataclass(frozen=True, eq=False)
class Placement:
    """The best-placed example, and the examples' vote as an outward force at each pixel."""

    curve: np.ndarray
    vote: np.ndarray


def place_examples(terrain: Terrain, prior: ElasticPrior) -> Placement:
    """Try many poses round the terrain's blobs, and polish the best pose of each example."""
    search = _Search(terrain, prior)
    which, poses, blobs = search.seeds()
    kept = _best_in_groups(search.score(which, poses), which * len(terrain.blobs) + blobs, 2)
    which, (poses, scores) = which[kept], search.polish(which[kept], poses[kept], 4)
    # Examples that went to another object have no say about this one.
    leader = scores.argmax()
    radius = search.radius * np.exp(poses[leader, 1].real)
    near = np.flatnonzero(np.abs(poses[:, 0] - poses[leader, 0]) < radius)
    kept = near[_best_in_groups(scores[near], which[near], 1)]
    which, (poses, scores) = which[kept], search.polish(which[kept], poses[kept], 10)
    curves = [_posed(search.examples[k], pose) for k, pose in zip(which, poses, strict=True)]
    shares = np.exp((scores - scores.max()) / _TEMPERATURE)
    return Placement(curves[scores.argmax()], vote(terrain, curves, shares / shares.sum()))


class _Search:
    """Scores and improves many placements at once.

    A pose is three complex numbers: a position, the logarithm of a turn and scale, and a shear.
    """

    def __init__(self, terrain: Terrain, prior: ElasticPrior) -> None:
        self.terrain, self.affine = terrain, prior.affine
        curves = [to_curve(points) for points in prior.typical_examples]
        self.homes = np.array([moments(curve)[0] for curve in curves])
        self.examples = [curve - home for curve, home in zip(curves, self.homes, strict=True)]
        count = _point_count(curves)
        self.shapes = np.array([resample_curve(curve, count) for curve in self.examples])
        self.areas = np.array([curve_area(shape) for shape in self.shapes]).clip(1e-9)
        # Off the axes, or rounding would choose among the points of a straight side.
        directions = np.exp(-2j * np.pi * (np.arange(16) + 0.03) / 16)[:, None]
        corners = [shape[(shape * directions).real.argmax(axis=1)] for shape in self.shapes]
        self.hulls = np.array([resample_curve(hull, _POINTS) for hull in corners])
        self.radius = float(np.abs(self.shapes).mean())
        self.scale_sd = max(float(np.log(self.areas).std()) / 2, _LEAST_SCALE_SD)
        self.place_sd = max(float(self.homes.std()), self.radius / 8)

    def seeds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Examples, poses and blobs: each example as it is, and fitted to each at any angle."""
        nudges = self.radius * np.append(
            0, np.outer([0.5, 1], np.exp(1j * np.arange(6) * np.pi / 3))
        )
        turns = np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)
        forms = np.array([standardise(shape, self.affine)[1:] for shape in self.shapes])
        a, b = forms[:, :1] * turns, forms[:, 1:] * turns
        poses = np.zeros((len(self.terrain.blobs), len(forms), len(nudges) + _ANGLES, 3), complex)
        for blob, seeds in zip(self.terrain.blobs, poses, strict=True):
            # To the example's standard form, round by a turn, and back by the blob's.
            c, d = standardise(blob, self.affine)[1:]
            direct, mirrored = np.conj(c) * a - d * b.conj(), np.conj(c) * b - d * a.conj()
            shear = _limited(mirrored / direct)
            size = np.log(curve_area(blob) / self.areas[:, None] / (1 - np.abs(shear) ** 2)) / 2
            seeds[..., 0] = moments(blob)[0] + np.append(nudges, np.zeros(_ANGLES))
            seeds[:, -_ANGLES:, 1], seeds[:, -_ANGLES:, 2] = size + 1j * np.angle(direct), shear
        blobs, which, _ = np.indices(poses.shape[:3]).reshape(3, -1)
        return which, poses.reshape(-1, 3), blobs

    def score(self, which: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """How well each placement explains the evidence round it, less the surprise of its pose.

        The surprise is bounded, so that a close fit outweighs any pose.
        """
        place, size, angle = poses[:, 0], poses[:, 1].real, poses[:, 1].imag
        shear = np.abs(poses[:, 2])
        # Shrinking must not hide the rest of the object from an example's window.
        growth = _WINDOW * np.exp((-size).clip(0, 0.3))
        curves = _posed(self.shapes[which], poses)
        windows = _posed(self.hulls[which] * growth[:, None], poses)
        inside = enclosed(self.terrain.belief_sums, curves).clip(0)
        around = np.maximum(enclosed(self.terrain.belief_sums, windows), inside)
        around += np.minimum(self.areas[which], self.terrain.area) / 10  # so that no speck wins
        area = self.areas[which] * np.exp(2 * size) * (1 - shear**2)
        match = (inside**2 / (area * around)).clip(0, 0.95)
        surprise = (
            1.5 * np.log1p((size / self.scale_sd) ** 2)
            + np.log1p((angle / _ANGLE_SD) ** 2).clip(0, 2.5)
            + 0.5 * np.log1p((shear / _SHEAR_SD) ** 2)
            + 0.4 * np.log1p((np.abs(place - self.homes[which]) / self.place_sd) ** 2).clip(0, 2.5)
        )
        return np.log(match / (1 - match) + 1e-9) - _POSE_WEIGHT * surprise.clip(0, _MOST_SURPRISE)

    def polish(
        self, which: np.ndarray, poses: np.ndarray, rounds: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Better poses and their scores, by a pattern search whose step halves when stuck."""
        free = np.eye(3)[: 3 if self.affine else 2]
        moves = np.vstack([np.zeros(3), free, -free, 1j * free, -1j * free])
        steps = np.tile([0.1, 0.1, 0.08], (len(poses), 1))
        steps[:, 0] *= np.sqrt(self.areas[which]) * np.exp(poses[:, 1].real)
        for _ in range(rounds):
            trials = poses[:, None] + steps[:, None] * moves
            trials[..., 2] = _limited(trials[..., 2])
            scores = self.score(which.repeat(len(moves)), trials.reshape(-1, 3)).reshape(
                len(poses), -1
            )
            best = scores.argmax(axis=1)
            poses = trials[np.arange(len(poses)), best]
            steps[best == 0] /= 2
        return poses, scores.max(axis=1)


def _point_count(curves: list[np.ndarray]) -> int:
    """Enough points to keep the limbs, from the outlines' length over their thickness."""
    slenderness = np.median([curve_length(c) ** 2 / (2 * curve_area(c)) for c in curves])
    return _POINTS * int(np.clip(round(slenderness / _COMPACT), 1, 5))


def _best_in_groups(scores: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The indices of the ``count`` highest scores in each group."""
    order = np.lexsort((-scores, groups))
    return order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < count]


def _posed(curves: np.ndarray, poses: np.ndarray) -> np.ndarray:
    return poses[..., :1] + np.exp(poses[..., 1:2]) * (curves + poses[..., 2:] * curves.conj())


def _limited(shear: np.ndarray) -> np.ndarray:
    """Shears cut to a stretch of four to one."""
    return shear / np.maximum(np.abs(shear) / 0.6, 1)
