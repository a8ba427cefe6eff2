"""From a log-ratio map and a prior to one posterior for each class."""

import numpy as np

from .guide import first_guide
from .model import build_scene, state_prior, warp_spread
from .moves import Target
from .poses import pose_matrix
from .prior import KernelPrior
from .search import block_size, block_sums, search_poses

# No pixel says more than this, since any pixel may be wrong about which side it is on.
_MOST_GAIN = 4.0
# The most that a typical pixel says about the class, and about example, pose and occluder. An
# outline's errors are correlated over longer stretches than the chain of offsets allows for, so
# clear pixels repeat each other; faint ones are limited by their own noise, and count in full.
_CLASS_GAIN, _STATE_GAIN = 0.28, 1.2


def build_targets(
    log_ratio: np.ndarray,
    prior: KernelPrior,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
    tempered: bool = True,
) -> tuple[list[Target], float]:
    """Each class's posterior as it is weighed against the others, with a first guide.

    Also returns the higher temperature at which the shapes within a class are drawn.
    """
    block = block_size(prior)
    gains = block_sums(log_ratio, block).clip(-_MOST_GAIN, _MOST_GAIN)
    scene = build_scene(prior, gains * min(image_weight, 1e6), block, prior_weight)
    matches = search_poses(log_ratio * (image_weight > 0), prior, warp_spread(prior)[:2].mean())
    poses = matches.poses.copy()
    poses[:, :2] = (poses[:, :2] - (block - 1) / 2) / block

    best = matches.scores.argmax()
    points = poses[best, :2] + prior.frame.points[best] @ pose_matrix(poses[best]).T / block
    seen = gains[tuple(np.rint(points).astype(int).clip(0, np.array(gains.shape) - 1).T)]
    typical = tempered * float(np.abs(seen).sum()) / max(np.count_nonzero(seen), 1)
    for_class, for_state = (gain / (gain + typical) for gain in (_CLASS_GAIN, _STATE_GAIN))
    temperature = for_class if len(prior.classes) > 1 else for_state

    targets = []
    for group in range(len(prior.classes)):
        states = state_prior(prior, group, log_ratio.shape, block)
        guide = first_guide(states, poses, matches.scores, prior.frame.radius / block)
        targets.append(Target(prior.cells, scene, states, guide, temperature))
    return targets, for_state
