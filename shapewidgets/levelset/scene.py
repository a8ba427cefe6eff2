"""The window of an image in which a level set evolves, with the examples placed in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..geometry.masks import TOUCHING, bounding_box, outlines_of, signed_distance
from .curvature import flatten
from .poses import SCALE, pose_matrix
from .prior import KernelPrior
from .search import Matches, block_size, block_sums, search_poses
from .stack import MaskStack

# The best examples of each class are placed; the kernels of the rest are negligible.
_PLACED, _FEWEST, _MOST = 160, 6, 32
_MARGIN = 0.6  # Round the placed examples, in radii of gyration.
_LENGTH, _LENGTH_PER_NOISE = 0.15, 0.65
_LEAST_SEEN = 0.1  # The share of an example's area that must show for an object to be found.
_LEAST_EVIDENCE = 8.0  # And the log-likelihood ratio of that part.


@dataclass(frozen=True, eq=False)
class Window:
    """A rectangle of an image, divided into square cells: pixels, unless the object is large."""

    image_shape: tuple[int, ...]
    box: tuple[slice, slice]
    block: int

    @property
    def corner(self) -> np.ndarray:
        """The row and column in the image of the window's first pixel."""
        return np.array([span.start for span in self.box])

    @property
    def origin(self) -> np.ndarray:
        """The row and column in the image of the first cell's centre."""
        return self.corner + (self.block - 1) / 2

    @property
    def pixels(self) -> tuple[int, ...]:
        """The window's height and width in pixels."""
        return tuple(span.stop - span.start for span in self.box)

    def read(self, field: np.ndarray) -> np.ndarray:
        """The mean over each cell of a map on the image."""
        part = field[self.box].astype(np.float32)
        return block_sums(part, self.block) / block_sums(np.ones_like(part), self.block)

    def outlines(self, level_set: np.ndarray) -> tuple[np.ndarray, ...]:
        """The outlines in the image of the region where a map on the cells is negative."""
        last = np.array(self.image_shape) - 0.5
        found = outlines_of(-level_set, 0)
        return tuple(np.clip(points * self.block + self.origin, -0.5, last) for points in found)

    def masks(self, level_sets: np.ndarray) -> MaskStack:
        """The regions of the image where each of (n, h, w) maps on the cells is negative."""
        if self.block == 1:
            return MaskStack.pack(level_sets < 0, self.image_shape, self.corner.tolist())
        down, across = self._interpolation
        return MaskStack.join(
            MaskStack.pack(
                (down @ one @ across.T < 0)[None], self.image_shape, self.corner.tolist()
            )
            for one in level_sets
        )

    @cached_property
    def _interpolation(self) -> list[np.ndarray]:
        """For each axis, the (pixels, cells) matrix that interpolates linearly."""
        matrices = []
        for size in self.pixels:
            cells = np.arange(-(-size // self.block))
            places = np.clip((np.arange(size) + 0.5) / self.block - 0.5, 0, cells[-1])
            matrices.append((1 - np.abs(places[:, None] - cells)).clip(0).astype(np.float32))
        return matrices


@dataclass(frozen=True, eq=False)
class Scene:
    """An image's evidence and a prior's examples on the cells of one window.

    Attributes
    ----------
    window : Window
    data : (h, w) array
        The log-ratio map, scaled so that it is about 1 on the object.
    length_weight : float
        The cost of a cell's length of outline that just suppresses the noise in ``data``.
    force : (h, w) array
        The outward force of data and curvature together, from -1 to 1.
    start : (h, w) bool array
        The Chan–Vese segmentation: the pieces of ``force > 0`` that meet the best example.
    found : bool
        Whether that is enough to call an object.
    examples : (m, h, w) float32 array
        Signed distances in cells, class by class, each example at the pose that fits it best.
    firsts : (classes + 1,) int array
        Where each class begins in ``examples``.
    class_sizes : (classes,) int array
        How many examples each class has in the prior.
    best : int
        Which of ``examples`` fits best.
    patches : (patches, h, w) array
        Weights that sum to 1.
    zoom : float
        The number of cells to a pixel of the prior's aligned shapes.
    """

    window: Window
    data: np.ndarray
    length_weight: float
    force: np.ndarray
    start: np.ndarray
    found: bool
    examples: np.ndarray
    firsts: np.ndarray
    class_sizes: np.ndarray
    best: int
    patches: np.ndarray
    zoom: float


def set_scene(log_ratio: np.ndarray, prior: KernelPrior, near: np.ndarray | None = None) -> Scene:
    """Find the object, near a mask if one is given, and place the prior's examples over it."""
    matches = (
        search_poses(log_ratio, prior) if near is None else _search_near(log_ratio, prior, near)
    )
    keep = np.clip(_PLACED // len(prior.classes), _FEWEST, _MOST)
    chosen = [
        group[np.argsort(-matches.scores[group], kind="stable")[:keep]] for group in prior.members
    ]
    which = np.concatenate(chosen)
    poses, best = matches.poses[which], int(matches.scores[which].argmax())
    radius = prior.frame.radius * np.exp(poses[best, SCALE])
    # An example that settled on something else in the image is brought to the object.
    poses[np.hypot(*(poses[:, :2] - poses[best, :2]).T) > 1.5 * radius] = poses[best]

    points = [
        p[:2] + prior.frame.points[k] @ pose_matrix(p).T for k, p in zip(which, poses, strict=True)
    ]
    if near is not None:
        points.append(np.array([(span.start, span.stop) for span in bounding_box(near)]).T)
    window = _window_round(
        np.concatenate(points), _MARGIN * radius + 4, log_ratio.shape, block_size(prior)
    )
    evidence = window.read(log_ratio)

    poses[:, :2] = (poses[:, :2] - window.origin) / window.block
    poses[:, SCALE] -= np.log(window.block)
    zooms = np.exp(poses[:, SCALE])
    frame = prior.frame
    examples = np.array(
        [
            frame.to_image(frame.distances[k], p, evidence.shape)
            for k, p in zip(which, poses, strict=True)
        ]
    )
    examples *= frame.pixel * zooms[:, None, None]
    patches = np.array(
        [frame.to_image(w, poses[best], evidence.shape) for w in prior.patch_weights]
    )

    likely = examples[best] < 0.5
    data, length_weight = _scaled(evidence, likely)
    force = np.clip(flatten(data, length_weight), -1, 1)
    pieces, _ = ndimage.label(force > 0.05, TOUCHING)
    start = np.isin(pieces, pieces[examples[best] < 2]) & (pieces > 0)
    found = (
        start.sum() >= _LEAST_SEEN * likely.sum()
        and evidence[start].sum() * window.block**2 > _LEAST_EVIDENCE
    )
    firsts = np.cumsum([0, *map(len, chosen)])
    sizes = np.array([len(group) for group in prior.members])
    return Scene(
        window, data, length_weight, force, start, bool(found),
        examples, firsts, sizes, best, patches, float(zooms[best]),
    )  # fmt: skip


def _search_near(log_ratio: np.ndarray, prior: KernelPrior, near: np.ndarray) -> Matches:
    """The pose search, with evidence for the object fading away from a mask."""
    radius = prior.frame.radius
    box = bounding_box(near, int(5 * radius))
    fade = np.exp(-((signed_distance(near[box]).clip(0) / (2 * radius)) ** 2))
    matches = search_poses(np.minimum(log_ratio[box], log_ratio[box] * fade), prior)
    matches.poses[:, :2] += box[0].start, box[1].start
    return matches


def _window_round(points: np.ndarray, margin: float, size: tuple[int, ...], block: int) -> Window:
    low = np.clip(points.min(axis=0) - margin, 0, np.array(size) - 2).astype(int)
    high = np.clip(points.max(axis=0) + margin + 1, low + 2, size).astype(int)
    return Window(size, (slice(low[0], high[0]), slice(low[1], high[1])), block)


def _scaled(evidence: np.ndarray, likely: np.ndarray) -> tuple[np.ndarray, float]:
    """Evidence in units of its level on the object, and the length weight for its noise."""
    smooth = ndimage.gaussian_filter(evidence, 1.5)
    seen = evidence[likely & (smooth > 0)]
    level = seen.mean() if len(seen) else 0
    if level <= 0:
        return -np.ones_like(evidence), _LENGTH
    # Neighbours differ by noise alone, except at the few that straddle an edge.
    steps = np.abs(np.diff(evidence))[
        (evidence != 0)[:, 1:] & (evidence != 0)[:, :-1] & likely[:, 1:]
    ]
    noise = float(1.05 * np.median(steps) / level) if len(steps) else 0.0
    limit = 1 + 2 * noise
    return np.clip(evidence / level, -limit, limit), _LENGTH + _LENGTH_PER_NOISE * noise
