"""A coarse search for the pose at which each example best fits an image."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geometry.poses import ANGLE, POSE, SCALE, fit_poses
from ..priors.kernel.prior import KernelPrior

_PEAKS = 5
_FINALISTS = 3
_GATHERING = 2.5  # How far an object reaches from its centre, in radii of gyration.
# A fit that covers the whole object is worth this much against the pose's log prior.
_WORTH = 60.0
# Covering background costs less than covering the object gains, since it may be an occluder.
_MISS = 0.3


@dataclass(frozen=True, eq=False)
class Matches:
    """Where each example of a prior fits best.

    Attributes
    ----------
    poses : (n, 6) array
        In the image's pixels; see ``Frame.to_image``.
    scores : (n,) array
        Higher is better: near 1 if a typical example covers the object exactly, and 0 or
        less where nothing looks like the object.
    """

    poses: np.ndarray
    scores: np.ndarray


def block_sums(field: np.ndarray, block: int) -> np.ndarray:
    """Sums over squares of pixels. Square (i, j) is centred on block·(i, j) + (block − 1)/2."""
    for axis in (0, 1) if block > 1 else ():
        field = np.add.reduceat(field, np.arange(0, field.shape[axis], block), axis)
    return field


def block_size(prior: KernelPrior) -> int:
    """The side of the squares in which an image is read: about one frame pixel."""
    return int(prior.frame.pixel + 0.3)


def search_poses(log_ratio: np.ndarray, prior: KernelPrior, stretch: float = 0.0) -> Matches:
    """Fit every example to a log-ratio map, from the few places that look most like the object.

    ``stretch`` is the standard deviation allowed to the last two parts of the pose.
    """
    frame, block = prior.frame, block_size(prior)
    radius, points = frame.radius / block, frame.points / block
    field = ndimage.gaussian_filter(block_sums(log_ratio, block), 1.0)
    places = _likely_places(field, radius)
    count = len(points)
    if not len(places):
        poses = np.zeros((count, POSE))
        poses[:, :2] = (np.array(log_ratio.shape) - 1) / 2
        return Matches(poses, np.zeros(count))

    stiffness = np.zeros((count, POSE))
    stiffness[:, [ANGLE, SCALE]] = prior.pose_spread**-2.0
    stiffness[:, ANGLE] *= not prior.free_rotation
    stiffness[:, SCALE + 1 :] = max(stretch, 1e-3) ** -2
    stiffness /= _WORTH
    sizes = frame.areas / np.median(frame.areas)
    everyone = np.arange(count)[:, None]

    field = np.clip(field / _object_level(field, places[0], radius), -_MISS, 1)
    halo = ndimage.gaussian_filter(field.clip(0), radius / 6)
    starts = np.tile(_starts(places, prior), (count, 1, 1))
    steps = np.array([radius / 4, radius / 4, 0.15, 0.1, 0, 0])
    poses, scores = fit_poses(
        halo, points, np.ones(count), starts, steps, stiffness, normalised=True
    )
    poses = poses[everyone, np.argsort(-scores, axis=1)[:, :_FINALISTS]]

    steps = np.array([radius / 10, radius / 10, 0.1, 0.07, stretch / 2, stretch / 2])
    poses, scores = fit_poses(field, points, sizes, poses, steps, stiffness, normalised=False)
    poses = poses[everyone[:, 0], scores.argmax(axis=1)]
    poses[:, :2] = poses[:, :2] * block + (block - 1) / 2
    return Matches(poses, scores.max(axis=1))


def _likely_places(field: np.ndarray, radius: float) -> np.ndarray:
    """The peaks of the strongest object-sized gatherings of evidence, best first.

    Last comes the centroid of all that lies round the best, since a ring, or an object that an
    occluder has cut in two, has its peaks far from its centre.
    """
    block = max(int(radius / 4), 1)
    sums = block_sums(field.clip(0), block)
    mass = ndimage.gaussian_filter(sums, 0.6 * radius / block, mode="constant")
    peaks = np.argwhere((mass == ndimage.maximum_filter(mass, 3)) & (mass > 0.4 * mass.max()))
    peaks = peaks[np.argsort(-mass[tuple(peaks.T)], kind="stable")[:_PEAKS]]
    if len(peaks):
        points, centre = np.argwhere(sums > 0), peaks[0]
        for _ in range(3):
            gaps = np.hypot(*(points - centre).T)
            near = points[gaps <= max(_GATHERING * radius / block, gaps.min())]
            centre = np.average(near, axis=0, weights=sums[tuple(near.T)])
        peaks = np.vstack([peaks, centre])
    return np.minimum(peaks * block + (block - 1) / 2, np.array(field.shape) - 1)


def _object_level(field: np.ndarray, place: np.ndarray, radius: float) -> float:
    """The evidence at a typical pixel of the object near a place."""
    near = field[tuple(slice(max(int(x - 2 * radius), 0), int(x + 2 * radius) + 2) for x in place)]
    return float(np.median(near[near > near.max() / 3])) if near.max() > 0 else float(field.max())


def _starts(places: np.ndarray, prior: KernelPrior) -> np.ndarray:
    """Poses at each place, over as many angles and scales as the prior's spread calls for."""
    turn, zoom = prior.pose_spread.max(axis=0)
    angles = [0, -1.5 * turn, 1.5 * turn] if turn > 0.35 else [0]
    if prior.free_rotation:
        angles = np.linspace(-np.pi, np.pi, 12, endpoint=False).tolist()
    scales = [0, -1.5 * zoom, 1.5 * zoom] if zoom > 0.25 else [0]
    return np.array([(*p, a, s, 0, 0) for p in places for a in angles for s in scales])
