"""Trial cases made from training examples, each solved by a prior that has not seen it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import ndimage

from ..appearance.evidence import Evidence, gather_evidence
from ..appearance.model import Appearance
from ..core.labels import as_labels, classes_of
from ..core.threads import parallel_map
from ..datasets.dataset import Dataset
from ..geometry.masks import as_region, bounding_box, largest_component
from ..priors.elastic.prior import ElasticPrior
from ..priors.kernel.prior import KernelPrior
from ..solvers.segmentation import segment

Prior: TypeAlias = ElasticPrior | KernelPrior | None

FEWEST_EXAMPLES = 3
_MOST_CASES = 12
_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Case:
    """An image's evidence, a prior learnt without it, and the answer."""

    evidence: Evidence
    prior: Prior
    truth: np.ndarray
    simulated: bool = False


def held_out_cases(
    examples: Dataset, prior: Prior, appearance: Appearance | None
) -> Iterator[list[Case]]:
    """Up to a dozen cases, a fold at a time, with the prior and the appearance fitted again."""
    several = isinstance(prior, KernelPrior) and len(prior.classes) > 1
    labels = as_labels(examples.labels if several else None, len(examples))
    for held, kept in _folds(labels):
        images, masks = zip(*examples[kept], strict=True)
        others = _refit(prior, masks, [labels[k] for k in kept])
        look = appearance and Appearance.fit(images, masks, appearance.features)

        def case(index: int, others: Prior = others, look: Any = look) -> Case:
            image, mask = examples[int(index)]
            evidence = gather_evidence(image, look, prior=others)
            return Case(evidence, others, _truth(prior, as_region(mask, evidence.hidden.shape)))

        yield parallel_map(case, held)


def planted_cases(prior: ElasticPrior | KernelPrior, evidence: Evidence) -> Iterator[list[Case]]:
    """Cases for a prior whose training images are not at hand.

    Each of its shapes is planted in a log-ratio map that has the contrast of a given image's,
    and that image's own noise, shifted. There are none if the image shows no object.
    """
    inside = segment(evidence, prior).mask
    if not inside.any() or inside.all():
        return
    near = ndimage.maximum_filter(inside, 2 * int(np.sqrt(inside.sum()) / 2) + 3)
    regions = evidence.log_ratio[near & ~inside], evidence.log_ratio[inside]
    means = np.array([region.mean() for region in regions])
    noise = (evidence.log_ratio - means[inside.astype(int)])[bounding_box(near)]
    labels = getattr(prior, "labels", (0,) * len(prior.examples))
    rng = np.random.default_rng(0)
    for held, kept in _folds(labels):
        others = _refit(prior, [prior.examples[k] for k in kept], [labels[k] for k in kept])
        cases = []
        for index in held:
            shape = _truth(prior, as_region(prior.examples[index], allow_blank=True))
            truth = np.pad(shape, max(shape.shape) // 3 + 2)
            shifted = np.roll(noise, rng.integers(noise.shape), (0, 1))
            rows, columns = truth.shape
            field = np.pad(shifted, ((0, rows), (0, columns)), "symmetric")[:rows, :columns]
            field = (field + means[truth.astype(int)]).astype(np.float32)
            planted = Evidence(field, field, np.zeros_like(truth))
            cases.append(Case(planted, others, truth, simulated=True))
        yield cases


def _folds(labels: Sequence[Any]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Held and kept indices, even across classes. Plentiful examples need only one fold."""
    count = len(labels)
    if count < FEWEST_EXAMPLES:
        return
    order = np.argsort(classes_of(labels)[1], kind="stable")
    tried = order[np.unique(np.linspace(0, count - 1, _MOST_CASES).round().astype(int))]
    folds = 1 if count >= _FOLDS * _MOST_CASES else _FOLDS
    for fold in range(folds):
        yield tried[fold::folds], np.setdiff1d(order, tried[fold::folds])


def _refit(prior: Prior, shapes: Any, labels: Sequence[Any]) -> Prior:
    """A prior of the same kind and options, learnt from other shapes."""
    if isinstance(prior, KernelPrior):
        return prior.refit(shapes, labels)
    return None if prior is None else ElasticPrior.fit(shapes, prior.invariance)


def _truth(prior: Prior, mask: np.ndarray) -> np.ndarray:
    return largest_component(mask) if isinstance(prior, ElasticPrior) else mask
