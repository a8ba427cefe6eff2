"""Trial cases made from training examples, each solved by a prior that has not seen it."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import ndimage

from ..appearance.evidence import Evidence
from ..appearance.examples import chosen_examples
from ..appearance.fitting import Fitted, fit_appearance
from ..appearance.gathering import Scorer, gather_evidence
from ..appearance.model import Appearance
from ..core.labels import as_labels, classes_of
from ..core.steps import Progress, evenly
from ..datasets.dataset import Dataset
from ..geometry.masks import as_region, bounding_box
from ..geometry.resizing import resize_mask, zoomed
from ..priors.elastic.prior import ElasticPrior
from ..priors.kernel.prior import KernelPrior
from ..solvers.segmentation import segment

Prior: TypeAlias = ElasticPrior | KernelPrior | None

FEWEST_EXAMPLES = 3
_MOST_CASES = 12
_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Case:
    """An image's evidence, a prior learnt without it, the answer, and the example and its fold."""

    evidence: Evidence
    prior: Prior
    truth: np.ndarray
    index: int = 0
    fold: int = 0
    simulated: bool = False


def held_out_cases(
    examples: Dataset, prior: Prior, appearance: Scorer | None
) -> Generator[Progress, None, list[Case]]:
    """Cases from the examples, with the prior and any `Appearance` fitted again without each."""
    order = class_order(examples)
    if isinstance(appearance, Appearance):
        fitted = yield from learn_appearance(examples, appearance.features)
        return cases_of(examples, prior, fitted)
    chosen, cases = order[evenly(len(order), _MOST_CASES)], []
    for fold in range(_FOLDS if len(examples) >= FEWEST_EXAMPLES else 0):
        yield Progress(fold / _FOLDS, "Holding out examples…")
        others = _without(prior, examples, chosen[fold::_FOLDS])
        for index in chosen[fold::_FOLDS].tolist():
            evidence = gather_evidence(examples.images[index], appearance, prior=others)
            truth = as_region(examples.masks[index], evidence.size)
            cases.append(Case(evidence, others, truth, index, fold))
    return cases


def learn_appearance(examples: Dataset, features: str) -> Generator[Progress, None, Fitted]:
    """Fit an appearance to examples in `class_order`, so that each fold has every class."""
    ordered = examples[class_order(examples)]
    return fit_appearance(Appearance, ordered.images, ordered.masks, features)


def cases_of(
    examples: Dataset, prior: Prior, fitted: Fitted, most: int = _MOST_CASES
) -> list[Case]:
    """Up to ``most`` cases from what `learn_appearance` held out. It takes three examples.

    Only the masks of ``examples`` are used, and they are in the prior's pixels.
    """
    if len(examples) < FEWEST_EXAMPLES:
        return []
    indices, cases = class_order(examples)[chosen_examples(len(examples))], []
    tried = evenly(len(indices), most)
    for fold, members in enumerate(fitted.folds):
        if len(held := np.intersect1d(members, tried)):
            others = _without(prior, examples, indices[held])
            cases += [
                Case(fitted.held_out[k], others, fitted.masks[k], int(indices[k]), fold)
                for k in held
            ]
    return sorted(cases, key=lambda case: case.index)


def class_order(examples: Dataset) -> np.ndarray:
    """The examples' indices, one class after another."""
    return np.argsort(classes_of(as_labels(examples.labels, len(examples)))[1], kind="stable")


def planted_cases(prior: ElasticPrior | KernelPrior, evidence: Evidence) -> list[Case]:
    """Cases for a prior whose training images are not at hand.

    Each of its shapes is planted in a log-ratio map that has the contrast of a given image's,
    and that image's own noise, shifted. There are none if the image shows no object.
    """
    inside = segment(evidence, prior).working_mask
    if not inside.any() or inside.all():
        return []
    near = ndimage.maximum_filter(inside, 2 * int(np.sqrt(inside.sum()) / 2) + 3)
    regions = evidence.log_ratio[near & ~inside], evidence.log_ratio[inside]
    means = np.array([region.mean() for region in regions])
    noise = (evidence.log_ratio - means[inside.astype(int)])[bounding_box(near)]
    shapes = [prior.represent(as_region(shape, allow_blank=True)) for shape in prior.examples]
    examples, cases = Dataset(shapes, shapes, prior.labels), []
    chosen, rng = class_order(examples)[evenly(len(shapes), _MOST_CASES)], np.random.default_rng(0)
    for fold in range(_FOLDS if len(shapes) >= FEWEST_EXAMPLES else 0):
        others = _without(prior, examples, chosen[fold::_FOLDS])
        for index in chosen[fold::_FOLDS].tolist():
            shape = resize_mask(shapes[index], zoomed(shapes[index].shape, evidence.zoom))
            truth = np.pad(shape, max(shape.shape) // 3 + 2)
            shifted = np.roll(noise, rng.integers(noise.shape), (0, 1))
            rows, columns = truth.shape
            field = np.pad(shifted, ((0, rows), (0, columns)), "symmetric")[:rows, :columns]
            field = (field + means[truth.astype(int)]).astype(np.float32)
            planted = Evidence(field, field, np.zeros_like(truth))
            cases.append(Case(planted, others, truth, index, fold, simulated=True))
    return cases


def _without(prior: Prior, examples: Dataset, held: np.ndarray) -> Prior:
    """A prior of the same kind and options, learnt from the other examples."""
    if prior is None:
        return None
    kept = examples[np.setdiff1d(np.arange(len(examples)), held)]
    return prior.refit(list(kept.masks), kept.labels if len(prior.classes) > 1 else None)
