"""The geometry of the two pre-shape spaces.

SRVFs of curves of length 1 form a unit sphere. Closed curves are the part of it where
Σ q|q| = 0, and affine-standard curves the part of that where the covariance is round as well.
A tangent vector, like a point, is one complex number for each edge.

``log`` is the sphere's inverse exponential with its normal part removed, and ``exp`` is its
exact inverse. They match the Riemannian maps to second order, and need no integration.
"""

import itertools

import numpy as np

from .curves import from_srvf, moments, standardise, to_srvf


def inner(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The L² inner products of the rows of ``a`` with the rows of ``b``."""
    return (a @ b.conj().T).real


def constraints(q: np.ndarray, affine: bool) -> np.ndarray:
    """The two or four numbers that are 0 on the space: the gap, and the covariance's skew."""
    gap = np.sum(q * np.abs(q))
    return np.array([gap, moments(from_srvf(q))[2]] if affine else [gap]).view(np.float64)


def constraint_gradients(q: np.ndarray, affine: bool) -> np.ndarray:
    """The gradient of each of the ``constraints``, one in each row."""
    speed = np.maximum(np.abs(q), 1e-12)
    edges, lengths = q * speed, speed**2
    # Each complex constraint changes by Σ by_edge·δe + by_length·δl.
    terms = [(np.ones_like(q), np.zeros_like(q))]
    if affine:
        middles = from_srvf(q) + edges / 2
        weighted = lengths * middles
        later = weighted.sum() - weighted.cumsum()
        terms.append((weighted + 2 * later + lengths * edges / 6, middles**2 + edges**2 / 12))
    rows = []
    for by_edge, by_length in terms:
        for part in (1, -1j):
            pull = np.conj(part * by_edge)
            along = (pull * q.conj()).real / speed + 2 * (part * by_length).real
            rows.append(speed * pull + q * along)
    return np.array(rows)


def normal_basis(q: np.ndarray, affine: bool) -> np.ndarray:
    """Orthonormal rows that span the directions off the space at q; the first is along q."""
    spanning = np.vstack([q, constraint_gradients(q, affine)])
    return np.linalg.qr(spanning.view(np.float64).T)[0].T.copy().view(np.complex128)


def to_tangent(q: np.ndarray, vectors: np.ndarray, affine: bool) -> np.ndarray:
    """The part of each vector that is tangent to the space at q."""
    normals = normal_basis(q, affine)
    return vectors - inner(vectors, normals) @ normals


def project(q: np.ndarray, affine: bool) -> np.ndarray:
    """A point of the space near any SRVF: its gap is closed, and its curve standardised."""
    for _ in range(30):
        gap = constraints(q, False)
        if np.abs(gap).max() < 1e-12:
            break
        gradients = constraint_gradients(q, False)
        q = q - np.linalg.solve(inner(gradients, gradients), gap) @ gradients
    return to_srvf(standardise(from_srvf(q), affine)[0])


def log(base: np.ndarray, points: np.ndarray, affine: bool) -> np.ndarray:
    """The shooting vector from ``base`` to each point: the inverse of ``exp``."""
    angles = np.arccos(inner(points, base).clip(-1, 1))[..., None]
    return to_tangent(base, points, affine) / np.sinc(angles / np.pi)


def exp(base: np.ndarray, vector: np.ndarray, affine: bool) -> np.ndarray:
    """The point reached by shooting from ``base`` along a tangent vector."""
    normals = normal_basis(base, affine)[1:]
    q = _along_great_circle(base, vector)
    for _ in range(30):
        error = constraints(q, affine)
        if np.abs(error).max() < 1e-10:
            break
        step = np.linalg.lstsq(inner(constraint_gradients(q, affine), normals), error)[0]
        vector = vector - step @ normals * min(1, 0.2 / np.linalg.norm(step))
        q = _along_great_circle(base, vector)
    return project(q, affine)


def transport_on_sphere(vectors: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Tangent vectors at ``start``, carried along the great circle to ``end``."""
    return vectors - inner(vectors, end)[..., None] * (start + end) / (1 + inner(start, end))


def transport(vectors: np.ndarray, start: np.ndarray, end: np.ndarray, affine: bool) -> np.ndarray:
    """Parallel transport of tangent vectors along the geodesic from ``start`` to ``end``."""
    path = geodesic(start, end, 17, affine)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    for here, there in itertools.pairwise(path):
        vectors = to_tangent(there, transport_on_sphere(vectors, here, there), affine)
    return vectors * lengths / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)


def geodesic(start: np.ndarray, end: np.ndarray, steps: int, affine: bool) -> np.ndarray:
    """Evenly spaced points on the shortest path within the space, with both ends.

    The path that ``exp`` shoots is straightened, by moving each point to the middle of its
    neighbours and back onto the space.
    """
    vector = log(start, end, affine)
    path = [start, *(exp(start, t * vector, affine) for t in np.linspace(0, 1, steps)[1:-1]), end]
    for _ in range(3):
        for k in range(1, steps - 1):
            pull = to_tangent(path[k], (path[k - 1] + path[k + 1]) / 2, affine)
            path[k] = project(path[k] + pull, affine)
    return np.array(path)


def _along_great_circle(base: np.ndarray, vector: np.ndarray) -> np.ndarray:
    angle = np.linalg.norm(vector)
    return np.cos(angle) * base + np.sinc(angle / np.pi) * vector
