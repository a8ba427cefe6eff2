"""The curvature force, applied implicitly, so that it is stable at any weight."""

import numpy as np

from ...core.jit import kernel


def flatten(
    field: np.ndarray, weight: float, iterations: int = 80, flow: np.ndarray | None = None
) -> np.ndarray:
    """The map u that minimises ``sum((u - field)**2) / 2 + weight * sum(|grad u|)``.

    Each level line of u has moved by its curvature. In particular ``u > 0`` is the region that
    maximises the sum of the field over it less ``weight`` times its perimeter: the global
    optimum of Chan and Vese's energy (Chambolle, 2004).

    ``flow`` is the solver's (2, H + 1, W + 1) float32 state. Pass the same array, at first zero,
    to a series of similar problems, and each starts where the last ended.
    """
    field = np.array(field, np.float32, order="C")
    if weight < 1e-6:
        return field
    if flow is None:
        flow = new_flow(field.shape)
    flat = np.pad(field, (0, 1))
    _solve(field, np.float32(weight), iterations, flow, flow.copy(), flat)
    return flat[:-1, :-1]


def new_flow(shape: tuple[int, ...]) -> np.ndarray:
    """The state from which `flatten` starts on a map of this shape."""
    return np.zeros((2, shape[0] + 1, shape[1] + 1), np.float32)


@kernel
def _solve(
    field: np.ndarray,
    weight: np.float32,
    iterations: int,
    flow: np.ndarray,
    ahead: np.ndarray,
    flat: np.ndarray,
) -> None:
    """Beck and Teboulle's accelerated projection, on flows between pixels no longer than weight."""
    height, width = field.shape
    rate = np.float32(1 / 8)
    for iteration in range(iterations):
        for i in range(height):
            for j in range(width):
                down = ahead[0, i + 1, j + 1] - ahead[0, i, j + 1]
                flat[i, j] = field[i, j] + down + ahead[1, i + 1, j + 1] - ahead[1, i + 1, j]
            flat[i, width] = flat[i, width - 1]
        for j in range(width):
            flat[height, j] = flat[height - 1, j]
        momentum = np.float32(iteration / (iteration + 3))
        for i in range(height):
            for j in range(width):
                down = ahead[0, i + 1, j + 1] + rate * (flat[i + 1, j] - flat[i, j])
                right = ahead[1, i + 1, j + 1] + rate * (flat[i, j + 1] - flat[i, j])
                shrink = weight / max(weight, np.sqrt(down * down + right * right))
                down, right = down * shrink, right * shrink
                ahead[0, i + 1, j + 1] = down + momentum * (down - flow[0, i + 1, j + 1])
                ahead[1, i + 1, j + 1] = right + momentum * (right - flow[1, i + 1, j + 1])
                flow[0, i + 1, j + 1], flow[1, i + 1, j + 1] = down, right
