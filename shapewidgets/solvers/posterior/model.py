"""The model that the posterior sampler draws from, for one image.

With c the class, s the state (example, pose, warp and occluder) and L(s) the likelihood with the
outline's offsets summed out, the posterior is proportional to p(c) p(s | c) L(s)^τ. The offsets
are then drawn exactly, given s. A share of the prior is kept for a misfit: an object like none of
the examples. docs/methods/posterior.md gives the whole model.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...appearance.evidence import Evidence
from ...detection.detect import detect
from ...geometry.blocks import block_size, block_sums
from ...geometry.fitting import mask_moments, matching_poses
from ...geometry.masks import TOUCHING
from ...geometry.poses import POSE, SCALE, pose_matrix
from ...priors.kernel.likelihood import PICKS, Scene, Scratch, log_likelihoods
from ...priors.kernel.prior import KernelPrior
from ...priors.kernel.states import build_scene, state_prior
from .moves import Target
from .proposal import Proposal

# The chance that a pixel of the object looks like background, and the other way round.
MISS, FALSE_ALARM = 0.08, 0.02
# A pixel tells at most this many nats of the state. Clearer pixels only repeat their neighbours,
# since real outlines depart from the examples in long stretches. None is clearer than _CLEAREST.
_MOST_INFORMATION, _CLEAREST = 0.44, 5.0
# A misfit's outline may be any curve. It has this log prior, less this cost for each pixel of its
# length and each pixel of the kernel size, which is about what a held-out example's outline costs.
_LOG_MISFIT, _LENGTH_COST = -14.0, 0.9
# Past this log scale, the examples are taken to be in other units than the image.
_USUAL_ZOOM = 0.4
_MOST_WEIGHT = 1e4


class Posterior(NamedTuple):
    """The posterior for one image.

    Attributes
    ----------
    targets : list of Target
        One for each class.
    block : int
        The side, in the image's pixels, of the pixels that the states are measured in.
    log_misfit : float
        The log evidence for a misfit times its prior odds, on the scale of a class's evidence.
    found : bool
        Whether the image shows an object.
    """

    targets: list[Target]
    block: int
    log_misfit: float
    found: bool


def build_posterior(
    evidence: Evidence, prior: KernelPrior, image_weight: float = 1.0, prior_weight: float = 1.0
) -> Posterior:
    """Detect the object, and set up each class's target round it."""
    frame, size = prior.frame, evidence.hidden.shape
    poses, fits, found = np.zeros((len(prior.examples), POSE)), np.zeros(len(prior.examples)), False
    for detection in detect(evidence, prior, least_odds=-np.inf)[:1]:
        poses, fits, found = detection.poses.copy(), detection.fits, detection.log_odds > 0
    best = poses[fits.argmax()]
    units = math.exp(best[SCALE] - best[SCALE].clip(-_USUAL_ZOOM, _USUAL_ZOOM)) if found else 1.0
    block = block_size(frame.pixel * units)
    poses[:, :2] = (poses[:, :2] - (block - 1) / 2) / block
    log_ratio = block_sums(evidence.log_ratio, block)
    gains = pixel_gains(log_ratio)

    points = best[:2] + frame.points[fits.argmax()] @ pose_matrix(best).T / block
    under = tuple(np.rint(points).astype(int).clip(0, np.array(gains.shape) - 1).T)
    power = _power(log_ratio[under].clip(-_CLEAREST, _CLEAREST))
    image_weight, prior_weight = min(image_weight, _MOST_WEIGHT), min(prior_weight, _MOST_WEIGHT)
    scene = build_scene(prior, gains * image_weight, block, prior_weight)

    region = _free_region(gains, under)
    gain, area = max(float(gains[region].sum()), 0), int(region.sum()) + 1
    # On average over directions, a line of unit length crosses 4/π edges of pixels.
    length = sum(np.diff(np.pad(region, 1), axis=axis).sum() for axis in (0, 1)) * math.pi / 4
    cost = (
        _LENGTH_COST * max(prior.kernel_size * units / block, 1.0) * max(image_weight, 1.0) * length
    )
    log_misfit = _LOG_MISFIT + math.log(area / gains.size) + power * (image_weight * gain - cost)

    targets, radius = [], frame.radius * units / block
    nats = power * image_weight * gain
    poses, scores = _starts(prior, scene, block, poses, region)
    for group in range(len(prior.classes)):
        states = state_prior(prior, group, np.divide(size, block), radius)
        proposal = Proposal.around(states, poses, scores, radius, nats)
        targets.append(Target(prior.cells, scene, states, proposal, power))
    return Posterior(targets, block, log_misfit if found else -np.inf, bool(found))


def pixel_gains(log_ratio: np.ndarray) -> np.ndarray:
    """What each pixel adds to the log-likelihood by being inside, given that it may mislead."""
    excess = np.expm1(log_ratio.clip(-30, 30))
    return np.log1p((1 - MISS) * excess) - np.log1p(FALSE_ALARM * excess)


def _power(log_ratios: np.ndarray) -> float:
    """τ, from how many nats a visible pixel is expected to give in favour of its true side."""
    seen = log_ratios[log_ratios != 0]
    information = float((seen * np.tanh(seen / 2)).sum()) / max(len(seen), 1)
    return _MOST_INFORMATION / max(information, _MOST_INFORMATION)


def _free_region(gains: np.ndarray, under: tuple[np.ndarray, ...]) -> np.ndarray:
    """The pieces that the map alone favours, and that hold any of some pixels."""
    reach = max(np.ptp(each) for each in under) + 2
    window = tuple(slice(max(each.min() - reach, 0), each.max() + reach) for each in under)
    pieces = np.zeros(gains.shape, np.int32)
    pieces[window] = ndimage.label(ndimage.gaussian_filter(gains[window], 1) > 0, TOUCHING)[0]
    return np.isin(pieces, pieces[under]) & (pieces > 0)


def _starts(
    prior: KernelPrior, scene: Scene, block: int, detected: np.ndarray, region: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each example's likeliest pose among a few, and its log-likelihood.

    Detection cannot thin or thicken a stroke, and the offsets can. So beside the detected pose,
    each example is tried with the centroid and extent of the whole region.
    """
    poses = [detected]
    if region.any():
        own, target = prior.exemplars.moments, mask_moments(region)
        own = own._replace(centre=own.centre / block, area=own.spread / block**2)
        target = target._replace(area=target.spread)
        rigid, stretched = (
            matching_poses(own, target, 1, affine)[:, 0] for affine in (False, True)
        )
        poses += [rigid, (rigid + stretched) / 2]
    examples = np.arange(len(detected))
    states = np.zeros((len(poses), len(examples), PICKS + len(prior.patch_weights)))
    states[..., :POSE], states[..., PICKS:] = poses, examples[:, None]
    scratch = Scratch.for_cells(prior.cells)
    logs = np.array([log_likelihoods(prior.cells, scene, each, scratch) for each in states])
    return states[logs.argmax(axis=0), examples, :POSE], logs.max(axis=0)
