"""From a log-ratio map and a prior to one posterior for each class."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...detection.search import block_size, block_sums, search_poses
from ...geometry.poses import pose_matrix
from ...priors.kernel.prior import KernelPrior
from ...priors.kernel.states import build_scene, state_prior, warp_spread
from .guide import first_guide
from .moves import Target

# No pixel says more than this, since any pixel may be wrong about which side it is on.
_MOST_GAIN = 4.0
# The most that a typical pixel says about the class, and about example, pose and occluder. An
# outline's errors are correlated over longer stretches than the chain of offsets allows for, so
# clear pixels repeat each other; faint ones are limited by their own noise, and count in full.
_CLASS_GAIN, _STATE_GAIN = 0.4, 1.5
# Classes are compared with narrower offsets, which cannot mould one class into another; and with
# a chance that any pixel of the shape fails to show, since no example has just the right parts.
_CLASS_SLACK, _CLASS_DROPOUT = 0.7, 0.25
_MOST_BOOSTED_GAIN, _MOST_WEIGHT = 1.8, 1e4


class Targets(NamedTuple):
    """Each class's posterior as it is weighed against the others, and as its shapes are drawn.

    ``boost`` is the factor by which the log-ratio map was scaled up for them.
    """

    weighing: list[Target]
    drawing: list[Target]
    boost: float


def build_targets(
    log_ratio: np.ndarray,
    prior: KernelPrior,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
    tempered: bool = True,
) -> Targets:
    """The posteriors that the sampler runs on."""
    block = block_size(prior)
    matches = search_poses(log_ratio * (image_weight > 0), prior, warp_spread(prior)[:2].mean())
    poses = matches.poses.copy()
    poses[:, :2] = (poses[:, :2] - (block - 1) / 2) / block

    best = matches.scores.argmax()
    points = poses[best, :2] + prior.frame.points[best] @ pose_matrix(poses[best]).T / block
    gains = block_sums(log_ratio, block).clip(-_MOST_GAIN, _MOST_GAIN)
    points = np.rint(points).astype(int).clip(0, np.array(gains.shape) - 1)
    boost, typical = _strength(gains, points) if tempered else (1.0, 0.0)
    gains = (gains * boost).clip(-_MOST_GAIN, _MOST_GAIN)
    image_weight, prior_weight = min(image_weight, _MOST_WEIGHT), min(prior_weight, _MOST_WEIGHT)
    strict = scene = build_scene(prior, gains * image_weight, block, prior_weight)
    temperature = for_state = _STATE_GAIN / (_STATE_GAIN + typical)
    if tempered and len(prior.classes) > 1:
        lenient = np.log1p((1 - _CLASS_DROPOUT) * np.expm1(gains))
        strict = build_scene(prior, lenient * image_weight, block, prior_weight, _CLASS_SLACK)
        temperature = _CLASS_GAIN / (_CLASS_GAIN + typical)

    mean_gain = image_weight * float(gains[tuple(points.T)].clip(0).mean())
    gain = temperature * mean_gain * prior.frame.areas[best] / block**2
    weighing, drawing = [], []
    for group in range(len(prior.classes)):
        states = state_prior(prior, group, log_ratio.shape, block)
        guide = first_guide(states, poses, matches.scores, prior.frame.radius / block, gain)
        weighing.append(Target(prior.cells, strict, states, guide, temperature))
        drawing.append(Target(prior.cells, scene, states, guide, for_state))
    return Targets(weighing, drawing, boost)


def _strength(gains: np.ndarray, points: np.ndarray) -> tuple[float, float]:
    """A factor for the gains, and their typical size after it, judged at points on the object.

    An appearance learnt from occluded examples is timid, since it answers for their missing
    parts, and here the occluder does that. The variance of a true log-ratio's sums equals the gap
    between its two means; a map that is far steadier than that is scaled up.
    """
    low, high = (points.min(axis=0) - 12).clip(0), points.max(axis=0) + 13
    near, at = gains[low[0] : high[0], low[1] : high[1]], tuple((points - low).T)
    typical = float(np.abs(near[at]).sum()) / max(int(np.count_nonzero(near[at])), 1)
    means = ndimage.uniform_filter(near, 5)
    inside, outside = near[at][means[at] > 0], means[(means < 0) & (near != 0)]
    if not typical or min(len(inside), len(outside)) < 10:
        return 1.0, typical
    spread = np.median(np.abs(outside - np.median(outside))) / 0.674
    timidity = (inside.mean() - np.median(outside)) / (25 * spread**2 + 1e-12)
    boost = max(min(float(timidity) / 2, _MOST_BOOSTED_GAIN / typical), 1)
    return boost, boost * typical
