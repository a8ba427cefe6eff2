"""Where each example starts: at its detected pose, or at one that suits its offsets better."""

import numpy as np
from scipy import ndimage

from ...geometry.fitting import mask_moments, matching_poses
from ...geometry.poses import POSE, pose_matrix
from ...priors.kernel.likelihood import PICKS, Scene, Scratch, log_likelihoods
from ...priors.kernel.prior import KernelPrior
from .proposal import Starts

# Poses are compared without an occluder, so background costs at most this share of what the
# object gains.
_MOST_COST = 0.25


def find_starts(
    prior: KernelPrior, scene: Scene, block: int, detected: np.ndarray, region: np.ndarray
) -> Starts:
    """Each example's likeliest pose among a few, in the scene's pixels.

    Detection cannot thin or thicken a stroke, and the offsets can. So beside its ``detected``
    pose, each example is tried with the centroid and extent of the ``region`` that shows.
    """
    gains, poses, examples = scene.evidence, [detected], np.arange(len(detected))
    if region.any():
        # With spreads in place of areas, the poses match radii of gyration.
        own, target = prior.exemplars.moments, mask_moments(region)
        own = own._replace(centre=own.centre / block, area=own.spread / block**2)
        target = target._replace(area=target.spread)
        rigid, affine = (matching_poses(own, target, 1, each)[:, 0] for each in (False, True))
        poses += [rigid, (rigid + affine) / 2]
        scene = scene._replace(evidence=gains.clip(-_MOST_COST * abs(gains[region].mean())))
    states = np.zeros((len(poses), len(examples), PICKS + len(prior.patch_weights)))
    states[..., :POSE], states[..., PICKS:] = poses, examples[:, None]
    scratch = Scratch.for_cells(prior.cells)
    logs = np.array([log_likelihoods(prior.cells, scene, each, scratch) for each in states])
    best = states[logs.argmax(axis=0), examples, :POSE]

    matrices = np.array([pose_matrix(pose).T for pose in best]) / block
    points = best[:, None, :2] + prior.frame.points @ matrices
    pixels = points.round().astype(int).clip(0, np.array(gains.shape) - 1)
    low, high = pixels.min(axis=(0, 1)), pixels.max(axis=(0, 1)) + 1
    # The farther a point of the example is from the region, the more surely it is missing.
    distances = ndimage.distance_transform_edt(~region[low[0] : high[0], low[1] : high[1]])
    weights = distances[*np.moveaxis(pixels - low, 2, 0)] ** 2 + 1e-9
    gaps = (weights[..., None] * points).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return Starts(best, gaps, logs.max(axis=0))
