"""Checking example images and their masks, and bringing them to the working scale."""

from collections.abc import Sequence, Sized

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..core.steps import evenly
from ..core.threads import parallel_map
from ..geometry.masks import TOUCHING, as_region, main_pieces
from .exposure import complete
from .images import Example, as_image, hidden_pixels
from .scale import (
    LARGEST,
    Scale,
    Working,
    content_box,
    example_zooms,
    extent_of,
    is_frame,
    needless_detail,
    object_size,
)

MOST_EXAMPLES = 40


def chosen_examples(count: int) -> np.ndarray:
    """The indices of the examples that an appearance learns from, evenly spread."""
    return evenly(count, MOST_EXAMPLES)


def working_examples(
    images: Sequence[ArrayLike], masks: Sequence[ArrayLike]
) -> tuple[list[Example], Scale]:
    """The `chosen_examples` at the working scale, and that scale."""
    if not isinstance(images, Sized) or not isinstance(masks, Sized):
        raise ValueError("images and masks are not both lists; give a list of each.")
    if len(images) != len(masks) or len(images) == 0:
        raise ValueError(
            f"there are {len(images)} images and {len(masks)} masks; give a list of images, "
            "and a list with one mask for each."
        )
    # Large images are shrunk as they are read, to the largest size that can be wanted.
    read = [_read(images[k], masks[k], k) for k in chosen_examples(len(images)).tolist()]
    channels = max(len(planes) for (planes, _, _), _ in read)
    sizes = [object_size(mask) / shrunk for (_, mask, _), shrunk in read]
    contents = [content_box(planes) for (planes, _, _), _ in read]
    trims = all(is_frame(box, own[1]) for box, (own, _) in zip(contents, read, strict=True))

    def at_zoom(common: float) -> list[Example]:
        def one(k: int) -> Example:
            (planes, mask, hidden), shrunk = read[k]
            planes = complete(np.moveaxis(planes, 0, 2), np.zeros_like(hidden), channels)
            content = contents[k] if trims else content_box(planes, False)
            working = Working.of(planes, content, min(zooms[k] / shrunk, 1))
            return working.planes, working.cut(mask), working.cut(hidden)

        zooms = example_zooms(sizes, common)
        return parallel_map(one, range(len(read)))

    zoom = min(LARGEST / float(np.median(sizes)), 1.0)
    examples = at_zoom(zoom)
    if any(
        planes.shape[1] * planes.shape[2] > 2**18 * shrunk**2 for (planes, _, _), shrunk in read
    ):
        zoom *= float(np.median([needless_detail(planes, mask) for planes, mask, _ in examples]))
        examples = at_zoom(zoom)
    shapes = [mask for _, mask, _ in examples]
    return examples, Scale(
        zoom,
        size=float(np.median([object_size(mask) for mask in shapes])),
        area=float(np.median([mask.sum() for mask in shapes])),
        extent=float(np.median([extent_of(content_box(p, False)) for p, _, _ in examples])),
        pieces=max(_count_pieces(mask) for mask in shapes),
        trims=trims,
    )


def _read(image: ArrayLike, shape: ArrayLike, index: int) -> tuple[Example, float]:
    """One checked example, and the factor by which it was shrunk."""
    pixels = as_image(image, f"image {index}")
    mask = as_region(shape, pixels.shape, f"mask {index}")
    hidden = hidden_pixels(pixels)
    if hidden[mask].all() or hidden[~mask].all():
        raise ValueError(f"image {index} is NaN all over one side of its mask; leave it out.")
    planes = complete(pixels, hidden, np.atleast_3d(pixels).shape[2])
    if (planes == planes[:, :1, :1]).all():
        raise ValueError(f"image {index} is constant; leave it out of the examples.")
    shrunk = min(2.5 * LARGEST / object_size(mask), 1)
    small = Working.of(planes, content_box(planes, False), shrunk)
    return (small.planes, small.cut(mask), small.cut(hidden)), shrunk


def _count_pieces(mask: np.ndarray) -> int:
    return int(ndimage.label(main_pieces(mask, mask.size), TOUCHING)[1])
