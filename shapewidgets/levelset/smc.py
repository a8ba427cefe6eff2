"""Sequential Monte Carlo over the states of one class.

A population starts from a guide, a known density that favours the poses of the coarse search.
It is carried to the posterior through the densities guide^(1 − t) · posterior^t, by reweighting,
resampling and Metropolis–Hastings moves. The product of its mean weights is the class's evidence.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.jit import inline, kernel
from .cells import Cells
from .likelihood import (
    BOX_ANGLE,
    BOX_COLUMN,
    BOX_PRESENT,
    BOX_ROW,
    PICKS,
    SWELL,
    Scene,
    Scratch,
    log_likelihood,
)
from .model import StatePrior, log_normal, log_prior
from .poses import ANGLE, POSE

_SURVIVAL = 0.6  # Each stage keeps this share of the population's effective size.
_MOST_STAGES = 60
# The kinds of move, and how often each is tried.
_POSE_MOVE, _BOX_MOVE, _BOX_TOGGLE, _EXAMPLE_MOVE = range(4)
_MOVE_RATES = (0.4, 0.3, 0.1, 0.2)
# What is kept for each state: the log of the guide, of prior × likelihood, and of the likelihood.
_GUIDE, _POSTERIOR, _LIKELIHOOD = range(3)


class Guide(NamedTuple):
    """Where a population starts: the prior, but for the pose and the first patch's example.

    Attributes
    ----------
    trust : float
        The share of states that start at an anchor. The rest are drawn from the prior, so
        that the guide leaves nothing out.
    anchors : (n, 6) array
        A good pose for each example.
    spread : (6,) array
        The standard deviations round an anchor.
    chances : (n,) array
        The probability of each example, among the members of its class.
    """

    trust: float
    anchors: np.ndarray
    spread: np.ndarray
    chances: np.ndarray


class Target(NamedTuple):
    """The posterior of one class, prior × likelihood^temperature, and its guide."""

    cells: Cells
    scene: Scene
    prior: StatePrior
    guide: Guide
    temperature: float


@dataclass(frozen=True, eq=False)
class Population:
    """Equally weighted states from one class's posterior.

    Attributes
    ----------
    states : (N, D) array
    log_evidence : float
    lineage : (stages, D) array
        The ancestors of the first state, and last the state itself.
    energies : (stages,) array
        The mean of −log(prior × likelihood) at each stage.
    acceptance : float
    """

    states: np.ndarray
    log_evidence: float
    lineage: np.ndarray
    energies: np.ndarray
    acceptance: float


def anneal(target: Target, size: int, moves: int, rng: np.random.Generator) -> Population:
    """Carry a population from guide to posterior, each state making some moves at each stage."""
    scratch = Scratch.for_cells(target.cells)
    states, logs = _start(target, size, rng), np.full((size, 3), -np.inf)
    still = np.zeros((size, 1, states.shape[1]))
    _move(target, 0.0, states, logs, still, np.full((size, 1), -np.inf), scratch)
    lineages, energies, taken = states[:, None].copy(), [], []
    progress = log_evidence = 0.0
    while progress < 1:
        rises = logs[:, _POSTERIOR] - logs[:, _GUIDE]
        step = max(_longest_step(rises, 1 - progress), (1 - progress) / (_MOST_STAGES - len(taken)))
        progress = 1.0 if step >= 1 - progress else progress + step
        weights = np.exp(step * (rises - rises.max()))
        log_evidence += step * rises.max() + math.log(weights.mean())
        parents = resample(weights, size, rng)
        states, logs = states[parents], logs[parents]
        energies.append(-logs[:, _POSTERIOR].mean())
        steps = _propose(target, states, moves * (2 if progress == 1 else 1), rng)
        thresholds = -rng.standard_exponential(steps.shape[:2])
        taken.append(_move(target, progress, states, logs, steps, thresholds, scratch))
        lineages = np.concatenate([lineages[parents], states[:, None]], axis=1)
    energies.append(-logs[:, _POSTERIOR].mean())
    return Population(states, log_evidence, lineages[0], np.array(energies), float(np.mean(taken)))


def resample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices in rising order, each within one of its expected number (systematic resampling)."""
    edges = np.cumsum(weights)
    marks = (np.arange(count) + rng.random()) * (edges[-1] / count)
    return np.searchsorted(edges, marks, side="right").clip(max=len(weights) - 1)


def _start(target: Target, size: int, rng: np.random.Generator) -> np.ndarray:
    """Independent states from the guide."""
    guide, members = target.guide, target.prior.members
    states = target.prior.draw(size, rng)
    guided = np.flatnonzero(rng.random(size) < guide.trust)
    picks = members[rng.permutation(resample(guide.chances[members], max(len(guided), 1), rng))]
    picks = picks[: len(guided)]
    poses = guide.anchors[picks] + guide.spread * rng.standard_normal((len(guided), POSE))
    states[guided, BOX_ROW : BOX_COLUMN + 1] += poses[:, :2] - states[guided, :2]
    states[guided, :POSE], states[guided, PICKS] = poses, picks
    return states


def _longest_step(rises: np.ndarray, most: float) -> float:
    """The longest step in t, up to a limit, after which the weights are still fairly even."""
    steps = most * 0.8 ** np.arange(48)
    weights = np.exp(steps[:, None] * (rises - rises.max()))
    even = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
    return float(steps[np.argmax(even >= min(_SURVIVAL * np.isfinite(rises).sum(), even[-1]))])


def _propose(
    target: Target, states: np.ndarray, moves: int, rng: np.random.Generator
) -> np.ndarray:
    """(N, moves, D) steps, which are symmetric but for new picks, given as the index plus 1.

    The difference between two other states has the posterior's own scale and correlations.
    """
    prior, guide, size = target.prior, target.guide, (len(states), moves)
    centred = states[:, :BOX_PRESENT].copy()
    centred[:, :POSE] -= guide.anchors[states[:, PICKS].astype(int)]
    one, other = rng.integers(len(states), size=(2, *size))
    noise = rng.standard_normal((*size, BOX_PRESENT))
    reach = np.exp(rng.uniform(-2.0, 0.0, (*size, 1)))
    kinds = np.searchsorted(np.cumsum(_MOVE_RATES), rng.random(size))

    steps = np.zeros((*size, states.shape[1]))
    shape, box = slice(0, BOX_ROW), slice(BOX_ROW, BOX_PRESENT)
    jitter = np.append(guide.spread, prior.spread[SWELL]) * 0.15
    steps[..., shape] = (centred[one, shape] - centred[other, shape]) * reach + noise[
        ..., shape
    ] * jitter
    steps[..., shape] *= (kinds == _POSE_MOVE)[..., None]
    spread = np.where(np.isinf(prior.spread[box]), 1.0, prior.spread[box])
    steps[..., box] = noise[..., box] * spread * reach**1.5 * (rng.random((*size, 5)) < 0.7)
    steps[..., box] *= (kinds == _BOX_MOVE)[..., None]
    steps[..., BOX_PRESENT] = kinds == _BOX_TOGGLE
    which = np.nonzero(kinds == _EXAMPLE_MOVE)
    patches = rng.integers(prior.patches, size=len(which[0]))
    picks = rng.choice(prior.members, len(patches), p=guide.chances[prior.members])
    steps[(*which, PICKS + patches)] = picks + 1
    return steps


@inline
def _wrapped(angle: float) -> float:
    return (angle + math.pi) % (2 * math.pi) - math.pi


@inline
def _log_guide(target: Target, state: np.ndarray, log_pose: float) -> float:
    """The guide's log density of the pose and first pick, over the prior's chance of the pick."""
    guide, k = target.guide, int(state[PICKS])
    anchored = math.log(guide.trust * guide.chances[k] * len(target.prior.members))
    for part in range(POSE):
        gap = state[part] - guide.anchors[k, part]
        free = part == ANGLE and target.prior.spread[ANGLE] == np.inf
        anchored += log_normal(_wrapped(gap) if free else gap, guide.spread[part])
    return np.logaddexp(anchored, math.log(1 - guide.trust) + log_pose)


@kernel
def _move(
    target: Target,
    progress: float,
    states: np.ndarray,
    logs: np.ndarray,
    steps: np.ndarray,
    thresholds: np.ndarray,
    scratch: Scratch,
) -> float:
    """Try each step in turn, in place, and return the share taken. A threshold of −∞ forces one."""
    guide, taken = target.guide, 0
    trial = np.empty(states.shape[1])
    for n in range(len(states)):
        state = states[n]
        for m in range(steps.shape[1]):
            step, forced, balance = steps[n, m], thresholds[n, m] == -np.inf, 0.0
            for part in range(BOX_PRESENT):
                trial[part] = state[part] + step[part]
            trial[BOX_PRESENT] = (state[BOX_PRESENT] + step[BOX_PRESENT]) % 2
            trial[BOX_ANGLE] = _wrapped(trial[BOX_ANGLE])
            for part in range(PICKS, len(state)):
                trial[part] = step[part] - 1 if step[part] else state[part]
                balance += math.log(
                    guide.chances[int(state[part])] / guide.chances[int(trial[part])]
                )
            # A new example keeps the old one's departure from its anchor.
            old, new = guide.anchors[int(state[PICKS])], guide.anchors[int(trial[PICKS])]
            for part in range(POSE):
                trial[part] += new[part] - old[part]

            log_pose, log_rest = log_prior(target.prior, trial)
            log_guide = _log_guide(target, trial, log_pose) + log_rest
            unseen = step[BOX_ROW] or step[BOX_COLUMN] or step[BOX_ANGLE]
            if unseen and not state[BOX_PRESENT]:
                likelihood = logs[n, _LIKELIHOOD]
            else:
                likelihood = log_likelihood(target.cells, target.scene, trial, scratch)
            log_posterior = log_pose + log_rest + target.temperature * likelihood
            balance += progress * (log_posterior - logs[n, _POSTERIOR])
            balance += (1 - progress) * (log_guide - logs[n, _GUIDE])
            if forced or balance > thresholds[n, m]:
                for part in range(len(state)):
                    state[part] = trial[part]
                logs[n, _GUIDE], logs[n, _POSTERIOR] = log_guide, log_posterior
                logs[n, _LIKELIHOOD] = likelihood
                taken += 1
    return taken / thresholds.size
