"""The cross-validation of Bryner and Srivastava, on any data set."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..appearance.gathering import gather_evidence
from ..appearance.model import Appearance
from ..core.checks import Seed, as_array, as_count, as_generator, as_weight
from ..core.progress import progress_bar
from ..core.tasks import run_tasks
from ..datasets.dataset import Dataset
from ..geometry.masks import as_region, largest_component
from ..geometry.overlap import region_distance
from ..pipeline.html import html_table
from ..priors.elastic.distance import elastic_distance
from ..priors.elastic.prior import ElasticPrior
from ..solvers.segmentation import segment

PRIORS = ("none", "similarity", "affine")
MEASURES = ("d_geod", "d_bin")


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """Distances from the truth with no prior, the similarity prior and the affine prior.

    ``table["affine"]`` is that prior's mean ``(d_geod, d_bin)`` at the first weights.

    Attributes
    ----------
    weights : (w, 3) array
        The image, smoothness and prior weights of each row of the table.
    tested : (splits, t) int array
        The test images of each split.
    distances : (splits, t, w, 3, 2) array
        d_geod and d_bin for each prior. Finding nothing scores the worst, π/2 and 1.
    """

    weights: np.ndarray
    tested: np.ndarray
    distances: np.ndarray

    @property
    def means(self) -> np.ndarray:
        """The (w, 3, 2) table: weights, priors, and d_geod beside d_bin."""
        return self.distances.mean(axis=(0, 1))

    def __getitem__(self, prior: str) -> tuple[float, float]:
        d_geod, d_bin = dict(zip(PRIORS, self.means[0].tolist(), strict=True))[prior]
        return d_geod, d_bin

    def __repr__(self) -> str:
        lines = [["weights", *PRIORS]]
        for label, row in zip(self._labels(), self.means, strict=True):
            lines.append([label, *(f"{d_geod:.2f}, {d_bin:.2f}" for d_geod, d_bin in row)])
        table = ("".join(cell.ljust(16) for cell in line).rstrip() for line in lines)
        return "\n".join([self._caption(), *table])

    def _repr_html_(self) -> str:
        header = ["λ₁, λ₂, λ₃", *(f"{prior} {measure}" for measure in MEASURES for prior in PRIORS)]
        rows, best = [], set()
        for i, (label, means) in enumerate(zip(self._labels(), self.means, strict=True)):
            rows.append([label, *(f"{value:.3f}" for value in means.T.ravel())])
            best |= {(i, 1 + 3 * k + int(means[:, k].argmin())) for k in range(2)}
        return html_table(self._caption(), header, rows, best)

    def _labels(self) -> list[str]:
        return [", ".join(f"{weight:g}" for weight in row) for row in self.weights]

    def _caption(self) -> str:
        splits, tests = self.tested.shape
        return f"Mean d_geod and d_bin over {splits} × {tests} test images; lower is better."


def cross_validate(
    data: Dataset,
    n_train: int = 10,
    splits: int = 3,
    weights: Sequence[Sequence[float]] = ((1, 1, 1),),
    features: str = "texture",
    rng: Seed = 0,
    progress: bool = True,
) -> CrossValidation:
    """Learn from a few random images, segment all the others, and repeat.

    The truth is each mask's largest piece, with its holes filled.

    Parameters
    ----------
    data : Dataset
    n_train : int
        How many images the priors and the appearance are learnt from.
    splits : int
    weights : sequence of (image_weight, smooth_weight, prior_weight)
        One for each row of the table.
    features : {"texture", "intensity"}
        The kind of appearance; "intensity" is the paper's.
    rng : int or Generator
    progress : bool
        Whether a long run shows a progress bar.
    """
    if not isinstance(data, Dataset) or len(data) < 3:
        raise ValueError("cross-validation needs a Dataset of three images or more.")
    n_train = as_count(n_train, f"n_train, for {len(data)} images,", len(data) - 1, least=2)
    given = as_array(weights, "weights")
    if given.ndim not in (1, 2) or given.shape[-1] != 3:
        raise ValueError("weights must be rows of (image_weight, smooth_weight, prior_weight).")
    rows = np.reshape([as_weight(weight, "a weight") for weight in given.flat], (-1, 3))
    generator = as_generator(rng)
    orders = [generator.permutation(len(data)) for _ in range(as_count(splits, "splits", 1000))]
    tested = np.sort(np.array(orders)[:, n_train:])
    distances = np.empty((*tested.shape, len(rows), len(PRIORS), len(MEASURES)))
    total = len(orders) + tested.size
    with progress_bar(total=total, unit="step", delay=5, disable=not progress) as bar:
        learnt = []
        for order in orders:
            learnt.append(_learn(data[order[:n_train]], features))
            bar.update()
        tasks = (
            (place, f"mask {index}", *data[int(index)], *learnt[place[0]], rows)
            for place, index in np.ndenumerate(tested)
        )
        with contextlib.closing(run_tasks(_score, tasks, tested.size)) as results:
            for place, scores in results:
                distances[place] = scores
                bar.update()
    return CrossValidation(rows, tested, distances)


def _learn(train: Dataset, features: str) -> tuple[Appearance, list[Any]]:
    images, masks = zip(*train, strict=True)
    priors = [None, *(ElasticPrior.fit(masks, name) for name in PRIORS[1:])]
    return Appearance.fit(images, masks, features), priors


def _score(
    place: tuple[int, ...],
    name: str,
    image: np.ndarray,
    mask: np.ndarray,
    appearance: Appearance,
    priors: list[Any],
    weights: np.ndarray,
) -> tuple[tuple[int, ...], np.ndarray]:
    """A test image's place in the table, and its distances by weights and by prior."""
    evidence = gather_evidence(image, appearance)
    truth = largest_component(as_region(mask, evidence.hidden.shape, name))
    scores = []
    for row in weights.tolist():
        for prior in priors:
            result = segment(evidence, prior, None, None, None, *row)
            if result.mask.any():
                d_geod = elastic_distance(result.contours[0], truth)
                scores.append((d_geod, region_distance(result.mask, truth)))
            else:
                scores.append((np.pi / 2, 1.0))
    return place, np.reshape(scores, (len(weights), len(priors), len(MEASURES)))
