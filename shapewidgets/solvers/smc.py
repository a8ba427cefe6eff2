"""Sequential Monte Carlo with adaptive tempering, for any model.

Particles are carried from a prior to a posterior through the densities prior × likelihood^t, with
t rising from 0 to 1. This is the waste-free form: each stage resamples a few ancestors, runs a
Markov chain from each, and keeps every state of every chain as a particle.

To start from a proposal q in place of the prior, pass q as the prior, and
prior × likelihood / q as the likelihood.

References
----------
Dau and Chopin, "Waste-free sequential Monte Carlo", JRSS B, 2022.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_MOST_STAGES = 30


class Population(NamedTuple):
    """Weighted (N, D) particles that stand for prior × likelihood^exponent."""

    particles: np.ndarray
    log_likelihoods: np.ndarray
    weights: np.ndarray
    exponent: float


class Chains(NamedTuple):
    """The (chains, steps, D) states of Markov chains, and the share of moves that were accepted."""

    states: np.ndarray
    log_likelihoods: np.ndarray
    acceptance: float


# Given a population, the indices of ancestors in it and a number of steps, a kernel runs a chain
# from each ancestor that leaves the population's density unchanged.
Kernel = Callable[[Population, np.ndarray, int, np.random.Generator], Chains]


@dataclass(frozen=True, eq=False)
class Run:
    """The result of `anneal`.

    Attributes
    ----------
    log_evidence : float
        An estimate of the log of the integral of prior × likelihood.
    stages : list of Chains
    ancestors : list of int arrays
        For each stage, the particles of the stage before that its chains started from.
    """

    log_evidence: float
    stages: list[Chains]
    ancestors: list[np.ndarray]

    @property
    def particles(self) -> np.ndarray:
        """Equally weighted (N, D) draws from the posterior."""
        return np.concatenate(self.stages[-1].states)

    def ancestry(self) -> np.ndarray:
        """The states that led to the last particle, from the first stage on."""
        pieces, index = [], len(self.particles) - 1
        for stage, ancestors in zip(self.stages[::-1], self.ancestors[::-1], strict=True):
            chain, step = divmod(index, stage.states.shape[1])
            pieces.append(stage.states[chain, : step + 1])
            index = ancestors[chain]
        return np.concatenate(pieces[::-1])


def anneal(
    draw_prior: Callable[[int, np.random.Generator], np.ndarray],
    log_likelihood: Callable[[np.ndarray], np.ndarray],
    kernel: Kernel,
    chains: int,
    steps: int,
    rng: np.random.Generator,
    target_ess: float = 0.4,
) -> Run:
    """Carry ``chains × steps`` particles from the prior to the posterior.

    Each stage raises the exponent as far as leaves an effective sample size of ``target_ess``
    times the number of particles.
    """
    particles = draw_prior(chains * steps, rng)
    logs = log_likelihood(particles)
    stages: list[Chains] = []
    ancestors: list[np.ndarray] = []
    exponent = log_evidence = 0.0
    while exponent < 1:
        left, top = 1 - exponent, logs.max()
        rise = max(
            _next_rise(logs - top, left, target_ess), left / (_MOST_STAGES - len(stages)) ** 2
        )
        exponent = 1.0 if rise >= left else exponent + rise
        weights = np.exp(rise * (logs - top))
        log_evidence += rise * top + math.log(weights.mean())
        ancestors.append(resample(weights, chains, rng))
        population = Population(particles, logs, weights / weights.sum(), exponent)
        stages.append(kernel(population, ancestors[-1], steps, rng))
        particles = stages[-1].states.reshape(particles.shape)
        logs = stages[-1].log_likelihoods.ravel()
    return Run(log_evidence, stages, ancestors)


def resample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices in rising order, each within one of its expected number (systematic resampling)."""
    edges = np.cumsum(weights)
    marks = (np.arange(count) + rng.random()) * (edges[-1] / max(count, 1))
    return np.searchsorted(edges, marks, side="right").clip(max=np.flatnonzero(weights)[-1])


def _next_rise(logs: np.ndarray, most: float, target_ess: float) -> float:
    """The largest rise in the exponent, on a geometric grid, that keeps the effective size."""
    rises = most * 0.75 ** np.arange(32)
    weights = np.exp(rises[:, None] * logs)
    ess = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
    return float(rises[np.argmax(ess >= min(target_ess * np.isfinite(logs).sum(), ess[-1]))])
