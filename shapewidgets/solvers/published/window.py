"""The part of an image in which a level set evolves, and the way back to the image's pixels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.blocks import block_sums
from ...geometry.masks import outlines_of
from ...geometry.stack import MaskStack


@dataclass(frozen=True, eq=False)
class Window:
    """A rectangle of an image, divided into square cells: pixels, unless the object is large."""

    image_shape: tuple[int, ...]
    box: tuple[slice, slice]
    block: int

    @classmethod
    def around(
        cls, points: np.ndarray, margin: float, image_shape: tuple[int, ...], block: int
    ) -> "Window":
        """The part of an image within a margin of the box that holds some (K, 2) points."""
        low = np.clip(points.min(axis=0) - margin, 0, np.array(image_shape) - 2).astype(int)
        high = np.clip(points.max(axis=0) + margin + 1, low + 2, image_shape).astype(int)
        return cls(image_shape, (slice(low[0], high[0]), slice(low[1], high[1])), block)

    @property
    def corner(self) -> np.ndarray:
        """The row and column in the image of the window's first pixel."""
        return np.array([span.start for span in self.box])

    @property
    def origin(self) -> np.ndarray:
        """The row and column in the image of the first cell's centre."""
        return self.corner + (self.block - 1) / 2

    @property
    def pixels(self) -> tuple[int, ...]:
        """The window's height and width in pixels."""
        return tuple(span.stop - span.start for span in self.box)

    def read(self, field: np.ndarray) -> np.ndarray:
        """The mean over each cell of a map on the image."""
        part = field[self.box].astype(np.float32)
        return block_sums(part, self.block) / block_sums(np.ones_like(part), self.block)

    def outlines(self, level_set: np.ndarray) -> tuple[np.ndarray, ...]:
        """The outlines in the image of the region where a map on the cells is negative."""
        last = np.array(self.image_shape) - 0.5
        found = outlines_of(-level_set, 0)
        return tuple(np.clip(points * self.block + self.origin, -0.5, last) for points in found)

    def masks(self, level_sets: np.ndarray) -> MaskStack:
        """The regions of the image where each of (n, h, w) maps on the cells is negative."""
        place = self.image_shape, self.corner.tolist()
        if self.block == 1:
            return MaskStack.pack(level_sets < 0, *place)
        down, across = self._interpolation
        return MaskStack.join(
            MaskStack.pack((down @ one @ across.T < 0)[None], *place) for one in level_sets
        )

    @cached_property
    def _interpolation(self) -> list[np.ndarray]:
        """For each axis, the (pixels, cells) matrix that interpolates linearly."""
        matrices = []
        for size in self.pixels:
            cells = np.arange(-(-size // self.block))
            places = np.clip((np.arange(size) + 0.5) / self.block - 0.5, 0, cells[-1])
            matrices.append((1 - np.abs(places[:, None] - cells)).clip(0).astype(np.float32))
        return matrices
