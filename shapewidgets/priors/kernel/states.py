"""The model that the posterior sampler draws from: its prior over states, and its likelihood."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.jit import inline, kernel
from ...geometry.poses import ANGLE, COLUMN, POSE, ROW, SCALE, SHEAR, STRETCH
from .. import occlusion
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

# The spreads of the offsets and of the warp, as multiples of what leave-one-out measures. Offsets
# get less, or they would wear away a missing part, which the occluder should explain.
_OFFSET, _WARP = 0.8, 1.2
_MOST_WARP = 0.3  # In radii; a shape that is bent further folds over.
# A local prior's leave-one-out takes the nearest example in each patch, which flatters it.
_LOCAL_OFFSET = 1.15
# The log scale is Student's t, so that a clear fit wins at any size.
_SCALE_FREEDOM = 3


class StatePrior(NamedTuple):
    """The prior over the states of one class.

    The centre is uniform over the image and each patch picks any member. Every other part of
    a state is an independent Gaussian, but for the log scale, which is Student's t, and a free
    angle, which is uniform.

    Attributes
    ----------
    members : int array
        The class's examples.
    extent : (2, 2) array
        The lowest and the highest row and column of the centre.
    mean, spread : (BOX_PRESENT,) arrays
        The occluder's centre is measured from the object's. An infinite spread means uniform.
    patches : int
    """

    members: np.ndarray
    extent: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    patches: int

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Independent states."""
        states = np.empty((count, PICKS + self.patches))
        states[:, :BOX_PRESENT] = self.mean + self.spread * rng.standard_normal(
            (count, BOX_PRESENT)
        )
        states[:, SCALE] = self.spread[SCALE] * rng.standard_t(_SCALE_FREEDOM, count)
        if np.isinf(self.spread[ANGLE]):
            states[:, ANGLE] = rng.uniform(-np.pi, np.pi, count)
        states[:, :2] = rng.uniform(self.extent[0], self.extent[1], (count, 2))
        states[:, BOX_ROW:BOX_ANGLE] += states[:, :2]
        states[:, BOX_PRESENT] = rng.random(count) < occlusion.CHANCE
        states[:, PICKS:] = rng.choice(self.members, (count, self.patches))
        return states


@inline
def log_normal(x: float, spread: float) -> float:
    """The log density of a centred Gaussian; with an infinite spread, of a uniform angle."""
    if spread == np.inf:
        return -math.log(2 * math.pi)
    return -0.5 * (x / spread) ** 2 - math.log(spread * math.sqrt(2 * math.pi))


@inline
def log_pose_prior(prior: StatePrior, state: np.ndarray) -> float:
    """The log prior of a state's pose."""
    total = 0.0
    for part in (ROW, COLUMN):
        low, high = prior.extent[0, part], prior.extent[1, part]
        total -= math.log(high - low) if low <= state[part] <= high else np.inf
    for part in (ANGLE, STRETCH, SHEAR):
        total += log_normal(state[part], prior.spread[part])
    n, width = _SCALE_FREEDOM, prior.spread[SCALE]
    total += math.lgamma((n + 1) / 2) - math.lgamma(n / 2) - math.log(n * math.pi * width**2) / 2
    return total - (n + 1) / 2 * math.log1p((state[SCALE] / width) ** 2 / n)


@kernel
def log_occluder_prior(prior: StatePrior, state: np.ndarray) -> float:
    """The log prior of a state's occluder, given the object's centre."""
    total = math.log(occlusion.CHANCE if state[BOX_PRESENT] else 1 - occlusion.CHANCE)
    for part in range(BOX_ROW, BOX_PRESENT):
        mean = state[part - BOX_ROW] if part < BOX_ANGLE else prior.mean[part]
        total += log_normal(state[part] - mean, prior.spread[part])
    return total


@kernel
def log_prior(prior: StatePrior, state: np.ndarray) -> float:
    """The log prior of a state."""
    total = log_pose_prior(prior, state) + log_occluder_prior(prior, state)
    for part in range(POSE, BOX_ROW):
        total += log_normal(state[part], prior.spread[part])
    return total - prior.patches * math.log(len(prior.members))


@kernel
def log_priors(prior: StatePrior, states: np.ndarray) -> np.ndarray:
    """The log prior of each state."""
    logs = np.empty(len(states))
    for n in range(len(states)):
        logs[n] = log_prior(prior, states[n])
    return logs


def warp_spread(prior: "KernelPrior") -> np.ndarray:
    """The standard deviations of the stretches, the swelling and the bends, as states hold them."""
    pixel, radius = prior.frame.pixel, prior.frame.radius
    reach = np.minimum(_WARP * prior.kernel.warp * prior.kernel_size, _MOST_WARP * radius)
    return reach * [1 / radius, 1 / radius, 1 / pixel, *[pixel / radius**2 / 2] * 6]


def state_prior(prior: "KernelPrior", group: int, size: ArrayLike, radius: float) -> StatePrior:
    """The prior of a class, given the scene's size and the object's usual radius in it."""
    members = prior.members[group]
    mean, spread = np.zeros(BOX_PRESENT), np.full(BOX_PRESENT, np.inf)
    spread[[ANGLE, SCALE]] = prior.pose_spread[members[0]]
    if prior.free_rotation:
        spread[ANGLE] = np.inf
    spread[STRETCH:BOX_ROW] = warp_spread(prior)
    spread[[BOX_ROW, BOX_COLUMN]] = occlusion.CENTRE_SD * radius
    spread[BOX_ANGLE] = occlusion.ANGLE_SD
    mean[[BOX_LENGTH, BOX_WIDTH]] = math.log(occlusion.HALF_SIDE * radius)
    spread[[BOX_LENGTH, BOX_WIDTH]] = occlusion.LOG_HALF_SIDE_SD
    extent = np.array([(0, 0), size]) - 0.5
    return StatePrior(members, extent, mean, spread, len(prior.patch_weights))


def build_scene(
    prior: "KernelPrior",
    evidence: np.ndarray,
    block: float,
    prior_weight: float = 1.0,
) -> Scene:
    """The scene for a map of evidence, each pixel of which spans ``block`` of the image's."""
    share = (_OFFSET if prior.patches is None else _LOCAL_OFFSET) * prior.kernel.offset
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
        states[groups == group] = state_prior(prior, group, frame.shape, frame.radius).draw(
            count, rng
        )
    states[:, :STRETCH] = (*frame.origin, 0, 0)
    scene = build_scene(prior, np.zeros(frame.shape), frame.pixel)
    return draw_shapes(prior.cells, scene, states, frame.shape, 1, rng).shapes[:]
