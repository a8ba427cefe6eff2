"""Marks that add an object to a crowd, or remove one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..geometry.boxes import box_of, grown
from ..geometry.marks import Marks
from ..geometry.masks import TOUCHING
from . import regions as sets
from .choice import MOST_SHARED

_SURE = 2.0  # The log-odds of object and of core, at least, under a mark.


@dataclass(frozen=True, eq=False)
class Clicks:
    """Flat indices of working pixels: those of each mark inside an object, and all outside."""

    inside: Sequence[np.ndarray] = ()
    outside: Sequence[int] = ()

    @classmethod
    def of(
        cls,
        inside: ArrayLike | None,
        outside: ArrayLike | None,
        size: tuple[int, ...],
        working: tuple[int, ...],
    ) -> "Clicks":
        """Check points or masks on an image of one size, and carry them to the working size."""
        given, marked = (
            Marks.of(inside, outside, size).moved(size, working),
            np.zeros((2, *working), bool),
        )
        marked[0, *given.inside.T] = marked[1, *given.outside.T] = True
        pieces = sets.from_labels(ndimage.label(marked[0], TOUCHING)[0])
        marks = [sets.pixels_of(pieces, k) for k in range(pieces.shape[0])]
        return cls(marks, np.flatnonzero(marked[1] & ~marked[0]).tolist())

    def lift(self, maps: np.ndarray, area: float) -> np.ndarray:
        """The maps, raised over an object's extent round each mark at which they saw none."""
        maps, size, radius = maps.copy(), maps.shape[1:], np.sqrt(area / np.pi)
        for pixels in self.inside:
            box = grown(box_of(pixels, size[1]), int(3 * radius) + 1, size)
            mark, near = sets.mask_in(box, pixels, size[1]), maps[:, *box]
            near[:, mark] = np.nan_to_num(near[:, mark])
            if near[0, mark].min() <= 0:
                bump = np.exp(-((ndimage.distance_transform_edt(~mark) / radius) ** 2) / 2)
                near += (_SURE - near[0, mark].mean()) * bump.astype(np.float32)
                near[0, mark] = near[0, mark].clip(_SURE)
        return maps

    def separate(self, chosen: list[np.ndarray], width: int) -> list[np.ndarray]:
        """Objects' pixels, with those that marked objects mostly share given to the nearest mark.

        The first of ``chosen`` are the marks' own, in their order.
        """
        marked = [np.union1d(*pair) for pair in zip(chosen, self.inside, strict=False)]
        if len(marked) < 2:
            return marked + chosen[len(marked) :]
        regions = sets.from_pixels(marked, max(pixels[-1] for pixels in marked) + 1)
        shares = (regions @ regions.T).toarray() / sets.areas(regions)
        groups = connected_components(shares > MOST_SHARED, directed=False)[1]
        for group in np.flatnonzero(np.bincount(groups) > 1):
            members = np.flatnonzero(groups == group).tolist()
            pixels = np.unique(regions[members].indices)
            points = np.column_stack(np.divmod(pixels, width))
            trees = [KDTree(np.column_stack(np.divmod(self.inside[k], width))) for k in members]
            nearest = np.argmin([tree.query(points)[0] for tree in trees], axis=0)
            for rank, member in enumerate(members):
                marked[member] = pixels[nearest == rank]
        return marked + chosen[len(marked) :]
