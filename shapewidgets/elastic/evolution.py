"""The active contour of Bryner and Srivastava: descent of λ₁ E_image + λ₂ E_smooth + λ₃ E_prior.

Each step moves every point along its normal, to the minimum of a damped quadratic model of the
energy. Being implicit in all three terms, it is stable at any weights.
"""

from collections.abc import Iterator

import numpy as np

from ..core.steps import COLLAPSED, CONVERGED, STEP_LIMIT, Energies, Step
from ..geometry.outlines import curve_area, curve_length, to_outline
from .curves import POINTS, ahead, behind, edges_of, normals_of
from .implicit import Quadratic
from .pull import Pull
from .repair import repair
from .start import Setting
from .terrain import Terrain, enclosed, running_sums, values_at

# What a weight of 1 means. The image term is about -1 at the right contour.
_SMOOTH_UNIT = 0.03
_PRIOR_UNIT = 1.2e-4
_PATIENCE = 6
_TOLERANCE = 4e-4


def evolve(
    setting: Setting, image_weight: float, smooth_weight: float, prior_weight: float, max_steps: int
) -> Iterator[Step]:
    """Yield the start, and then the contour after each step, until it stops."""
    terrain, start = setting.terrain, setting.curve
    size = terrain.force.shape
    count = POINTS if start is None else _point_count(terrain, start)
    curve = None if start is None else repair(start, count, size)

    # Only the ratios of the weights shape the flow; the largest sets its pace.
    prior_weight *= setting.prior is not None
    drive = max(image_weight, smooth_weight / 20, prior_weight / 100) or 1.0
    push, lean = image_weight / drive, prior_weight / drive
    tension = smooth_weight / drive * _SMOOTH_UNIT * terrain.thickness
    stiffness = lean * _PRIOR_UNIT * terrain.doubt * terrain.area
    pull = Pull(setting.prior) if setting.prior and stiffness > 1e-12 else None
    force = terrain.force * np.float32(push)
    image_sums, vote_sums, full_vote = running_sums(force), None, 0.0
    if setting.vote is not None and push * lean:
        # The vote comes from the image and the prior together, and vanishes with either.
        vote = setting.vote * np.float32(2 * push * lean / (push + lean))
        force, vote_sums, full_vote = force + vote, running_sums(vote), vote[vote > 0].sum()

    pace, travelled, last_move = 1.0, 0.0, np.zeros(count)
    totals: list[float] = []
    for index in range(max_steps + 1):
        if curve is None:
            yield Step((), Energies(0.0, 0.0, 0.0), COLLAPSED)
            return
        length, normals = curve_length(curve), normals_of(curve)
        reach = max(length / count, min(terrain.thickness / 4, 1.5))
        model = _image_and_length(force, curve, normals, tension, pace * reach)
        terms = [-enclosed(image_sums, curve[None])[0], tension * length, 0.0]
        if vote_sums is not None:
            terms[2] = max(full_vote - enclosed(vote_sums, curve[None])[0], 0)
        if pull is not None:
            # After a long way, another match to the mean may have become the best.
            search = travelled > curve_area(curve) / length
            travelled *= not search
            energy, prior_model = pull.linearise(curve, normals, stiffness, search)
            terms[2], model = terms[2] + stiffness * energy, prior_model.plus(model)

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
    field: np.ndarray, curve: np.ndarray, normals: np.ndarray, tension: float, step: float
) -> Quadratic:
    """The model of the image and smoothing terms, damped so that full force moves one ``step``."""
    edges = edges_of(curve)
    lengths = np.abs(edges).clip(1e-9)
    tangents = edges / lengths
    widths = np.maximum(np.abs(ahead(curve) - behind(curve)) / 2, lengths.mean() / 4)
    probes = np.concatenate([curve, curve - step / 2 * normals, curve + step / 2 * normals])
    force, inner, outer = values_at(field, probes).reshape(3, -1)
    turning = ((behind(tangents) - tangents) * normals.conj()).real
    return Quadratic(
        gradient=tension * turning - force * widths,
        diagonal=widths * np.maximum(1, inner - outer) / step
        + tension * (1 / lengths + behind(1 / lengths)),
        links=-tension / lengths,
    )
