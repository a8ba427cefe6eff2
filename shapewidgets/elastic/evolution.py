"""The active contour of Bryner et al.: descent of λ₁ E_image + λ₂ E_smooth + λ₃ E_prior.

Each step moves every point along its normal, to the minimum of a damped quadratic model of the
energy. Being implicit in all three terms, it is stable at any weights.
"""

from collections.abc import Iterator

import numpy as np

from ..core.steps import COLLAPSED, CONVERGED, STEP_LIMIT, Energies, Step
from ..geometry.outlines import curve_area, curve_length, to_outline
from .curves import POINTS, ahead, behind, edges_of, normals_of
from .implicit import Quadratic
from .prior import ElasticPrior
from .pull import Pull
from .repair import repair
from .terrain import Terrain, enclosed, values_at

# What a weight of 1 means. The image term is about -1 at the right contour.
_SMOOTH_UNIT = 0.03
_PRIOR_UNIT = 3e-4
_PATIENCE = 6
_TOLERANCE = 4e-4


def evolve(
    terrain: Terrain,
    prior: ElasticPrior | None,
    start: np.ndarray | None,
    image_weight: float,
    smooth_weight: float,
    prior_weight: float,
    max_steps: int,
) -> Iterator[Step]:
    """Yield the start, and then the contour after each step, until it stops."""
    size = terrain.force.shape
    count = POINTS if start is None else _point_count(terrain, start)
    curve = None if start is None else repair(start, count, size)
    # Only the ratios of the weights shape the flow; the largest sets its pace.
    drive = max(image_weight, smooth_weight / 10, prior_weight / 3) or 1.0
    push = image_weight / drive
    tension = smooth_weight / drive * _SMOOTH_UNIT * terrain.thickness
    stiffness = prior_weight / drive * _PRIOR_UNIT * terrain.area
    pull = Pull(prior) if prior is not None and stiffness > 1e-12 else None
    pace, travelled, last_move = 1.0, 0.0, np.zeros(count)
    totals: list[float] = []

    for index in range(max_steps + 1):
        if curve is None:
            yield Step((), Energies(0.0, 0.0, 0.0), COLLAPSED)
            return
        length, normals = curve_length(curve), normals_of(curve)
        reach = max(length / count, min(terrain.thickness / 4, 1.5))
        model = _image_and_length(terrain, curve, normals, push, tension, pace * reach)
        terms = [-push * enclosed(terrain.sums, curve[None])[0], tension * length, 0.0]
        if pull is not None:
            # After a long way, another match to the mean may have become the best.
            search = travelled > curve_area(curve) / length
            travelled *= not search
            energy, prior_model = pull.linearise(curve, normals, stiffness, search)
            terms[2], model = stiffness * energy, prior_model.plus(model)

        totals.append(min([sum(terms) / terrain.area, *totals[-1:]]))
        settled = index >= _PATIENCE and totals[-1 - _PATIENCE] - totals[-1] < _TOLERANCE
        reason = CONVERGED if settled else STEP_LIMIT if index == max_steps else None
        energies = Energies(*(float(term / terrain.area * drive) for term in terms))
        yield Step((to_outline(curve),), energies, reason)
        if reason:
            return

        move = model.minimum()
        move /= max(np.abs(move).max() / (1.5 * reach * pace), 1)
        pace = min(pace * 1.2, 1.0) if move @ last_move >= 0 else pace * 0.6
        travelled, last_move = travelled + np.abs(move).mean(), move
        curve = repair(curve + move * normals, count, size)


def _point_count(terrain: Terrain, start: np.ndarray) -> int:
    """Enough points for the object, however few the start has."""
    length = curve_length(terrain.blobs[0] if terrain.blobs else start)
    return POINTS * int(np.clip(round(length / (2 * POINTS)), 1, 4))


def _image_and_length(
    terrain: Terrain,
    curve: np.ndarray,
    normals: np.ndarray,
    push: float,
    tension: float,
    step: float,
) -> Quadratic:
    """The model of the image and smoothing terms, damped so that full force moves one ``step``."""
    edges = edges_of(curve)
    lengths = np.abs(edges).clip(1e-9)
    tangents = edges / lengths
    widths = np.maximum(np.abs(ahead(curve) - behind(curve)) / 2, lengths.mean() / 4)
    probes = np.concatenate([curve, curve - step / 2 * normals, curve + step / 2 * normals])
    force, inner, outer = values_at(terrain.force, probes).reshape(3, -1)
    turning = ((behind(tangents) - tangents) * normals.conj()).real
    return Quadratic(
        gradient=tension * turning - push * force * widths,
        diagonal=widths * np.maximum(1, push * (inner - outer)) / step
        + tension * (1 / lengths + behind(1 / lengths)),
        links=-tension / lengths,
    )
