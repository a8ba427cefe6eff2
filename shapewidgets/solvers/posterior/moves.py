"""One class's posterior as the three functions that SMC needs, with Metropolis–Hastings moves."""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import inline, kernel
from ...geometry.poses import POSE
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
    log_likelihoods,
)
from ...priors.kernel.states import StatePrior, log_occluder_prior, log_prior
from ..smc import Chains, Population, Run, anneal, resample
from .proposal import Proposal, log_prior_ratio

# The kinds of move, and how often each is tried.
_SHAPE, _EXAMPLE, _NEW_BOX, _RESIZE_BOX, _TURN_BOX = range(5)
_RATES = (0.5, 0.2, 0.15, 0.11, 0.04)
# Particles repeat one another, so the covariance fitted to them counts for only this share.
_FITTED_SHARE = 0.8


class Target(NamedTuple):
    """The posterior over one class's states, prior × likelihood^power, and where to start."""

    cells: Cells
    scene: Scene
    prior: StatePrior
    proposal: Proposal
    power: float

    def anneal(self, chains: int, steps: int, rng: np.random.Generator) -> Run:
        """One run of SMC from the proposal."""
        return anneal(self.draw, self.log_weights, self.move, chains, steps, rng)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """States from the proposal."""
        return self.proposal.draw(self.prior, count, rng)

    def log_weights(self, states: np.ndarray) -> np.ndarray:
        """log(prior × likelihood^power / proposal) for each state."""
        logs = log_likelihoods(self.cells, self.scene, states, Scratch.for_cells(self.cells))
        return self.power * logs + _log_prior_ratios(self.proposal, self.prior, states)

    def move(
        self, population: Population, ancestors: np.ndarray, steps: int, rng: np.random.Generator
    ) -> Chains:
        """A chain from each ancestor, whose steps are scaled to the population."""
        size = len(ancestors), steps
        rates = np.array(_RATES)
        rates[_EXAMPLE] *= self.prior.patches**0.8 * (len(self.prior.members) > 1)
        kinds = rng.permutation(resample(rates, math.prod(size), rng)).reshape(size)
        fresh = self.prior.draw(np.isin(kinds, (_EXAMPLE, _NEW_BOX)).sum() + 1, rng)
        fresh[:, PICKS] = rng.permutation(resample(self.proposal.chances, len(fresh), rng))
        states = np.repeat(population.particles[ancestors, None], steps + 1, axis=1)
        logs = np.repeat(population.log_likelihoods[ancestors, None], steps + 1, axis=1)
        accepted = _metropolis(
            self, population.exponent, _fit_gaussian(self, population), kinds, fresh,
            rng.standard_normal((*size, BOX_ROW)), rng.random((*size, 2)),
            states, logs, Scratch.for_cells(self.cells),
        )  # fmt: skip
        return Chains(states[:, 1:], logs[:, 1:], accepted / kinds.size)


class _Gaussian(NamedTuple):
    """Pose and warp given the example: their means, a root of their covariance and its inverse."""

    means: np.ndarray
    root: np.ndarray
    whiten: np.ndarray


def _fit_gaussian(target: Target, population: Population) -> _Gaussian:
    states, weights = population.particles, population.weights
    means = np.zeros((len(target.proposal.poses), BOX_ROW))
    means[:, :POSE] = target.proposal.poses
    gaps = states[:, :BOX_ROW] - means[states[:, PICKS].astype(int)]
    shift = weights @ gaps
    covariance = (gaps - shift).T * weights @ (gaps - shift)
    first = np.append(target.proposal.spread, target.prior.spread[POSE:BOX_ROW]) ** 2
    variances = np.sqrt(covariance.diagonal() * first) + 1e-4 * first
    root = np.linalg.cholesky(_FITTED_SHARE * covariance + (1 - _FITTED_SHARE) * np.diag(variances))
    return _Gaussian(means + shift, root, np.linalg.inv(root))


@kernel
def _log_prior_ratios(proposal: Proposal, prior: StatePrior, states: np.ndarray) -> np.ndarray:
    logs = np.empty(len(states))
    for n in range(len(states)):
        logs[n] = log_prior_ratio(proposal, prior, states[n])
    return logs


@kernel
def _metropolis(
    target: Target,
    exponent: float,
    gaussian: _Gaussian,
    kinds: np.ndarray,
    fresh: np.ndarray,
    normals: np.ndarray,
    uniforms: np.ndarray,
    states: np.ndarray,
    logs: np.ndarray,
    scratch: Scratch,
) -> int:
    """Fill in each chain from its first state, and return how many moves were accepted.

    The chains leave proposal × weight^exponent unchanged, where the weight is as in
    ``Target.log_weights``. Each move that needs them takes a row of ``fresh``: an occluder from
    the prior, and an example from the proposal.
    """
    prior, accepted, used = target.prior, 0, 0
    for n in range(len(states)):
        ratio = log_prior_ratio(target.proposal, prior, states[n, 0])
        density = log_prior(prior, states[n, 0]) - ratio
        for m in range(kinds.shape[1]):
            state, trial = states[n, m], states[n, m + 1]
            _copy(state, trial)
            kind, (size, threshold) = kinds[n, m], uniforms[n, m]
            balance = _propose(target, gaussian, kind, size, normals[n, m], fresh[used], trial)
            used += kind in (_EXAMPLE, _NEW_BOX)
            new_ratio = log_prior_ratio(target.proposal, prior, trial)
            new_density, log = log_prior(prior, trial) - new_ratio, logs[n, m] - ratio
            if kind <= _EXAMPLE or state[BOX_PRESENT] or trial[BOX_PRESENT]:
                log = target.power * log_likelihood(target.cells, target.scene, trial, scratch)
            log += new_ratio
            balance += new_density - density + exponent * (log - logs[n, m])
            if log > -np.inf and balance > math.log(threshold):
                logs[n, m + 1], ratio, density = log, new_ratio, new_density
                accepted += 1
            else:
                logs[n, m + 1] = logs[n, m]
                _copy(state, trial)
    return accepted


@inline
def _propose(
    target: Target,
    gaussian: _Gaussian,
    kind: int,
    size: float,
    normals: np.ndarray,
    fresh: np.ndarray,
    state: np.ndarray,
) -> float:
    """Change a state in place, and return log q(back) − log q(forth). ``size`` is uniform."""
    stride, balance = 0.15**size, 0.0
    if kind == _SHAPE:
        # A preconditioned Crank–Nicolson step, which is reversible under the Gaussian.
        mean = gaussian.means[int(state[PICKS])]
        for row in range(BOX_ROW):
            z = 0.0
            for part in range(row + 1):
                z += gaussian.whiten[row, part] * (state[part] - mean[part])
            normals[row] = math.sqrt(1 - stride**2) * z + stride * normals[row]
            balance += (normals[row] ** 2 - z**2) / 2
        for row in range(BOX_ROW):
            state[row] = mean[row]
            for part in range(row + 1):
                state[row] += gaussian.root[row, part] * normals[part]
    elif kind == _EXAMPLE:
        patch = PICKS + int(size * target.prior.patches)
        old, new = int(state[patch]), int(fresh[PICKS])
        state[patch] = new
        for part in range(POSE if patch == PICKS else 0):
            state[part] += gaussian.means[new, part] - gaussian.means[old, part]
        balance = math.log(target.proposal.chances[old] / target.proposal.chances[new])
    elif kind == _NEW_BOX:
        balance = log_occluder_prior(target.prior, state) - log_occluder_prior(target.prior, fresh)
        for part in range(BOX_ROW, PICKS):
            shift = state[part - BOX_ROW] - fresh[part - BOX_ROW] if part < BOX_ANGLE else 0.0
            state[part] = fresh[part] + shift
    else:
        # The middle of one side stays put, while the opposite side moves or the box turns.
        side = BOX_LENGTH if normals[0] > 0 else BOX_WIDTH
        facing = (side - BOX_LENGTH) * math.pi / 2 + (normals[1] > 0) * math.pi
        for sign in (-1, 1):
            state[BOX_ROW] += sign * math.exp(state[side]) * math.cos(state[BOX_ANGLE] + facing)
            state[BOX_COLUMN] += sign * math.exp(state[side]) * math.sin(state[BOX_ANGLE] + facing)
            if sign < 0:
                state[side if kind == _RESIZE_BOX else BOX_ANGLE] += stride * normals[2]
    return balance


@inline
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    """A plain loop, which compiles much faster than assigning to a slice."""
    for i in range(len(source)):
        destination[i] = source[i]
