"""The appearance of objects in a crowd: where they are, and where one ends and the next begins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..appearance.exposure import complete, normalise
from ..appearance.images import as_image, hidden_pixels
from ..appearance.scale import content_box
from ..core.threads import parallel_map
from ..geometry.boxes import Box, grown, tiles
from ..geometry.resizing import resize
from .features import HALO, Surroundings
from .network import Network
from .scenes import Scene, in_and_around

_LAYERS = (64, 32)
_TILE, _CHUNK = 512, 4096
_NEAR = 4  # Pixels are drawn for training mostly within this distance of an object,
_FAR = 0.04  # and elsewhere at most this often.
_SEAM = 4  # Those between two objects are drawn so many times as often.
_BACKGROUND = -3  # Where every other pixel has lower log-odds, those between are not scored.
_SIDES = ndimage.generate_binary_structure(2, 1)


@dataclass(frozen=True, eq=False, repr=False)
class CrowdAppearance:
    """Gives each pixel the log-odds of lying in an object, and in an object's core.

    An object's core is all but its outermost pixels, so the cores of touching objects are apart.

    Attributes
    ----------
    network : Network
    tint : (channels,) array
        The mixture of channels in which objects stand out most.
    gauges : (3,) array
        The examples' usual level, spread and contrast, against which an image's gain is set.
    scale : float
        Working pixels to one pixel of an image like the examples.
    """

    network: Network
    tint: np.ndarray
    gauges: np.ndarray
    scale: float

    features = "crowd"

    def log_ratio(self, image: ArrayLike, hidden: ArrayLike | None = None) -> np.ndarray:
        """The log-odds that each pixel lies in some object; 0 where it is hidden."""
        pixels = as_image(image)
        unknown = hidden_pixels(pixels, hidden)
        odds = np.nan_to_num(self.read(pixels, unknown, self.scale)[1][0])
        return np.where(unknown, np.float32(0), resize(odds, unknown.shape))

    def read(
        self, image: np.ndarray, hidden: np.ndarray, scale: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A checked image's planes at a scale, and its two maps, which are NaN where hidden."""
        planes = prepare(complete(image, hidden, len(self.tint)), self.gauges, scale)
        maps = score(self.network, planes, self.tint)
        if np.ptp(planes) == 0:
            maps[:] = _BACKGROUND
        maps[:, resize(hidden, maps.shape[1:]) > 0.5] = np.nan
        return planes, maps

    def __repr__(self) -> str:
        return f"<CrowdAppearance: {'grey' if len(self.tint) == 1 else 'colour'}>"


def _cores(labels: np.ndarray) -> np.ndarray:
    """The pixels of objects whose four neighbours belong to the same object."""
    highest = ndimage.maximum_filter(labels, footprint=_SIDES)
    return (labels > 0) & (ndimage.minimum_filter(labels, footprint=_SIDES) == highest)


def prepare(planes: np.ndarray, gauges: np.ndarray, scale: float) -> np.ndarray:
    """A (channels, H, W) image with the examples' gain, at the working scale."""
    size = [max(round(side * scale), 4) for side in planes.shape[1:]]
    planes = normalise(planes, gauges, unframed(planes)).clip(-1e4, 1e4)
    return np.array([resize(plane, size) for plane in planes])


def unframed(planes: np.ndarray) -> np.ndarray:
    """An image without a flat frame. Flatness over half of it is background, and is kept."""
    content = planes[:, *content_box(planes)]
    return content if 2 * content.size > planes.size else planes


def score(network: Network, planes: np.ndarray, tint: np.ndarray) -> np.ndarray:
    """The (2, H, W) log-odds of object and of core."""
    maps = np.empty((2, *planes.shape[1:]), np.float32)

    def fill(box: Box) -> None:
        outer = grown(box, HALO, planes.shape[1:])
        part = planes[:, *outer]
        surroundings = Surroundings.of(part, tint)
        rows, columns = np.ogrid[box]
        pixels = (rows - outer[0].start) * part.shape[2] + columns - outer[1].start

        def odds_at(chosen: np.ndarray) -> np.ndarray:
            chunks = np.split(chosen.ravel(), range(_CHUNK, chosen.size, _CHUNK))
            odds = np.vstack([network.log_odds(surroundings.features(chunk)) for chunk in chunks])
            return odds.T.reshape(2, *chosen.shape)

        odds = odds_at(pixels[::2, ::2]).repeat(2, 1).repeat(2, 2)[:, : rows.size, : columns.size]
        near = ndimage.maximum_filter(odds[0] > _BACKGROUND, 3)
        odds[:, near] = odds_at(pixels[near])
        maps[:, *box] = odds

    parallel_map(fill, tiles(planes.shape[1:], _TILE))
    return maps


def clearest_tint(scenes: Sequence[Scene]) -> np.ndarray:
    """Fisher's direction between the objects' colours and those just round them, of length 1."""
    first, second = map(np.hstack, zip(*map(in_and_around, scenes), strict=True))
    if len(first) == 1 or min(first.shape[1], second.shape[1]) < 2:
        return np.full(len(first), len(first) ** -0.5)
    scatter = np.cov(first) + np.cov(second)
    # Shrunk, so that a direction in which the examples happen not to vary does not win.
    scatter += np.eye(len(first)) * (0.1 * np.trace(scatter) + 1e-9)
    tint = np.linalg.solve(scatter, first.mean(axis=1) - second.mean(axis=1)) + 1e-9
    return tint / np.linalg.norm(tint)


@dataclass(frozen=True, eq=False)
class Pixels:
    """Pixels to train on: their features, their two answers, and the fold of each."""

    features: np.ndarray
    answers: np.ndarray
    folds: np.ndarray

    @classmethod
    def draw(
        cls, scenes: Sequence[Scene], counts: Sequence[int], tint: np.ndarray, far: float = 1.0
    ) -> "Pixels":
        """Draw so many from each scene. ``far`` scales the share that is far from any object."""
        seeds = np.random.default_rng(0).spawn(len(scenes))
        jobs = zip(scenes, counts, seeds, strict=True)
        drawn = parallel_map(lambda job: _draw(*job, tint, far), jobs)
        return cls(*(np.concatenate(part) for part in zip(*drawn, strict=True)))

    def train(self, rounds: int, without: int | None = None) -> Network:
        """A network trained on all the pixels, or on those outside one fold if they will do."""
        kept = self.folds != without
        kept |= not self.answers[kept].any()
        features, answers = self.features[kept], self.answers[kept]
        return Network.fit(
            features, answers, _LAYERS, rounds=rounds, steps=64, decay=0.03, noise=0.1
        )


def _draw(
    scene: Scene, count: int, rng: np.random.Generator, tint: np.ndarray, far: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    labels, inside = scene.labels, scene.labels > 0
    near = np.exp(-ndimage.distance_transform_edt(~inside) / _NEAR) * inside.any()
    lowest = ndimage.minimum_filter(np.where(inside, labels, labels.max()), 5)
    seams = ndimage.maximum_filter(labels, 5) > lowest
    chance = near + far * min(_FAR, near.mean()) + 1e-9
    chance *= np.where(seams, _SEAM, 1) * np.where(scene.unknown, 1e-9, 1)
    pixels = rng.choice(labels.size, count, p=(chance / chance.sum()).ravel())
    features = Surroundings.of(scene.planes, tint).features(pixels, rng)
    return (
        features,
        np.c_[inside.flat[pixels], _cores(labels).flat[pixels]],
        scene.folds.flat[pixels],
    )
