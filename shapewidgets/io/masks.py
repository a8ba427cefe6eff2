"""Reading masks as drawing and annotation programs save them."""

import dataclasses
import warnings

import numpy as np

from ..geometry.conventions import fill_lines
from .access import FilePath, as_path, pick
from .annotations.files import OUTLINE_SUFFIXES, read_annotations
from .drawings import describe_merged, draw
from .paint import painted
from .pictures import open_pictures
from .regions import Annotation, Label, check_label


def read_mask(
    path: FilePath, *, variable: str | None = None, index: int | None = None, label: Label = None
) -> np.ndarray:
    """Read a mask from any file that `read_image` opens, or from an annotation file.

    The object is whatever differs from the background, in any number of colours or grey levels.
    The background is transparent or black, unless another colour runs round three quarters of
    the border, as in a black drawing on white. Soft edges are cut halfway, JPEG ringing and
    stray specks are dropped, and a thin closed line is filled.

    Parameters
    ----------
    path : str or path
    variable, index : optional
        Which array and which picture of a stack, as for `read_image`. In a COCO file, ``index``
        chooses the image.
    label : int, str or a list of these, optional
        The structure to read: a number in a label map, a colour such as "#ff0000", or a class or
        name in an annotation file. By default all are read, with a warning if there are several.

    Returns
    -------
    (H, W) bool array
        If an annotation file does not state its image's size, as GeoJSON does not, the mask
        reaches from the image's top left corner to the furthest outline.
    """
    path = as_path(path)
    if path.suffix.lower() in OUTLINE_SUFFIXES:
        annotations = list(read_annotations(path).values())
        check_label(
            label, Annotation([r for a in annotations for r in a.regions]).choices, path.name
        )
        annotation = annotations[pick(len(annotations), index, path.name, "images")]
        drawing = draw(annotation, annotation.size or _extent(annotation), path, label)
    else:
        with open_pictures(path, variable, as_stack=index is not None) as file:
            drawing = painted(file.choose(index), path, label)
            if len(file) == 1:  # One slice of a volume need not show every structure.
                check_label(label, drawing.choices, path.name)
    if label is None and (
        notice := describe_merged([dataclasses.replace(drawing, objects=None)], path.name)
    ):
        warnings.warn(notice, stacklevel=2)
    return fill_lines([drawing.mask])[0] if drawing.is_inferred else drawing.mask


def _extent(annotation: Annotation) -> tuple[int, ...]:
    outlines = [outline for region in annotation.regions for outline in region.outlines]
    return tuple(int(side) + 2 for side in np.concatenate([np.zeros((1, 2)), *outlines]).max(0))
