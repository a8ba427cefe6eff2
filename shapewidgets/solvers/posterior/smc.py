"""Sequential Monte Carlo over the states of one class.

A population is drawn from a guide, and carried to the posterior through the densities
guide^(1 − t) · posterior^t by reweighting, resampling and moves. The product of its mean
weights estimates the class's evidence.
"""

import math
from dataclasses import dataclass

import numpy as np

from .guide import resample
from .moves import GUIDE, LIKELIHOOD, POSTERIOR, PRIOR, Target, move, score

_SURVIVAL = 0.55  # Each stage keeps this share of the population's effective size.
_MOST_STAGES = 30


@dataclass(frozen=True, eq=False)
class Population:
    """Equally weighted states from one class's posterior.

    Attributes
    ----------
    states : (N, D) array
    log_evidence : float
    log_likelihood : float
        The mean over the states, untempered.
    lineage : (iterations, D) array
        The ancestors of the first state, and last the state itself.
    energies : (iterations,) array
        The population's mean of −log(prior × likelihood).
    acceptance : float
    """

    states: np.ndarray
    log_evidence: float
    log_likelihood: float
    lineage: np.ndarray
    energies: np.ndarray
    acceptance: float


def anneal(target: Target, size: int, moves: int, rng: np.random.Generator) -> Population:
    """Carry a population from guide to posterior, each state making some moves at each stage."""
    states = target.guide.draw(target.prior, size, rng)
    logs = score(target, states)
    lineages = states[:, None]
    energies: list[float] = []
    rates: list[float] = []
    progress = log_evidence = 0.0
    while progress < 1:
        rises, left = logs[:, POSTERIOR] - logs[:, GUIDE], 1 - progress
        step = max(_longest_step(rises, left), left / (_MOST_STAGES - len(rates)) ** 2)
        progress = 1.0 if step >= left else progress + step
        weights = np.exp(step * (rises - rises.max()))
        log_evidence += step * rises.max() + math.log(weights.mean())
        parents = resample(weights, size, rng)
        paths, path_logs, rate = move(target, progress, states[parents], logs[parents], moves, rng)
        states, logs = paths[:, -1], path_logs[:, -1]
        lineages = np.concatenate([lineages[parents], paths], axis=1)
        energies.extend(-(path_logs[..., PRIOR] + path_logs[..., LIKELIHOOD]).mean(axis=0))
        rates.append(rate)
    return Population(
        states.copy(),
        log_evidence,
        float(logs[:, LIKELIHOOD].mean()),
        lineages[0].copy(),
        np.array(energies),
        rates[-1],
    )


def _longest_step(rises: np.ndarray, most: float) -> float:
    """The longest step in t, up to a limit, after which the weights are still fairly even."""
    steps = most * 0.8 ** np.arange(48)
    weights = np.exp(steps[:, None] * (rises - rises.max()))
    even = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
    return float(steps[np.argmax(even >= min(_SURVIVAL * np.isfinite(rises).sum(), even[-1]))])
