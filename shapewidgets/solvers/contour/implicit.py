"""The linear system of one implicit step, solved in time proportional to the points."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import lapack


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A local model of an energy, in each point's outward move d and some free unknowns c.

    E = gradient·d + ½ dᵀBd + slopes·c + ½ cᵀ inner c + cᵀ coupling d, where B has ``diagonal``
    on its diagonal, and ``links`` between each point and the next.
    """

    gradient: np.ndarray
    diagonal: np.ndarray
    links: np.ndarray
    slopes: np.ndarray = field(default_factory=lambda: np.zeros(0))
    inner: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    coupling: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def plus(self, local: "Quadratic") -> "Quadratic":
        """The sum with a model that has no free unknowns."""
        return Quadratic(
            self.gradient + local.gradient,
            self.diagonal + local.diagonal,
            self.links + local.links,
            self.slopes,
            self.inner,
            self.coupling,
        )

    def hessian(self) -> np.ndarray:
        """The second derivatives in d, when c is at its minimum for each d."""
        links = np.roll(np.diag(self.links), 1, axis=1)
        eased = self.coupling.T @ np.linalg.solve(self.inner, self.coupling)
        return np.diag(self.diagonal) + links + links.T - eased

    def minimum(self) -> np.ndarray:
        """The moves d at the minimum over d and c."""
        count, free = len(self.gradient), len(self.slopes)
        # The link that closes the loop becomes one more unknown, which leaves B tridiagonal.
        seam = np.zeros(count)
        seam[[0, -1]] = np.sqrt(abs(self.links[-1])) * np.array([1, -np.sign(self.links[-1])])
        coupling = np.vstack([self.coupling.reshape(free, count), seam])
        sides = np.vstack([coupling, self.gradient]).T
        solved = lapack.dptsv(self.diagonal + seam**2, self.links[:-1], sides)[2]
        reduced = -coupling @ solved
        reduced[:free, :free] += self.inner
        reduced[free, free] += 1
        reduced[:free, -1] += self.slopes
        unknowns = np.linalg.solve(reduced[:, :-1], reduced[:, -1])
        return solved[:, :-1] @ unknowns - solved[:, -1]
