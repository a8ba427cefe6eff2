"""Which files of a folder are images, and which mask belongs to each, by their names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from .access import FilePath, as_path, listing, visible_files
from .annotations.files import JSON_SUFFIXES, is_annotation
from .paint import looks_like_mask
from .pictures import is_chip, is_picture, stem_of

LABELS_FILE = "labels.csv"

# With the names that ImageJ ("Mask of a"), Cellpose and ilastik give.
_MASK_ENDINGS = "(cp_)?masks?|(simple )?segmentation|seg|gt|truth|labels?|outlines?|contours?"
_MASK_ENDINGS += "|rois?|roiset|annotations?"
_MASK_ENDING = re.compile(rf"[\W_]({_MASK_ENDINGS})$|(?<=\d)mask$")
_MASK_PREFIX = re.compile(r"^(mask of|mask|gt|seg|label)([\W_]|(?=\d))")
_MASK_NAME = re.compile(rf"({_MASK_ENDINGS}|ground[\W_]?truth|segmentations)([\W_]?\d+)?")
_CELLPOSE_EXTRAS = re.compile(r"_(seg\.npy|rois\.zip|outlines\.png)$")
_MOST_ENDINGS = 20
_IMAGE_MARK = re.compile(r"[\W_](image|img|ome)$|^(image|img)([\W_]|(?=\d))")


@dataclass(frozen=True)
class Pairing:
    """The mask file of each image that has one, and the files left over.

    ``further`` holds an image's other mask files, where it has one for each object.
    """

    masks: dict[Path, Path]
    lone_images: list[Path]
    lone_masks: list[Path]
    further: dict[Path, list[Path]] = field(default_factory=dict)


class ImageIndex:
    """Finds the image that a name stands for."""

    def __init__(self, images: Sequence[Path]) -> None:
        # By whole name, by stem and by bare stem: the closest kind of match comes first.
        self._indexes: list[dict[str, list[Path]]] = [defaultdict(list) for _ in range(3)]
        for image in images:
            for index, key in zip(self._indexes, _image_keys(image), strict=True):
                index[key].append(image)
        if len({image.parent for image in images}) > 1:  # Each case has a folder of its own.
            for image in images:
                self._indexes[0][_fold(f"{image.parent.name}/{image.name}")].append(image)
                self._indexes[0][_fold(image.parent.name)].append(image)

    def of_mask(self, mask: Path) -> Path | None:
        """The image that a mask file is named after."""
        return self._find(_mask_keys(mask), mask.name)

    def of_cell(self, cell: str, table: str) -> Path | None:
        """The image that a table names: by its file, its stem, its path or its mask's file."""
        parts = PureWindowsPath(cell).parts
        file = Path(*parts[-1:])
        masks = _mask_keys(file) if _is_marked(file) else ()
        return self._find([_fold("/".join(parts[-2:])), _fold(file.name), *masks], table)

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
    files = files_of(folder)
    pictures = [path for path in files if is_picture(path) and not path.is_dir()]
    if not pictures:
        remedy = "give the folder that holds them"
        if inner := [path.name for path in files if path.is_dir()]:
            remedy = f"give one of its folders: {listing(inner)}"
        elif files:
            remedy = f"if files such as {files[0].name} are images, save them as PNG or TIFF"
        raise ValueError(f"{folder} holds no images that can be read; {remedy}.")
    return without_masks(pictures)


def without_masks(pictures: Sequence[Path]) -> list[Path]:
    """The pictures that are not masks of others among them."""
    keys = {key for path in pictures for key in _image_keys(path)}
    rest = [path for path in pictures if keys.isdisjoint(_mask_keys(path)[1:])]
    # Under an ending that no program is known for, a mask is told from a second image by its look.
    stems = {_stem(path): path for path in rest}
    endings = _by_ending(rest, stems) or _by_ending(rest, _bare_stems(rest, in_pairs=True))
    for pairs in sorted(endings.values(), key=len, reverse=True)[:_MOST_ENDINGS]:
        image, mask = next(iter(pairs.items()))
        if looks_like_mask(mask) and not looks_like_mask(image):
            masks = set(pairs.values())
            rest = [path for path in rest if path not in masks]
    return rest


def is_named_as_mask(path: Path) -> bool:
    """Whether a file or a folder is called "mask", "labels" or the like, or ends in that."""
    return _is_marked(path) or _MASK_NAME.fullmatch(_stem(path)) is not None


def may_be_mask(path: Path) -> bool:
    """Whether a file has a format that masks come in, and is not the table of classes."""
    return (is_picture(path) or is_annotation(path)) and path.name.lower() != LABELS_FILE


def list_masks(folder: FilePath, images_dir: FilePath) -> list[Path]:
    """A folder's mask and outline files. Among the images, masks must be named as masks."""
    shared = as_path(folder).resolve() == as_path(images_dir).resolve()
    images = set(list_images(folder)) if shared else set()
    return [path for path in files_of(folder) if path not in images and may_be_mask(path)]


def pair_files(images: Sequence[Path], masks: Sequence[Path]) -> Pairing:
    """Match masks to images by name. Two candidates for one place are an error."""
    index = ImageIndex(images)
    named: dict[Path, list[Path]] = defaultdict(list)
    for mask in masks:
        if (image := index.of_mask(mask)) is not None:
            named[image].append(mask)
    found = {image: _preferred(files, image) for image, files in named.items()}
    used = {mask for files in named.values() for mask in files}
    left = [mask for mask in masks if mask not in used]
    free = [image for image in images if image not in found]
    endings = _by_ending(left, {_stem(image): image for image in free})
    endings = endings or _by_ending(left, _bare_stems(free))
    best, second = [*sorted(endings.values(), key=len, reverse=True), {}, {}][:2]
    if len(best) > len(found):
        for image in best.keys() & second.keys():
            _preferred([best[image], second[image]], image)
        found |= best
        used |= set(best.values())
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


def _preferred(masks: list[Path], image: Path) -> Path:
    """An image's one mask file, leaving out those that a program makes from the same marks."""
    sources = [mask for mask in masks if mask.suffix.lower() in JSON_SUFFIXES]
    first, *others = sources or [m for m in masks if not _CELLPOSE_EXTRAS.search(m.name)] or masks
    if others:
        raise ValueError(
            f"{first.name} and {others[0].name} could each be the mask of {image.name}; "
            "move one of them away."
        )
    return first


def _splits(stem: str) -> Iterator[tuple[str, str]]:
    """Each way to part a stem at a separator, or where letters follow a number."""
    for match in re.finditer(r"(?<=[^\W_])[\W_]|(?<=\d)(?=[a-z]{2})", stem):
        yield stem[: match.start()], stem[match.start() :]


def _by_ending(masks: Sequence[Path], images: dict[str, Path]) -> dict[str, dict[Path, Path]]:
    """For each ending, the images whose key and that ending make the stem of a mask."""
    endings: dict[str, dict[Path, Path]] = defaultdict(dict)
    for mask in masks:
        for base, ending in [*_splits(_stem(mask)), (_stem(mask), "")]:
            # An ending that starts with a number belongs to another image's name.
            if images.get(base, mask) != mask and not re.match(r"[\W_]+\d+(?![^\W_])", ending):
                endings[ending][images[base]] = mask
    return endings


def _bare_stems(files: Sequence[Path], in_pairs: bool = False) -> dict[str, Path]:
    """Images by their stems, less an ending that all of them have, as in ``21_training``.

    ``in_pairs`` says that masks lie among the files, with an ending of their own.
    """
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in files:
        for base, ending in list(_splits(_stem(path)))[-1:]:
            if len(files) > 1 + in_pairs or not re.search(r"\d", ending):
                groups[ending][base] = path
    common = [group for group in groups.values() if len(group) * (1 + in_pairs) >= len(files)]
    if in_pairs:
        common = [group for group in common if not looks_like_mask(next(iter(group.values())))]
    return common[0] if len(common) == 1 else {}


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()


def _stem(path: Path) -> str:
    """A folded name without its format's ending. DICOM files often have none."""
    is_numbered = path.suffix[1:].isdigit() and not is_chip(path)
    return _fold(path.name if is_numbered else stem_of(path))


def _is_marked(path: Path) -> bool:
    return len(_mask_keys(path)) > 1


def _image_keys(path: Path) -> tuple[str, str, str]:
    return _fold(path.name), _stem(path), _IMAGE_MARK.sub("", _stem(path))


def _mask_keys(path: Path) -> list[str]:
    """A mask's stem, and then the stems that it gives without the marks of a mask."""
    stem = _fold(path.name if is_chip(path) else stem_of(path))
    return list(dict.fromkeys([stem, _MASK_ENDING.sub("", stem), _MASK_PREFIX.sub("", stem)]))


def files_of(folder: FilePath) -> list[Path]:
    """What a folder holds, in natural order."""
    folder = as_path(folder)
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder; check the path.")
    return sorted(visible_files(folder), key=lambda path: _natural_order(path.name))


def _natural_order(name: str) -> list[Any]:
    """A sort key that puts img2 before img10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [[int(part) if k % 2 else part for k, part in enumerate(parts)], name]
