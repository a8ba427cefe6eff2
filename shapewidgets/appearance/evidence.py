"""What an image says about where the object is."""

from dataclasses import dataclass, field

import numpy as np

from ..geometry.marks import Marks
from .error import MapError


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a solver sees of an image. `segment` and `sample` accept one in place of it.

    The maps are at the working scale: they cover the whole image, with pixels of another size
    if the object is large or the image's resolution is not the examples'.

    Attributes
    ----------
    image : (H, W) or (H, W, channels) float32 array
    log_ratio : (h, w) float32 array
        log f/g in nats: positive where a pixel looks like the object, and 0 where it is hidden.
    hidden : (h, w) bool array
    estimated : bool
        Whether the map was estimated from the image alone.
    area : float or None
        The object's expected area in working pixels, if the appearance knows it.
    error : MapError
        How wrong the map may be.
    familiarity : float
        The probability that the image is of the same kind as the examples.
    marks : Marks
        The pixels that the user has put inside or outside, in the image's own pixels.
    temperature : float
        The factor by which the map discounts each pixel's own log-odds, since neighbours repeat
        one another.
    """

    image: np.ndarray
    log_ratio: np.ndarray
    hidden: np.ndarray
    estimated: bool = False
    area: float | None = None
    error: MapError = field(default_factory=MapError)
    familiarity: float = 1.0
    marks: Marks = field(default_factory=Marks)
    temperature: float = 1.0

    def __post_init__(self) -> None:
        if not (self.log_ratio.ndim == 2 and self.log_ratio.shape == self.hidden.shape):
            raise ValueError("the evidence's map and its hidden pixels differ in size.")

    @property
    def size(self) -> tuple[int, ...]:
        """The image's rows and columns."""
        return self.image.shape[:2]

    @property
    def zoom(self) -> float:
        """Working pixels to each of the image's own."""
        return float(np.sqrt(self.hidden.size / np.prod(self.size)))

    @property
    def working_marks(self) -> Marks:
        """The marks, in working pixels."""
        return self.marks.moved(self.size, self.hidden.shape)
