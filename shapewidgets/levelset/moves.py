"""Metropolis–Hastings moves that leave guide^(1 − t) · posterior^t unchanged."""

import math
from typing import NamedTuple

import numpy as np

from ..core.jit import inline, kernel
from .cells import Cells
from .guide import Guide, gap_to_anchor, log_anchored, log_guide, resample
from .likelihood import (
    BOX_ANGLE,
    BOX_COLUMN,
    BOX_LENGTH,
    BOX_PRESENT,
    BOX_ROW,
    BOX_WIDTH,
    PICKS,
    Scene,
    Scratch,
    log_likelihood,
)
from .model import StatePrior

_STAY, _WALK, _GLIDE, _EXAMPLE, _BOX_JUMP, _BOX_RESIZE, _BOX_TURN = range(7)
_RATES = (0, 0.15, 0.3, 0.15, 0.2, 0.14, 0.06)
_STEP = 0.7
# What is kept for each state: the log of the guide, of prior × likelihood, and of the likelihood.
GUIDE, POSTERIOR, LIKELIHOOD = range(3)


class Target(NamedTuple):
    """The posterior of one class, prior × likelihood^temperature, and a guide to it."""

    cells: Cells
    scene: Scene
    prior: StatePrior
    guide: Guide
    temperature: float


class Plan(NamedTuple):
    """The random numbers for some moves of each state; every array starts with (states, moves).

    Attributes
    ----------
    kinds : int array
    strides : array
        From 0 to 1: how bold each move is.
    noise : array
        A draw from the guide's centred Gaussian, and then three standard normal numbers.
    fresh : array
        A state from the guide.
    patches : int array
        The patch whose example may change.
    thresholds : array
        The logarithms of uniform numbers.
    """

    kinds: np.ndarray
    strides: np.ndarray
    noise: np.ndarray
    fresh: np.ndarray
    patches: np.ndarray
    thresholds: np.ndarray


def plan_moves(target: Target, size: tuple[int, int], rng: np.random.Generator) -> Plan:
    """Random moves for ``size`` = (states, moves)."""
    rates = np.array(_RATES)
    rates[_EXAMPLE] *= (
        math.sqrt(target.prior.patches)
        * (len(target.prior.members) > 1)
        * (1 + (target.prior.patches > 1))
    )
    kinds = rng.permutation(resample(rates, math.prod(size), rng)).reshape(size)
    noise = rng.standard_normal((*size, BOX_ROW + 3))
    noise[..., :BOX_ROW] = noise[..., :BOX_ROW] @ target.guide.root.T
    fresh = target.guide.draw(target.prior, kinds.size, rng).reshape(*size, -1)
    patches = rng.integers(target.prior.patches, size=size)
    strides = np.exp(rng.uniform(-1.7, 0, size))
    return Plan(kinds, strides, noise, fresh, patches, -rng.standard_exponential(size))


@inline
def _propose(target: Target, plan: Plan, n: int, m: int, state: np.ndarray) -> float:
    """Change a state in place, and return log q(back) − log q(forth)."""
    guide, prior = target.guide, target.prior
    kind, stride, noise, fresh = (
        plan.kinds[n, m],
        plan.strides[n, m],
        plan.noise[n, m],
        plan.fresh[n, m],
    )
    if kind == _WALK:
        for part in range(BOX_ROW):
            state[part] += _STEP * stride * noise[part]
    elif kind == _GLIDE:
        # A preconditioned Crank–Nicolson step, which is reversible under the guide's Gaussian.
        before, pull = log_anchored(guide, prior, state), 1 - math.sqrt(1 - stride**2)
        for part in range(BOX_ROW):
            state[part] += stride * noise[part] - pull * gap_to_anchor(guide, prior, state, part)
        return before - log_anchored(guide, prior, state)
    elif kind == _EXAMPLE:
        patch = plan.patches[n, m]
        old, new = int(state[PICKS + patch]), int(fresh[PICKS + patch])
        state[PICKS + patch] = new
        for part in range(BOX_ROW if patch == 0 else 0):
            state[part] += guide.anchors[new, part] - guide.anchors[old, part]
        return math.log(guide.chances[patch, old] / guide.chances[patch, new])
    elif kind == _BOX_JUMP:
        # Trade occluders with the fresh state, whose own density then enters the ratio.
        before = log_guide(guide, prior, fresh)[1]
        for part in range(BOX_ROW, PICKS):
            state[part], fresh[part] = fresh[part], state[part]
        return log_guide(guide, prior, fresh)[1] - before
    elif kind != _STAY:
        # The middle of one side stays put, while the opposite side moves or the box turns.
        size = BOX_LENGTH if noise[BOX_ROW] > 0 else BOX_WIDTH
        facing = (size - BOX_LENGTH) * math.pi / 2 + (noise[BOX_ROW + 1] > 0) * math.pi
        for sign in (-1, 1):
            state[BOX_ROW] += sign * math.exp(state[size]) * math.cos(state[BOX_ANGLE] + facing)
            state[BOX_COLUMN] += sign * math.exp(state[size]) * math.sin(state[BOX_ANGLE] + facing)
            if sign < 0:
                part = size if kind == _BOX_RESIZE else BOX_ANGLE
                state[part] += 0.8 * stride * noise[BOX_ROW + 2]
    return 0.0


@kernel
def make_moves(
    target: Target,
    progress: float,
    states: np.ndarray,
    logs: np.ndarray,
    plan: Plan,
    scratch: Scratch,
) -> float:
    """Try each planned move in turn, in place, and return the share taken."""
    trial, taken = np.empty(states.shape[1]), 0
    for n in range(len(states)):
        state = states[n]
        for m in range(plan.kinds.shape[1]):
            for part in range(len(state)):
                trial[part] = state[part]
            kind, likelihood = plan.kinds[n, m], logs[n, LIKELIHOOD]
            balance = _propose(target, plan, n, m, trial)
            if kind <= _EXAMPLE or state[BOX_PRESENT] or trial[BOX_PRESENT]:
                likelihood = log_likelihood(target.cells, target.scene, trial, scratch)
            guide, _, posterior = log_guide(target.guide, target.prior, trial)
            posterior += target.temperature * likelihood
            balance += progress * (posterior - logs[n, POSTERIOR])
            balance += (1 - progress) * (guide - logs[n, GUIDE])
            if kind == _STAY or balance > plan.thresholds[n, m]:
                for part in range(len(state)):
                    state[part] = trial[part]
                logs[n, GUIDE], logs[n, POSTERIOR], logs[n, LIKELIHOOD] = (
                    guide,
                    posterior,
                    likelihood,
                )
                taken += 1
    return taken / plan.kinds.size


def score(target: Target, states: np.ndarray, scratch: Scratch) -> np.ndarray:
    """The three logarithms that are kept for each state."""
    logs, flat, deep = (
        np.zeros((len(states), 3)),
        np.zeros((len(states), 1)),
        np.zeros((len(states), 1, 1)),
    )
    plan = Plan(flat.astype(int) + _STAY, flat, deep, deep, flat.astype(int), flat)
    make_moves(target, 0.0, states, logs, plan, scratch)
    return logs
