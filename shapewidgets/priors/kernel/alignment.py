"""Removing translation, rotation and scale from training shapes, after Tsai et al."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ...core.threads import parallel_map
from ...geometry.masks import signed_distance
from ...geometry.poses import ANGLE, POSE, SCALE, pose_matrix, scatter_points
from .correlation import climb

# Shapes are resampled to about this many frame pixels across, or more if they are thin.
_EXTENT, _LARGEST_EXTENT, _THINNEST = 64, 192, 3
_MARGIN = 9
# Alignment compares shapes on a canvas where their radius of gyration is this many pixels.
_RADIUS = 12
_CANVAS = 6 * _RADIUS + 1


@dataclass(frozen=True, eq=False)
class Frame:
    """The grid on which aligned shapes are compared.

    Attributes
    ----------
    distances : (n, h, w) float32 array
        The signed distance of each example, negative inside, in frame pixels.
    origin : (2,) array
        The point of the frame that a pose's row and column refer to.
    pixel : float
        The side of a frame pixel in image pixels: 1, or more for large shapes.
    """

    distances: np.ndarray
    origin: np.ndarray
    pixel: float

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and columns."""
        return self.distances.shape[1:]

    @cached_property
    def points(self) -> np.ndarray:
        """(n, P, 2) points spread over each example, in image pixels from the origin."""
        masks = self.distances <= np.maximum(self.distances.min(axis=(1, 2), keepdims=True), 0)
        return (np.array([scatter_points(mask) for mask in masks]) - self.origin) * self.pixel

    @cached_property
    def areas(self) -> np.ndarray:
        """The area of each example, in image pixels."""
        return np.maximum((self.distances < 0).sum(axis=(1, 2)), 1) * self.pixel**2

    @cached_property
    def radius(self) -> float:
        """The typical example's radius of gyration, in image pixels."""
        return max(float(np.median(np.sqrt(self.points.var(axis=1).sum(axis=1)))), 1.0)

    def to_image(self, field: np.ndarray, pose: np.ndarray, size: Sequence[int]) -> np.ndarray:
        """A map on the frame as it appears in an image, at a pose. Its edge values carry on."""
        inverse = np.linalg.inv(pose_matrix(pose)) / self.pixel
        return _resample(field, inverse, self.origin - inverse @ pose[:2], size)

    def from_image(self, field: np.ndarray, pose: np.ndarray, order: int = 1) -> np.ndarray:
        """The part of a map on an image that lies under the frame, at a pose."""
        matrix = pose_matrix(pose) * self.pixel
        return _resample(field, matrix, pose[:2] - matrix @ self.origin, self.shape, order)


def align(masks: Sequence[np.ndarray], groups: np.ndarray, free_rotation: bool) -> np.ndarray:
    """The (n, 6) poses that carry the aligned shapes onto the masks.

    Each shape is fitted to the mean of its group. A group keeps its mean size and direction,
    since both help to tell classes apart.
    """
    poses = np.zeros((len(masks), POSE))
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        poses[members] = _align_group([masks[i] for i in members.tolist()], free_rotation)
    return poses


def build_frame(masks: Sequence[np.ndarray], poses: np.ndarray) -> Frame:
    """Resample the masks' signed distances onto one grid that holds them all, aligned."""
    edges = [np.argwhere(mask & ~ndimage.binary_erosion(mask)) for mask in masks]
    aligned = [
        np.linalg.solve(pose_matrix(pose), (edge - pose[:2]).T).T
        for edge, pose in zip(edges, poses, strict=True)
    ]
    low = np.min([edge.min(axis=0) for edge in aligned], axis=0)
    high = np.max([edge.max(axis=0) for edge in aligned], axis=0)
    extent = np.median([np.ptp(edge, axis=0).max() for edge in aligned])
    thickness = np.median([2 * m.sum() / len(e) for m, e in zip(masks, edges, strict=True)])
    pixel = min(extent / _EXTENT, thickness / _THINNEST)
    pixel = float(max(1, pixel, (high - low).max() / _LARGEST_EXTENT))
    origin = np.ceil(-low / pixel) + _MARGIN
    size = (origin + np.ceil(high / pixel) + _MARGIN + 1).astype(int)

    frame = Frame(np.empty((len(masks), *size), np.float32), origin, pixel)

    def fill(k: int) -> None:
        frame.distances[k] = _aligned_distance(frame, masks[k], poses[k])

    parallel_map(fill, range(len(masks)))
    return frame


def moment_pose(mask: np.ndarray) -> np.ndarray:
    """The upright pose at a mask's centroid, whose scale is the radius of gyration."""
    pose, variance = np.zeros(POSE), 1 / 6
    for axis in (0, 1):
        mass = mask.sum(axis=1 - axis)
        places = np.arange(len(mass))
        pose[axis] = np.average(places, weights=mass)
        variance += np.average((places - pose[axis]) ** 2, weights=mass)
    pose[SCALE] = np.log(variance) / 2
    return pose


def _resample(
    field: np.ndarray, matrix: np.ndarray, offset: np.ndarray, size: Sequence[int], order: int = 1
) -> np.ndarray:
    return ndimage.affine_transform(
        field, matrix, offset, tuple(size[:2]), np.float32, order=order, mode="nearest"
    )


def _aligned_distance(frame: Frame, mask: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """One mask's signed distance on the frame."""
    zoom = np.exp(pose[SCALE]) * frame.pixel
    stride = max(int(zoom / 3), 1)
    margin = int(np.ceil((_MARGIN + 5) * zoom / stride))
    distance = signed_distance(np.pad(mask[::stride, ::stride], margin))
    thinned = pose.copy()
    thinned[:2] = pose[:2] / stride + margin
    thinned[SCALE] -= np.log(stride)
    return frame.from_image(distance, thinned) * (stride / zoom)


def _align_group(masks: list[np.ndarray], free_rotation: bool) -> np.ndarray:
    """Start from moments, then alternate between the mean shape and each shape's fit to it."""
    moments = np.array([moment_pose(mask) for mask in masks])
    zooms = np.exp(moments[:, SCALE]) / _RADIUS
    points = np.array([scatter_points(mask) for mask in masks]) - moments[:, None, :2]
    points /= zooms[:, None, None]
    fits = np.zeros((len(masks), POSE))  # From each normalised shape onto the canvas.
    fits[:, :2] = _CANVAS // 2
    turn_cost = 0.0 if free_rotation else 0.3
    turns = np.zeros((12 if free_rotation else 1, POSE))
    turns[:, ANGLE] = np.linspace(0, 2 * np.pi, len(turns), endpoint=False)

    for attempt in range(3 if len(masks) > 1 else 0):
        # Shapes that point every way have a round mean, so one of them leads at first.
        leaders = 1 if free_rotation and attempt == 0 else min(len(masks), 40)
        mean = np.zeros((_CANVAS, _CANVAS))
        for i in np.linspace(0, len(masks) - 1, leaders).astype(int):
            inverse = np.linalg.inv(pose_matrix(fits[i])) * zooms[i]
            offset = moments[i, :2] + 1 - inverse @ fits[i, :2]
            mean += _resample(np.pad(masks[i], 1), inverse, offset, mean.shape)
        mean = ndimage.gaussian_filter(mean, 1.0)
        mean *= mean.sum() / max((mean**2).sum(), 1e-12)
        for fit, own in zip(fits, points, strict=True):
            tried = fit + turns
            fit[:] = tried[np.argmax([climb(mean, own, pose, turn_cost) for pose in tried])]

    poses = np.zeros_like(fits)
    for pose, fit, moment, zoom in zip(poses, fits, moments, zooms, strict=True):
        shift = np.linalg.solve(pose_matrix(fit), _CANVAS // 2 - fit[:2])
        pose[:2] = moment[:2] + zoom * shift
    poses[:, SCALE] = np.log(zooms) - fits[:, SCALE]
    poses[:, SCALE] -= poses[:, SCALE].mean()
    turn = np.exp(-1j * fits[:, ANGLE])
    poses[:, ANGLE] = np.angle(turn * turn.mean().conjugate())
    return poses
