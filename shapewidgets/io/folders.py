"""Data sets from folders of images, masks and classes."""

import warnings
from pathlib import Path

import numpy as np

from ..core.checks import MAX_EXAMPLES
from ..datasets.dataset import Dataset
from ..geometry.masks import as_region, rasterize
from .access import FilePath, as_path, listing
from .images import read_image
from .labels import describe_lookalikes, find_labels, read_labels
from .masks import read_mask
from .outlines import OUTLINE_SUFFIXES, read_outlines
from .pairing import LABELS_FILE, Pairing, describe_unpaired, list_images, list_masks, pair_files


def read_dataset(images_dir: FilePath, masks_dir: FilePath | None = None) -> Dataset:
    """Read the images of a folder that have masks.

    Files pair by name, whatever their case and format: ``a.PNG`` goes with ``a.tif``,
    ``a_mask.tif`` or the outline ``a.csv``. Hidden and system files are passed over, and a
    warning names whatever is unpaired. A ``labels.csv`` beside the masks, with the columns
    image and label, gives the classes.

    Parameters
    ----------
    images_dir : str or path
    masks_dir : str or path, optional
        By default the masks lie among the images, and are named like ``a_mask.png``.

    Returns
    -------
    Dataset
        In the natural order of the images' names.
    """
    dataset, pairing = read_examples(images_dir, masks_dir)
    notices = [describe_unpaired(pairing)]
    if dataset.labels is not None:
        notices.append(describe_lookalikes(dataset.labels))
    elif table := find_labels(next(iter(pairing.masks.values())).with_name(LABELS_FILE)):
        notices.append(f"{table.name} gives a class to none of these images, so there are none.")
    for notice in filter(None, notices):
        warnings.warn(notice, stacklevel=2)
    return dataset


def read_examples(images_dir: FilePath, masks_dir: FilePath | None) -> tuple[Dataset, Pairing]:
    """The data set of `read_dataset`, with the pairing in place of its warning."""
    masks_dir = as_path(images_dir if masks_dir is None else masks_dir)
    pairing = pair_files(list_images(images_dir), list_masks(masks_dir, images_dir))
    if not pairing.masks:
        raise ValueError(
            f"No image has a mask in {masks_dir}; name the mask of a.png like a_mask.png. "
            + describe_unpaired(pairing)
        )
    if len(pairing.masks) > MAX_EXAMPLES:
        raise ValueError(f"{masks_dir} is past the limit of {MAX_EXAMPLES:,} masks; use fewer.")
    labels = read_labels(masks_dir / LABELS_FILE, list(pairing.masks))
    images = [read_image(path) for path in pairing.masks]
    masks = [
        read_region(path, image.shape)
        for path, image in zip(pairing.masks.values(), images, strict=True)
    ]
    shown = [path for path, mask in zip(pairing.masks, masks, strict=True) if mask.any()]
    if labels and (missing := [path.name for path in shown if path not in labels]):
        raise ValueError(f"{LABELS_FILE} gives no label for {listing(missing)}; add a line each.")
    classes = [labels.get(path) for path in pairing.masks] if labels else None
    return Dataset(images, masks, classes, [path.name for path in pairing.masks]), pairing


def read_region(path: Path, size: tuple[int, ...]) -> np.ndarray:
    """The mask that a mask file or an outline file gives to an image of this size."""
    if path.suffix.lower() not in OUTLINE_SUFFIXES:
        return as_region(read_mask(path), size, path.name, allow_blank=True)
    outlines = read_outlines(path)
    mask, points = rasterize(outlines, size), np.concatenate([np.empty((0, 2)), *outlines])
    outside = (points < -1) | (points > size[:2])
    if not mask.any() or outside.any(axis=1).mean() > 0.5:
        raise ValueError(
            f"{path.name} has no outline that lies mostly inside its image of {size[0]} × "
            f"{size[1]}; give points in that image's pixels."
        )
    return mask
