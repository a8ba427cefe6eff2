"""Reading a map in square blocks of pixels."""

import numpy as np


def block_size(pixels: float) -> int:
    """The side of the blocks that are about so many pixels wide."""
    return max(int(pixels + 0.3), 1)


def block_sums(field: np.ndarray, block: int) -> np.ndarray:
    """Sums over squares of pixels. Square (i, j) is centred on block·(i, j) + (block − 1)/2."""
    for axis in (0, 1) if block > 1 else ():
        field = np.add.reduceat(field, np.arange(0, field.shape[axis], block), axis)
    return field
