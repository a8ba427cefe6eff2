"""Metropolis–Hastings moves that leave guide^(1 − t) · posterior^t unchanged."""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import inline, kernel
from ...priors.kernel.cells import Cells
from ...priors.kernel.likelihood import (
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
from ...priors.kernel.states import StatePrior
from .guide import Guide, gap_to_anchor, log_anchored, log_guide, resample

# The kinds of move, and how often each is tried. Staying put is only a way to score a state.
_STAY, _RESTART, _WALK, _GLIDE, _EXAMPLE, _BOX_JUMP, _BOX_RESIZE, _BOX_TURN = range(8)
_RATES = (0, 0.3, 0.06, 0.38, 0.16, 0.26, 0.1, 0.04)
# The logarithms that are kept for each state. The posterior is prior × likelihood^temperature.
GUIDE, PRIOR, LIKELIHOOD, POSTERIOR = range(4)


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


def move(
    target: Target,
    progress: float,
    states: np.ndarray,
    logs: np.ndarray,
    moves: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Move each state some times, at t = ``progress``.

    Returns the states and their logarithms after each move, as (states, moves, ...) arrays,
    and the share of moves taken.
    """
    return _follow(target, progress, states, logs, _plan(target, (len(states), moves), rng))


def score(target: Target, states: np.ndarray) -> np.ndarray:
    """The logarithms that are kept for each state."""
    flat, deep = np.zeros((len(states), 1)), np.zeros((len(states), 1, 1))
    plan = Plan(flat.astype(int) + _STAY, flat, deep, deep, flat.astype(int), flat)
    return _follow(target, 0.0, states, np.zeros((len(states), 4)), plan)[1][:, 0]


def _follow(
    target: Target, progress: float, states: np.ndarray, logs: np.ndarray, plan: Plan
) -> tuple[np.ndarray, np.ndarray, float]:
    paths, path_logs = (
        np.repeat(each[:, None], plan.kinds.shape[1] + 1, 1) for each in (states, logs)
    )
    taken = _metropolis(target, progress, paths, path_logs, plan, Scratch.for_cells(target.cells))
    return paths[:, 1:], path_logs[:, 1:], taken / plan.kinds.size


def _plan(target: Target, size: tuple[int, int], rng: np.random.Generator) -> Plan:
    """Random moves for ``size`` = (states, moves)."""
    rates = np.array(_RATES)
    rates[_RESTART] *= (1 - target.guide.trust) ** 2  # It is taken only where evidence is weak.
    rates[_EXAMPLE] *= target.prior.patches**0.8 * (len(target.prior.members) > 1)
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
    if kind == _RESTART:
        before = log_guide(guide, prior, state)[0]
        _copy(fresh, state)
        return before - log_guide(guide, prior, state)[0]
    elif kind == _WALK:
        for part in range(BOX_ROW):
            state[part] += 0.7 * stride * noise[part]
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
def _metropolis(
    target: Target,
    progress: float,
    paths: np.ndarray,
    logs: np.ndarray,
    plan: Plan,
    scratch: Scratch,
) -> int:
    """Fill in each path from its first state, and return how many moves were taken."""
    taken = 0
    for n in range(len(paths)):
        for m in range(plan.kinds.shape[1]):
            state, trial, old, new = paths[n, m], paths[n, m + 1], logs[n, m], logs[n, m + 1]
            _copy(state, trial)
            kind, new[LIKELIHOOD] = plan.kinds[n, m], old[LIKELIHOOD]
            balance = _propose(target, plan, n, m, trial)
            if kind <= _EXAMPLE or state[BOX_PRESENT] or trial[BOX_PRESENT]:
                new[LIKELIHOOD] = log_likelihood(target.cells, target.scene, trial, scratch)
            new[GUIDE], _, new[PRIOR] = log_guide(target.guide, target.prior, trial)
            new[POSTERIOR] = new[PRIOR] + target.temperature * new[LIKELIHOOD]
            balance += progress * (new[POSTERIOR] - old[POSTERIOR])
            balance += (1 - progress) * (new[GUIDE] - old[GUIDE])
            if kind == _STAY or balance > plan.thresholds[n, m]:
                taken += 1
            else:
                _copy(state, trial)
                _copy(old, new)
    return taken


@inline
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    """A plain loop, which compiles much faster than assigning to a slice."""
    for i in range(len(source)):
        destination[i] = source[i]
