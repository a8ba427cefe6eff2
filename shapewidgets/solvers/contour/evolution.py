"""The active contour of Bryner and Srivastava: descent of λ₁ E_image + λ₂ E_smooth + λ₃ E_prior.

Each step moves every point along its normal, to the minimum of a damped quadratic model of the
energy. Being implicit in all three terms, it is stable at any weights.
"""

from collections.abc import Iterator

import numpy as np

from ...core.steps import COLLAPSED, CONVERGED, STEP_LIMIT, Energies, Step
from ...geometry.outlines import curve_area, curve_length, to_outline
from ...priors.elastic.curves import POINTS
from .energy import Energy
from .repair import repair
from .start import Setting

_PATIENCE = 6
_TOLERANCE = 4e-4
_LEAST_SHARE = 0.02  # A contour that settles on less of its blob than this has collapsed.
_NOTHING = Step((), Energies(0.0, 0.0, 0.0), COLLAPSED)


def evolve(
    setting: Setting, image_weight: float, smooth_weight: float, prior_weight: float, max_steps: int
) -> Iterator[Step]:
    """Yield the start, and then each contour of lower energy than any before, until it stops."""
    terrain, size = setting.terrain, setting.terrain.force.shape
    count = _point_count(setting)
    curve = None if setting.curve is None else repair(setting.curve, count, size)
    if curve is None:
        yield _NOTHING
        return
    # Only the ratios of the weights shape the flow; the largest sets its pace.
    prior_weight *= setting.prior is not None
    drive = max(image_weight, smooth_weight / 20, prior_weight / 100) or 1.0
    energy = Energy(setting, image_weight / drive, smooth_weight / drive, prior_weight / drive)
    state = best = energy.at(curve)
    shown, totals = 0, [best.terms.sum()]
    pace, travelled, last_move = 1.0, 0.0, np.zeros(count)

    def step(reason: str | None = None) -> Step:
        return Step((to_outline(best.curve),), Energies(*(best.terms * drive).tolist()), reason)

    # The search may cross a ridge, as when a loop is cut off, but only its progress is shown.
    while len(totals) <= _PATIENCE or totals[-1 - _PATIENCE] - totals[-1] > _TOLERANCE:
        if shown == max_steps:
            yield step(STEP_LIMIT)
            return
        length = curve_length(state.curve)
        move = energy.descent(state, pace * max(length / count, min(terrain.thickness / 4, 1.5)))
        pace = min(pace * 1.2, 1.0) if move @ last_move >= 0 else pace * 0.6
        travelled, last_move = travelled + np.abs(move).mean(), move
        curve = repair(state.curve + move * state.normals, count, size)
        if curve is None:
            break
        # After a long way, another match to the mean may have become the best.
        search = travelled > curve_area(curve) / length
        state, travelled = energy.at(curve, search), 0.0 if search else travelled
        if state.terms.sum() < totals[-1]:
            yield step()
            best, shown = state, shown + 1
        totals.append(best.terms.sum())

    # The prior alone can hold a start open, on an image that shows nothing.
    empty = image_weight > 0 and not terrain.blobs and best.terms[0] >= 0
    if curve is None or empty or curve_area(best.curve) < _LEAST_SHARE * terrain.area:
        yield from (step(), _NOTHING)
    else:
        yield step(CONVERGED)


def _point_count(setting: Setting) -> int:
    """Enough points for the object, however few the start has."""
    curve = setting.terrain.blobs[0] if setting.terrain.blobs else setting.curve
    length = 0 if curve is None else curve_length(curve)
    return POINTS * int(np.clip(round(length / (2 * POINTS)), 1, 4))
