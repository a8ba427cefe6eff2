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
from ...geometry.masks import TOUCHING, bounding_box
from ...geometry.poses import POSE, SCALE, pose_matrix
from ...priors.kernel.prior import KernelPrior
from ...priors.kernel.states import build_scene, state_prior
from .moves import Target
from .proposal import Proposal
from .starts import find_starts

# The chance that a pixel of the object looks like background, and the other way round.
MISS, FALSE_ALARM = 0.05, 0.02
# A pixel tells at most this many nats of the state. Clearer pixels only repeat their neighbours,
# since real outlines depart from the examples in long stretches. None is clearer than _CLEAREST.
_MOST_INFORMATION, _CLEAREST = 0.44, 5.0
# A misfit's outline may be any curve. It has this log prior, less a cost for each pixel of its
# length: this times the square of the kernel size, and at least 1. Held-out examples cost as much.
_LOG_MISFIT, _LENGTH_COST = -14.0, 0.7
# Past this log scale, the examples are taken to be in other units than the image.
_USUAL_ZOOM = 0.4
# A piece with less than this share of the largest one's evidence is taken for noise.
_LEAST_PIECE = 0.03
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

    radius = frame.radius * units / block
    region, nearby = _free_regions(gains, under, radius)
    gain = image_weight * max(float(gains[region].sum()), 0)
    cost = max(_LENGTH_COST * (prior.kernel_size * units / block) ** 2, 1) * max(image_weight, 1)
    # Each of a misfit's pieces may be anywhere.
    place = np.log(np.bincount(ndimage.label(region, TOUCHING)[0].ravel())[1:] / region.size).sum()
    log_misfit = _LOG_MISFIT + place + power * (gain - cost * _perimeter(region))

    targets = []
    starts = find_starts(prior, scene, block, poses, nearby, radius, power)
    for group in range(len(prior.classes)):
        states = state_prior(prior, group, np.divide(size, block), radius)
        proposal = Proposal.around(states, starts, radius, power * gain)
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


def _perimeter(region: np.ndarray) -> float:
    """On average over directions, a line of unit length crosses 4/π edges of pixels."""
    return sum(np.diff(np.pad(region, 1), axis=axis).sum() for axis in (0, 1)) * math.pi / 4


def _free_regions(
    gains: np.ndarray, under: tuple[np.ndarray, ...], radius: float
) -> tuple[np.ndarray, np.ndarray]:
    """The pieces of object that the map shows at some pixels, and those within a radius of them."""
    near = np.zeros(gains.shape, bool)
    near[under] = True
    window, pieces = bounding_box(near, int(3 * radius)), np.zeros(gains.shape, np.int32)
    smooth = ndimage.gaussian_filter(gains[window], 1)
    pieces[window] = ndimage.label(smooth > 0, TOUCHING)[0]
    nats = np.bincount(pieces[window].ravel(), smooth.ravel().clip(0))
    close = pieces[window][ndimage.distance_transform_edt(~near[window]) <= radius]
    clear = nats > _LEAST_PIECE * nats[close].max()
    at, nearby = (np.isin(pieces, each[clear[each]]) for each in (pieces[under], close))
    return at, nearby
