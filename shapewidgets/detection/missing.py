"""Which part of an object is missing: the posterior of the occluder, summed over rectangles."""

import numpy as np

from ..core.jit import kernel
from ..priors import occlusion

# Rectangles are laid on a grid with this many cells to a radius of gyration.
_CELLS = 6
_SIDES = np.array([2, 3, 4, 6, 8, 12, 18, 28])
_ANGLES = np.radians([0, 30, -30])
# The chance that the map is wrong about a pixel, and the area over which its errors go together,
# in squared radii of gyration.
_WRONG, _PATCH = 0.05, 0.05


def missing_probability(field: np.ndarray, inside: np.ndarray, radius: float) -> np.ndarray:
    """The probability that each pixel lies under an occluder.

    Parameters
    ----------
    field : array
        From -1 where the image looks like background to 1 where it looks like the object.
    inside : array
        The prior probability that each pixel belongs to the object.
    radius : float
        The object's radius of gyration.
    """
    missing, near = np.zeros(field.shape, np.float32), inside > 0.01
    if not near.any():
        return missing
    shown, expected = 0.5 + (0.5 - _WRONG) * field[near], inside[near]
    gains = -np.log(expected * shown / (1 - shown) + 1 - expected) / (_PATCH * radius**2)
    points = np.argwhere(near) @ np.array([1, 1j])
    points = (points - np.average(points, weights=expected)) * min(_CELLS / radius, 1)

    sides = _normal(
        np.log(_SIDES / (2 * min(_CELLS, radius) * occlusion.HALF_SIDE)), occlusion.LOG_HALF_SIDE_SD
    )
    totals, shares = [np.log(1 / occlusion.CHANCE - 1)], []
    for angle, log_prior in zip(_ANGLES, _normal(_ANGLES, occlusion.ANGLE_SD), strict=True):
        turned = points * np.exp(1j * angle)
        cells = np.floor([turned.real, turned.imag]).astype(int)
        first = cells.min(axis=1)
        rows, columns = cells - first[:, None]
        size = rows.max() + 1, columns.max() + 1
        grid = np.bincount(rows * size[1] + columns, gains, size[0] * size[1]).reshape(size)
        centres = [
            _normal(np.arange(count) + start + 0.5, occlusion.CENTRE_SD * min(_CELLS, radius))
            for count, start in zip(size, first, strict=True)
        ]
        sums = np.pad(grid.cumsum(axis=0).cumsum(axis=1), (1, 0))
        total, corners = _sum_over_rectangles(sums, _SIDES, sides, *centres)
        totals.append(log_prior + total)
        shares.append(corners.cumsum(axis=0).cumsum(axis=1)[rows, columns])
    missing[near] = np.exp(totals - np.logaddexp.reduce(totals))[1:] @ shares
    return missing.clip(0, 1)


def _normal(values: np.ndarray, sd: float) -> np.ndarray:
    """Log probabilities that sum to 1, in proportion to a centred Gaussian."""
    logs = -0.5 * (values / sd) ** 2
    return logs - np.logaddexp.reduce(logs)


@kernel
def _sum_over_rectangles(
    sums: np.ndarray,
    sides: np.ndarray,
    by_side: np.ndarray,
    by_row: np.ndarray,
    by_column: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The log marginal likelihood, and each rectangle's posterior added at its corners with signs.

    ``sums`` is the summed-area table of the log-likelihood, and the ``by`` arrays are log priors.
    """
    height, width = len(by_row), len(by_column)
    corners, best, total = np.zeros(sums.shape), -np.inf, 0.0
    for adding in (False, True):  # The first pass finds the largest term.
        for a in range(len(sides)):
            for row in range(height):
                top, bottom = max(row - sides[a] // 2, 0), min(row + (sides[a] + 1) // 2, height)
                for b in range(len(sides)):
                    log_prior = by_side[a] + by_side[b] + by_row[row]
                    for column in range(width):
                        left = max(column - sides[b] // 2, 0)
                        right = min(column + (sides[b] + 1) // 2, width)
                        term = log_prior + by_column[column] + sums[bottom, right] + sums[top, left]
                        term -= sums[top, right] + sums[bottom, left]
                        best = max(best, term)
                        if adding and term > best - 12:
                            share = np.exp(term - best)
                            total += share
                            corners[top, left] += share
                            corners[bottom, right] += share
                            corners[top, right] -= share
                            corners[bottom, left] -= share
    return best + np.log(total), corners / total
