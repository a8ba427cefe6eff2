"""The appearance model: what the object and its background look like."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..core.checks import check_choice
from ..core.display import Displayable
from ..geometry.conventions import as_meant
from ..geometry.masks import as_region, bounding_box, signed_distance
from .densities import Densities
from .exposure import complete, normalise, typical_gauges
from .features import HALO
from .images import Example, as_image, hidden_pixels
from .texture import Texture

_MOST_EXAMPLES = 40
_BAND = 4
_WINDOW = 9


@dataclass(frozen=True, eq=False, repr=False)
class Appearance(Displayable):
    """Turns an image into evidence, pixel by pixel, for or against the object.

    Make one with `Appearance.fit`.

    Attributes
    ----------
    model : Texture or Densities
        Scores the pixels of a normalised image.
    channels : int
        1 for grey and 3 for colour. An image of the other kind is converted.
    gauges : (3,) array
        The examples' usual level, spread and contrast, against which an image's gain is set.
    temperature : float
        Scales the scores so that their sum over a region is a log-likelihood ratio, although
        neighbouring pixels repeat each other's evidence.
    """

    model: Texture | Densities
    channels: int
    gauges: np.ndarray
    temperature: float

    @classmethod
    def fit(
        cls, images: Sequence[ArrayLike], masks: Sequence[ArrayLike], features: str = "texture"
    ) -> Appearance:
        """Learn from example images and their masks.

        Parameters
        ----------
        images : sequence of (H, W) or (H, W, 3) arrays
            They may differ in size, gain and bit depth. Of more than 40, an even 40 are used.
        masks : sequence of masks or (K, 2) outlines
            One for each image.
        features : {"texture", "intensity"}
            "texture" trains a small network on each pixel's surroundings. "intensity" takes
            the densities f and g of single pixel values, as Bryner and Srivastava do.
        """
        check_choice(features, "features", ("texture", "intensity"))
        examples = _checked_examples(images, masks)
        gauges = typical_gauges([image for image, _, _ in examples])
        examples = [(normalise(image, gauges), mask, hidden) for image, mask, hidden in examples]
        held_out = (len(examples) + 1) // 3
        trial, model = (Texture if features == "texture" else Densities).fit(examples, held_out)
        temperature = _temperature(trial, examples[: max(held_out, 1)])
        return cls(model, len(examples[0][0]), gauges, temperature)

    @property
    def features(self) -> str:
        """Which kind of model this is: "texture" or "intensity"."""
        return "texture" if isinstance(self.model, Texture) else "intensity"

    def log_ratio(self, image: ArrayLike, hidden: ArrayLike | None = None) -> np.ndarray:
        """log f/g for each pixel: positive where it looks like the object, 0 where hidden."""
        pixels = as_image(image)
        unknown = hidden_pixels(pixels, hidden)
        scores = self.model.score(normalise(complete(pixels, unknown, self.channels), self.gauges))
        return np.where(unknown, np.float32(0), scores * np.float32(self.temperature))

    def __repr__(self) -> str:
        return f"<Appearance: {self.features}, {'grey' if self.channels == 1 else 'colour'}>"


def _checked_examples(images: Sequence[ArrayLike], masks: Sequence[ArrayLike]) -> list[Example]:
    if not isinstance(images, Sized) or not isinstance(masks, Sized):
        raise ValueError("images and masks are not both lists; give a list of each.")
    if len(images) != len(masks) or len(images) == 0:
        raise ValueError(
            f"there are {len(images)} images and {len(masks)} masks; give a list of images, "
            "and a list with one mask for each."
        )
    checked, masks = [], as_meant(masks)
    for index in np.unique(np.linspace(0, len(images) - 1, _MOST_EXAMPLES).round().astype(int)):
        image = as_image(images[index], f"image {index}")
        mask = as_region(masks[index], image.shape, f"mask {index}")
        hidden = hidden_pixels(image)
        if hidden[mask].all() or hidden[~mask].all():
            raise ValueError(f"image {index} is NaN all over one side of its mask; leave it out.")
        if (image[~hidden] == image[~hidden][0]).all():
            raise ValueError(f"image {index} is constant; leave it out of the examples.")
        checked.append((image, mask, hidden))
    channels = 3 if any(image.ndim == 3 for image, _, _ in checked) else 1
    return [(complete(image, hidden, channels), mask, hidden) for image, mask, hidden in checked]


def _temperature(model: Texture | Densities, examples: Sequence[Example]) -> float:
    """The factor that makes sums of held-out scores behave as log-likelihood ratios do.

    A log-likelihood ratio's variance equals the gap between its means under the two
    hypotheses. Both are measured near the boundary, the variance with the covariances of
    neighbouring pixels added in.
    """
    gaps, variances = [], []
    for image, mask, hidden in examples:
        window = bounding_box(mask, HALO)
        image, mask, hidden = image[:, *window], mask[window], hidden[window]
        box = bounding_box(mask, _BAND)
        scores, depth = model.score(image)[box], signed_distance(mask[box])
        band = (np.abs(depth) < _BAND) & ~hidden[box]
        values, inside = scores[band], mask[box][band]
        if inside.all() or not inside.any():
            continue
        rings = np.floor(depth[band] + _BAND).astype(int)
        residual = np.zeros(band.shape)
        residual[band] = values - (np.bincount(rings, values) / np.bincount(rings).clip(1))[rings]
        nearby = ndimage.uniform_filter(residual, _WINDOW, mode="constant") * _WINDOW**2
        gaps.append(values[inside].mean() - values[~inside].mean())
        variances.append((residual * nearby)[band].mean())
    return float(np.clip(sum(gaps) / max(sum(variances), 1e-9), 0.01, 1))
