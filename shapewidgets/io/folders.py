"""Folders of images, paired by name with their masks and classes."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.checks import MAX_EXAMPLES
from ..datasets.dataset import Dataset
from ..geometry.masks import as_region, rasterize
from .access import FilePath, as_path, listing
from .images import read_image
from .masks import read_mask
from .outlines import OUTLINE_SUFFIXES, read_outlines
from .pictures import is_chip, is_picture
from .tables import read_text, split_rows, unguarded

LABELS_FILE = "labels.csv"

_MASK_WORDS = "masks?|segmentation|seg|gt|truth|labels?|outlines?|contours?|roi"
_MASK_MARK = re.compile(rf"[\W_]({_MASK_WORDS})$|^(mask|gt)([\W_]|(?=\d))|(?<=\d)mask$")
_IMAGE_MARK = re.compile(r"[\W_](image|img)$|^(image|img)([\W_]|(?=\d))")


@dataclass(frozen=True)
class Pairing:
    """The mask file of each image that has one, and the files left over."""

    masks: dict[Path, Path]
    lone_images: list[Path]
    lone_masks: list[Path]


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
    if notice := describe_unpaired(pairing):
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
    is_outline = path.suffix.lower() in OUTLINE_SUFFIXES
    mask = rasterize(read_outlines(path), size) if is_outline else read_mask(path)
    if is_outline and not mask.any():
        raise ValueError(f"{path.name} has no outline inside its image; give points in pixels.")
    return as_region(mask, size, path.name, allow_blank=True)


def list_images(folder: FilePath) -> list[Path]:
    """A folder's images in natural order, without any masks of them that lie there too."""
    files = _visible_files(folder)
    pictures = [path for path in files if is_picture(path)]
    if not pictures:
        inner = [path.name for path in files if path.is_dir()]
        remedy = f"one of its folders: {listing(inner)}" if inner else "the folder that holds them"
        raise ValueError(f"{folder} holds no images; give {remedy}.")
    plain = {key for path in pictures if not _is_marked(path) for key in _image_keys(path)}
    return [path for path in pictures if not (_is_marked(path) and _mask_keys(path)[1] in plain)]


def list_masks(folder: FilePath, images_dir: FilePath) -> list[Path]:
    """A folder's mask and outline files. Among the images, masks must be named as masks."""
    shared = as_path(folder).resolve() == as_path(images_dir).resolve()
    images = set(list_images(folder)) if shared else set()
    return [
        path
        for path in _visible_files(folder)
        if (is_picture(path) or path.suffix.lower() in OUTLINE_SUFFIXES)
        and path not in images
        and path.name.lower() != LABELS_FILE
    ]


def pair_files(images: Sequence[Path], masks: Sequence[Path]) -> Pairing:
    """Match masks to images by name. Two candidates for one place are an error."""
    by_key = _index_images(images)
    found: dict[Path, Path] = {}
    for mask in masks:
        image = _image_named(_mask_keys(mask), by_key, mask.name)
        if image in found:
            raise ValueError(
                f"{found[image].name} and {mask.name} could each be the mask of {image.name}; "
                "move one of them away."
            )
        if image is not None:
            found[image] = mask
    used = set(found.values())
    return Pairing(
        {image: found[image] for image in images if image in found},
        [image for image in images if image not in found],
        [mask for mask in masks if mask not in used],
    )


def describe_unpaired(pairing: Pairing) -> str:
    """Sentences that name the files left over, or "" if there are none."""
    groups = {"Masks with no image": pairing.lone_masks, "Images with no mask": pairing.lone_images}
    return " ".join(
        f"{title}: {listing([path.name for path in paths])}."
        for title, paths in groups.items()
        if paths
    )


def read_labels(path: Path, images: Sequence[Path]) -> dict[Path, str]:
    """The class that a table gives each image, as text. There are none if it does not exist."""
    if not path.exists():
        return {}
    text, by_key = read_text(path), _index_images(images)
    if "\ufffd" in text:
        raise ValueError(f"{path.name} has letters in an old encoding; save it as CSV UTF-8.")
    for delimiter in ",;\t":
        rows = [cells for _, cells in split_rows(text, delimiter, path.name)]
        for position, cells in enumerate(rows):
            header = [cell.casefold() for cell in cells]
            if "image" in header and "label" in header:
                labels = {}
                for row in rows[position + 1 :]:
                    entry = dict(zip(header, map(unguarded, row), strict=False))
                    image = _image_named([_fold(entry.get("image", ""))], by_key, path.name)
                    if image is not None and entry.get("label"):
                        labels[image] = entry["label"]
                return labels
    raise ValueError(f"{path.name} has no columns headed image and label; name them so.")


def natural_order(name: str) -> list[Any]:
    """A sort key that puts img2 before img10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [[int(part) if k % 2 else part for k, part in enumerate(parts)], name]


def _visible_files(folder: FilePath) -> list[Path]:
    folder = as_path(folder)
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder; check the path.")
    visible = (path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MAC")))
    return sorted(visible, key=lambda path: natural_order(path.name))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()


def _is_marked(path: Path) -> bool:
    return _MASK_MARK.search(_fold(path.stem)) is not None


def _image_keys(path: Path) -> tuple[str, str, str]:
    return _fold(path.name), _fold(path.stem), _IMAGE_MARK.sub("", _fold(path.stem))


def _mask_keys(path: Path) -> tuple[str, str]:
    stem = _fold(path.name if is_chip(path) else path.stem)
    return stem, _MASK_MARK.sub("", stem, count=1)


def _index_images(images: Sequence[Path]) -> list[dict[str, list[Path]]]:
    """Images by whole name, by stem and by bare stem: the closest kind of match comes first."""
    indexes: list[dict[str, list[Path]]] = [defaultdict(list) for _ in range(3)]
    for image in images:
        for index, key in zip(indexes, _image_keys(image), strict=True):
            index[key].append(image)
    return indexes


def _image_named(
    keys: Iterable[str], indexes: list[dict[str, list[Path]]], source: str
) -> Path | None:
    for key in keys:
        for index in indexes:
            matches = index.get(key, [])
            if len(matches) > 1:
                raise ValueError(
                    f"{source} could belong to {' or '.join(m.name for m in matches)}; name it "
                    f"after the whole file, like {matches[0].name}_mask.png."
                )
            if matches:
                return matches[0]
    return None
