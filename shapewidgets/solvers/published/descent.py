"""The point estimate of Kim, Çetin and Willsky: gradient descent with all the examples."""

from collections.abc import Iterator

import numpy as np

from ...appearance.evidence import Evidence
from ...core.steps import COLLAPSED, CONVERGED, STEP_LIMIT, Energies, Step
from ...geometry.masks import signed_distance
from ...geometry.outlines import perimeter
from ...priors.kernel.prior import KernelPrior
from .curvature import flatten, new_flow
from .problem import Problem, set_up

_KERNEL_SHARE = 0.5  # Of the prior's kernel size.
_REACH = 1.75  # In kernel sizes: the depth in an example at which its force equals the data's.
# An occluder can hide the object but cannot make more of it, so the prior fills more than it trims.
_STRONGEST_TRIM = 0.25
# In cells, how far a force of 1 moves the outline in a step. Short steps come first.
_FIRST_STRIDE, _GROWTH, _LONGEST_STRIDE = 1.0, 1.2, 8.0
_SETTLED = 0.002  # The share of the area that may still change in the last step.


def descend(
    evidence: Evidence,
    prior: KernelPrior,
    start: np.ndarray | None,
    image_weight: float,
    smooth_weight: float,
    prior_weight: float,
    max_steps: int,
) -> Iterator[Step]:
    """Yield the start, and then the boundary after each step down the energy.

    Parameters
    ----------
    evidence : Evidence
    prior : KernelPrior
    start : (H, W) bool array or None
        By default, the Chan–Vese segmentation of the object that the examples fit best.
    image_weight, smooth_weight, prior_weight : float
        Each is 0 or more, and only their ratios matter.
    max_steps : int
    """
    problem = set_up(evidence, prior, start)
    density = _Density(problem, float(np.clip(prior.kernel_size * problem.zoom, 1e-3, 1e3)))
    length_weight = smooth_weight * problem.length_weight
    largest = max(image_weight, smooth_weight, prior_weight) or 1

    field = _first_level_set(problem, start)
    flow, stride, settled = new_flow(field.shape), _FIRST_STRIDE, False
    for count in range(max_steps + 1):
        inside = field < 0
        if not inside.any() or (image_weight > 0 and not problem.found):
            yield Step((), Energies(0.0, 0.0, 0.0), COLLAPSED)
            return
        contours = problem.window.outlines(field)
        shape_energy, shape_force = density.at(inside)
        energies = Energies(
            image=-image_weight * float(problem.data[inside].sum()),
            smooth=length_weight * sum(map(perimeter, contours)) / problem.window.block,
            prior=prior_weight * shape_energy,
        )
        reason = CONVERGED if settled else STEP_LIMIT if count == max_steps else None
        yield Step(contours, energies, reason)
        if reason:
            return

        outward = image_weight / largest * problem.data + prior_weight / largest * shape_force
        moved = signed_distance(inside) / stride - outward
        field = flatten(moved, length_weight / largest, 40, flow)
        changed = np.count_nonzero((field < 0) != inside)
        settled = stride == _LONGEST_STRIDE and changed <= _SETTLED * inside.sum()
        stride = min(stride * _GROWTH, _LONGEST_STRIDE)


def _first_level_set(problem: Problem, mask: np.ndarray | None) -> np.ndarray:
    """The cells that a mask covers most, however small it is; or else the Chan–Vese result.

    A mask that misses the object, such as a click in the middle of a ring, only chooses it.
    """
    if mask is not None:
        cover = problem.window.read(mask)
        level_set = cover.max() / 2 - cover
        if not problem.found or problem.start[level_set < 0].any():
            return level_set
    return np.where(problem.start, -1, 1) * np.maximum(np.abs(problem.force), 1e-3)


class _Density:
    """The kernel density as a function of a region, with the force that is its exact gradient.

    On the outline, where φ = 0, an example pulls in proportion to its own signed distance.
    Summed over the cells where region and example differ, that is the cost of the example:
    half the squared gap between the two outlines, integrated along them.
    """

    def __init__(self, problem: Problem, sigma: float) -> None:
        self.problem = problem
        reach = _REACH * sigma
        examples = problem.examples.reshape(len(problem.examples), -1)
        self.pulls = np.maximum(-examples / reach, -_STRONGEST_TRIM).astype(np.float32)
        self.blend = problem.patches.reshape(len(problem.patches), -1)
        self.seen = self.blend * (problem.data != 0).ravel()
        self.empty_costs = self.seen @ self.pulls.clip(0).T
        length = np.count_nonzero(np.abs(examples[problem.best]) < 1) / 2 + 1
        self.temperature = length / len(self.blend) * (_KERNEL_SHARE * sigma) ** 2 / reach

    def at(self, inside: np.ndarray) -> tuple[float, np.ndarray]:
        """The energy of a region, and the outward force on each cell."""
        costs = self.empty_costs - (self.seen * inside.ravel()) @ self.pulls.T
        logs = -costs.astype(float) / self.temperature
        terms, firsts = self.problem.class_terms(logs), self.problem.firsts
        total, sizes = np.logaddexp.reduce(terms), np.diff(firsts)
        shares = terms - total - np.logaddexp.reduceat(logs, firsts[:-1], axis=1)
        weights = np.exp(logs + np.repeat(shares, sizes, axis=1)).astype(np.float32)
        force = (self.blend * (weights @ self.pulls)).sum(axis=0)
        return float(-self.temperature * total), force.reshape(inside.shape)
