"""The exact Euclidean distance transform, several times quicker than SciPy's.

Felzenszwalb and Huttenlocher, "Distance Transforms of Sampled Functions", 2012.
"""

import numpy as np

from ..core.jit import kernel


@kernel
def fill_distances(mask: np.ndarray, side: bool, out: np.ndarray) -> None:
    """Where ``mask == side``, write the distance to the boundary, negative if ``side`` is True."""
    height, width = mask.shape
    # First the distance along each column to a pixel of the other side.
    gaps = np.empty((height, width), np.int32)
    for i in range(height):
        for j in range(width):
            above = gaps[i - 1, j] if i else height + width
            gaps[i, j] = above + 1 if mask[i, j] == side else 0
    for i in range(height - 2, -1, -1):
        for j in range(width):
            gaps[i, j] = min(gaps[i, j], gaps[i + 1, j] + 1)
    # Then along each row, the lower envelope of the parabolas that stand on those distances.
    centres, lifts, starts = np.empty(width, np.int64), np.empty(width), np.empty(width)
    for i in range(height):
        last = -1
        for j in range(width):
            if 0 < j < width - 1 and gaps[i, j - 1] + gaps[i, j] + gaps[i, j + 1] == 0:
                continue  # Its neighbours are nearer to every pixel that is to be written.
            lift, start = float(gaps[i, j]) ** 2 + j * j, -1.0
            while last >= 0:
                start = (lift - lifts[last]) / (2 * (j - centres[last]))
                if start > starts[last]:
                    break
                last -= 1
            last += 1
            centres[last], lifts[last], starts[last] = j, lift, start if last else -np.inf
        for j in range(width - 1, -1, -1):
            while starts[last] > j:
                last -= 1
            if mask[i, j] == side:
                distance = np.sqrt(lifts[last] + j * (j - 2 * centres[last])) - 0.5
                out[i, j] = -distance if side else distance
