"""Many masks of one image, stored as runs of pixels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..core.checks import check_pixels
from .masks import crossings, over_border


@dataclass(frozen=True, eq=False, repr=False)
class MaskStack(NDArrayOperatorsMixin):
    """A read-only (n, H, W) boolean array whose memory grows with the outlines, not the image.

    Index it, loop over it or pass it to NumPy as you would an array. Only the masks that an
    operation asks for are unpacked.

    Attributes
    ----------
    image_shape : (H, W)
    runs : (R, 2) int32 array
        The first pixel of each run and the one after its last, counted along the rows.
    offsets : (n + 1,) int64 array
        Mask i is made of ``runs[offsets[i]:offsets[i + 1]]``.
    """

    image_shape: tuple[int, int]
    runs: np.ndarray
    offsets: np.ndarray

    dtype = np.dtype(bool)
    ndim = 3

    def __post_init__(self) -> None:
        check_pixels(self.image_shape, "the masks' image")
        runs, offsets = self.runs, self.offsets
        if not (
            runs.shape[1:] == (2,)
            and offsets.ndim == 1
            and offsets[:1].tolist() == [0]
            and offsets[-1] == len(runs)
            and (np.diff(offsets) >= 0).all()
            and 0 <= runs.min(initial=0) <= runs.max(initial=0) <= np.prod(self.image_shape)
        ):
            raise ValueError("the stored masks are damaged; compute them again.")

    @classmethod
    def pack(
        cls, masks: np.ndarray, image_shape: Sequence[int], corner: Sequence[int] = (0, 0)
    ) -> "MaskStack":
        """Store (n, h, w) masks of a window that lies in the image, its first pixel at a corner."""
        padded = np.pad(np.asarray(masks, bool), ((0, 0), (0, 0), (1, 1)))
        changes = padded[:, :, 1:] != padded[:, :, :-1]
        which, rows, columns = np.unravel_index(np.flatnonzero(changes), changes.shape)
        runs = ((rows + corner[0]) * image_shape[1] + columns + corner[1]).reshape(-1, 2)
        offsets = np.searchsorted(which[::2], np.arange(len(padded) + 1))
        return cls((int(image_shape[0]), int(image_shape[1])), runs.astype(np.int32), offsets)

    @classmethod
    def of_runs(cls, ends: Sequence[np.ndarray], image_shape: tuple[int, int]) -> "MaskStack":
        """Store masks that are each given as start, stop, start, stop and so on."""
        runs = np.concatenate([np.zeros(0, np.int32), *ends]).reshape(-1, 2)
        return cls(image_shape, runs, np.cumsum([0, *(len(each) // 2 for each in ends)]))

    @classmethod
    def of_outlines(
        cls, shapes: Iterable[Iterable[np.ndarray]], image_shape: Sequence[int]
    ) -> "MaskStack":
        """Store masks that are each given by their contours, without drawing them."""
        size, ends = (int(image_shape[0]), int(image_shape[1])), []
        for contours in shapes:
            rows, columns = crossings(over_border(contours, size), size)
            places, counts = np.unique(rows * (size[1] + 1) + columns, return_counts=True)
            places = places[counts % 2 == 1]
            ends.append((places - places // (size[1] + 1)).astype(np.int32))
        return cls.of_runs(ends, size)

    @classmethod
    def join(cls, stacks: Iterable["MaskStack"]) -> "MaskStack":
        """One stack after another."""
        stacks = list(stacks)
        counts = np.concatenate([[0], *(np.diff(stack.offsets) for stack in stacks)])
        runs = np.concatenate([stack.runs for stack in stacks])
        return cls(stacks[0].image_shape, runs, counts.cumsum())

    @property
    def shape(self) -> tuple[int, int, int]:
        """(n, H, W)."""
        return (len(self), *self.image_shape)

    @property
    def nbytes(self) -> int:
        """The memory that the stack takes."""
        return self.runs.nbytes + self.offsets.nbytes

    def select(self, which: Any) -> "MaskStack":
        """The masks at a slice or at indices, still packed."""
        first, last = self.offsets[:-1][which], self.offsets[1:][which]
        offsets = np.concatenate([[0], np.cumsum(last - first)])
        picks = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], last - first)
        return MaskStack(self.image_shape, self.runs[picks], offsets)

    def coverage(self) -> np.ndarray:
        """The share of the masks that hold each pixel, as an (H, W) array."""
        return self._counts(self.runs) / max(len(self), 1)

    def sums(self, field: np.ndarray | None = None) -> np.ndarray:
        """The sum of an (H, W) field over each mask; without a field, each mask's area."""
        ends = self.runs if field is None else np.append(0, field.cumsum(dtype=float))[self.runs]
        return np.diff(np.append(0, np.cumsum(ends[:, 1] - ends[:, 0]))[self.offsets])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> np.ndarray:
        which, *within = key if isinstance(key, tuple) else (key,)
        if which is None or which is Ellipsis or np.ndim(which) > 1 or any(map(np.ndim, within)):
            return np.asarray(self)[key]
        chosen = np.arange(len(self))[which]
        masks = np.empty((*chosen.shape, *self.image_shape), bool)
        for mask, i in zip(masks.reshape(-1, *self.image_shape), chosen.ravel(), strict=True):
            mask[:] = self._counts(self.runs[self.offsets[i] : self.offsets[i + 1]])
        return masks[(*[slice(None)] * chosen.ndim, *within)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, MaskStack) for each in options.get("out", ())):
            return NotImplemented
        unpacked = (np.asarray(each) if isinstance(each, MaskStack) else each for each in inputs)
        return getattr(ufunc, method)(*unpacked, **options)

    def __getattr__(self, name: str) -> Any:
        """Array methods, such as ``mean`` and ``astype``, act on the unpacked masks."""
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"MaskStack has no attribute {name!r}")
        return getattr(np.asarray(self), name)

    def __repr__(self) -> str:
        return "MaskStack({} masks of {} × {} pixels)".format(*self.shape)

    def _counts(self, runs: np.ndarray) -> np.ndarray:
        """How many of some runs hold each pixel."""
        counts = np.zeros(self.image_shape, np.int32)
        if len(runs):
            low, high = runs.min(), runs.max()
            starts, stops = (np.bincount(ends - low, minlength=high - low + 1) for ends in runs.T)
            counts.reshape(-1)[low:high] = np.cumsum(starts - stops)[:-1]
        return counts
