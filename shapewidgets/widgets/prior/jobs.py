"""The background work of `PriorExplorer`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...core.checks import as_count
from ...priors.elastic.prior import ElasticPrior
from ...priors.kernel.prior import KernelPrior
from ..common.kernel_settings import adjusted
from ..display.scene import Sheet
from . import views


@dataclass(frozen=True)
class Outcome:
    """The prior with the settings on show, and what to show of it."""

    prior: Any
    sheets: list[Sheet]
    strip: Sheet


@dataclass(frozen=True)
class View:
    """What is to be shown of an elastic prior."""

    name: str
    example: int | None
    coefficients: tuple[float, ...]
    rng: int
    ends: tuple[int, int]

    def of(self, prior: ElasticPrior) -> Sheet:
        """This view of a prior."""
        indices = self.example or 0, *self.ends
        for name, index in zip(("example", "first", "last"), indices, strict=True):
            as_count(index, name, len(prior.examples) - 1, least=0)
        if self.name == "aligned":
            return views.aligned(prior, self.example)
        if self.name == "modes":
            return views.modes(prior, self.coefficients)
        if self.name == "random":
            return views.random_outlines(prior, self.rng)
        return views.geodesic(prior, self.ends)


def elastic_job(prior: Any, invariance: str, spaces: list[str], view: View) -> Iterator[Any]:
    """One view of an elastic prior, in each of some shape spaces."""
    if not isinstance(prior, ElasticPrior):
        raise ValueError(
            f"prior is a {type(prior).__name__}; give the result of ElasticPrior.fit or "
            "KernelPrior.fit."
        )
    sheets = []
    for space in spaces:
        sheets.append(view.of(prior.with_invariance(space)))
        yield None
    chosen = prior.with_invariance(invariance)
    yield Outcome(chosen, sheets, views.example_strip(chosen))


def kernel_job(
    prior: KernelPrior, patches: Any, kernel_size: float | None, label: Any, rng: int
) -> Iterator[Any]:
    """The examples of a kernel prior, beside its random shapes."""
    prior = adjusted(prior, patches, kernel_size)
    sheets = [views.aligned_masks(prior, label), views.random_masks(prior, label, rng)]
    yield Outcome(prior, sheets, views.class_strip(prior))
