"""Where a contour starts: the example that fits the evidence best, in its best pose."""

from collections.abc import Sequence

import numpy as np

from ..geometry.outlines import curve_area, resample_curve, to_curve
from .curves import POINTS, edges_of, moments, normals_of
from .prior import ElasticPrior
from .terrain import Terrain, enclosed

_SEARCH_POINTS = 40
_ANGLES = 16
_RING = 0.25  # The width of the surround that should hold no evidence, in thicknesses.
_LEAST_SCALE_SD, _LEAST_ANGLE_SD, _SHEAR_SD = 0.12, np.radians(12), 0.07
_POSE_WEIGHT = 0.04


def circle(centre: complex, radius: float) -> np.ndarray:
    """A small round start."""
    return centre + radius * np.exp(2j * np.pi * np.arange(POINTS) / POINTS)


def place_example(terrain: Terrain, prior: ElasticPrior, near: complex | None = None) -> np.ndarray:
    """The best-placed example, found by trying many poses and polishing the best of them.

    A pose is a shift, the logarithm of a turn and scale, and a shear: three complex numbers.
    Poses like the examples' own are preferred, but clear evidence outweighs that. Given
    ``near``, the search starts only from that point and its blob.
    """
    examples = [to_curve(points) for points in prior.typical_examples]
    examples = [curve - moments(curve)[0] for curve in examples]
    search = _Search(terrain, examples, prior.affine)
    which, poses = search.seeds(near)
    for keep, rounds in ((24, 4), (5, 14)):
        best = np.argsort(-search.score(which, poses), kind="stable")[:keep]
        which, poses = which[best], search.polish(which[best], poses[best], rounds)
    winner = search.score(which, poses).argmax()
    return _posed(examples[which[winner]][None], poses[winner, None])[0]


class _Search:
    """Scores and improves many placements at once."""

    def __init__(self, terrain: Terrain, examples: Sequence[np.ndarray], affine: bool) -> None:
        self.terrain, self.affine = terrain, affine
        self.shapes = np.array([resample_curve(curve, _SEARCH_POINTS) for curve in examples])
        self.areas = np.array([curve_area(curve) for curve in examples]).clip(1e-9)
        thickness = 2 * self.areas / np.abs(edges_of(self.shapes)).sum(axis=1)
        self.surrounds = self.shapes + _RING * thickness[:, None] * normals_of(self.shapes)
        self.scale_sd = max(float(np.log(self.areas).std()) / 2, _LEAST_SCALE_SD)

    def seeds(self, near: complex | None) -> tuple[np.ndarray, np.ndarray]:
        """Each example as it is, round each blob; and at every angle, sized to each blob."""
        blobs = self.terrain.blobs
        centres = np.array([moments(blob)[0] for blob in blobs] + ([] if near is None else [near]))
        radius = np.sqrt(np.median(self.areas) / np.pi)
        steps = np.append(0, np.outer([0.5, 1], np.exp(2j * np.pi * np.arange(6) / 6)))
        shifts = (centres[:3, None] + radius * steps).ravel()
        shifts = np.concatenate([shifts, centres[3:]])
        turns = 2j * np.pi * (np.arange(_ANGLES) / _ANGLES - 0.5)
        which, poses = [], []
        for index, area in enumerate(self.areas):
            options = [np.c_[shifts, np.zeros((len(shifts), 2))]]
            for blob, centre in zip(blobs[:3], centres, strict=False):
                size = np.log(curve_area(blob) / area) / 2
                options.append(np.c_[np.full(_ANGLES, centre), size + turns, np.zeros(_ANGLES)])
            poses.append(np.concatenate(options))
            which.append(np.full(len(poses[-1]), index))
        return np.concatenate(which), np.concatenate(poses)

    def score(self, which: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """The force inside, less the evidence left just outside, for each unit of area."""
        curves, surrounds = _posed(self.shapes[which], poses), _posed(self.surrounds[which], poses)
        spilled = enclosed(self.terrain.gains, surrounds) - enclosed(self.terrain.gains, curves)
        size, angle, shear = poses[:, 1].real, poses[:, 1].imag, np.abs(poses[:, 2])
        area = self.areas[which] * np.exp(2 * size) * (1 - shear**2)
        fit = (enclosed(self.terrain.sums, curves) - spilled) / np.sqrt(area)
        surprise = (
            np.log1p((size / self.scale_sd) ** 2)
            + np.log1p((angle / _LEAST_ANGLE_SD) ** 2)
            + np.log1p((shear / _SHEAR_SD) ** 2)
        )
        return fit - np.abs(fit) * (1 - np.exp(-_POSE_WEIGHT * surprise))

    def polish(self, which: np.ndarray, poses: np.ndarray, rounds: int) -> np.ndarray:
        """A pattern search from each pose, whose step halves where no move helps."""
        free = 3 if self.affine else 2
        moves = np.vstack([np.zeros(3), *(np.eye(3)[:free] * way for way in (1, -1, 1j, -1j))])
        steps = np.tile([0.12, 0.1, 0.08], (len(poses), 1))
        steps[:, 0] *= np.sqrt(self.areas[which]) * np.exp(poses[:, 1].real)
        for _ in range(rounds):
            trials = poses[:, None] + steps[:, None] * moves
            trials[..., 2] /= np.maximum(np.abs(trials[..., 2]) / 0.6, 1)
            scores = self.score(which.repeat(len(moves)), trials.reshape(-1, 3))
            best = scores.reshape(len(poses), -1).argmax(axis=1)
            poses = trials[np.arange(len(poses)), best]
            steps[best == 0] /= 2
        return poses


def _posed(curves: np.ndarray, poses: np.ndarray) -> np.ndarray:
    return poses[:, :1] + np.exp(poses[:, 1:2]) * (curves + poses[:, 2:] * curves.conj())
