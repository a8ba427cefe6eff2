"""How the published sampler compares a level set with the examples, and pulls it towards them.

Level sets are compared on a *band*: the cells near any example, as one flat list in which each
patch's cells come together. Padding an image therefore changes nothing.
"""

from dataclasses import dataclass

import numpy as np

from ...core.jit import kernel
from ...geometry.masks import signed_distance
from .problem import Problem

_BAND = 3.0  # In cells, outside the examples and the start.
_FARTHEST = 4.0  # Distances stop here, so that one missing part does not outweigh all the rest.


@dataclass(frozen=True, eq=False)
class Band:
    """A problem's examples on the cells that matter.

    Attributes
    ----------
    cells : (N,) int array
        Indices into the flattened window.
    examples : (m, N) float32 array
    cuts : (patches + 1,) int array
        Patch p is measured on ``cells[cuts[p]:cuts[p + 1]]``. Hidden cells come after the last
        cut: examples pull on them, but are not judged by them.
    blend : (patches, N) float32 array
        Each patch's share in the pull on each cell.
    """

    cells: np.ndarray
    examples: np.ndarray
    cuts: np.ndarray
    blend: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> "Band":
        """The band round a problem's examples and its start."""
        cells = np.flatnonzero((problem.examples.min(axis=0) < _BAND) | problem.start)
        count = len(problem.patches)
        blend = problem.patches.reshape(count, -1)
        owners = np.where(problem.data.flat[cells] == 0, count, blend[:, cells].argmax(axis=0))
        order = np.argsort(owners, kind="stable")
        cells = cells[order]
        examples = problem.examples.reshape(len(problem.examples), -1).take(cells, axis=1)
        cuts = np.searchsorted(owners[order], np.arange(count + 1))
        return cls(cells, examples.clip(max=_FARTHEST), cuts, blend.take(cells, axis=1))

    def level_set(self, mask: np.ndarray) -> np.ndarray:
        """A mask's signed distance on the band."""
        return signed_distance(mask).take(self.cells).clip(max=_FARTHEST)

    def log_kernels(self, level_set: np.ndarray, sigma: float) -> np.ndarray:
        """(patches, m): log s_j of equation 6, for every example."""
        logs = np.empty((len(self.blend), len(self.examples)))
        similarities(level_set, self.examples, self.cuts, sigma, logs)
        return logs


@kernel
def similarities(
    level_set: np.ndarray, examples: np.ndarray, cuts: np.ndarray, sigma: float, logs: np.ndarray
) -> None:
    """Fill ``logs[patch, example]`` with −d²/2σ², where d is a root-mean-square difference."""
    for patch in range(len(cuts) - 1):
        mine = level_set[cuts[patch] : cuts[patch + 1]]
        for j in range(len(examples)):
            theirs = examples[j, cuts[patch] : cuts[patch + 1]]
            total = np.float32(0)
            for i in range(len(mine)):
                total += (mine[i] - theirs[i]) * (mine[i] - theirs[i])
            logs[patch, j] = -total / (2 * sigma**2 * max(len(mine), 1))


@kernel
def attractor(
    examples: np.ndarray, weights: np.ndarray, blend: np.ndarray, target: np.ndarray
) -> None:
    """Fill ``target`` with Σ s_j φ_j / Σ s_j, the level set that equation 8 pulls towards.

    ``weights[patch, example]`` are the s_j, and 0 for an example that takes no part.
    """
    for i in range(len(target)):
        target[i] = 0
    for patch in range(len(weights)):
        total = 0.0
        for j in range(len(examples)):
            total += weights[patch, j]
        for j in range(len(examples)):
            share = np.float32(weights[patch, j] / total)
            if share > 1e-4:
                for i in range(len(target)):
                    target[i] += share * blend[patch, i] * examples[j, i]
