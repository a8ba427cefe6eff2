"""What the descent and the published sampler share: the data force and the placed examples."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...appearance.evidence import Evidence
from ...detection.detect import detect
from ...geometry.blocks import block_size
from ...geometry.masks import TOUCHING, bounding_box
from ...geometry.poses import POSE, SCALE, pose_matrix
from ...priors.kernel.prior import KernelPrior
from .curvature import flatten
from .window import Window

# Only the best examples of each class are placed; the kernels of the rest are negligible.
_PLACED, _FEWEST_A_CLASS, _MOST_A_CLASS = 160, 6, 32
_MARGIN = 0.6  # Round the placed examples, in radii of gyration.
_LENGTH, _LENGTH_PER_NOISE = 0.15, 0.65


@dataclass(frozen=True, eq=False)
class Problem:
    """An image's evidence and a prior's examples on the cells of one window.

    Attributes
    ----------
    window : Window
    data : (h, w) array
        The log-ratio map, scaled so that it is about 1 on the object. It is 0 where hidden.
    length_weight : float
        The cost of a cell's length of outline that just suppresses the noise in ``data``.
    force : (h, w) array
        The outward force of data and curvature together, from -1 to 1.
    start : (h, w) bool array
        The Chan–Vese segmentation: the pieces of ``force > 0`` that meet the best example.
    found : bool
        Whether an object was detected, and that segmentation holds some of it.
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

    def class_terms(self, logs: np.ndarray) -> np.ndarray:
        """The log of each class's term in equation 4, from the (patches, m) logs of the kernels."""
        sums = np.logaddexp.reduceat(logs, self.firsts[:-1], axis=1)
        return (sums - np.log(self.class_sizes)).sum(axis=0) - np.log(len(self.class_sizes))


def set_up(evidence: Evidence, prior: KernelPrior, near: np.ndarray | None = None) -> Problem:
    """Detect the object, near a mask if one is given, and place the prior's examples over it."""
    log_ratio, count = evidence.log_ratio, len(prior.examples)
    all_poses, fits, found = np.zeros((count, POSE)), np.zeros(count), False
    all_poses[:, :2] = np.divide(log_ratio.shape, 2)
    if near is not None:  # A start in a hole, or beside the object, still chooses it.
        reach = ndimage.maximum_filter(near, 2 * int(prior.frame.radius) + 1)
        detections = detect(evidence, prior, near=near) or detect(evidence, prior, near=reach)
    else:
        detections = detect(evidence, prior, least_odds=-np.inf)
    for detection in detections[:1]:
        all_poses, fits, found = detection.poses, detection.fits, detection.log_odds > 0
    keep = np.clip(_PLACED // len(prior.classes), _FEWEST_A_CLASS, _MOST_A_CLASS)
    chosen = [m[np.argsort(-fits[m], kind="stable")[:keep]] for m in prior.members]
    which = np.concatenate(chosen)
    best = int(fits[which].argmax())
    window, poses = _frame_the_object(log_ratio.shape, prior, which, all_poses, best, near)

    field, frame = window.read(log_ratio), prior.frame
    zooms = np.exp(poses[:, SCALE])
    examples = np.empty((len(which), *field.shape), np.float32)
    for example, k, pose, zoom in zip(examples, which, poses, zooms, strict=True):
        example[:] = frame.to_image(frame.distances[k], pose, field.shape) * frame.pixel * zoom
    patches = [frame.to_image(weight, poses[best], field.shape) for weight in prior.patch_weights]

    likely = examples[best] < 0.5
    data, length_weight = _scaled(field, likely)
    force = np.clip(flatten(data, length_weight), -1, 1)
    pieces, _ = ndimage.label(force > 0.05, TOUCHING)
    start = np.isin(pieces, pieces[examples[best] < 2]) & (pieces > 0)
    return Problem(
        window=window,
        data=data,
        length_weight=length_weight,
        force=force,
        start=start,
        found=bool(found and start.any()),
        examples=examples,
        firsts=np.cumsum([0, *map(len, chosen)]),
        class_sizes=np.array([len(members) for members in prior.members]),
        best=best,
        patches=np.array(patches),
        zoom=float(zooms[best]),
    )


def _frame_the_object(
    image_shape: tuple[int, ...],
    prior: KernelPrior,
    which: np.ndarray,
    all_poses: np.ndarray,
    best: int,
    near: np.ndarray | None,
) -> tuple[Window, np.ndarray]:
    """A window that holds some examples, and their poses in its cells."""
    poses = all_poses[which]
    centre, radius = poses[best, :2].copy(), prior.frame.radius * np.exp(poses[best, SCALE])
    # An example that settled on something else in the image is brought to the object.
    poses[np.hypot(*(poses[:, :2] - centre).T) > 1.5 * radius] = poses[best]
    points = [
        pose[:2] + scatter @ pose_matrix(pose).T
        for scatter, pose in zip(prior.frame.points[which], poses, strict=True)
    ]
    if near is not None:
        corners = np.array([(span.start, span.stop) for span in bounding_box(near)]).T
        points.append(np.clip(corners, centre - 4 * radius, centre + 4 * radius))
    margin = _MARGIN * radius + 4
    block = block_size(prior.frame.pixel * max(np.exp(poses[best, SCALE]) / 1.5, 1))
    window = Window.around(np.concatenate(points), margin, image_shape, block)
    poses[:, :2] = (poses[:, :2] - window.origin) / window.block
    poses[:, SCALE] -= np.log(window.block)
    return window, poses


def _scaled(evidence: np.ndarray, likely: np.ndarray) -> tuple[np.ndarray, float]:
    """Evidence in units of its level on the object, and the length weight for its noise."""
    on_object = evidence[likely & (evidence != 0) & (ndimage.gaussian_filter(evidence, 1.5) > 0)]
    level = on_object.mean() if len(on_object) else 0
    if level <= 0:
        return np.zeros_like(evidence), _LENGTH
    # Neighbours differ by noise alone, except for the few that straddle an edge. Both regions
    # count, since a saturated one has no noise.
    steps = np.abs(np.diff(np.clip(evidence / level, -5, 5)))
    steps = steps[(ndimage.maximum_filter(likely, 9) & (evidence != 0))[:, 1:]]
    noise = float(np.sqrt(np.pi) / 2 * steps.mean()) if len(steps) else 0.0
    limit = 1 + 2 * noise
    return np.clip(evidence / level, -limit, limit), _LENGTH + _LENGTH_PER_NOISE * noise
