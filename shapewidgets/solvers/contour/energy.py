"""The three energies of a contour, and their local quadratic model."""

from dataclasses import dataclass

import numpy as np

from ...geometry.outlines import curve_length
from ...priors.elastic.curves import ahead, behind, edges_of, normals_of
from .implicit import Quadratic
from .pull import Pull
from .start import Setting
from .terrain import enclosed, running_sums, values_at

# What a weight of 1 means. The image term is about -1 at the right contour.
_SMOOTH_UNIT = 0.03
_PRIOR_UNIT = 5e-4


@dataclass(frozen=True, eq=False)
class State:
    """A contour, its three weighted energies, and the prior's quadratic model round it."""

    curve: np.ndarray
    normals: np.ndarray
    terms: np.ndarray
    prior_model: Quadratic | None


class Energy:
    """λ₁ E_image + λ₂ E_smooth + λ₃ E_prior, for weights scaled so that forces are at most 1."""

    def __init__(self, setting: Setting, image: float, smooth: float, prior: float) -> None:
        terrain = setting.terrain
        self._area = terrain.area
        self._tension = smooth * _SMOOTH_UNIT * terrain.thickness
        self._stiffness = prior * _PRIOR_UNIT * terrain.doubt * terrain.thickness**2
        self._pull = Pull(setting.prior) if setting.prior and self._stiffness > 1e-12 else None
        self._force = terrain.force * np.float32(image)
        self._image_sums = running_sums(self._force)
        self._vote_sums, self._full_vote = None, 0.0
        if setting.vote is not None and image * prior:
            # The vote comes from the image and the prior together, and vanishes with either.
            vote = setting.vote * np.float32(2 * image * prior / (image + prior))
            self._force += vote
            self._vote_sums, self._full_vote = running_sums(vote), vote[vote > 0].sum()

    def at(self, curve: np.ndarray, search: bool = False) -> State:
        """The state of a curve. With ``search``, it is registered to the prior afresh."""
        normals, model = normals_of(curve), None
        image = -enclosed(self._image_sums, curve[None])[0]
        terms = np.array([image, self._tension * curve_length(curve), 0.0])
        if self._vote_sums is not None:
            terms[2] = max(self._full_vote - enclosed(self._vote_sums, curve[None])[0], 0)
        if self._pull is not None:
            energy, model = self._pull.linearise(curve, normals, self._stiffness, search)
            terms[2] += self._stiffness * energy
        return State(curve, normals, terms / self._area, model)

    def descent(self, state: State, step: float) -> np.ndarray:
        """Each point's outward move, damped so that the full force moves it by ``step``."""
        curve, normals = state.curve, state.normals
        edges = edges_of(curve)
        lengths = np.abs(edges).clip(1e-9)
        tangents = edges / lengths
        widths = np.maximum(np.abs(ahead(curve) - behind(curve)) / 2, lengths.mean() / 4)
        probes = np.concatenate([curve, curve - step / 2 * normals, curve + step / 2 * normals])
        force, inner, outer = values_at(self._force, probes).reshape(3, -1)
        turning = ((behind(tangents) - tangents) * normals.conj()).real
        springs = self._tension / lengths
        model = Quadratic(
            gradient=self._tension * turning - force * widths,
            diagonal=widths * np.maximum(1, inner - outer) / step + springs + behind(springs),
            links=-springs,
        )
        move = (model if state.prior_model is None else state.prior_model.plus(model)).minimum()
        return move / max(np.abs(move).max() / (1.5 * step), 1)
