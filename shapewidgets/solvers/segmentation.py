"""``segment``: one boundary from an image, with or without a shape prior."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ..appearance.evidence import Evidence
from ..appearance.gathering import Scorer
from ..core.checks import as_count, as_weight
from ..core.steps import Step, last
from ..priors.elastic.prior import ElasticPrior
from ..results.segmentation import Segmentation
from .contour.energy import Weights
from .contour.evolution import evolve
from .contour.problem import set_up
from .working import in_image, obeying, prepare, working_prior

if TYPE_CHECKING:
    from ..priors.kernel.prior import KernelPrior

MAX_STEPS = 10_000


def segment(
    image: ArrayLike | Evidence,
    prior: ElasticPrior | KernelPrior | None = None,
    appearance: Scorer | None = None,
    init: ArrayLike | None = None,
    hidden: ArrayLike | None = None,
    image_weight: float = 1.0,
    smooth_weight: float = 1.0,
    prior_weight: float = 1.0,
    max_steps: int = 400,
    *,
    placement_weight: float = 1.0,
    inside: ArrayLike | None = None,
    outside: ArrayLike | None = None,
) -> Segmentation:
    """Find one object's boundary, by descent of λ₁ E_image + λ₂ E_smooth + λ₃ E_prior.

    The terms are scaled to the object, so weights of 1 suit any image size and bit depth, and
    only their ratios matter. Any of them may be 0.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
    prior : ElasticPrior, KernelPrior or None
        An elastic prior gives the active contour of Bryner and Srivastava, and a kernel prior the
        point estimate of Kim et al.
    appearance : Appearance, optional
        Or any object with a ``log_ratio(image)`` method. Without one, object and background are
        estimated from this image.
    init : (row, column) point, (K, 2) outline or mask, optional
        Where to start. By default, wherever the evidence and the prior agree best.
    hidden : mask, optional
        Pixels that say nothing about the object. NaN pixels always count as hidden.
    image_weight : float
        λ₁. Raise it to follow the evidence more closely.
    smooth_weight : float
        λ₂. Raise it for a shorter, rounder boundary.
    prior_weight : float
        λ₃. Raise it for a boundary more like the examples.
    max_steps : int
    placement_weight : float
        Multiplies the pull of an elastic prior's examples, placed on the image, which hold the
        object's size and fill in a missing part. 0 leaves the paper's three energies.
    inside, outside : list of (row, column) points, or mask, optional
        Pixels that are surely in, or surely not in, the object. The result obeys them, and each
        also corrects the pixels round it.

    Returns
    -------
    Segmentation
        Its mask is empty, and ``found`` is False, if the image shows no object.

    Notes
    -----
    E_image is minus the sum of log f/g inside the contour, E_smooth is its length, and E_prior is
    the elastic distance from the examples' mean, in their covariance. The paper is given a start
    and has no placement energy; here the object is detected first.

    Examples
    --------
    >>> import shapewidgets as sw
    >>> data = sw.datasets.sonar(n=7)
    >>> prior = sw.ElasticPrior.fit(data.masks[:6])
    >>> appearance = sw.Appearance.fit(data.images[:6], data.masks[:6])
    >>> sw.segment(data.images[6], prior, appearance).found
    True
    """
    settings = image_weight, smooth_weight, prior_weight, max_steps
    steps = iter_segment(
        image,
        prior,
        appearance,
        init,
        hidden,
        *settings,
        placement_weight=placement_weight,
        inside=inside,
        outside=outside,
    )
    return last(steps)


def iter_segment(
    image: ArrayLike | Evidence,
    prior: ElasticPrior | KernelPrior | None = None,
    appearance: Scorer | None = None,
    init: ArrayLike | None = None,
    hidden: ArrayLike | None = None,
    image_weight: float = 1.0,
    smooth_weight: float = 1.0,
    prior_weight: float = 1.0,
    max_steps: int = 400,
    *,
    placement_weight: float = 1.0,
    inside: ArrayLike | None = None,
    outside: ArrayLike | None = None,
) -> Iterator[Segmentation]:
    """Run `segment` a step at a time, and yield the result so far after each."""
    settings = (
        as_weight(image_weight, "image_weight"),
        as_weight(smooth_weight, "smooth_weight"),
        as_weight(prior_weight, "prior_weight"),
        as_count(max_steps, "max_steps", MAX_STEPS, least=0),
    )
    weights = Weights(*settings[:3], as_weight(placement_weight, "placement_weight"))
    evidence, start = prepare(image, prior, appearance, hidden, inside, outside, init)
    prior = working_prior(prior, evidence)
    if prior is None or isinstance(prior, ElasticPrior):
        prior = prior if prior_weight else None
        steps = evolve(set_up(evidence, prior, start), prior, weights, settings[3])
    else:
        from .published.descent import descend

        steps = descend(evidence, prior, None if start is None else start.mask, *settings)
    history: tuple[Step, ...] = ()
    for step in steps:
        place = obeying if step.stop_reason else in_image
        history += (replace(step, contours=place(step.contours, evidence)),)
        yield Segmentation(evidence, history)
