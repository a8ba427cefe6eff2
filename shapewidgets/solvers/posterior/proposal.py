"""The density that the particles start from: the prior, but with poses near the detected ones.

It is divided out again, and it keeps a share of the prior, so it changes how fast the answer is
reached and not the answer.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import inline
from ...geometry.poses import ANGLE, POSE
from ...priors.kernel.likelihood import BOX_ANGLE, BOX_ROW, PICKS
from ...priors.kernel.states import StatePrior, log_normal, log_pose_prior
from ..smc import resample

# How far a starting pose is from the posterior's, in radii of gyration.
_POSE_ERROR = 0.1
# The same for the middle of the part that an example finds missing, and the occluder's centre.
_GAP_ERROR = 0.25
# The share of the proposal that follows the prior, however well the detection fits.
_DEFENSIVE = 0.1


class Starts(NamedTuple):
    """For each example: a pose, the middle of the part that is missing there, and a score."""

    poses: np.ndarray
    gaps: np.ndarray
    scores: np.ndarray


class Proposal(NamedTuple):
    """A density over one class's states. What it does not name follows the prior.

    Attributes
    ----------
    chances : (n,) array
        The probability that a patch follows each example.
    poses : (n, 6) array
        The mean pose, given the first patch's example.
    spread : (6,) array
        The standard deviations round it.
    gaps : (n, 2) array
        The mean centre of the occluder, for half of those poses.
    gap_spread : float
    share : float
        The share of that Gaussian. The other poses are the prior's.
    """

    chances: np.ndarray
    poses: np.ndarray
    spread: np.ndarray
    gaps: np.ndarray
    gap_spread: float
    share: float

    @classmethod
    def around(cls, prior: StatePrior, starts: Starts, radius: float, nats: float) -> "Proposal":
        """The proposal for the examples' starts.

        ``nats`` is about the log-likelihood of a perfect fit. The less it is, the more the
        posterior is like the prior, and the proposal too.
        """
        members, own = prior.members, starts.scores[prior.members]
        poses, gaps = starts.poses.copy(), starts.gaps.copy()
        if prior.patches > 1:
            best = members[own.argmax()]
            poses[:], gaps[:] = poses[best], gaps[best]
        share = (1 - _DEFENSIVE) * nats / (nats + 3)
        # A score says little of how an example will fit once it is warped, so ranks are used.
        weights = (np.argsort(np.argsort(-own)) + 1.0) ** (-1 / prior.patches)
        chances = np.zeros(len(poses))
        chances[members] = share * weights / weights.sum() + (1 - share) / len(members)
        widest = np.append(np.ptp(prior.extent, axis=0) / 4, prior.spread[ANGLE:POSE])
        error = max(_POSE_ERROR, 0.7 / radius)
        spread = np.minimum(widest, error * np.array([radius, radius, 1, 1, 1, 1]))
        poses[:, :2] = poses[:, :2].clip(*prior.extent + np.outer([1, -1], spread[:2]))
        return cls(chances, poses, spread, gaps, _GAP_ERROR * radius, share)

    def draw(self, prior: StatePrior, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random states, among which the examples are spread evenly."""
        states = prior.draw(count, rng)
        for patch in range(prior.patches):
            states[:, PICKS + patch] = rng.permutation(resample(self.chances, count, rng))
        poses = self.poses[states[:, PICKS].astype(int)]
        if np.isinf(prior.spread[ANGLE]):
            states[:, ANGLE] += poses[:, ANGLE]
        poses += self.spread * rng.standard_normal(poses.shape)
        near = rng.random(count) < self.share
        states[near, BOX_ROW:BOX_ANGLE] += poses[near, :2] - states[near, :2]
        states[near, :POSE] = poses[near]
        near &= rng.random(count) < 0.5
        gaps = self.gaps[states[near, PICKS].astype(int)]
        states[near, BOX_ROW:BOX_ANGLE] = gaps + self.gap_spread * rng.standard_normal(gaps.shape)
        return states


@inline
def log_prior_ratio(proposal: Proposal, prior: StatePrior, state: np.ndarray) -> float:
    """log(prior / proposal) at a state. It is -inf outside the prior's range.

    A free angle ranges over the turn that is centred on the example's detected angle.
    """
    pose, near = proposal.poses[int(state[PICKS])], math.log(proposal.share)
    for part in range(POSE):
        near += log_normal(state[part] - pose[part], proposal.spread[part])
    gap, closer = proposal.gaps[int(state[PICKS])], 0.0
    for axis in range(2):
        closer += log_normal(state[BOX_ROW + axis] - gap[axis], proposal.gap_spread)
        closer -= log_normal(state[BOX_ROW + axis] - state[axis], prior.spread[BOX_ROW + axis])
    near += np.logaddexp(closer, 0.0) - math.log(2)
    if prior.spread[ANGLE] == np.inf and abs(state[ANGLE] - pose[ANGLE]) > math.pi:
        return -np.inf
    ratio = -np.logaddexp(near - log_pose_prior(prior, state), math.log(1 - proposal.share))
    for patch in range(PICKS, len(state)):
        ratio -= math.log(proposal.chances[int(state[patch])] * len(prior.members))
    return ratio if ratio > -np.inf else -np.inf
