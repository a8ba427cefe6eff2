"""The point estimate of Kim, Çetin and Willsky: gradient descent with all the examples."""

from collections.abc import Iterator

import numpy as np

from ..appearance.evidence import Evidence
from ..core.steps import COLLAPSED, CONVERGED, STEP_LIMIT, Energies, Step
from ..geometry.masks import signed_distance
from ..geometry.outlines import perimeter
from .curvature import flatten, new_flow
from .forces import Band, attractor, class_terms
from .prior import KernelPrior
from .scene import Scene, set_scene

_KERNEL_SHARE = 0.5
_REACH = 2.0
# In cells, how far a force of 1 moves the outline in a step. Short steps come first.
_FIRST_STRIDE, _GROWTH, _LONGEST_STRIDE = 0.5, 1.25, 8.0
_SETTLED = 0.002  # The share of the area that may still change in the last step.


def descend(
    evidence: Evidence,
    prior: KernelPrior,
    start: np.ndarray | None,
    image_weight: float,
    smooth_weight: float,
    prior_weight: float,
    max_steps: int,
) -> Iterator[Step]:
    """Yield the start, and then the boundary after each step down the energy.

    Parameters
    ----------
    evidence : Evidence
    prior : KernelPrior
    start : (H, W) bool array or None
        By default, the Chan–Vese segmentation of the object that the examples fit best.
    image_weight, smooth_weight, prior_weight : float
        Each is 0 or more, and only their ratios matter.
    max_steps : int
    """
    scene = set_scene(evidence.log_ratio, prior, start)
    band = Band.of(scene)
    sigma = _KERNEL_SHARE * prior.kernel_size * scene.zoom
    spring = prior_weight / (_REACH * sigma)
    length_weight = smooth_weight * scene.length_weight
    largest_weight = max(image_weight, smooth_weight, prior_weight) or 1

    field = signed_distance(scene.start if start is None else _cells(scene, start))
    flow, stride, settled = new_flow(field.shape), _FIRST_STRIDE, False
    for count in range(max_steps + 1):
        inside = field < 0
        if not inside.any() or (image_weight > 0 and not scene.found):
            yield Step((), Energies(0.0, 0.0, 0.0), COLLAPSED)
            return
        contours = scene.window.outlines(field)
        length = sum(map(perimeter, contours)) / scene.window.block
        logs = band.log_kernels(band.level_set(inside), sigma)
        terms = class_terms(logs, scene)
        energies = Energies(
            image=-image_weight * float(scene.data[inside].sum()),
            smooth=length_weight * length,
            prior=-spring * length * sigma**2 * float(np.logaddexp.reduce(terms)) / len(logs),
        )
        reason = CONVERGED if settled else STEP_LIMIT if count == max_steps else None
        yield Step(contours, energies, reason)
        if reason:
            return

        outward = image_weight * scene.data - spring * _target(scene, band, logs, terms)
        inertia = largest_weight / stride
        field = flatten(inertia * signed_distance(inside) - outward, length_weight, 40, flow)
        changed = np.count_nonzero((field < 0) != inside)
        settled = stride == _LONGEST_STRIDE and changed <= _SETTLED * inside.sum()
        stride = min(stride * _GROWTH, _LONGEST_STRIDE)


def _cells(scene: Scene, mask: np.ndarray) -> np.ndarray:
    """The cells that a mask covers most, however small it is."""
    cover = scene.window.read(mask)
    return cover > cover.max() / 2


def _target(scene: Scene, band: Band, logs: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The mean of all the examples, each weighted by its share of the density."""
    sizes = np.diff(scene.firsts)
    within = logs - np.repeat(np.logaddexp.reduceat(logs, scene.firsts[:-1], axis=1), sizes, axis=1)
    weights = np.exp(within + np.repeat(terms - terms.max(), sizes))
    on_band = np.empty(len(band.cells), np.float32)
    attractor(band.examples, weights, band.blend, on_band)
    target = np.full(scene.data.shape, 6, np.float32)
    target.flat[band.cells] = on_band
    return target
