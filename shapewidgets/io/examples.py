"""The examples that an image file or a stack gives, with the files that mark its objects."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..geometry.masks import as_region
from .annotations.files import OUTLINE_SUFFIXES, read_annotations
from .drawings import Drawing, draw
from .formats import nifti
from .formats.frames import Picture
from .images import image_of
from .paint import painted
from .pictures import open_pictures, read_picture, stem_of, suffix_of, upright
from .regions import Annotation, Label, wanted_labels
from .stacks import Stack, frame_name, read_stack
from .units import PixelSize


@dataclass(frozen=True)
class Example:
    """An image, what is marked in it, and anything doubtful about the pair."""

    name: str
    image: np.ndarray
    drawing: Drawing
    pixel_size: PixelSize | None
    notice: str = ""


def iter_examples(
    path: Path, name: str, masks: Sequence[Path], label: Label, annotation: Annotation | None = None
) -> Iterator[Example]:
    """The image at ``path`` with its marks, or each frame of a stack that has marks.

    ``annotation`` is the image's part of a file that describes many.
    """
    if not path.is_dir():
        with open_pictures(path) as file:
            if len(file) == 1:
                picture = file.read(0)
                drawing, notice = _on_picture(picture, path, masks, label, annotation)
                yield Example(name, image_of(picture), drawing, file.pixel_size(), notice)
                return
    if len(masks) > 1:
        raise ValueError(f"{name} is a stack with several mask files; give it one.")
    stack = read_stack(path)
    for frame, drawing in _on_stack(stack, masks[0], label):
        image = stack[frame]
        _check_size(drawing, image.shape, masks[0])
        yield Example(frame_name(name, frame), image, drawing, stack.pixel_size)


def read_drawing(path: Path, size: tuple[int, ...], label: Label = None) -> Drawing:
    """What a mask file or an outline file marks in an image of this size."""
    if path.suffix.lower() in OUTLINE_SUFFIXES:
        return draw(_only_annotation(path), size, path, label)
    return _check_size(painted(read_picture(path), path, label), size, path)


def _only_annotation(path: Path) -> Annotation:
    annotations = list(read_annotations(path).values())
    if len(annotations) != 1:
        raise ValueError(f"{path.name} describes {len(annotations)} images; give their folder.")
    return annotations[0]


def _check_size(drawing: Drawing, size: tuple[int, ...], path: Path) -> Drawing:
    as_region(drawing.mask, size, path.name, allow_blank=True)
    return drawing


def _check_axes(image: Path, mask: Path) -> None:
    if (suffix_of(image) in nifti.SUFFIXES) != (suffix_of(mask) in nifti.SUFFIXES):
        raise ValueError(
            f"{mask.name} and {image.name} may lie differently, since programs disagree on the "
            "axes of NIfTI; save both as NIfTI, or pair their arrays in a Dataset."
        )


def _on_picture(
    picture: Picture, path: Path, masks: Sequence[Path], label: Label, annotation: Annotation | None
) -> tuple[Drawing, str]:
    size, mask = picture.colours.shape[:2], masks[0]
    if annotation is not None:
        return draw(annotation, size, mask, label), ""
    if len(masks) > 1:
        return _one_file_each(masks, size, label), ""
    if picture.orientation not in range(2, 9) or mask.suffix.lower() in OUTLINE_SUFFIXES:
        return read_drawing(mask, size, label), ""
    marks, notice = read_picture(mask), ""
    drawing = painted(marks, mask, label)
    if marks.orientation != picture.orientation:
        if drawing.mask.shape != size:  # Only the pixels as they are stored have this size.
            objects = drawing.objects
            objects = None if objects is None else upright(objects, picture.orientation)
            turned = upright(drawing.mask, picture.orientation)
            drawing = dataclasses.replace(drawing, mask=turned, objects=objects)
        elif picture.orientation < 5 or size[0] == size[1]:
            notice = (
                f"{path.name} was turned upright by its EXIF tag, and {mask.name} has no such tag; "
                "check that the mask was drawn on the upright image."
            )
    return _check_size(drawing, size, mask), notice


def _one_file_each(masks: Sequence[Path], size: tuple[int, ...], label: Label) -> Drawing:
    """Objects or structures that each have a file, whose name ``label`` may choose."""
    wanted, names = wanted_labels(label), tuple(map(stem_of, masks))
    chosen = [mask for mask in masks if wanted is None or stem_of(mask) in wanted]
    objects = np.zeros(size, np.uint16)
    for number, mask in enumerate(chosen, 1):
        objects[read_drawing(mask, size).mask] = number
    structures = tuple(map(stem_of, chosen))
    return Drawing(
        objects > 0, objects if len(chosen) > 1 else None, structures, names, "label map"
    )


def _on_stack(stack: Stack, mask: Path, label: Label) -> Iterator[tuple[int, Drawing]]:
    """The frames that are marked. A blank one may just not have been outlined yet."""
    if mask.suffix.lower() in OUTLINE_SUFFIXES:
        whole, size = _only_annotation(mask), stack[0].shape
        frames = {region.frame for region in whole.regions}
        if not frames <= set(range(len(stack))):
            raise ValueError(
                f"{mask.name} does not place every outline on one of the {len(stack)} frames of "
                f"{stack.path.name}; save ROIs with their positions, or give a stack of masks."
            )
        for frame in sorted(frame or 0 for frame in frames):
            regions = [region for region in whole.regions if region.frame == frame]
            yield frame, draw(Annotation(regions), size, mask, label)
        return
    _check_axes(stack.path, mask)
    with open_pictures(mask, as_stack=True) as file:
        if len(file) != len(stack):
            raise ValueError(
                f"{stack.path.name} has {len(stack)} frames but {mask.name} has {len(file)}; give "
                "a stack of masks of the same length, blank where nothing is outlined."
            )
        for frame in range(len(file)):
            picture = file.read(frame)
            if (picture.colours != picture.colours[0, 0]).any():
                yield frame, painted(picture, mask, label)
