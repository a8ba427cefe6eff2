"""The compiled Markov chain of the published sampler: equations 3 and 6 to 10."""

import math

import numpy as np

from ...core.jit import inline, kernel
from .band import attractor, similarities


@kernel
def run_chain(
    path: np.ndarray,
    examples: np.ndarray,
    cuts: np.ndarray,
    blend: np.ndarray,
    force: np.ndarray,
    sigma: float,
    pull: float,
    push: float,
    data_scale: float,
    shape_scale: float,
    uniforms: np.ndarray,
    energies: np.ndarray,
) -> int:
    """Run one chain among the examples of one class, and return how many steps it accepted.

    Parameters
    ----------
    path : (steps + 1, N) float32 array
        Holds the start in its first row, and receives the level set after each step.
    examples, cuts, blend
        As in `Band`.
    force : (N,) float32 array
        The outward data force.
    sigma : float
        The kernel size, in cells.
    pull, push : float
        The step size α times the weight of the shape force, and of the data force.
    data_scale, shape_scale : float
        E_data is minus the first times the sum of ``force`` inside the shape, and E_shape is
        minus the second times the log of the kernels' sum. Steps are accepted on their total.
    uniforms : (steps, patches·γ + 1) array
        All the chain's randomness.
    energies : (steps + 1,) array
        Receives E_data + E_shape at the start and after each step, less the class's constant.
    """
    patches = len(blend)
    gamma = (uniforms.shape[1] - 1) // patches
    logs, proposed_logs = np.empty((patches, len(examples))), np.empty((patches, len(examples)))
    weights, target = np.empty((patches, len(examples))), np.empty(len(force), np.float32)
    draw, last_draw = np.zeros(patches * gamma, np.int64), np.zeros(patches * gamma, np.int64)
    energy = reverse_over_forward = 0.0
    accepted = 0
    for step in range(len(path)):
        proposal = path[step]
        if step > 0:
            _draw(logs, uniforms[step - 1], draw, weights)
            reverse_over_forward = 0.0
            for k in range(len(draw)):
                reverse_over_forward += logs[k // gamma, last_draw[k]] - logs[k // gamma, draw[k]]
            attractor(examples, weights, blend, target)
            _move(path[step - 1], target, force, np.float32(pull), np.float32(push), proposal)
        similarities(proposal, examples, cuts, sigma, proposed_logs)
        proposed = -data_scale * _sum_inside(force, proposal)
        for patch in range(patches):
            proposed -= shape_scale * _log_sum(proposed_logs[patch])
        log_ratio = energy - proposed + reverse_over_forward
        if step < 2 or math.log(1 - uniforms[step - 1, -1]) < log_ratio:
            logs, proposed_logs = proposed_logs, logs
            draw, last_draw = last_draw, draw
            energy = proposed
            accepted += step > 0
        else:
            for i in range(len(proposal)):
                proposal[i] = path[step - 1, i]
        energies[step] = energy
    return accepted


@kernel
def _draw(logs: np.ndarray, uniforms: np.ndarray, draw: np.ndarray, weights: np.ndarray) -> None:
    """Draw γ examples for each patch in proportion to s_j, and give each draw the weight s_j."""
    gamma = len(draw) // len(logs)
    for patch in range(len(logs)):
        log_total = _log_sum(logs[patch])
        for j in range(logs.shape[1]):
            weights[patch, j] = 0
        for k in range(patch * gamma, (patch + 1) * gamma):
            j, share = 0, math.exp(logs[patch, 0] - log_total)
            passed = share
            while passed <= uniforms[k] and j < logs.shape[1] - 1:
                j += 1
                share = math.exp(logs[patch, j] - log_total)
                passed += share
            draw[k] = j
            weights[patch, j] += share


@inline
def _move(
    old: np.ndarray,
    target: np.ndarray,
    force: np.ndarray,
    pull: np.float32,
    push: np.float32,
    new: np.ndarray,
) -> None:
    """φ′ = φ + αf. The data force acts near the outline, through Chan and Vese's smooth delta."""
    for i in range(len(old)):
        delta = np.float32(1) / (np.float32(1) + np.float32(0.25) * old[i] * old[i])
        new[i] = old[i] + pull * (target[i] - old[i]) - push * delta * force[i]


@inline
def _sum_inside(force: np.ndarray, level_set: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(force)):
        total += force[i] * np.float32(level_set[i] < 0)
    return float(total)


@kernel
def _log_sum(logs: np.ndarray) -> float:
    top, total = logs[0], 0.0
    for value in logs:
        top = max(top, value)
    for value in logs:
        total += math.exp(value - top)
    return top + math.log(total)
