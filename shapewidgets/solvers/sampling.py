"""Sampling every plausible segmentation of an image."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from numpy.typing import ArrayLike

from ..appearance.evidence import Evidence, gather_evidence
from ..appearance.model import Appearance
from ..core.checks import MAX_SAMPLES, as_count, as_generator, as_weight, check_choice
from ..core.progress import progress_bar
from ..priors.kernel.prior import KernelPrior
from ..results.samples import Samples
from .posterior.sampler import run_posterior

METHODS = ("posterior", "published")
_MAX_GAMMA = 100
_QUIET_SECONDS = 3


def sample(
    image: ArrayLike | Evidence,
    prior: KernelPrior,
    n_samples: int = 500,
    method: str = "posterior",
    appearance: Appearance | None = None,
    hidden: ArrayLike | None = None,
    rng: Any = 0,
    kernel_size: float | None = None,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
    gamma: int = 1,
    accept_on: str = "shape",
) -> Samples:
    """Draw segmentations of an image under a kernel shape prior.

    The object may be anywhere, and partly occluded. A run of more than a few seconds shows a
    progress bar.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
    prior : KernelPrior
    n_samples : int
    method : {"posterior", "published"}
        "posterior" draws from a stated model, so its probabilities and bounds can be trusted.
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

    Returns
    -------
    Samples

    References
    ----------
    Erdil, Yildirim, Tasdizen and Cetin, "MCMC Shape Sampling for Image Segmentation with
    Nonparametric Shape Priors", CVPR 2016.
    """
    stages = iter_sample(
        image, prior, n_samples, method, appearance, hidden, rng,
        kernel_size, image_weight, prior_weight, gamma, accept_on,
    )  # fmt: skip
    samples = next(stages)  # This may compile, which is not the run's own time.
    with progress_bar(total=n_samples, unit=" samples", delay=_QUIET_SECONDS) as bar:
        for samples in stages:
            if len(samples) < n_samples:  # The last step would only flash a full bar.
                bar.update(len(samples) - bar.n)
    return samples


def iter_sample(
    image: ArrayLike | Evidence,
    prior: KernelPrior,
    n_samples: int = 500,
    method: str = "posterior",
    appearance: Appearance | None = None,
    hidden: ArrayLike | None = None,
    rng: Any = 0,
    kernel_size: float | None = None,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
    gamma: int = 1,
    accept_on: str = "shape",
) -> Iterator[Samples]:
    """Yield ever more and better samples, in short steps. The last is what ``sample`` returns."""
    if not isinstance(prior, KernelPrior):
        raise ValueError(f"prior is a {type(prior).__name__}; give the result of KernelPrior.fit.")
    check_choice(method, "method", METHODS)
    check_choice(accept_on, "accept_on", ("shape", "full"))
    gamma = as_count(gamma, "gamma", _MAX_GAMMA)
    sized = prior if kernel_size is None else prior.with_kernel_size(kernel_size)
    shared: dict[str, Any] = {
        "n_samples": as_count(n_samples, "n_samples", MAX_SAMPLES),
        "image_weight": as_weight(image_weight, "image_weight"),
        "prior_weight": as_weight(prior_weight, "prior_weight"),
        "rng": as_generator(rng),
    }
    evidence = gather_evidence(image, appearance, hidden, prior)
    if method == "posterior":
        return run_posterior(evidence, sized, **shared)
    from .published.sampler import run_published

    return run_published(
        evidence, prior, kernel_size=kernel_size, gamma=gamma, accept_on=accept_on, **shared
    )
