"""Which files of a folder are images, and which mask belongs to each, by their names alone."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from .access import FilePath, as_path, listing, visible_files
from .outlines import OUTLINE_SUFFIXES
from .pictures import is_chip, is_picture

LABELS_FILE = "labels.csv"

# With the names that ImageJ ("Mask of a"), Cellpose and ilastik give.
_MASK_ENDINGS = "(cp_)?masks?|(simple )?segmentation|seg|gt|truth|labels?|outlines?|contours?|roi"
_MASK_MARK = re.compile(
    rf"[\W_]({_MASK_ENDINGS})$|^(mask of|mask|gt|seg|label)([\W_]|(?=\d))|(?<=\d)mask$"
)
_IMAGE_MARK = re.compile(r"[\W_](image|img|ome)$|^(image|img)([\W_]|(?=\d))")


@dataclass(frozen=True)
class Pairing:
    """The mask file of each image that has one, and the files left over."""

    masks: dict[Path, Path]
    lone_images: list[Path]
    lone_masks: list[Path]


class ImageIndex:
    """Finds the image that a name stands for."""

    def __init__(self, images: Sequence[Path]) -> None:
        # By whole name, by stem and by bare stem: the closest kind of match comes first.
        self._indexes: list[dict[str, list[Path]]] = [defaultdict(list) for _ in range(3)]
        for image in images:
            for index, key in zip(self._indexes, _image_keys(image), strict=True):
                index[key].append(image)

    def of_mask(self, mask: Path) -> Path | None:
        """The image that a mask file is named after."""
        return self._find(_mask_keys(mask), mask.name)

    def of_cell(self, cell: str, table: str) -> Path | None:
        """The image that a table names: by its file, its stem, its path or its mask's file."""
        file = Path(PureWindowsPath(cell).name)
        masks = _mask_keys(file) if _is_marked(file) else ()
        return self._find([_fold(cell), _fold(file.name), *masks], table)

    def _find(self, keys: Sequence[str], source: str) -> Path | None:
        for key in keys:
            for index in self._indexes:
                matches = index.get(key, [])
                if len(matches) > 1:
                    raise ValueError(
                        f"{source} could belong to {' or '.join(m.name for m in matches)}; name "
                        f"it after the whole file, like {matches[0].name}_mask.png."
                    )
                if matches:
                    return matches[0]
        return None


def list_images(folder: FilePath) -> list[Path]:
    """A folder's images in natural order, without any masks of them that lie there too."""
    files = _files_of(folder)
    pictures = [path for path in files if is_picture(path) and not path.is_dir()]
    if not pictures:
        remedy = "give the folder that holds them"
        if inner := [path.name for path in files if path.is_dir()]:
            remedy = f"give one of its folders: {listing(inner)}"
        elif files:
            remedy = f"if files such as {files[0].name} are images, save them as PNG or TIFF"
        raise ValueError(f"{folder} holds no images that can be read; {remedy}.")
    plain = {key for path in pictures if not _is_marked(path) for key in _image_keys(path)}
    return [path for path in pictures if not (_is_marked(path) and _mask_keys(path)[1] in plain)]


def list_masks(folder: FilePath, images_dir: FilePath) -> list[Path]:
    """A folder's mask and outline files. Among the images, masks must be named as masks."""
    shared = as_path(folder).resolve() == as_path(images_dir).resolve()
    images = set(list_images(folder)) if shared else set()
    return [
        path
        for path in _files_of(folder)
        if (is_picture(path) or path.suffix.lower() in OUTLINE_SUFFIXES)
        and path not in images
        and path.name.lower() != LABELS_FILE
    ]


def pair_files(images: Sequence[Path], masks: Sequence[Path]) -> Pairing:
    """Match masks to images by name. Two candidates for one place are an error."""
    index = ImageIndex(images)
    found: dict[Path, Path] = {}
    for mask in masks:
        image = index.of_mask(mask)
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


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()


def _is_marked(path: Path) -> bool:
    return _MASK_MARK.search(_fold(path.stem)) is not None


def _image_keys(path: Path) -> tuple[str, str, str]:
    return _fold(path.name), _fold(path.stem), _IMAGE_MARK.sub("", _fold(path.stem))


def _mask_keys(path: Path) -> tuple[str, str]:
    stem = _fold(path.name if is_chip(path) else path.stem)
    return stem, _MASK_MARK.sub("", stem, count=1)


def _files_of(folder: FilePath) -> list[Path]:
    folder = as_path(folder)
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder; check the path.")
    return sorted(visible_files(folder), key=lambda path: _natural_order(path.name))


def _natural_order(name: str) -> list[Any]:
    """A sort key that puts img2 before img10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [[int(part) if k % 2 else part for k, part in enumerate(parts)], name]
