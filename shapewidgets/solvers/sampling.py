"""Sampling every plausible segmentation of an image."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..appearance.evidence import Evidence
from ..appearance.gathering import Scorer
from ..core.checks import MAX_SAMPLES, as_count, as_generator, as_weight, check_choice
from ..core.progress import progress_bar
from ..priors.elastic.prior import ElasticPrior
from ..priors.kernel.prior import KernelPrior
from ..results.samples import Samples
from .perturbed import in_image_samples, sample_round
from .posterior.sampler import run_posterior
from .segmentation import segment
from .working import prepare, working_factor, working_prior

METHODS = ("posterior", "published")
_MAX_GAMMA = 100
_QUIET_SECONDS = 3


def sample(
    image: ArrayLike | Evidence,
    prior: ElasticPrior | KernelPrior | None = None,
    n_samples: int = 500,
    method: str = "posterior",
    appearance: Scorer | None = None,
    hidden: ArrayLike | None = None,
    rng: Any = 0,
    kernel_size: float | None = None,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
    gamma: int = 1,
    accept_on: str = "shape",
    *,
    inside: ArrayLike | None = None,
    outside: ArrayLike | None = None,
    smooth_weight: float = 1.0,
    placement_weight: float = 1.0,
) -> Samples:
    """Draw segmentations of an image under a shape prior, or with none.

    The object may be anywhere, and partly occluded. A run of more than a few seconds shows a
    progress bar.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
    prior : KernelPrior, ElasticPrior or None
    n_samples : int
    method : {"posterior", "published"}
        "posterior" draws from a stated model, which includes the appearance's own error.
        "published" is Algorithm 1 of Erdil et al., a heuristic whose bounds are too narrow.
    appearance : Appearance, optional
        What object and background look like. By default it is estimated from the image.
    hidden : (H, W) mask, optional
        Pixels that say nothing about the object. NaN pixels are hidden too.
    rng : int or numpy.random.Generator
        One seed gives one answer, whatever the number of threads.
    kernel_size : float, optional
        In pixels, in place of the prior's. Raising it lets shapes stray further from the examples.
    image_weight : float
        Raising it makes shapes follow the image more closely; at 0 the image is ignored.
    prior_weight : float
        Raising it holds outlines closer to the examples'.
    gamma : int
        For "published": the number of examples that pull on the shape at each step.
    accept_on : {"shape", "full"}
        For "published": the energy that decides whether a step is taken. The paper uses the
        shape energy alone for occluded objects.
    inside, outside : list of (row, column) points, or mask, optional
        Pixels that are surely in, or surely not in, the object. Every sample obeys them.
    smooth_weight, placement_weight : float
        With an elastic prior or none, as in `segment`.

    Returns
    -------
    Samples

    Notes
    -----
    With a kernel prior, sequential Monte Carlo draws the class, the pose, the outline and an
    occluder. With an elastic prior or none, the samples lie round the contour that `segment`
    finds. Either way, each then gets a draw of the error that a learnt appearance made on its
    held-out examples, which is a first-order approximation to solving again on a wrong map.

    Examples
    --------
    >>> import shapewidgets as sw
    >>> data = sw.datasets.aircraft(n=11)
    >>> samples = sw.sample(data.images[10], sw.KernelPrior.fit(data.masks[:10]), n_samples=50)
    >>> samples.masks.shape
    (50, 64, 64)

    References
    ----------
    Erdil, Yildirim, Tasdizen and Cetin, "MCMC Shape Sampling for Image Segmentation with
    Nonparametric Shape Priors", CVPR 2016.
    """
    stages = iter_sample(
        image, prior, n_samples, method, appearance, hidden, rng,
        kernel_size, image_weight, prior_weight, gamma, accept_on,
        inside=inside, outside=outside, smooth_weight=smooth_weight,
        placement_weight=placement_weight,
    )  # fmt: skip
    samples = next(stages)  # This may compile, which is not the run's own time.
    with progress_bar(total=n_samples, unit=" samples", delay=_QUIET_SECONDS) as bar:
        for samples in stages:
            if len(samples) < n_samples:  # The last step would only flash a full bar.
                bar.update(len(samples) - bar.n)
    return samples


def iter_sample(
    image: ArrayLike | Evidence,
    prior: ElasticPrior | KernelPrior | None = None,
    n_samples: int = 500,
    method: str = "posterior",
    appearance: Scorer | None = None,
    hidden: ArrayLike | None = None,
    rng: Any = 0,
    kernel_size: float | None = None,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
    gamma: int = 1,
    accept_on: str = "shape",
    *,
    inside: ArrayLike | None = None,
    outside: ArrayLike | None = None,
    smooth_weight: float = 1.0,
    placement_weight: float = 1.0,
) -> Iterator[Samples]:
    """Yield ever more and better samples, in short steps. The last is what ``sample`` returns."""
    check_choice(method, "method", METHODS)
    check_choice(accept_on, "accept_on", ("shape", "full"))
    gamma = as_count(gamma, "gamma", _MAX_GAMMA)
    count, generator = as_count(n_samples, "n_samples", MAX_SAMPLES), as_generator(rng)
    weights: dict[str, Any] = {
        "image_weight": as_weight(image_weight, "image_weight"),
        "prior_weight": as_weight(prior_weight, "prior_weight"),
    }
    if not isinstance(prior, KernelPrior):
        if method != "posterior" or kernel_size is not None:
            raise ValueError(
                'method="published" and kernel_size need a kernel prior; give the result of '
                "KernelPrior.fit."
            )
        weights |= {"smooth_weight": smooth_weight, "placement_weight": placement_weight}
        marks: dict[str, Any] = {"hidden": hidden, "inside": inside, "outside": outside}
        answer = segment(image, prior, appearance, **marks, **weights)
        smoother = working_prior(prior, answer.evidence) if prior_weight else None
        return sample_round(answer, smoother, count, generator)

    sized = prior if kernel_size is None else prior.with_kernel_size(kernel_size)
    evidence, _ = prepare(image, prior, appearance, hidden, inside, outside)
    # These samplers take each pixel's own log-odds, and allow for repeated evidence themselves.
    log_odds = evidence.log_ratio / np.float32(evidence.temperature)
    working = replace(evidence, image=log_odds, log_ratio=log_odds, temperature=1.0)
    weights |= {"n_samples": count, "rng": generator}
    if method == "posterior":
        stages = run_posterior(working, working_prior(sized, evidence), **weights)
        is_learnt = evidence.error.unit is not None and image_weight > 0
        return in_image_samples(stages, evidence, count, generator if is_learnt else None)
    from .published.sampler import run_published

    size = kernel_size and kernel_size * working_factor(prior, evidence)
    weights |= {"kernel_size": size, "gamma": gamma, "accept_on": accept_on}
    stages = run_published(working, working_prior(prior, evidence), **weights)
    return in_image_samples(stages, evidence, count, None)
