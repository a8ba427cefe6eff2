"""Everything that is learnt from a set of examples, in one object."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..appearance.evidence import Evidence
from ..appearance.model import Appearance
from ..core.checks import check_choice
from ..core.steps import last
from ..core.threads import parallel_map
from ..datasets.dataset import Dataset
from ..geometry.masks import as_region, largest_component
from ..geometry.overlap import region_distance
from ..objects.appearance import CrowdAppearance
from ..objects.finder import ObjectFinder
from ..priors.elastic.prior import ElasticPrior
from ..priors.kernel.prior import KernelPrior
from ..results.measurements import MEASUREMENTS, measurement_errors
from ..results.objects import Objects
from ..results.samples import Samples
from ..results.segmentation import Segmentation
from ..solvers.sampling import iter_sample
from ..solvers.segmentation import segment
from .cases import Case, Prior, held_out_cases
from .many import holds_many, iter_fit_many
from .tuning import search

PRIORS = ("auto", "affine", "similarity", "kernel", "none")

_N_SAMPLES = 200
# One outline is too little for examples that lose this share of their area to it.
_MOST_LOSS = 0.08


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A prior, an appearance and settings: what `segment_all` applies to each image.

    Make one with `Model.fit`, or from parts as ``Model(prior, appearance)``.

    Attributes
    ----------
    prior : ElasticPrior, KernelPrior or None
    appearance : Appearance or None
    settings : dict
        Keyword arguments for `sample` if the prior is a `KernelPrior`, or else for `segment`.
    errors : (n, 6) array or None
        How far off the measurements of held-out examples were. They give the intervals.
    distances : (n,) array or None
        d_bin of the held-out examples: what to expect on new images.
    finder : ObjectFinder or None
        What finds many objects in an image. None in a model of one object.
    """

    prior: Prior = None
    appearance: Appearance | CrowdAppearance | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    errors: np.ndarray | None = None
    distances: np.ndarray | None = None
    finder: ObjectFinder | None = None

    def __post_init__(self) -> None:
        if not (
            isinstance(self.prior, ElasticPrior | KernelPrior | None)
            and isinstance(self.appearance, Appearance | CrowdAppearance | None)
            and isinstance(self.settings, dict)
            and (self.errors is None or np.shape(self.errors)[1:] == (len(MEASUREMENTS),))
        ):
            raise ValueError("a Model takes a fitted prior, a fitted appearance and a dict.")

    @classmethod
    def fit(
        cls, examples: Dataset, prior: str = "auto", tune: bool = False, *, objects: str = "auto"
    ) -> "Model":
        """Learn a prior and an appearance, and measure their error on held-out examples.

        Parameters
        ----------
        examples : Dataset
            Three or more are needed for intervals and for tuning. Empty masks are passed over.
        prior : {"auto", "affine", "similarity", "kernel", "none"}
            "auto" is "kernel" for several classes or for shapes with holes or in pieces, and
            otherwise "affine".
        tune : bool
            Whether to choose the settings as `tune` does.
        objects : {"auto", "one", "many"}
            Whether an image has one object, perhaps in pieces, or many. With many, a mask may be
            a label image, objects may be left out of it, and `apply` returns `Objects`.
        """
        return last(iter_fit(examples, prior, tune, objects)).model

    @property
    def sampling(self) -> bool:
        """Whether the model draws samples, as it does with a kernel prior."""
        return isinstance(self.prior, KernelPrior) and self.finder is None

    def apply(self, image: ArrayLike | Evidence) -> Segmentation | Samples | Objects:
        """Segment or sample one image."""
        if self.finder is not None:
            return self.finder.find(image.image if isinstance(image, Evidence) else image)
        assert not isinstance(self.appearance, CrowdAppearance)
        if isinstance(self.prior, KernelPrior):
            # Unlike sample, this shows no progress bar, which a worker must not do.
            stages = iter_sample(image, self.prior, appearance=self.appearance, **self.settings)
            return last(stages)
        return segment(image, self.prior, self.appearance, **self.settings)

    def __repr__(self) -> str:
        if self.finder is not None:
            return "<Model: many objects>"
        kind = "kernel" if self.sampling else getattr(self.prior, "invariance", "no")
        look = "no" if self.appearance is None else self.appearance.features
        return f"<Model: {kind} prior, {look} appearance>"


@dataclass(frozen=True)
class Fitting:
    """A model on its way to being fitted, how far along it is, and a sentence about it."""

    model: Model
    progress: float
    summary: str


def iter_fit(
    examples: Dataset, prior: str = "auto", tune: bool = False, objects: str = "auto"
) -> Iterator[Fitting]:
    """`Model.fit` in short steps. The last holds its result."""
    check_choice(prior, "prior", PRIORS)
    examples = with_objects(examples)
    if holds_many(examples, objects):
        yield from _iter_fit_many(examples, "similarity" if prior == "auto" else prior)
        return
    shapes = _fit_prior(examples, prior)
    yield Fitting(Model(shapes), 0.1, "Learning the appearance…")
    appearance = Appearance.fit(list(examples.images), list(examples.masks))
    model = Model(shapes, appearance)
    yield Fitting(model, 0.2, "Holding out examples…")
    cases: list[Case] = []
    for fold in held_out_cases(examples, shapes, appearance):
        cases += fold
        yield Fitting(model, 0.2 + 0.02 * len(cases), "Holding out examples…")
    settings: dict[str, Any] = {"n_samples": _N_SAMPLES} if model.sampling else {}
    tuned = ""
    for tuning in search(cases, shapes, model.sampling) if tune else ():
        settings, tuned = settings | tuning.settings, tuning.summary
        yield Fitting(model, 0.3 + 0.6 * tuning.progress, tuned)
    found = parallel_map(lambda case: Model(case.prior, None, settings).apply(case.evidence), cases)
    pairs = [(result.mask, case.truth) for result, case in zip(found, cases, strict=True)]
    errors = [measurement_errors(mask, truth) for mask, truth in pairs if mask.any()]
    distances = np.array([region_distance(mask, truth) for mask, truth in pairs])
    table = np.reshape(errors, (-1, len(MEASUREMENTS)))
    summary = "Three examples or more are needed to estimate the error."
    if cases:
        summary = f"Mean overlap on held-out examples: {1 - distances.mean():.0%}. {tuned}"
    yield Fitting(Model(shapes, model.appearance, settings, table, distances), 1, summary.strip())


def _iter_fit_many(examples: Dataset, prior: str) -> Iterator[Fitting]:
    for singly, step in iter_fit_many(examples):
        model = Model()
        if step.finder is not None and step.overlaps is not None:
            parts = _fit_prior(singly, prior), step.finder.appearance
            model = Model(*parts, distances=1 - step.overlaps, finder=step.finder)
        yield Fitting(model, step.progress, step.summary)


def with_objects(examples: Dataset) -> Dataset:
    """The examples that a model learns from: those whose masks are not empty."""
    if not isinstance(examples, Dataset):
        raise ValueError("examples is not a Dataset; give one, as read_dataset returns.")
    shown = np.flatnonzero([np.any(mask) for mask in examples.masks])
    if not len(shown):
        raise ValueError("no example has an object in its mask; outline a few.")
    return examples[shown]


def suspects(model: Model, examples: Dataset) -> list[str]:
    """The names of a model's examples whose shapes are unlike the others, worst first."""
    scores = np.zeros(0) if model.prior is None or model.finder else model.prior.outlier_scores
    return [_names(examples)[index] for index in np.argsort(-scores) if scores[index] > 2]


def _names(examples: Dataset) -> list[str]:
    numbers = (f"image {index}" for index in range(len(examples)))
    return list(map(str, numbers if examples.names is None else examples.names))


def _fit_prior(examples: Dataset, kind: str) -> Prior:
    masks = [
        as_region(mask, name=f"the mask of {name}")
        for name, mask in zip(_names(examples), examples.masks, strict=True)
    ]
    if kind == "auto":
        several = examples.labels is not None and len(set(examples.labels)) > 1
        loss = np.mean([region_distance(mask, largest_component(mask)) for mask in masks])
        kind = "kernel" if several or loss > _MOST_LOSS else "affine"
    if kind == "kernel":
        return KernelPrior.fit(masks, examples.labels)
    return None if kind == "none" else ElasticPrior.fit(masks, kind)
