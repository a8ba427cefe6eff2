"""Pixels that the user has marked as inside or outside the object."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import as_array
from .masks import as_region
from .resizing import move_points


def _nowhere() -> np.ndarray:
    return np.zeros((0, 2), int)


@dataclass(frozen=True, eq=False)
class Marks:
    """The (row, column) of each marked pixel, as two (k, 2) arrays of whole numbers."""

    inside: np.ndarray = field(default_factory=_nowhere)
    outside: np.ndarray = field(default_factory=_nowhere)

    @classmethod
    def of(
        cls, inside: ArrayLike | None, outside: ArrayLike | None, size: Sequence[int]
    ) -> "Marks":
        """Checked marks in an image of this size, each given as points or as a mask."""
        marks = cls(_pixels(inside, size, "inside"), _pixels(outside, size, "outside"))
        both = np.intersect1d(*(points @ [size[1], 1] for points in (marks.inside, marks.outside)))
        if len(both):
            row, column = divmod(int(both[0]), size[1])
            raise ValueError(f"({row}, {column}) is marked both inside and outside; remove one.")
        return marks

    def __len__(self) -> int:
        return len(self.inside) + len(self.outside)

    @property
    def points(self) -> np.ndarray:
        """All the marked pixels, those inside first."""
        return np.vstack([self.inside, self.outside])

    @property
    def signs(self) -> np.ndarray:
        """For each of ``points``, 1 if it is inside and -1 if it is outside."""
        return np.repeat([1, -1], [len(self.inside), len(self.outside)])

    def moved(self, old: Sequence[int], new: Sequence[int]) -> "Marks":
        """The marks in an image of another shape. A pixel that gets both kinds is inside."""
        moved = (move_points(points, old, new) for points in (self.inside, self.outside))
        inside, outside = (
            np.ravel_multi_index(tuple(np.rint(points).astype(int).T), tuple(new[:2]), "clip")
            for points in moved
        )
        kept = np.unique(inside), np.setdiff1d(outside, inside)
        return Marks(*(np.column_stack(np.divmod(pixels, new[1])) for pixels in kept))

    def are_obeyed(self, mask: np.ndarray) -> bool:
        """Whether a mask holds every inside mark, and no outside one."""
        return bool((mask[tuple(self.points.T)] == (self.signs > 0)).all())

    def enforce(self, mask: np.ndarray) -> np.ndarray:
        """A copy of a mask with every marked pixel on its side."""
        mask = mask.copy()
        mask[tuple(self.points.T)] = self.signs > 0
        return mask


def _pixels(given: ArrayLike | None, size: Sequence[int], name: str) -> np.ndarray:
    array = as_array([] if given is None else given, name)
    if array.size == 0:
        return _nowhere()
    if array.ndim == 2 and (array.dtype == bool or array.shape[1] != 2):
        return np.argwhere(as_region(array, tuple(size), name, allow_blank=True))
    if array.dtype.kind not in "iuf" or array.ndim > 2 or array.shape[-1:] != (2,):
        raise ValueError(f"{name} is not a list of (row, column) points, or a mask.")
    points = np.atleast_2d(array).astype(float)
    within = ((points >= -0.5) & (points <= np.array(size[:2]) - 0.5)).all(axis=1)
    if not within.all():
        row, column = points[within.argmin()]
        raise ValueError(
            f"{name} has ({row:g}, {column:g}), which is beyond the {size[0]} × {size[1]} image; "
            "give (row, column) points within it."
        )
    return np.rint(points).astype(int).clip(0, np.array(size[:2]) - 1)
