"""The pixels that the texture network learns from."""

import numpy as np

from ..geometry.boxes import Box
from ..geometry.masks import signed_distance
from .features import smooth_tile, tile_boxes
from .images import Example

Pixels = tuple[np.ndarray, np.ndarray]

# Each example is also seen with this many covers, one at a time. They teach the network to trust
# what is in view, where it would otherwise doubt all that lies near an occluder.
_COVERS = 4
# A covered pixel is drawn this seldom. With none, the network would fill in real gaps too.
_UNDER_COVER = 0.1
_WINDOW = 128  # Pixels further from a cover's centre than this are hardly changed by it.


def draw_pixels(example: Example, count: int, rng: np.random.Generator) -> Pixels:
    """Features and labels of random pixels, most of them near the boundary.

    The draw is even-handed across the boundary, so the odds are even where it lies, whatever
    the object's share of the image.
    """
    image, mask, hidden = example
    near = np.exp(-np.abs(signed_distance(mask)) / 4)
    chance = (near + min(0.04, near.mean())) * ~hidden
    chance *= count / chance.sum()
    plain, views = chance.copy(), []
    for centre in rng.choice(np.argwhere(mask), _COVERS):
        box, cover, covered = _with_cover(image, mask, centre, rng)
        share = chance[box] / (2 * _COVERS)
        expected = share * np.where(cover, _UNDER_COVER, 1)
        views.append(_draw(covered, box, mask[box] & ~cover, expected, rng))
        plain[box] -= share
    views += [_draw(image, box, mask[box], plain[box], rng) for box in tile_boxes(mask.shape)]
    features, labels = (np.concatenate(part) for part in zip(*views, strict=True))
    return features * np.exp(0.15 * rng.standard_normal((len(labels), 1), np.float32)), labels


def _with_cover(
    image: np.ndarray, mask: np.ndarray, centre: np.ndarray, rng: np.random.Generator
) -> tuple[Box, np.ndarray, np.ndarray]:
    """A box round a point, a random strip in it, and the image with background on that strip."""
    low, high = (centre - _WINDOW).clip(0), np.minimum(centre + _WINDOW, mask.shape)
    box = slice(low[0], high[0]), slice(low[1], high[1])
    rows, columns = np.mgrid[box]
    turned = (rows - centre[0] + 1j * (columns - centre[1])) * np.exp(1j * rng.uniform(0, np.pi))
    width, length = min(np.sqrt(mask.sum()), _WINDOW / 2) * rng.uniform([0.08, 0.2], [0.25, 1])
    cover = (np.abs(turned.real) < width) & (np.abs(turned.imag) < length)
    rows, columns = rows[cover], columns[cover]
    sources = [
        ((rows + down) % mask.shape[0], (columns + across) % mask.shape[1])
        for down, across in rng.integers(mask.shape, size=(12, 2))
    ]
    covered = image.copy()
    covered[:, rows, columns] = image[:, *min(sources, key=lambda source: mask[source].sum())]
    return box, cover, covered


def _draw(
    image: np.ndarray, box: Box, labels: np.ndarray, expected: np.ndarray, rng: np.random.Generator
) -> Pixels:
    """Pixels of a box, each about its expected number of times, and half of them mirrored."""
    drawn = rng.permutation(np.repeat(np.arange(labels.size), rng.poisson(expected).ravel()))
    rows, columns = np.divmod(drawn, labels.shape[1])
    rows, columns, tile = rows + box[0].start, columns + box[1].start, smooth_tile(image, box)
    half = len(drawn) // 2
    plain = tile.features(rows[:half], columns[:half])
    mirrored = tile.features(rows[half:], columns[half:], mirror=True)
    return np.hstack([plain, mirrored]).T, labels.ravel()[drawn]
