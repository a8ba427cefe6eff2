"""The background work of `PriorExplorer`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..elastic.prior import ElasticPrior
from ..levelset.prior import KernelPrior
from . import prior_views
from .kernel_settings import with_patches
from .prior_views import Sheet
from .runner import Progress


@dataclass(frozen=True)
class Outcome:
    """The prior with the settings on show, and what to show of it."""

    prior: Any
    sheets: list[Sheet]
    strip: Sheet


def announced(steps: Iterator[Any]) -> Iterator[Any]:
    """A job, after a word on why it may be slow."""
    yield Progress("Drawing the prior (the first run compiles)…")
    yield from steps


def elastic_job(
    prior: Any, invariance: str, spaces: list[str], view: Callable[[ElasticPrior], Sheet]
) -> Iterator[Any]:
    """One view of an elastic prior, in each of some shape spaces."""
    if not isinstance(prior, ElasticPrior):
        raise ValueError(
            f"prior is a {type(prior).__name__}; give the result of ElasticPrior.fit or "
            "KernelPrior.fit."
        )
    sheets = []
    for space in spaces:
        sheets.append(view(prior.with_invariance(space)))
        yield None
    chosen = prior.with_invariance(invariance)
    yield Outcome(chosen, sheets, prior_views.example_strip(chosen))


def kernel_job(
    prior: KernelPrior, patches: Any, kernel_size: float | None, label: Any, rng: int
) -> Iterator[Any]:
    """The examples of a kernel prior, beside its random shapes."""
    prior = with_patches(prior, patches)
    if kernel_size is not None:
        prior = prior.with_kernel_size(kernel_size)
    sheets = [prior_views.aligned_masks(prior, label), prior_views.random_masks(prior, label, rng)]
    yield Outcome(prior, sheets, prior_views.class_strip(prior))
