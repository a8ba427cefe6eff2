"""Moving outlines near an answer onto shapes that an elastic prior allows."""

import numpy as np
from scipy.spatial import KDTree

from ...geometry.outlines import curve_area, curve_length, resample_curve, to_curve, to_outline
from ...priors.elastic.curves import POINTS, normals_of
from ...priors.elastic.prior import ElasticPrior
from .repair import repair
from .shape_term import ShapeTerm

# The errors of a map go together along this length of outline, in root areas of the object.
_CORRELATION = 0.05


class ShapeProjection:
    """The likeliest shape under a prior, given a noisy outline near an answer.

    E_prior is linearised once, at the answer. A change of pose then passes in full, one along
    the prior's modes nearly so, and any other as far as the examples vary in such ways.

    Parameters
    ----------
    prior : ElasticPrior
    answer : (K, 2) outline
    size : (rows, columns) of the image
    noise : float
        The usual distance of the noisy outlines from the answer, in pixels.

    Attributes
    ----------
    curve, normals : complex arrays
        The answer's points, row + i·column, and the outward unit normal at each.
    """

    def __init__(
        self, prior: ElasticPrior, answer: np.ndarray, size: tuple[int, ...], noise: float
    ) -> None:
        count = POINTS * max(len(answer) // POINTS, 1)
        self.curve, self._size = resample_curve(to_curve(answer), count), size
        self.normals = normals_of(self.curve)
        observations = curve_length(self.curve) / (_CORRELATION * np.sqrt(curve_area(self.curve)))
        weight = max(noise, 1e-3) ** 2 * count / observations
        model = ShapeTerm(prior).linearise(self.curve, self.normals, weight, search=True)[1]
        self._filter = np.linalg.inv(np.eye(count) + model.hessian())

    def displaced(self, moves: np.ndarray) -> np.ndarray:
        """The outline allowed by the prior that is nearest to an outward move of each point."""
        curve = repair(self.curve + self._filter @ moves * self.normals, len(moves), self._size)
        return to_outline(self.curve if curve is None else curve)

    def __call__(self, outline: np.ndarray) -> np.ndarray:
        """The outline allowed by the prior that is nearest to one with closely spaced points."""
        nearest = outline[KDTree(outline).query(to_outline(self.curve))[1]]
        return self.displaced(((to_curve(nearest) - self.curve) * self.normals.conj()).real)
