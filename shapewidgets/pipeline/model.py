"""Everything that is learnt from a set of examples, in one object."""

import warnings
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..appearance.evidence import Evidence
from ..appearance.fitting import FEATURES
from ..appearance.gathering import Scorer
from ..core.checks import Seed, check_choice
from ..core.steps import Progress, last, retold, with_bar, within
from ..datasets.dataset import Dataset
from ..geometry.masks import as_region
from ..geometry.resizing import resize_mask, zoomed
from ..objects.finder import ObjectFinder
from ..objects.sampling import sample_objects
from ..priors.elastic.prior import ElasticPrior
from ..priors.kernel.prior import KernelPrior
from ..results.measurements import MEASUREMENTS, measurement_errors
from ..results.objects import Objects
from ..results.samples import Samples
from ..results.segmentation import Segmentation
from ..solvers.sampling import iter_sample
from ..solvers.segmentation import segment
from .cases import Prior, learn_appearance
from .many import holds_many, iter_fit_many
from .reliability import Reliability, calibrate
from .selection import PRIORS, choose, fit_prior

_N_SAMPLES = 200
# A held-out IoU below this is poor. An example is suspect below this share of the median IoU.
_POOR = 0.5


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
        How far off the measurements of held-out examples were.
    distances : (n,) array or None
        d_bin of the held-out examples: what to expect on new images.
    finder : ObjectFinder or None
        What finds many objects in an image. None in a model of one object.
    tested : (n,) array or None
        The example that each of ``distances`` belongs to.
    reliability : Reliability or None
        How well the bounds and the confidence held on those examples. It shows itself as a plot.
    """

    prior: Prior = None
    appearance: Scorer | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    errors: np.ndarray | None = None
    distances: np.ndarray | None = None
    finder: ObjectFinder | None = None
    tested: np.ndarray | None = None
    reliability: Reliability | None = None

    def __post_init__(self) -> None:
        if not (
            isinstance(self.prior, ElasticPrior | KernelPrior | None)
            and (self.appearance is None or hasattr(self.appearance, "log_ratio"))
            and isinstance(self.settings, dict)
            and (self.errors is None or np.shape(self.errors)[1:] == (len(MEASUREMENTS),))
        ):
            raise ValueError("a Model takes a fitted prior, a fitted appearance and a dict.")

    @classmethod
    def fit(
        cls,
        examples: Dataset,
        prior: str = "auto",
        tune: bool = False,
        *,
        objects: str = "auto",
        features: str = "auto",
    ) -> "Model":
        """Learn a prior and an appearance, and measure their error on held-out examples.

        Parameters
        ----------
        examples : Dataset
            Three or more are needed for intervals and for tuning. Empty masks are passed over.
        prior : {"auto", "affine", "similarity", "kernel", "none"}
            "auto" is "kernel" for several classes. For shapes with holes or in pieces it is
            "kernel" or "none", and otherwise "affine" at one of three weights: whichever does
            best on held-out examples.
        tune : bool
            Whether to choose the settings as `tune` does.
        objects : {"auto", "one", "many"}
            Whether an image has one object, perhaps in pieces, or many. With many, a mask may be
            a label image, objects may be left out of it, and `apply` returns `Objects`.
        features : {"auto", "pretrained", "texture", "intensity"}
            As in `Appearance.fit`, for one object.

        Warns
        -----
        UserWarning
            If the held-out overlap is poor, or an example's mask seems to miss its object.

        Examples
        --------
        >>> import shapewidgets as sw
        >>> data = sw.datasets.sonar(n=7)
        >>> sw.Model.fit(data[:6]).apply(data.images[6]).confidence > 0.5
        True
        """
        model = with_bar(iter_fit(examples, prior, tune, objects, features))
        for problem in problems(model, with_objects(examples)):
            warnings.warn(problem, stacklevel=2)
        return model

    @property
    def sampling(self) -> bool:
        """Whether the model draws samples, as it does with a kernel prior."""
        return isinstance(self.prior, KernelPrior) and self.finder is None

    def apply(
        self,
        image: ArrayLike | Evidence,
        *,
        inside: ArrayLike | None = None,
        outside: ArrayLike | None = None,
    ) -> Segmentation | Samples | Objects:
        """The result for one image, which has a ``mask`` and a ``confidence``.

        ``inside`` and ``outside`` are (row, column) points or masks, as in `segment`.
        """
        if self.finder is not None:
            pixels = image.image if isinstance(image, Evidence) else image
            return self.finder.find(pixels, inside, outside)
        marks: dict[str, Any] = {"inside": inside, "outside": outside}
        if self.sampling:  # Unlike sample, this shows no progress bar, which a worker must not do.
            options = self.settings | marks
            return last(iter_sample(image, self.prior, appearance=self.appearance, **options))
        return segment(image, self.prior, self.appearance, **self.settings | marks)

    def sample(
        self,
        image: ArrayLike | Evidence,
        n_samples: int = _N_SAMPLES,
        *,
        inside: ArrayLike | None = None,
        outside: ArrayLike | None = None,
        rng: Seed = 0,
    ) -> Samples:
        """Plausible masks of one image, whatever the prior, with their confidence bounds."""
        if self.finder is not None:
            pixels = image.image if isinstance(image, Evidence) else image
            return sample_objects(self.finder.find(pixels, inside, outside), n_samples, rng)
        options = {k: v for k, v in self.settings.items() if k not in ("init", "max_steps")}
        options |= {"n_samples": n_samples, "rng": rng, "inside": inside, "outside": outside}
        return last(iter_sample(image, self.prior, appearance=self.appearance, **options))

    def __repr__(self) -> str:
        if self.finder is not None:
            return "<Model: many objects>"
        look = "no" if self.appearance is None else getattr(self.appearance, "features", "own")
        return f"<Model: {self.prior.name if self.prior else 'no'} prior, {look} appearance>"


@dataclass(frozen=True)
class Fitting:
    """A model on its way to being fitted, how far along it is, and a sentence about it.

    The last ``summary`` ends with the ``cautions``: why the model is not as good as it could be.
    """

    model: Model
    progress: float
    summary: str
    cautions: tuple[str, ...] = ()


def iter_fit(
    examples: Dataset,
    prior: str = "auto",
    tune: bool = False,
    objects: str = "auto",
    features: str = "auto",
) -> Generator[Fitting, None, Model]:
    """`Model.fit` in short steps. The last holds its result."""
    check_choice(prior, "prior", PRIORS)
    check_choice(features, "features", FEATURES)
    examples = with_objects(examples)
    if holds_many(examples, objects):
        work = _fit_many(examples, "similarity" if prior == "auto" else prior)
    else:
        work = _fit_one(examples, prior, tune, features)
    fitted = yield from retold(work, lambda step: Fitting(Model(), step.progress, step.summary))
    cautions = (*fitted.cautions, *problems(fitted.model, examples))
    yield Fitting(fitted.model, 1, " ".join([fitted.summary, *cautions]), cautions)
    return fitted.model


def _fit_one(
    examples: Dataset, prior: str, tune: bool, features: str
) -> Generator[Progress, None, Fitting]:
    masks = [
        as_region(mask, name=f"the mask of {name}")
        for name, mask in zip(_names(examples), examples.masks, strict=True)
    ]
    fitted = yield from within(learn_appearance(examples, features), 0, 0.7)
    # Shapes far larger than the working scale are learnt at that scale, which is much quicker.
    zoom = fitted.appearance.scale.zoom if fitted.appearance.scale.zoom < 0.5 else 1
    masks = [resize_mask(mask, zoomed(mask.shape, zoom)) for mask in masks]
    choice = yield from within(
        choose(Dataset(masks, masks, examples.labels), fitted, prior, tune), 0.7, 0.99
    )
    error, reliability = calibrate(fitted.appearance.error, choice.cases, choice.answers)
    pairs = zip(choice.answers, choice.cases, strict=True)
    errors = [measurement_errors(answer, case.truth) for answer, case in pairs if answer.any()]
    model = Model(
        choice.prior and choice.prior.scaled(1 / zoom),
        replace(fitted.appearance, error=error),
        choice.settings,
        np.reshape(errors, (-1, len(MEASUREMENTS))),
        choice.distances,
        tested=np.array([case.index for case in choice.cases], int),
        reliability=reliability,
    )
    if model.sampling:
        model.settings["n_samples"] = _N_SAMPLES
        if "kernel_size" in model.settings:
            model.settings["kernel_size"] /= zoom
    summary = "Three examples or more are needed to estimate the error."
    if choice.cases:
        overlap = f"Mean overlap on held-out examples: {1 - choice.distances.mean():.0%}."
        summary = f"{overlap} {choice.summary}".strip()
    return Fitting(model, 1, summary, (fitted.notice,) if fitted.notice else ())


def _fit_many(examples: Dataset, prior: str) -> Generator[Progress, None, Fitting]:
    for singly, step in iter_fit_many(examples):
        if step.finder is not None and step.overlaps is not None:
            parts = fit_prior(singly, prior), step.finder.appearance
            model = Model(*parts, distances=1 - step.overlaps, finder=step.finder)
            return Fitting(model, 1, step.summary)
        yield Progress(step.progress, step.summary)
    raise AssertionError("the last step of a fit holds its result")


def with_objects(examples: Dataset) -> Dataset:
    """The examples that a model learns from: those whose masks are not empty."""
    if not isinstance(examples, Dataset):
        raise ValueError("examples is not a Dataset; give one, as read_dataset returns.")
    shown = np.flatnonzero([np.any(mask) for mask in examples.masks])
    if not len(shown):
        raise ValueError("no example has an object in its mask; outline a few.")
    return examples[shown]


def suspects(model: Model, examples: Dataset) -> list[str]:
    """The names of a model's examples that may be wrong, worst first.

    Their masks miss what the other examples find in their images, or are unlike the others.
    """
    scores = np.zeros(0) if model.prior is None or model.finder else model.prior.outlier_scores
    odd = [index for index in np.argsort(-scores).tolist() if scores[index] > 2]
    return [_names(examples)[index] for index in dict.fromkeys(_missed(model) + odd)]


def problems(model: Model, examples: Dataset) -> list[str]:
    """A sentence for each sign that a model should not be trusted."""
    found = []
    if model.distances is not None and len(model.distances) and model.distances.mean() > 1 - _POOR:
        found.append(
            f"The model overlaps held-out examples by only {1 - model.distances.mean():.0%}, so "
            "expect poor results. Check that each mask marks the object, or add examples."
        )
    if missed := [_names(examples)[index] for index in _missed(model)]:
        found.append(
            f"The other examples find something else in {', '.join(missed)}; check "
            f"{'its mask' if len(missed) == 1 else 'their masks'}."
        )
    return found


def _missed(model: Model) -> list[int]:
    """The examples whose held-out overlap is far below the others', worst first."""
    if model.tested is None or model.distances is None or not len(model.tested):
        return []
    overlaps = 1 - model.distances
    order = np.argsort(overlaps, kind="stable")
    return model.tested[order[overlaps[order] < _POOR * np.median(overlaps)]].tolist()


def _names(examples: Dataset) -> list[str]:
    numbers = (f"image {index}" for index in range(len(examples)))
    return list(map(str, numbers if examples.names is None else examples.names))
