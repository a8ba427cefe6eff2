"""Sequential Monte Carlo over the states of one class.

A population starts from a guide, a known density that favours the poses of the coarse search.
It is carried to the posterior through the densities guide^(1 − t) · posterior^t, by reweighting,
resampling and Metropolis–Hastings moves. The product of its mean weights is the class's evidence.
"""

import math
from dataclasses import dataclass

import numpy as np

from .guide import resample
from .likelihood import Scratch
from .moves import GUIDE, LIKELIHOOD, POSTERIOR, Target, make_moves, plan_moves, score

_SURVIVAL = 0.6  # Each stage keeps this share of the population's effective size.
_MOST_STAGES = 40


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
    log_likelihood: float


def anneal(target: Target, size: int, moves: int, rng: np.random.Generator) -> Population:
    """Carry a population from guide to posterior, each state making some moves at each stage."""
    scratch = Scratch.for_cells(target.cells)
    states = target.guide.draw(target.prior, size, rng)
    logs = score(target, states, scratch)
    lineages, energies, taken = states[:, None].copy(), [], []
    progress = log_evidence = 0.0
    while progress < 1:
        rises = logs[:, POSTERIOR] - logs[:, GUIDE]
        step = max(_longest_step(rises, 1 - progress), (1 - progress) / (_MOST_STAGES - len(taken)))
        progress = 1.0 if step >= 1 - progress else progress + step
        weights = np.exp(step * (rises - rises.max()))
        log_evidence += step * rises.max() + math.log(weights.mean())
        parents = resample(weights, size, rng)
        states, logs = states[parents], logs[parents]
        energies.append(-logs[:, POSTERIOR].mean())
        plan = plan_moves(target, (size, moves), rng)
        taken.append(make_moves(target, progress, states, logs, plan, scratch))
        lineages = np.concatenate([lineages[parents], states[:, None]], axis=1)
    energies.append(-logs[:, POSTERIOR].mean())
    return Population(
        states,
        log_evidence,
        lineages[0],
        np.array(energies),
        float(np.mean(taken)),
        float(logs[:, LIKELIHOOD].mean()),
    )


def _longest_step(rises: np.ndarray, most: float) -> float:
    """The longest step in t, up to a limit, after which the weights are still fairly even."""
    steps = most * 0.8 ** np.arange(48)
    weights = np.exp(steps[:, None] * (rises - rises.max()))
    even = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
    return float(steps[np.argmax(even >= min(_SURVIVAL * np.isfinite(rises).sum(), even[-1]))])
