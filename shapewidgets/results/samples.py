"""The result of sampling: many plausible shapes, and what can be read from them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import MAX_SAMPLES, as_count, check_choice, check_levels
from ..core.display import Displayable
from ..core.labels import class_index, label_array
from ..geometry.masks import as_region, outlines_of
from ..geometry.overlap import expected_overlap
from ..geometry.stack import MaskStack


@dataclass(frozen=True)
class Diagnostics:
    """How well a sampler ran. A figure that a method cannot give is None.

    Attributes
    ----------
    acceptance : float
        The share of proposed moves that were taken.
    effective_size : float or None
        How many independent samples the run is worth, judged from how much independent
        runs differ. It is at most the number of samples.
    disagreement : float or None
        The total variation between the class probabilities of two independent halves of the
        run: 0 if they agree, 1 if they share nothing.
    outline_disagreement : float or None
        The summed difference between the marginals of those halves, over the object's area.
    """

    acceptance: float
    effective_size: float | None = None
    disagreement: float | None = None
    outline_disagreement: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Samples(Displayable):
    """Equally weighted segmentations of one image.

    Wherever a method takes a ``label``, None means the draw across classes, and a label
    means that class's own samples, which an unlikely class has too.

    Attributes
    ----------
    image : (H, W) or (H, W, 3) array
    method : str
        "posterior" or "published".
    classes : tuple
        The prior's labels.
    probabilities : (C,) array
        The probability of each class.
    n_samples : int
        The first ``n_samples`` of ``shapes`` are the draw across classes. The rest are spare
        samples of classes that the draw has few of.
    shapes : MaskStack
    shape_classes : int array
        For each of ``shapes``, the index of its class.
    shape_energies : array
        For each of ``shapes``, its energy; lower is better.
    traces : (C, iterations) array
        The mean energy of each class by iteration; NaN for a class that was never visited.
    frames : MaskStack
        The successive shapes of one chain.
    diagnostics : Diagnostics
    found : bool
        Whether the image shows an object at all. If not, ``mask`` is empty, and the samples
        say little more than the prior does.
    occluders : MaskStack or None
        For each of ``shapes``, the region that hides it, if the method infers one.
    misfit : float
        The probability that the object is like none of the examples. It is shared equally among
        the classes. 0 if the method does not ask.
    familiarity : float
        The probability that the image is of the same kind as the appearance's examples.
    answer : MaskStack or None
        The one mask that the samples were drawn round, if they allow for the map's error.
    """

    image: np.ndarray
    method: str
    classes: tuple[Any, ...]
    probabilities: np.ndarray
    n_samples: int
    shapes: MaskStack
    shape_classes: np.ndarray
    shape_energies: np.ndarray
    traces: np.ndarray
    frames: MaskStack
    diagnostics: Diagnostics
    found: bool = True
    occluders: MaskStack | None = None
    misfit: float = 0.0
    familiarity: float = 1.0
    answer: MaskStack | None = None

    def __post_init__(self) -> None:
        count = len(self.shapes)
        if not (
            0 < self.n_samples <= count == len(self.shape_classes) == len(self.shape_energies)
            and len(self.classes) == len(self.probabilities) == len(self.traces)
            and 0 <= self.shape_classes.min() <= self.shape_classes.max() < len(self.classes)
            and self.shapes.image_shape == self.image.shape[:2]
        ):
            raise ValueError(
                "the samples' shapes, classes and energies do not match; sample again."
            )

    def __len__(self) -> int:
        return self.n_samples

    def __repr__(self) -> str:
        verdict = "" if self.found else ", no object found"
        if self.found and not self.fits:
            verdict = ", no example fits"
        elif self.found and len(self.classes) > 1:
            verdict = f", most probably {self.label!r} at {self.probabilities.max():.0%}"
        return f"Samples({self.n_samples} by the {self.method} method{verdict})"

    @property
    def fits(self) -> bool:
        """Whether the object is more probably like some example than like none."""
        return self.misfit < 0.5

    @cached_property
    def masks(self) -> MaskStack:
        """The (n, H, W) samples, which are unpacked as they are used."""
        first = self.shapes.offsets[: self.n_samples + 1]
        return MaskStack(self.shapes.image_shape, self.shapes.runs[: first[-1]], first)

    @property
    def labels(self) -> np.ndarray:
        """The class of each sample."""
        return label_array(self.classes)[self.shape_classes[: self.n_samples]]

    @property
    def energies(self) -> np.ndarray:
        """The energy of each sample."""
        return self.shape_energies[: self.n_samples]

    @property
    def class_probabilities(self) -> dict[Any, float]:
        """``{label: probability}`` for every class."""
        return dict(zip(self.classes, self.probabilities.tolist(), strict=True))

    @property
    def class_counts(self) -> dict[Any, int]:
        """``{label: number of samples}`` for every class, as in the paper's Table 1."""
        counts = np.bincount(self.shape_classes[: self.n_samples], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    @property
    def energy_by_class(self) -> dict[Any, np.ndarray]:
        """``{label: mean energy by iteration}`` for the classes that were visited."""
        pairs = zip(self.classes, self.traces, strict=True)
        return {label: trace for label, trace in pairs if not np.isnan(trace).all()}

    @property
    def label(self) -> Any:
        """The most probable class."""
        return self.classes[self.probabilities.argmax()]

    @cached_property
    def mask(self) -> np.ndarray:
        """The single best answer: ``answer``, or what most samples of the top class hold."""
        if self.answer is not None:
            return self.answer[0]
        marginal = self.marginal(self.label)
        return (marginal > marginal.max() / 2) & self.found

    @cached_property
    def confidence(self) -> float:
        """The expected intersection over union of ``mask`` with the truth, from 0 to 1.

        A misfit, or an image of another kind, counts as no overlap.
        """
        return self.familiarity * (1 - self.misfit) * expected_overlap(self.masks, self.mask)

    def ranking(self, by: str = "probability") -> list[Any]:
        """The classes that have samples, best first by "probability" or by mean "energy"."""
        check_choice(by, "by", ("probability", "energy"))
        groups = np.unique(self.shape_classes)
        energy = [self.shape_energies[self.shape_classes == group].mean() for group in groups]
        keys = (energy, -self.probabilities[groups]) if by == "probability" else (energy,)
        return [self.classes[group] for group in groups[np.lexsort(keys)]]

    def indices(self, label: Hashable | None = None) -> np.ndarray:
        """Where a class's samples are in ``shapes``, lowest energy first."""
        chosen = np.arange(self.n_samples)
        if label is not None:
            chosen = np.flatnonzero(self.shape_classes == class_index(self.classes, label))
        return chosen[np.argsort(self.shape_energies[chosen], kind="stable")]

    def best(self, label: Hashable | None = None, n: int = 3) -> np.ndarray:
        """The masks of up to n samples with the lowest energies."""
        return self.shapes[self.indices(label)[: as_count(n, "n", MAX_SAMPLES)]]

    def marginal(self, label: Hashable | None = None) -> np.ndarray:
        """H: the share of the samples that hold each pixel."""
        return self._of(label).coverage()

    def bounds(
        self, label: Hashable | None = None, levels: Sequence[float] = (0.1, 0.9)
    ) -> dict[float, list[np.ndarray]]:
        """The marginal confidence bounds: ``{level: the (K, 2) outlines of H at that level}``."""
        marginal = self.marginal(label)
        return {level: outlines_of(marginal, level) for level in check_levels(levels)}

    def occlusion(self, label: Hashable | None = None) -> np.ndarray:
        """The probability that the occluder covers each pixel; 0 if the method infers none."""
        if self.occluders is None:
            return np.zeros(self.shapes.image_shape)
        return self.occluders.select(self.indices(label)).coverage()

    def areas(self, label: Hashable | None = None) -> np.ndarray:
        """The area of each sample, in pixels."""
        return self._of(label).sums()

    def area_interval(
        self, label: Hashable | None = None, level: float = 0.9
    ) -> tuple[float, float]:
        """The central interval that holds this share of the samples' areas."""
        if not 0 < level <= 1:
            raise ValueError(f"level is {level!r}; give a share between 0 and 1, such as 0.9.")
        areas = self.areas(label)
        if not len(areas):
            raise ValueError(f"class {label!r} has no samples; choose from {self.ranking()}.")
        low, high = np.quantile(areas, [(1 - level) / 2, (1 + level) / 2])
        return float(low), float(high)

    def precision_recall(
        self, truth: ArrayLike, label: Hashable | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's precision, and each one's recall, against a true mask or outline."""
        true = as_region(truth, self.shapes.image_shape, "truth", allow_blank=True)
        masks = self._of(label)
        shared = masks.sums(true)
        return shared / np.maximum(masks.sums(), 1), shared / max(true.sum(), 1)

    def _of(self, label: Hashable | None) -> MaskStack:
        return self.masks if label is None else self.shapes.select(np.sort(self.indices(label)))
