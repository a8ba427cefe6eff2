"""A batch's outcomes as files that hold them all: stacks of masks, ROI sets, COCO and GeoJSON."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..io import exports
from ..io.annotations.coco import encode_coco
from ..io.annotations.geojson import encode_geojson
from ..io.formats.nifti import encode_nifti
from ..io.regions import Annotation, Region
from ..io.rois import encode_roi_set
from ..io.tables import encode_table
from .outcome import Outcome, table_of
from .sources import file_stems

BATCH_SUFFIXES = (".csv", ".zip", ".json", ".geojson", ".tif", ".tiff", ".nii.gz")


def encode_batch(outcomes: Sequence[Outcome], suffix: str, name: str) -> bytes:
    """The content of the file of this name and ending."""
    if suffix not in BATCH_SUFFIXES:
        raise ValueError(f"{name} cannot hold a batch; use {', '.join(BATCH_SUFFIXES)}.")
    if suffix == ".csv":
        return encode_table(table_of(outcomes))
    stems = file_stems([outcome.name for outcome in outcomes])
    regions = {outcome.name: regions_of(outcome, stems[outcome.name]) for outcome in outcomes}
    if suffix == ".zip":
        return encode_roi_set(region for each in regions.values() for region in each)
    if suffix == ".json":
        sizes = {outcome.name: size for outcome in outcomes if (size := _size(outcome))}
        return encode_coco((name, Annotation(regions[name], sizes[name])) for name in sizes)
    if suffix != ".geojson":
        return encode_masks(outcomes, suffix, name)
    if len({outcome.stack or outcome.name for outcome in outcomes}) > 1:
        raise ValueError(f"{name} can describe one image or one stack; export several as .json.")
    return encode_geojson(region for each in regions.values() for region in each)


def encode_masks(outcomes: Sequence[Outcome], suffix: str, name: str) -> bytes:
    """Masks as a stack. A frame's mask has the frame's place, and frames with none are blank."""
    from ..io.formats.tiff import encode_stack

    if not have_one_size(outcomes):
        raise ValueError(f"{name} needs masks of one size; export this batch to a folder.")
    first = next(outcome for outcome in outcomes if outcome.region is not None)
    is_stack = {outcome.stack for outcome in outcomes} == {first.stack or ""}
    pages = {o.frame or 0 if is_stack else k: o for k, o in enumerate(outcomes)}
    count, blank = max(pages) + 1, np.zeros_like(pixels_of(first))

    def masks(count: int) -> Iterator[np.ndarray]:
        for k in range(count):
            yield blank if k not in pages or pages[k].region is None else pixels_of(pages[k])

    if suffix != ".nii.gz":
        return encode_stack(masks(count), (count, *blank.shape), blank.dtype, first.pixel_size)
    if not is_stack or first.grid is None:
        raise ValueError(f"{name} needs the slices of one NIfTI volume; export others as .tif.")
    slices = masks(math.prod(first.grid[0][2:]))
    return encode_nifti(slices, first.grid, blank.dtype, first.pixel_size)


def have_one_size(outcomes: Sequence[Outcome]) -> bool:
    """Whether there are masks, and all have the same size."""
    return len(set(filter(None, map(_size, outcomes)))) == 1


def pixels_of(outcome: Outcome) -> np.ndarray:
    """An outcome's mask as it is written to files, or the label image of its many objects."""
    if outcome.objects is not None:
        return exports.as_numbers(outcome.objects.label_image)
    return outcome.mask * np.uint8(255)


def regions_of(outcome: Outcome, stem: str) -> list[Region]:
    """An outcome's objects, named after the stem of its files."""
    if outcome.objects is not None:
        regions = exports.regions_of(outcome.objects, stem)
        return [replace(region, frame=outcome.frame) for region in regions]
    label = None if outcome.label is None else str(outcome.label)
    return [Region(outcome.contours, label, (stem,), outcome.frame)] if outcome.contours else []


def _size(outcome: Outcome) -> tuple[int, int] | None:
    return None if outcome.region is None else outcome.region.image_shape
