"""The active contour of Bryner and Srivastava, with a fourth energy from the placed examples.

Each step moves every point along its normal, to the minimum of a damped quadratic model of the
energy. Being implicit in all the terms, it is stable at any weights.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.steps import COLLAPSED, CONVERGED, STEP_LIMIT, Energies, Step
from ...geometry.masks import outlines_of
from ...geometry.outlines import curve_area, curve_length, perimeter, to_outline
from ...priors.elastic.curves import POINTS
from ...priors.elastic.prior import ElasticPrior
from .energy import Energy, State, Weights
from .problem import Problem
from .repair import repair
from .start import first_curves

# It has converged when so many steps lower the energy by less than this share of the object's.
_PATIENCE, _TOLERANCE = 6, 4e-4
_LEAST_SHARE = 0.02  # A contour that settles on less of the object than this has collapsed.
_NOTHING = Step((), Energies(0.0, 0.0, 0.0), COLLAPSED)


def evolve(
    problem: Problem, prior: ElasticPrior | None, weights: Weights, max_steps: int
) -> Iterator[Step]:
    """Yield the start, and then each contour of lower energy than any before, until it stops.

    With an elastic prior the contour is one outline. Otherwise it may have holes and pieces.
    """
    image, smooth, shape, placement = weights
    # The examples are placed by the image and the prior together, so their pull needs both.
    placement *= 2 * image * shape / (image + shape or 1)
    # Only the ratios of the weights shape the flow; the largest sets its pace.
    drive = max(image, smooth / 20, shape / 100 * (prior is not None), placement / 2) or 1.0
    energy = Energy(problem, prior, Weights(*np.array([image, smooth, shape, placement]) / drive))
    curves = first_curves(
        problem, energy.force if image else problem.image_force, prior is not None
    )
    outlines = _surviving([_Outline(problem, energy, curve) for curve in curves])
    if not outlines:
        yield _NOTHING
        return
    best = [outline.state for outline in outlines]
    shown, totals = 0, [_terms(best).sum()]

    def step(reason: str | None = None) -> Step:
        contours = tuple(to_outline(state.curve[:: int(state.side)]) for state in best)
        return Step(contours, Energies(*(_terms(best) * drive).tolist()), reason)

    # The search may cross a ridge, as when a loop is cut off, but only its progress is shown.
    while len(totals) <= _PATIENCE or totals[-1 - _PATIENCE] - totals[-1] > _TOLERANCE:
        if shown == max_steps:
            yield step(STEP_LIMIT)
            return
        for outline in outlines:
            outline.advance()
        if not (outlines := _surviving(outlines)):
            break
        states = [outline.state for outline in outlines]
        if _terms(states).sum() < totals[-1]:
            yield step()
            best, shown = states, shown + 1
        totals.append(_terms(best).sum())

    # The prior alone can hold a start open, on an image that shows nothing.
    empty = image > 0 and problem.detection is None and _terms(best)[0] >= 0
    area = max(curve_area(state.curve) for state in best)
    if not outlines or empty or area < _LEAST_SHARE * problem.area:
        yield from (step(), _NOTHING)
    else:
        yield step(CONVERGED)


class _Outline:
    """One closed curve of the contour as it moves. It is no longer ``alive`` once it vanishes."""

    state: State

    def __init__(self, problem: Problem, energy: Energy, curve: np.ndarray) -> None:
        self._problem, self._energy = problem, energy
        self._side, length = -1 if curve_area(curve) < 0 else 1, curve_length(curve)
        if problem.start and problem.detection and self._side > 0:
            # A start needs points for the object that it will become.
            length = perimeter(outlines_of(problem.detection.region)[0])
        self._count = POINTS * int(np.clip(round(length / (2 * POINTS)), 1, 4))
        self._pace, self._travelled, self._last_move = 1.0, 0.0, np.zeros(self._count)
        self._settle(curve[:: self._side])

    def advance(self) -> None:
        """Take one step, which is shorter if the last two went opposite ways."""
        state = self.state
        spacing = curve_length(state.curve) / self._count
        reach = max(spacing, min(self._problem.thickness / 4, 1.5))
        move = self._energy.descent(state, self._pace * reach)
        self._pace = min(self._pace * 1.2, 1.0) if move @ self._last_move >= 0 else self._pace * 0.6
        self._travelled, self._last_move = self._travelled + np.abs(move).mean(), move
        self._settle(state.curve + move * state.normals)

    def _settle(self, moved: np.ndarray) -> None:
        curve = repair(moved, self._count, self._problem.image_force.shape)
        self.alive = curve is not None
        if curve is not None:
            # After a long way, another match to the prior's mean may have become the best.
            search = self._travelled > curve_area(curve) / curve_length(curve)
            self._travelled *= not search
            self.state = self._energy.at(curve, self._side, search)


def _surviving(outlines: Sequence[_Outline]) -> list[_Outline]:
    """The outlines that have not vanished, less any hole that is no longer in a piece."""
    from skimage.measure import points_in_poly

    alive = [outline for outline in outlines if outline.alive]
    pieces = [to_outline(each.state.curve) for each in alive if each.state.side > 0]

    def is_held(hole: State) -> bool:
        points = to_outline(hole.curve[::10])
        return any(points_in_poly(points, piece).mean() > 0.5 for piece in pieces)

    return [each for each in alive if each.state.side > 0 or is_held(each.state)]


def _terms(states: Sequence[State]) -> np.ndarray:
    return np.sum([state.terms for state in states], axis=0)
