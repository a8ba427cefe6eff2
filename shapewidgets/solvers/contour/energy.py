"""The energies of a contour, and their local quadratic model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geometry.integrals import enclosed, running_sums, values_at
from ...geometry.outlines import curve_length
from ...priors.elastic.curves import ahead, behind, edges_of, normals_of
from ...priors.elastic.prior import ElasticPrior
from .implicit import Quadratic
from .problem import Problem
from .shape_term import ShapeTerm

# What a weight of 1 means. The image term is about -1 at the right contour.
_SMOOTH_UNIT = 0.035
_PRIOR_UNIT = 8e-4


class Weights(NamedTuple):
    """The weight of each energy."""

    image: float
    smooth: float
    prior: float
    placement: float


@dataclass(frozen=True, eq=False)
class State:
    """One outline, its four weighted energies, and the prior's quadratic model round it.

    ``side`` is 1 if the object is inside the curve, and -1 if the curve goes round a hole.
    """

    curve: np.ndarray
    side: float
    normals: np.ndarray
    terms: np.ndarray
    prior_model: Quadratic | None


class Energy:
    """The weighted sum of the energies, for weights scaled so that forces are about 1."""

    def __init__(self, problem: Problem, prior: ElasticPrior | None, weights: Weights) -> None:
        self._area = problem.area
        self._tension = weights.smooth * _SMOOTH_UNIT * problem.weakness * problem.thickness
        self._stiffness = weights.prior * _PRIOR_UNIT * problem.weakness * problem.thickness**2
        self._shape = ShapeTerm(prior) if prior and self._stiffness > 1e-12 else None
        self.force = problem.image_force * np.float32(weights.image)
        self._image_sums, self._placement_sums = running_sums(self.force), None
        if problem.placement_force is not None and weights.placement:
            force = problem.placement_force * np.float32(weights.placement)
            self.force += force
            self._placement_sums = running_sums(force)

    def at(self, curve: np.ndarray, side: float = 1, search: bool = False) -> State:
        """The state of a curve. With ``search``, it is registered to the prior afresh."""
        normals, model, terms = normals_of(curve), None, np.zeros(4)
        terms[0] = -side * enclosed(self._image_sums, curve)
        terms[1] = self._tension * curve_length(curve)
        if self._shape is not None:
            energy, model = self._shape.linearise(curve, normals, self._stiffness, search)
            terms[2] = self._stiffness * energy
        if self._placement_sums is not None:
            terms[3] = -side * enclosed(self._placement_sums, curve)
        return State(curve, side, normals, terms / self._area, model)

    def descent(self, state: State, step: float) -> np.ndarray:
        """Each point's outward move, damped so that the full force moves it by ``step``."""
        curve, normals = state.curve, state.normals
        edges = edges_of(curve)
        lengths = np.abs(edges).clip(1e-9)
        tangents = edges / lengths
        widths = np.maximum(np.abs(ahead(curve) - behind(curve)) / 2, lengths.mean() / 4)
        probes = np.concatenate([curve, curve - step / 2 * normals, curve + step / 2 * normals])
        force, inner, outer = state.side * values_at(self.force, probes).reshape(3, -1)
        turning = ((behind(tangents) - tangents) * normals.conj()).real
        springs = self._tension / lengths
        model = Quadratic(
            gradient=self._tension * turning - force * widths,
            diagonal=widths * np.maximum(1, inner - outer) / step + springs + behind(springs),
            links=-springs,
        )
        move = (model if state.prior_model is None else state.prior_model.plus(model)).minimum()
        return move / max(np.abs(move).max() / (1.5 * step), 1)
