"""What a mask file or an annotation marks in one image, and the masks that a set of them gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from ..core.checks import check_pixels
from ..geometry.conventions import are_inverted, fill_lines
from ..geometry.masks import TOUCHING
from ..geometry.outlines import as_outline
from .access import explaining, listing
from .annotations.files import JSON_SUFFIXES
from .regions import Annotation, Label, paint

# A label map with more labels than this, in one image, numbers objects and not kinds of tissue.
_MOST_STRUCTURES = 32
# The same few labels in every image may be structures, even if they lie apart.
_FEW_STRUCTURES = 8


@dataclass(frozen=True)
class Drawing:
    """What a file marks in one image.

    Attributes
    ----------
    mask : (H, W) bool array
        All that is marked.
    objects : (H, W) int array or None
        A label image, if the file tells several things apart.
    structures : tuple of str
        The classes or labels that ``mask`` merges.
    choices : tuple of str
        What ``label=`` could have chosen.
    source : {"painted", "dark on light", "label map", "outlines", "instances"}
        The first two are pictures whose background had to be inferred. "instances" is a format
        that states what its objects are.
    """

    mask: np.ndarray
    objects: np.ndarray | None = None
    structures: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    source: str = "painted"

    @property
    def is_inferred(self) -> bool:
        """Whether the mask may be inverted, or a line round the object."""
        return self.source in ("painted", "dark on light")


def draw(annotation: Annotation, size: tuple[int, ...], path: Path, label: Label) -> Drawing:
    """An annotation's objects on an image of this size."""
    check_pixels(size, path.name)
    if annotation.size not in (None, size[:2]):
        raise ValueError(
            "{} was drawn on an image of {} × {} pixels, but its image is {} × {}; give the image "
            "that it was drawn on.".format(path.name, *annotation.size or (), *size[:2])
        )
    regions, is_json = annotation.choose(label), path.suffix.lower() in JSON_SUFFIXES
    if len({region.frame for region in regions} - {None}) > 1:
        raise ValueError(f"{path.name} has outlines on several slices; give it with its stack.")
    outlines = [outline for region in regions for outline in region.outlines]
    for outline in [] if is_json else outlines:
        as_outline(outline, path.name)
    with explaining(path, "annotations"):
        objects = paint(regions, size, path.name)
    points = np.concatenate([np.empty((0, 2)), *outlines])
    outside = np.count_nonzero(((points < -1) | (points > size[:2])).any(axis=1))
    may_be_empty = is_json or label is not None
    if 2 * outside > len(points) or not (objects.any() or may_be_empty):
        raise ValueError(
            f"{path.name} has no outline that lies mostly inside its image of {size[0]} × "
            f"{size[1]}; give points in that image's pixels."
        )
    classes = tuple(filter(None, dict.fromkeys(region.label for region in regions)))
    source = "instances" if is_json else "outlines"
    several = objects if len(regions) > 1 else None
    return Drawing(objects > 0, several, classes, annotation.choices, source)


def settle(drawings: Sequence[Drawing]) -> list[np.ndarray]:
    """The masks of a set: label images if it holds many objects an image, and else booleans."""
    masks = [drawing.mask for drawing in drawings]
    inferred = [k for k, d in enumerate(drawings) if d.is_inferred]
    bright = [~masks[k] if drawings[k].source == "dark on light" else masks[k] for k in inferred]
    upright = [
        ~mask if turn else mask for mask, turn in zip(bright, are_inverted(bright), strict=True)
    ]
    for k, mask in zip(inferred, fill_lines(upright), strict=True):
        masks[k] = mask
    if not _are_instances(drawings):
        return masks
    return [
        mask.astype(np.uint16) if drawing.objects is None else drawing.objects
        for mask, drawing in zip(masks, drawings, strict=True)
    ]


def describe_merged(drawings: Sequence[Drawing], source: str) -> str:
    """A sentence about different structures that were taken together, or "" if none were."""
    mixed = [drawing for drawing in drawings if len(drawing.structures) > 1]
    labels = list(dict.fromkeys(label for drawing in mixed for label in drawing.structures))
    if not mixed:
        return ""
    if mixed[0].source == "label map" and _are_instances(drawings):
        is_constant = all(len(drawing.structures) == len(labels) for drawing in drawings)
        if not is_constant or len(labels) > _FEW_STRUCTURES:
            return ""
    return (
        f"{source} has several labels ({listing(labels)}), which were all taken; to take one "
        "structure, choose it with label=."
    )


def _are_instances(drawings: Sequence[Drawing]) -> bool:
    """Whether a set numbers separate objects, and not the parts of one.

    Two pieces, such as lungs, are one object unless the format says otherwise.
    """
    several = [(d.source, d.objects) for d in drawings if d.objects is not None]
    if any(source == "instances" for source, _ in several):
        return True
    votes = [
        source == "outlines" or _lie_apart(objects)
        for source, objects in several
        if len(np.unique(objects[objects > 0])) > 2
    ]
    return 2 * sum(votes) > len(votes)


def _lie_apart(objects: np.ndarray) -> bool:
    """Whether a label image is like a count of objects: labels in one piece, and not one clump."""
    from skimage.measure import label

    count = len(np.unique(objects[objects > 0]))
    clumps = ndimage.label(objects, TOUCHING)[1]
    # An object that another one crosses falls in two.
    return count > _MOST_STRUCTURES or (clumps > 1 and label(objects).max() < 3 * count)
