"""``segment``: one boundary from an image, with or without a shape prior."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ..appearance.evidence import Evidence, gather_evidence, refocus
from ..appearance.model import Appearance
from ..core.checks import as_count, as_weight
from ..core.steps import Step, last
from ..geometry.starts import as_start
from ..priors.elastic.prior import ElasticPrior
from ..results.segmentation import Segmentation
from .contour.energy import Weights
from .contour.evolution import evolve
from .contour.problem import set_up

if TYPE_CHECKING:
    from ..priors.kernel.prior import KernelPrior

MAX_STEPS = 10_000


def segment(
    image: ArrayLike | Evidence,
    prior: ElasticPrior | KernelPrior | None = None,
    appearance: Appearance | None = None,
    init: ArrayLike | None = None,
    hidden: ArrayLike | None = None,
    image_weight: float = 1.0,
    smooth_weight: float = 1.0,
    prior_weight: float = 1.0,
    max_steps: int = 400,
    *,
    placement_weight: float = 1.0,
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
        Without one, object and background are estimated from this image.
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

    Returns
    -------
    Segmentation
        Its mask is empty, and ``found`` is False, if the image shows no object.
    """
    settings = image_weight, smooth_weight, prior_weight, max_steps
    steps = iter_segment(
        image, prior, appearance, init, hidden, *settings, placement_weight=placement_weight
    )
    return last(steps)


def iter_segment(
    image: ArrayLike | Evidence,
    prior: ElasticPrior | KernelPrior | None = None,
    appearance: Appearance | None = None,
    init: ArrayLike | None = None,
    hidden: ArrayLike | None = None,
    image_weight: float = 1.0,
    smooth_weight: float = 1.0,
    prior_weight: float = 1.0,
    max_steps: int = 400,
    *,
    placement_weight: float = 1.0,
) -> Iterator[Segmentation]:
    """Run `segment` a step at a time, and yield the result so far after each."""
    settings = (
        as_weight(image_weight, "image_weight"),
        as_weight(smooth_weight, "smooth_weight"),
        as_weight(prior_weight, "prior_weight"),
        as_count(max_steps, "max_steps", MAX_STEPS, least=0),
    )
    weights = Weights(*settings[:3], as_weight(placement_weight, "placement_weight"))
    evidence = gather_evidence(image, appearance, hidden, prior)
    start = None if init is None else as_start(init, evidence.log_ratio.shape)
    if start is not None:
        evidence = refocus(evidence, start.mask, prior)
    if prior is None or isinstance(prior, ElasticPrior):
        prior = prior if prior_weight else None
        steps = evolve(set_up(evidence, prior, start), prior, weights, settings[3])
    else:
        from .published.descent import descend

        steps = descend(evidence, prior, None if start is None else start.mask, *settings)
    history: tuple[Step, ...] = ()
    for step in steps:
        history += (step,)
        yield Segmentation(evidence.image, evidence.log_ratio, history)
