"""The model that the posterior sampler draws from: its prior over states, and its likelihood."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.jit import inline
from ...geometry.poses import ANGLE, COLUMN, ROW, SCALE, STRETCH
from .cells import OUTLINE, TICKS
from .likelihood import (
    BOX_ANGLE,
    BOX_COLUMN,
    BOX_LENGTH,
    BOX_PRESENT,
    BOX_ROW,
    BOX_WIDTH,
    PICKS,
    Scene,
)
from .offsets import offset_chain
from .render import draw_shapes

if TYPE_CHECKING:
    from .prior import KernelPrior

# Offsets and swelling get less than their leave-one-out spread. Given all of it they would wear
# away a missing part, which the occluder should explain.
_OFFSET, _SWELL = 0.8, 0.6
# A local prior's leave-one-out takes the nearest example in each patch, which flatters it.
_LOCAL_OFFSET = 1.15
# The occluder: its chance, and how far from the object's centre and how big it is, in radii.
_OCCLUDED, _OCCLUDER_REACH, _OCCLUDER_HALF_SIDE, _OCCLUDER_VARIETY = 0.75, 0.6, 0.6, 0.5


class StatePrior(NamedTuple):
    """The prior over the states of one class.

    The centre is uniform over the image and each patch picks any member. Every other part of
    a state is an independent Gaussian, or else a uniform angle.

    Attributes
    ----------
    members : int array
        The class's examples.
    extent : (2, 2) array
        The lowest and the highest row and column of the centre.
    mean, spread : (BOX_PRESENT,) arrays
        The occluder's centre is measured from the object's. An infinite spread means uniform.
    occluded : float
        The chance that there is an occluder.
    patches : int
    """

    members: np.ndarray
    extent: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    occluded: float
    patches: int

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Independent states."""
        size = (count, BOX_PRESENT)
        states = np.empty((count, PICKS + self.patches))
        states[:, :BOX_PRESENT] = np.where(
            np.isinf(self.spread),
            rng.uniform(-np.pi, np.pi, size),
            self.mean + self.spread * rng.standard_normal(size),
        )
        states[:, :2] = rng.uniform(self.extent[0], self.extent[1], (count, 2))
        states[:, BOX_ROW:BOX_ANGLE] += states[:, :2]
        states[:, BOX_PRESENT] = rng.random(count) < self.occluded
        states[:, PICKS:] = rng.choice(self.members, (count, self.patches))
        return states


@inline
def log_normal(x: float, spread: float) -> float:
    """The log density of a centred Gaussian; with an infinite spread, of a uniform angle."""
    if spread == np.inf:
        return -math.log(2 * math.pi)
    return -0.5 * (x / spread) ** 2 - math.log(spread * math.sqrt(2 * math.pi))


@inline
def log_prior(prior: StatePrior, state: np.ndarray) -> tuple[float, float]:
    """The log prior of a state's pose and warp, and that of its occluder."""
    shape = 0.0
    for part in (ROW, COLUMN):
        low, high = prior.extent[0, part], prior.extent[1, part]
        shape -= math.log(high - low) if low <= state[part] <= high else np.inf
    for part in range(ANGLE, BOX_ROW):
        shape += log_normal(state[part], prior.spread[part])
    box = math.log(prior.occluded if state[BOX_PRESENT] else 1 - prior.occluded)
    for part in range(BOX_ROW, BOX_PRESENT):
        mean = state[part - BOX_ROW] if part < BOX_ANGLE else prior.mean[part]
        box += log_normal(state[part] - mean, prior.spread[part])
    return shape, box


def warp_spread(prior: "KernelPrior") -> np.ndarray:
    """The standard deviations of the stretches, the swelling and the bends, as states hold them."""
    pixel, radius = prior.frame.pixel, prior.frame.radius
    reach = np.minimum(prior.kernel.warp * prior.kernel_size, 0.3 * radius)
    return reach * [1 / radius, 1 / radius, _SWELL / pixel, *[pixel / radius**2 / 2] * 6]


def state_prior(prior: "KernelPrior", group: int, size: tuple[int, ...], block: int) -> StatePrior:
    """The prior of a class, for an image of some size that is read in blocks of pixels."""
    members, radius = prior.members[group], prior.frame.radius / block
    mean, spread = np.zeros(BOX_PRESENT), np.full(BOX_PRESENT, np.inf)
    spread[[ANGLE, SCALE]] = prior.pose_spread[members[0]]
    if prior.free_rotation:
        spread[ANGLE] = np.inf
    spread[STRETCH:BOX_ROW] = warp_spread(prior)
    spread[[BOX_ROW, BOX_COLUMN]] = _OCCLUDER_REACH * radius
    spread[BOX_ANGLE] = 0.5
    mean[[BOX_LENGTH, BOX_WIDTH]] = math.log(_OCCLUDER_HALF_SIDE * radius)
    spread[[BOX_LENGTH, BOX_WIDTH]] = _OCCLUDER_VARIETY
    extent = np.array([(0, 0), np.divide(size, block)]) - 0.5
    return StatePrior(members, extent, mean, spread, _OCCLUDED, len(prior.patch_weights))


def build_scene(
    prior: "KernelPrior",
    evidence: np.ndarray,
    block: float,
    prior_weight: float = 1.0,
    slack: float = 1.0,
) -> Scene:
    """The scene for a map of evidence, each pixel of which spans ``block`` of the image's.

    ``slack`` scales the spread of the offsets.
    """
    share = slack * (_OFFSET if prior.patches is None else _LOCAL_OFFSET) * prior.kernel.offset
    chain = offset_chain(share * prior.kernel_size / prior.frame.pixel, prior_weight)
    level_of = np.searchsorted(chain.offsets, (np.arange(-256, 512) - OUTLINE) / TICKS)
    evidence = np.array(evidence, np.float32, order="C")
    return Scene(evidence, 2 * block / prior.frame.pixel, *chain, level_of.astype(np.uint8))


def aligned_shapes(
    prior: "KernelPrior", groups: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A random shape on the prior's frame for each class index, neither turned nor scaled."""
    frame = prior.frame
    states = np.empty((len(groups), PICKS + len(prior.patch_weights)))
    for group in np.unique(groups):
        count = int(np.sum(groups == group))
        states[groups == group] = state_prior(prior, group, frame.shape, 1).draw(count, rng)
    states[:, :STRETCH] = (*frame.origin, 0, 0)
    scene = build_scene(prior, np.zeros(frame.shape), frame.pixel)
    return draw_shapes(prior.cells, scene, states, frame.shape, 1, rng).shapes[:]
