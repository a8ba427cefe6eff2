"""Where each example starts: at its detected pose, or at one that suits its offsets better."""

import numpy as np
from scipy import ndimage

from ...geometry.fitting import mask_moments, matching_poses
from ...geometry.poses import ANGLE, POSE, pose_matrix
from ...priors.kernel.likelihood import PICKS, Scene, Scratch, log_likelihoods
from ...priors.kernel.prior import KernelPrior
from .proposal import Starts

# Poses are compared without an occluder, so background costs only this share of what the
# object gains.
_MOST_COST = 0.25
# So many of each class's best examples climb, for so many steps. A step's size is in radii.
_CLIMBERS, _CLIMBS, _STRIDES = 10, 60, (0.2, 0.05)


def find_starts(
    prior: KernelPrior,
    scene: Scene,
    block: int,
    detected: np.ndarray,
    region: np.ndarray,
    radius: float,
    power: float,
) -> Starts:
    """Each example's likeliest pose among a few, in the scene's pixels.

    Detection cannot thin or thicken a stroke, and the offsets can. So beside its ``detected``
    pose, each example is tried with the centroid and extent of the ``region`` that shows.
    A missing part misleads both, so the best examples of each class then climb from there.
    """
    gains, poses, examples = scene.evidence, [detected], np.arange(len(detected))
    if region.any():
        # With spreads in place of areas, the poses match radii of gyration.
        own, target = prior.exemplars.moments, mask_moments(region)
        own = own._replace(centre=own.centre / block, area=own.spread / block**2)
        target = target._replace(area=target.spread)
        rigid, affine = (matching_poses(own, target, 1, each)[:, 0] for each in (False, True))
        poses += [rigid, (rigid + affine) / 2]
        scene = scene._replace(evidence=_forgiving(gains, region))
    states = np.zeros((len(poses), len(examples), PICKS + len(prior.patch_weights)))
    states[..., :POSE], states[..., PICKS:] = poses, examples[:, None]
    scratch = Scratch.for_cells(prior.cells)
    logs = np.array([log_likelihoods(prior.cells, scene, each, scratch) for each in states])
    states, scores = states[logs.argmax(axis=0), examples], power * logs.max(axis=0)
    if region.any():
        top = np.concatenate([m[np.argsort(-scores[m])[:_CLIMBERS]] for m in prior.members])
        states[top], climbed = _climb(prior, scene, states[top], radius, power)
        scores[top] = scores.max() + climbed - climbed.min()  # They stay ahead of the rest.
    best = states[:, :POSE]

    matrices = np.array([pose_matrix(pose).T for pose in best]) / block
    points = best[:, None, :2] + prior.frame.points @ matrices
    pixels = points.round().astype(int).clip(0, np.array(gains.shape) - 1)
    low, high = pixels.min(axis=(0, 1)), pixels.max(axis=(0, 1)) + 1
    # The farther a point of the example is from the region, the more surely it is missing.
    distances = ndimage.distance_transform_edt(~region[low[0] : high[0], low[1] : high[1]])
    weights = distances[*np.moveaxis(pixels - low, 2, 0)] ** 2 + 1e-9
    gaps = (weights[..., None] * points).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return Starts(best, gaps, scores)


def _forgiving(gains: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The map with its costs capped, and then lowered so that noisy background still costs."""
    floor = -_MOST_COST * abs(gains[region].mean())
    capped = gains.clip(floor)
    return capped if region.all() else capped - (capped[~region].mean() - floor)


def _climb(
    prior: KernelPrior, scene: Scene, states: np.ndarray, radius: float, power: float
) -> tuple[np.ndarray, np.ndarray]:
    """A random search for better poses: the states that it ends at, and their scores."""
    scratch, rng = Scratch.for_cells(prior.cells), np.random.default_rng(0)
    spread = prior.exemplars.spread[states[:, PICKS].astype(int), ANGLE:]

    def score(states: np.ndarray) -> np.ndarray:
        # Student's t with 3 degrees of freedom stands in for the prior of the pose.
        surprise = 2 * np.log1p((states[:, ANGLE:POSE] / spread) ** 2 / 3).sum(axis=1)
        return power * log_likelihoods(prior.cells, scene, states, scratch) - surprise

    units = np.full((len(states), POSE), radius)
    units[:, ANGLE:] = (spread / _STRIDES[0]).clip(max=1)
    scores = score(states)
    for stride in np.geomspace(*_STRIDES, _CLIMBS):
        trials = states.copy()
        trials[:, :POSE] += stride * units * rng.standard_normal(units.shape)
        new = score(trials)
        states[new > scores], scores = trials[new > scores], np.maximum(new, scores)
    return states, scores
