"""Segmenting a whole folder or stack."""

import contextlib
import importlib
import numbers
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.progress import progress_bar
from ..datasets.dataset import Dataset
from ..geometry.masks import as_mask
from ..io.access import FilePath, as_path, listing
from ..io.cases import has_cases, list_case_images
from ..io.pictures import suffix_of
from ..io.units import PixelSize, as_pixel_size, converted
from ..results.objects import Object
from .exports import encode_batch
from .html import html_table
from .many import drawn_objects
from .model import Model
from .outcome import DRAWN, FAILED, Outcome, table_of
from .results import ResultsFolder
from .running import iter_outcomes
from .sources import as_text, name_sources, pixel_digest

_SHOWN_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Batch:
    """The outcomes of `segment_all`, in the images' order. Index it by position or by name.

    Attributes
    ----------
    outcomes : tuple of Outcome
        Each has ``name``, ``status``, ``mask``, ``contours`` and ``confidence``.
    resumed : int
        How many of them an earlier run had already finished.
    """

    outcomes: tuple[Outcome, ...]
    resumed: int = 0

    @property
    def table(self) -> list[dict[str, Any]]:
        """A row for each image, or for each of many objects, as ``pandas.DataFrame`` takes."""
        return table_of(self.outcomes)

    @property
    def failures(self) -> dict[str, str]:
        """``{name: reason}`` for the images that could not be segmented."""
        return {outcome.name: outcome.problem for outcome in self if outcome.status == FAILED}

    @property
    def summary(self) -> str:
        """How many images had each status."""
        counts = Counter(outcome.status for outcome in self)
        parts = ", ".join(f"{count} {status}" for status, count in counts.most_common())
        if counted := [len(outcome.objects) for outcome in self if outcome.objects is not None]:
            parts += f"; {sum(counted):,} object{'' if sum(counted) == 1 else 's'}"
        return f"{len(self)} image{'' if len(self) == 1 else 's'}: {parts or 'none'}"

    def export(self, folder: FilePath) -> None:
        """Write masks, outlines, ImageJ ROIs and the table to a folder, as ``out`` does."""
        if earlier := ResultsFolder(folder).write(self.outcomes):
            message = f"{folder} held results for other images; they are now in {earlier}."
            warnings.warn(message, stacklevel=2)

    def encode_as(self, path: Path) -> bytes:
        """The content of the one file that ``shapewidgets.export`` writes under this name."""
        return encode_batch(self.outcomes, suffix_of(path), path.name)

    def plot(self, ax: Any = None) -> Any:
        """Draw the area by frame with its interval, as ``plots.area_by_frame`` does."""
        return importlib.import_module("shapewidgets.plots").area_by_frame(self, ax)

    def __len__(self) -> int:
        return len(self.outcomes)

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.outcomes)

    def __getitem__(self, key: int | str) -> Outcome:
        return {o.name: o for o in self}[key] if isinstance(key, str) else self.outcomes[key]

    def __repr__(self) -> str:
        return f"<Batch of {self.summary}>"

    def _repr_html_(self) -> str:
        least = sorted(self, key=lambda outcome: outcome.confidence)[:_SHOWN_ROWS]
        rows = [[o.name, o.problem or o.status, f"{o.confidence:.2f}", area_text(o)] for o in least]
        header = ["Image", "Status", "Confidence", "Area (90% interval)"]
        return html_table(f"{self.summary}. Least confident first:", header, rows)


def area_text(outcome: Outcome | Object, size: PixelSize | None = None) -> str:
    """An area with its interval, if it has one, in pixels or in a size's unit."""
    if outcome.measurements is None:
        return ""
    areas = outcome.measurements[:, 0] * (size.height * size.width if size else 1)
    decimals = max(2 - int(np.floor(np.log10(areas[0]))), 0) if size and areas[0] else 0
    area, low, high = (f"{value:,.{decimals}f}" for value in areas)
    interval = "" if np.isnan(areas[1]) else f" ({low} to {high})"
    return f"{area}{interval} {size.symbol + '²' if size else 'px'}"


def _drawn_outcomes(examples: Dataset | Batch, model: Model) -> list[Outcome]:
    """The outcome that each example's own mask gives."""
    if isinstance(examples, Batch):
        return [outcome for outcome in examples if outcome.status == DRAWN]
    if not isinstance(examples, Dataset):
        raise ValueError("drawn is not a Dataset; give one, as read_dataset returns.")
    labels = [None] * len(examples) if examples.labels is None else examples.labels
    names = (
        [f"example {k}" for k in range(len(examples))]
        if examples.names is None
        else [as_text(str(name)) for name in examples.names]
    )
    if model.finder is not None:
        each = zip(names, examples.images, drawn_objects(examples, model.finder), strict=True)
        return [
            replace(Outcome.of(name, objects), status=DRAWN, digest=pixel_digest(image))
            for name, image, objects in each
        ]
    return [
        Outcome.drawn(name, as_mask(mask, name, allow_blank=True), label, pixel_digest(image))
        for name, (image, mask), label in zip(names, examples, labels, strict=True)
    ]


def _with_cases(images: Any) -> Any:
    """The images of a folder that has a subfolder for each case, named by their paths in it."""
    if not isinstance(images, str | os.PathLike) or not has_cases(folder := as_path(images)):
        return images
    return {path.relative_to(folder).as_posix(): path for path in list_case_images(folder)}


def _given_sizes(images: Any, names: list[str], pixel_size: Any, unit: str) -> dict[str, PixelSize]:
    """The pixel sizes that take the place of the files' own."""
    as_pixel_size(1, unit)
    if pixel_size is not None:
        return dict.fromkeys(names, as_pixel_size(pixel_size, unit))
    if not isinstance(images, Dataset) or images.pixel_sizes is None:
        return {}
    sizes = zip(names, images.pixel_sizes, strict=True)
    return {name: as_pixel_size(size, unit) for name, size in sizes if size is not None}


def calibrated(
    outcomes: list[Outcome], given: dict[str, PixelSize], unit: str
) -> tuple[Outcome, ...]:
    """The outcomes with their pixel sizes, all in the smallest unit among them and ``unit``."""
    sizes = [given.get(outcome.name, outcome.pixel_size) for outcome in outcomes]
    unit = "um" if unit != "mm" or any(size and size[2] == "um" for size in sizes) else "mm"
    return tuple(
        replace(outcome, pixel_size=size and tuple(converted(PixelSize(*size), unit)))
        for outcome, size in zip(outcomes, sizes, strict=True)
    )


def segment_all(
    images: Any,
    model: Model,
    out: FilePath | None = None,
    drawn: Dataset | Batch | None = None,
    n_jobs: int = -1,
    progress: bool = True,
    *,
    pixel_size: Any = None,
    unit: str = "mm",
) -> Batch:
    """Apply a model to many images, reading each only when its turn comes.

    An image that fails is named in a warning and in the result, and the rest still finish. The
    work runs on threads, and a long run on processes. Inside
    ``joblib.parallel_config(backend="dask")`` it runs on the cluster.

    Parameters
    ----------
    images : folder, stack, Dataset, or list or dict of paths or arrays
        Each frame of a stack, given as a file or by `read_stack`, is an image.
    model : Model
    out : str or path, optional
        A folder for the masks, outlines and table. With one, an interrupted run resumes, and
        only images whose content, model or settings have changed are done again. Results for
        other images that are already there move to its ``earlier`` folder.
    drawn : Dataset or Batch, optional
        Examples, such as those of `read_dataset`, or the drawn outcomes of a batch. An image with
        the same pixels as one keeps its mask, whatever its name, and is only measured. If it has
        many objects and only some are outlined, the others are found.
    n_jobs : int
        How many images to work on at once; -1 is one for each core.
    progress : bool
        Whether a long run shows a progress bar.
    pixel_size : float or (height, width), optional
        The size of a pixel, in place of what the files or the Dataset state. With a size, the
        table gains area_mm2, perimeter_mm and so on.
    unit : {"mm", "um"}
        The unit of ``pixel_size`` and of the table. Files calibrated in micrometres give "um".
    """
    if not isinstance(model, Model):
        raise ValueError(
            "model is not a Model; give Model.fit(examples) or Model(prior, appearance)."
        )
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs is {n_jobs!r}; give 1 or more, or -1 for one for each core.")
    sources = name_sources(_with_cases(images))
    sizes = _given_sizes(images, list(sources), pixel_size, unit)
    model.apply(np.zeros((32, 32)))  # Bad settings are one error, and not one for each image.
    folder = None if out is None else ResultsFolder(out)
    examples = [] if drawn is None else _drawn_outcomes(drawn, model)
    by_pixels = {example.digest: example for example in examples}
    by_both = {(example.name, example.digest): example for example in examples}
    finished, resumed = {}, 0
    try:
        run = iter_outcomes(sources, model, folder.records if folder else None, n_jobs, by_pixels)
        bar = progress_bar(total=len(sources), unit="image", delay=1, disable=not progress)
        with contextlib.closing(run), bar:
            for outcome, recorded in run:
                if outcome.frame is not None:  # A long stack's samples would fill the memory.
                    outcome = replace(outcome, samples=None)
                name, digest = outcome.name, outcome.digest
                example = by_both.get((name, digest), by_pixels.get(digest))
                finished[name] = example.placed_as(outcome) if example else outcome
                resumed += recorded and not example
                bar.update()
    finally:
        outcomes = [finished[name] for name in sources if name in finished]
        batch = Batch(calibrated(outcomes, sizes, unit), resumed)
        if folder is not None and finished:
            batch.export(folder.path)
    if others := [
        e.name for e in examples if e.name in finished and finished[e.name].status != DRAWN
    ]:
        warnings.warn(
            f"The drawn examples named {listing(others)} are of other images, and were not used.",
            stacklevel=2,
        )
    if failures := batch.failures:
        reasons = listing([f"{name} ({reason})" for name, reason in failures.items()])
        warnings.warn(f"Could not segment {reasons}", stacklevel=2)
    return batch
