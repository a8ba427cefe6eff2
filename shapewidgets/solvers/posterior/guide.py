"""Guides: densities over states that are easy to draw from, and resemble the posterior.

A guide only decides where the sampler looks first. It is divided out again, and it always keeps
a share of the prior, so it changes how fast the answer is reached and not the answer.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import inline, kernel
from ...geometry.poses import ANGLE, POSE
from ...priors.kernel.likelihood import BOX_ANGLE, BOX_PRESENT, BOX_ROW, PICKS
from ...priors.kernel.states import StatePrior, log_normal, log_prior

# The shares of a guide that follow what is known of the shape, and of the occluder.
_TRUST, _BOX_TRUST = 0.9, 0.7
# The first guide: its spread round the search's poses, in radii, and its taste for good scores.
_SLACK, _SHARPNESS = 0.1, 8.0
# A population holds few distinct states, and a guide that fits them closely misses the rest of
# the posterior. So a fitted guide keeps these shares of the first one.
_KEPT_CHANCES, _KEPT_ANCHORS, _KEPT_VARIANCE = 0.4, 0.2, 0.25
_BOXES, _BOX_BLUR = 48, np.array([0.3, 0.3, 0.8, 0.65, 0.65])  # The blur is in prior spreads.


class Guide(NamedTuple):
    """A density over one class's states, in which shape and occluder are independent.

    Attributes
    ----------
    chances : (patches, n) array
        The probability that each patch follows each example.
    anchors : (n, BOX_ROW) array
        The mean pose and warp, given the first patch's example.
    root, whiten : (BOX_ROW, BOX_ROW) arrays
        The Cholesky factor of their covariance, and its inverse.
    trust : float
        The share of that Gaussian; the rest is the prior.
    boxes : (B, 5) array
        Occluders, round which ``box_trust`` of the guide's lie; the rest are the prior's.
    box_spread : (5,) array
    box_trust : float
    """

    chances: np.ndarray
    anchors: np.ndarray
    root: np.ndarray
    whiten: np.ndarray
    trust: float
    boxes: np.ndarray
    box_spread: np.ndarray
    box_trust: float

    def draw(self, prior: StatePrior, count: int, rng: np.random.Generator) -> np.ndarray:
        """Independent states, but that the examples are spread evenly."""
        states = prior.draw(count, rng)
        for patch, chances in enumerate(self.chances):
            states[:, PICKS + patch] = rng.permutation(resample(chances, count, rng))
        shapes = self.anchors[states[:, PICKS].astype(int)]
        shapes += rng.standard_normal(shapes.shape) @ self.root.T
        guided = rng.random(count) < self.trust
        states[guided, BOX_ROW:BOX_ANGLE] += shapes[guided, :2] - states[guided, :2]
        states[guided, :BOX_ROW] = shapes[guided]
        guided = rng.random(count) < self.box_trust
        boxes = self.boxes[rng.integers(len(self.boxes), size=count)]
        boxes += self.box_spread * rng.standard_normal(boxes.shape)
        states[guided, BOX_ROW:BOX_PRESENT], states[guided, BOX_PRESENT] = boxes[guided], 1
        return states


def resample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices in rising order, each within one of its expected number (systematic resampling)."""
    edges = np.cumsum(weights)
    marks = (np.arange(count) + rng.random()) * (edges[-1] / max(count, 1))
    return np.searchsorted(edges, marks, side="right").clip(max=np.flatnonzero(weights)[-1])


def first_guide(
    prior: StatePrior, poses: np.ndarray, scores: np.ndarray, radius: float, gain: float
) -> Guide:
    """A guide round the poses of the coarse search.

    ``gain`` is roughly the tempered log-likelihood of the best of them. The less it is, the
    more the posterior is like the prior, and the guide too.
    """
    members, own = prior.members, scores[prior.members]
    anchors = np.zeros((len(poses), BOX_ROW))
    anchors[:, :POSE] = poses if prior.patches == 1 else poses[members[own.argmax()]]
    weights = np.exp(_SHARPNESS / prior.patches * (own - own.max()) / max(scores.max(), 0.2))
    chances = np.zeros((prior.patches, len(poses)))
    chances[:, members] = 0.8 * weights / weights.sum() + 0.2 / len(members)
    spread = prior.spread[:BOX_ROW].copy()
    slack = max(_SLACK, 0.7 / radius)
    spread[:2] = np.ptp(prior.extent, axis=0) / 4
    spread[:POSE] = np.minimum(spread[:POSE], slack * np.array([radius, radius, 1, 0.8, 1, 1]))
    inner = prior.extent + np.outer([1.5, -1.5], spread[:2])
    anchors[:, :2] = anchors[:, :2].clip(*inner)  # The prior keeps the centre in the image.
    box_spread = _BOX_BLUR * prior.spread[BOX_ROW:]
    trust = _TRUST * gain / (gain + 3)
    boxes = np.zeros((1, len(box_spread)))
    return Guide(
        chances, anchors, np.diag(spread), np.diag(1 / spread), trust, boxes, box_spread, 0.0
    )


def improved_guide(
    first: Guide, prior: StatePrior, states: np.ndarray, rng: np.random.Generator
) -> Guide:
    """A guide that is fitted to states from the posterior, and leans on the first one."""
    if not first.trust:
        return first
    picks = states[:, PICKS:].astype(int)
    counts = np.array([np.bincount(each, minlength=len(first.anchors)) for each in picks.T])
    chances = (1 - _KEPT_CHANCES) * counts / len(states) + _KEPT_CHANCES * first.chances

    gaps = states[:, :BOX_ROW] - first.anchors[picks[:, 0]]
    if np.isinf(prior.spread[ANGLE]):
        gaps[:, ANGLE] = np.angle(np.exp(1j * gaps[:, ANGLE]))
    shifts = np.zeros_like(first.anchors)
    np.add.at(shifts, picks[:, 0], gaps)
    shifts /= counts[0][:, None] + _KEPT_ANCHORS * len(states)
    if prior.patches > 1:
        shifts[:] = gaps.mean(axis=0)
    gaps -= shifts[picks[:, 0]]
    covariance = gaps.T @ gaps / len(gaps)
    covariance = (covariance + np.diag(covariance.diagonal())) / 2 + _KEPT_VARIANCE * first.root**2
    root = np.linalg.cholesky(covariance)

    boxes = rng.permutation(states[states[:, BOX_PRESENT] > 0, BOX_ROW:BOX_PRESENT])[:_BOXES]
    return first._replace(
        chances=chances,
        anchors=first.anchors + shifts,
        root=root,
        whiten=np.linalg.inv(root),
        boxes=boxes if len(boxes) else first.boxes,
        box_trust=_BOX_TRUST * float(states[:, BOX_PRESENT].mean()),
    )


@inline
def gap_to_anchor(guide: Guide, prior: StatePrior, state: np.ndarray, part: int) -> float:
    """How far one part of a state is from its anchor; the short way round, for a free angle."""
    gap = state[part] - guide.anchors[int(state[PICKS]), part]
    if part == ANGLE and prior.spread[ANGLE] == np.inf:
        return (gap + math.pi) % (2 * math.pi) - math.pi
    return gap


@kernel
def log_anchored(guide: Guide, prior: StatePrior, state: np.ndarray) -> float:
    """The log density of a state's pose and warp under the guide's Gaussian."""
    total = 0.0
    for row in range(BOX_ROW):
        z = 0.0
        for part in range(row + 1):
            z += guide.whiten[row, part] * gap_to_anchor(guide, prior, state, part)
        total += log_normal(z, 1.0) + math.log(guide.whiten[row, row])
    return total


@kernel
def log_guide(guide: Guide, prior: StatePrior, state: np.ndarray) -> tuple[float, float, float]:
    """A state's log density under the guide, the occluder's term of it, and its log prior."""
    prior_shape, prior_box = log_prior(prior, state)
    shape = np.logaddexp(
        math.log(guide.trust) + log_anchored(guide, prior, state),
        math.log(1 - guide.trust) + prior_shape,
    )
    for patch in range(prior.patches):
        shape += math.log(guide.chances[patch, int(state[PICKS + patch])])

    near, volume = 0.0, 1.0
    for box in range(len(guide.boxes) * int(state[BOX_PRESENT])):
        squares = 0.0
        for part in range(len(guide.box_spread)):
            squares += (
                (state[BOX_ROW + part] - guide.boxes[box, part]) / guide.box_spread[part]
            ) ** 2
        near += math.exp(-squares / 2) / len(guide.boxes)
    for spread in guide.box_spread:
        volume *= spread * math.sqrt(2 * math.pi)
    occluder = np.logaddexp(
        math.log(guide.box_trust * near / volume), math.log(1 - guide.box_trust) + prior_box
    )
    picks = prior.patches * math.log(len(prior.members))
    return shape + occluder, occluder, prior_shape + prior_box - picks
