"""Data sets from folders of images, masks and classes."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..core.checks import MAX_EXAMPLES
from ..datasets.dataset import Dataset
from .access import FilePath, as_path, listing
from .annotations.files import is_coco, read_annotations
from .cases import has_cases, list_case_images, pair_cases
from .drawings import describe_merged, settle
from .examples import Example, iter_examples
from .labels import describe_lookalikes, find_labels, read_labels
from .pairing import (
    LABELS_FILE,
    ImageIndex,
    Pairing,
    describe_unpaired,
    list_images,
    list_masks,
    pair_files,
)
from .regions import Annotation, Label, check_label


def read_dataset(
    images_dir: FilePath, masks_dir: FilePath | None = None, *, label: Label = None
) -> Dataset:
    """Read the images of a folder, or the frames of a stack, that have masks.

    Files pair by name, whatever their case and format: ``a.PNG`` goes with ``a.tif``,
    ``a_mask.tif``, any other constant ending, or the outlines ``a.csv`` and ``a.json``. Hidden
    and system files are passed over, and a warning names whatever is unpaired. A ``labels.csv``
    beside the masks, with the columns image and label, gives the classes.

    Parameters
    ----------
    images_dir : str or path
        A folder of images, a folder with a subfolder for each case, or one image or stack.
    masks_dir : str or path, optional
        A folder of masks or annotations, a COCO file, or a stack's masks as a stack or a set of
        ROIs. By default the masks lie among the images, and are named like ``a_mask.png``.
    label : int, str or a list of these, optional
        The structure to read, as for `read_mask`.

    Returns
    -------
    Dataset
        In the natural order of the images' names. Its masks are label images if the files tell
        many objects apart, and otherwise booleans.
    """
    dataset, pairing, notices = _read(images_dir, masks_dir, label)
    for notice in filter(None, [describe_unpaired(pairing), *notices]):
        warnings.warn(notice, stacklevel=2)
    return dataset


def read_examples(
    images_dir: FilePath, masks_dir: FilePath | None, problems: list[str] | None = None
) -> tuple[Dataset, Pairing]:
    """The data set of `read_dataset`, with the pairing in place of its warnings.

    Given a list of ``problems``, a file that cannot be read is described there and left out.
    """
    return _read(images_dir, masks_dir, None, problems)[:2]


def _read(
    images_dir: FilePath,
    masks_dir: FilePath | None,
    label: Label,
    problems: list[str] | None = None,
) -> tuple[Dataset, Pairing, list[str]]:
    images = as_path(images_dir)
    masks = (
        (images.parent if images.is_file() else images) if masks_dir is None else as_path(masks_dir)
    )
    pairing, annotations = _pair(images, masks)
    if len(pairing.masks) > MAX_EXAMPLES:
        raise ValueError(f"{masks} is past the limit of {MAX_EXAMPLES:,} masks; use fewer.")

    def stream() -> Iterator[tuple[Path, Example]]:
        for path, mask in pairing.masks.items():
            name = path.name if path == images else path.relative_to(images).as_posix()
            files = [mask, *pairing.further.get(path, [])]
            try:
                for example in iter_examples(path, name, files, label, annotations.get(path)):
                    yield path, example
            except ValueError as error:
                if problems is None:
                    raise
                problems.append(str(error))

    found = list(itertools.islice(stream(), MAX_EXAMPLES + 1))
    if problems and not found:
        raise ValueError(problems[0])
    if len(found) > MAX_EXAMPLES:
        raise ValueError(f"{masks} is past the limit of {MAX_EXAMPLES:,} masks; use fewer.")
    if not found:
        raise ValueError(
            f"No image has a mask in {masks}; name the mask of a.png like a_mask.png. "
            + describe_unpaired(pairing)
        )
    paths, examples = zip(*found, strict=True)
    drawings = [example.drawing for example in examples]
    check_label(label, list(dict.fromkeys(c for d in drawings for c in d.choices)), masks.name)
    regions = settle(drawings)
    table = (masks.parent if masks.is_file() else masks) / LABELS_FILE
    classes = _classes(table, paths, examples, regions) or _annotated_classes(examples)
    sizes = [example.pixel_size for example in examples]
    dataset = Dataset(
        [example.image for example in examples],
        regions,
        classes,
        [example.name for example in examples],
        sizes if any(sizes) else None,
    )
    notices = [example.notice for example in examples if example.notice][:3]
    notices.append(describe_merged(drawings, masks.resolve().name) if label is None else "")
    if classes is not None:
        notices.append(describe_lookalikes(classes))
    elif unused := find_labels(table):
        notices.append(f"{unused.name} gives a class to none of these images, so there are none.")
    return dataset, pairing, notices


def _pair(images: Path, masks: Path) -> tuple[Pairing, dict[Path, Annotation]]:
    """Each image's mask file, and its part of that file if one file describes them all."""
    if masks.is_file() and not is_coco(masks):
        if images.is_dir() and (named := pair_files(list_images(images), [masks])).masks:
            return named, {}
        return Pairing({images: masks}, [], []), {}
    if has_cases(images) and masks.is_dir():
        return pair_cases(images, masks), {}
    if images.is_file():
        listed = [images]
    else:
        listed = list_case_images(images) if has_cases(images) else list_images(images)
    files = (
        [masks]
        if masks.is_file()
        else list_masks(masks, images.parent if images.is_file() else images)
    )
    if coco := list(filter(is_coco, files)):
        return _pair_coco(listed, coco)
    pairing = pair_files(listed, files)
    return (Pairing(pairing.masks, pairing.lone_images, []) if images.is_file() else pairing), {}


def _pair_coco(images: list[Path], files: list[Path]) -> tuple[Pairing, dict[Path, Annotation]]:
    index, absent = ImageIndex(images), []
    found: dict[Path, tuple[Path, Annotation]] = {}
    for file in files:
        for name, annotation in read_annotations(file).items():
            if (image := index.of_cell(name, file.name)) is None:
                absent.append(Path(name))
            elif found.setdefault(image, (file, annotation))[1] is not annotation:
                raise ValueError(
                    f"{image.name} is described twice, in {found[image][0].name} and {file.name}; "
                    "give the one file to read."
                )
    masks = {image: found[image][0] for image in images if image in found}
    pairing = Pairing(masks, [image for image in images if image not in found], absent)
    return pairing, {image: annotation for image, (_, annotation) in found.items()}


def _classes(
    table: Path, paths: Sequence[Path], examples: Sequence[Example], masks: Sequence[np.ndarray]
) -> list[str | None] | None:
    """The class that a table gives each example, if it gives any."""
    labels = read_labels(table, list(dict.fromkeys(paths)))
    rows = zip(paths, examples, masks, strict=True)
    missing = [example.name for path, example, mask in rows if path not in labels and mask.any()]
    if labels and missing:
        raise ValueError(f"{LABELS_FILE} gives no label for {listing(missing)}; add a line each.")
    return [labels.get(path) for path in paths] if labels else None


def _annotated_classes(examples: Sequence[Example]) -> list[str | None] | None:
    """The class of each example, if annotation files give each just one, and not all the same."""
    drawings = [example.drawing for example in examples]
    shown = [drawing for drawing in drawings if drawing.mask.any()]
    if not all(d.source == "instances" and len(d.structures) == 1 for d in shown):
        return None
    if len({drawing.structures for drawing in shown}) < 2:
        return None
    return [next(iter(drawing.structures), None) for drawing in drawings]
