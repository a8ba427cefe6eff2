"""The elastic energy of an evolving contour."""

import numpy as np

from ...priors.elastic import space
from ...priors.elastic.curves import POINTS, ahead, behind, standardise, to_srvf
from ...priors.elastic.prior import ElasticPrior
from ...priors.elastic.registration import follow, register, soften, warp_fields
from .implicit import Quadratic


class ShapeTerm:
    """Keeps a contour registered to a prior's mean, and models E_prior around it.

    The mean and the modes are warped onto the contour's points, and not the reverse, so that
    the contour keeps its even spacing. Reparameterisation is an isometry, so v is the same.
    """

    def __init__(self, prior: ElasticPrior) -> None:
        self._prior = prior
        self._fields = np.vstack([prior.mean_srvf, prior.modes])
        self._warp: np.ndarray | None = None

    def linearise(
        self, curve: np.ndarray, normals: np.ndarray, weight: float, search: bool
    ) -> tuple[float, Quadratic]:
        """E_prior, and a Gauss–Newton model of ``weight`` times it.

        Registration starts from the last one; ``search`` tries every other start as well.
        """
        prior = self._prior
        standard, a, b = standardise(curve, prior.affine)
        q = to_srvf(standard)
        fields = self._registered(standard, search)
        mean, modes = fields[0], fields[1:]

        # v and U, transported from the mean to the contour.
        cosine = min(float(space.inner(q, mean)), 1.0)
        angle = np.arccos(cosine)
        vector = (cosine * q - mean) / np.sinc(angle / np.pi)
        modes = space.transport_on_sphere(modes, mean, q)
        energy = float(space.inner(vector, prior.precision(vector, modes))) / 2

        # Moving point i outward changes q on its two edges: by tails[i] and by heads[i - 1].
        moves = a * normals + b * normals.conj()
        tails, heads = -_srvf_change(q, moves), _srvf_change(q, ahead(moves))

        # A change of pose is free, and a move along a mode costs only what S says.
        centred = (curve - curve.mean()) * (abs(a) + abs(b))
        motions = [np.ones_like(curve), centred, centred.conj()][: 3 if prior.affine else 2]
        along = np.array(motions) * normals.conj() / (abs(a) + abs(b))
        poses = np.vstack([along.real, along.imag])
        free = np.vstack([modes, q, 1j * q, tails * poses + heads * ahead(poses)])
        variance = prior.residual_sd**2
        stiffness = np.full(len(free), 1e-6)
        stiffness[: len(modes)] = variance / (prior.mode_sd**2 - variance)

        def to_points(changes: np.ndarray) -> np.ndarray:
            conjugate = changes.conj()
            return (tails * conjugate).real + behind((heads * conjugate).real)

        scale = weight / variance
        return energy, Quadratic(
            gradient=scale * to_points(vector),
            diagonal=scale * (np.abs(tails) ** 2 + behind(np.abs(heads) ** 2)),
            links=scale * (tails * heads.conj()).real,
            slopes=scale * space.inner(free, vector),
            inner=scale * (space.inner(free, free) + np.diag(stiffness)),
            coupling=scale * to_points(free),
        )

    def _registered(self, standard: np.ndarray, search: bool) -> np.ndarray:
        """The mean and the modes, on the points of a standardised contour."""
        stride = len(standard) // POINTS
        q = to_srvf(standard[::stride])
        matches = [] if self._warp is None else [follow(q, self._fields[0], self._warp)]
        if search or not matches:
            matches.append(register(q, self._fields[0]))
        match = max(matches, key=lambda match: match.cosine)
        self._warp = match.warp
        fields = warp_fields(self._fields, soften(match.warp, len(standard)))
        return fields * (match.rotation / np.linalg.norm(fields[0]))


def _srvf_change(q: np.ndarray, edge_change: np.ndarray) -> np.ndarray:
    """δq for a small change of each edge: turning counts in full, and stretching by half."""
    length = np.maximum(np.abs(q) ** 2, 1e-3 / len(q))
    return (edge_change - q * (edge_change * q.conj()).real / (2 * length)) / np.sqrt(length)
