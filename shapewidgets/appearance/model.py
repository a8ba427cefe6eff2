"""The appearance model: what the object and its background look like."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..core.display import Displayable
from ..core.steps import with_bar
from ..geometry.conventions import as_meant
from ..geometry.masks import main_pieces
from ..geometry.resizing import resize, resize_mask
from .densities import Densities
from .error import MapError
from .evidence import Evidence
from .exposure import complete, normalise
from .familiarity import Familiarity, texture_signature
from .fitting import fit_appearance
from .images import MAX_CHANNELS, as_image, hidden_pixels, is_blank
from .pretrained.scorer import Look, Pretrained
from .scale import Box, Scale, Working, content_box, is_same_scale, object_size
from .texture import Texture

# The log-odds of a frame, which is surely background.
_FRAME = -6.0


@dataclass(frozen=True, eq=False, repr=False)
class Appearance(Displayable):
    """Turns an image into evidence, pixel by pixel, for or against the object.

    Make one with `Appearance.fit`.

    Attributes
    ----------
    model : Texture or Densities
        The built-in scorer, which gives log-odds for the pixels of a normalised image.
    channels : int
        Of the examples. Grey and colour images are converted to each other.
    gauges : (3,) array
        The examples' usual level, spread and contrast, against which an image's gain is set.
    temperature : float
        Scales the log-odds so that their sum over a region is a log-likelihood ratio, although
        neighbouring pixels repeat each other's evidence.
    scale : Scale or None
        The working scale. With None, images are scored as they are.
    pretrained : Pretrained or None
        The scorer that adds a pretrained network's features to the built-in one's map.
    error : MapError
        How wrong the maps of held-out examples were.
    familiarity : Familiarity or None
        Tells images like the examples from images of another kind.
    """

    model: Texture | Densities
    channels: int
    gauges: np.ndarray
    temperature: float
    scale: Scale | None = None
    pretrained: Pretrained | None = None
    error: MapError = field(default_factory=MapError)
    familiarity: Familiarity | None = None

    def __post_init__(self) -> None:
        if not (
            isinstance(self.model, Texture | Densities)
            and self.channels in range(1, MAX_CHANNELS + 1)
            and self.model.fits(self.channels)
            and np.shape(self.gauges) == (3,)
            and np.isfinite(self.gauges).all()
            and 0 < self.temperature <= 1
            and isinstance(self.scale, Scale if self.pretrained else Scale | None)
            and isinstance(self.pretrained, Pretrained | None)
            and isinstance(self.error, MapError)
            and isinstance(self.familiarity, Familiarity | None)
        ):
            raise ValueError("the parts of this appearance do not fit together; fit it again.")

    @classmethod
    def fit(
        cls, images: Sequence[ArrayLike], masks: Sequence[ArrayLike], features: str = "auto"
    ) -> Appearance:
        """Learn from example images and their masks.

        Parameters
        ----------
        images : sequence of (H, W) or (H, W, channels) arrays
            They may differ in size, gain and bit depth. Of more than 40, an even 40 are used.
        masks : sequence of masks or (K, 2) outlines
            One for each image.
        features : {"auto", "pretrained", "texture", "intensity"}
            "texture" trains a small network on each pixel's surroundings. "pretrained" adds the
            features of DINOv2, which is downloaded once (88 MB). "auto" adds them only where
            they do better on held-out examples, and downloads nothing if "texture" leaves little
            to gain. "intensity" takes the densities f and g of single pixel values, as Bryner
            and Srivastava do.

        Notes
        -----
        The examples are split into three folds, and each fold is scored by a model of the other
        two. Those maps decide how the scorers are weighed, the temperature that turns log-odds
        into nats, and the error that `sample` allows for.

        Examples
        --------
        >>> import shapewidgets as sw
        >>> data = sw.datasets.sonar(n=7)
        >>> appearance = sw.Appearance.fit(data.images[:6], data.masks[:6])
        >>> appearance.log_ratio(data.images[6]).shape == data.images[6].shape
        True
        """
        return with_bar(fit_appearance(cls, images, as_meant(masks), features)).appearance

    @property
    def features(self) -> str:
        """Which kind of model this is: "pretrained", "texture" or "intensity"."""
        if self.pretrained is not None:
            return "pretrained"
        return "texture" if isinstance(self.model, Texture) else "intensity"

    def log_ratio(self, image: ArrayLike, hidden: ArrayLike | None = None) -> np.ndarray:
        """log f/g for each pixel: positive where it looks like the object, 0 where hidden."""
        pixels = as_image(image)
        unknown = hidden_pixels(pixels, hidden)
        scores = resize(self.evidence(pixels, unknown).log_ratio, unknown.shape)
        return np.where(unknown, np.float32(0), scores)

    def evidence(self, image: np.ndarray, hidden: np.ndarray) -> Evidence:
        """The evidence of a checked image, at the working scale."""
        planes = complete(image, hidden, self.channels)
        working, look = self._best_look(planes)
        log_odds = np.full(working.shape, _FRAME, np.float32)
        log_odds[working.box] = look.log_odds
        unknown = resize_mask(hidden, working.shape)
        log_odds[unknown | is_blank(image, hidden)] = 0
        return Evidence(
            image,
            log_odds * np.float32(self.temperature),
            unknown,
            area=self.scale.expected_area if self.scale else None,
            error=self.error,
            familiarity=self.familiarity.of(look.signature) if self.familiarity else 1.0,
            temperature=self.temperature,
        )

    def __repr__(self) -> str:
        kind = {1: "grey", 3: "colour"}.get(self.channels, f"{self.channels} channels")
        return f"<Appearance: {self.features}, {kind}>"

    def _best_look(self, planes: np.ndarray) -> tuple[Working, Look]:
        """Score an image at the zoom that shows an object most like the examples' in size."""
        scale = self.scale
        content = content_box(planes, scale is not None and scale.trims)
        if scale is None:
            return self._look(planes, content, 1.0)
        tried = []
        for zoom in scale.zooms(content):
            working, look = self._look(planes, content, zoom)
            region = main_pieces(look.log_odds, scale.pieces)
            size = object_size(region)
            match = min(size / scale.size, scale.size / max(size, 1))
            # The pretrained scorer zooms in on what it finds, so it minds the scale less.
            if is_same_scale(size, scale.size) or (self.pretrained and match > 0.5):
                return working, look
            tried.append((match * look.log_odds[region].mean() if size else 0, working, look))
        return max(tried, key=lambda trial: trial[0])[1:]

    def _look(self, planes: np.ndarray, content: Box, zoom: float) -> tuple[Working, Look]:
        working = Working.of(planes, content, zoom)
        normal = normalise(working.planes, self.gauges)
        log_odds = self.model.score(normal)
        if self.pretrained is not None and self.scale is not None:
            return working, self.pretrained.look(working.planes, log_odds, self.scale)
        return working, Look(log_odds, texture_signature(normal, log_odds))
