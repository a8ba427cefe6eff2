"""What a batch keeps of each image: small enough to hold thousands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..geometry.masks import outlines_of
from ..geometry.stack import MaskStack
from ..io.exports import outlines_for
from ..results.measurements import columns_of, measure, physical_columns, sampled_intervals
from ..results.objects import Object, Objects
from ..results.samples import Samples
from ..results.segmentation import Segmentation

FOUND, NOT_FOUND, DRAWN, FAILED = "found", "nothing found", "drawn", "failed"
UNFAMILIAR = "unlike the examples"

_PLACE = ("object", "touches_border", "share_in_image")


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """The result for one image of a batch, without the image.

    Attributes
    ----------
    name : str
    status : {"found", "nothing found", "unlike the examples", "drawn", "failed"}
        An image unlike the examples has a result, which should not be trusted.
    problem : str
        Why the image failed.
    confidence : float
        The expected intersection over union with the truth.
    contours : tuple of (K, 2) arrays
    region : MaskStack or None
        The one mask that ``mask`` unpacks.
    measurements : (3, 6) array or None
        The value, and the lower and upper end of its interval, for each measurement.
    label, probability
        The most probable class and its probability, where there are classes.
    samples : MaskStack or None
        The draw across classes, from a model that samples.
    digest : str
        Of the image's pixels. It tells the image from others of the same name.
    objects : Objects or None
        Each object, from a model of many. The other attributes then describe them all together.
    stack, frame
        For a frame of a stack, the stack's name and the frame's number, from 0.
    grid : (shape, affine) or None
        Of the NIfTI volume that the frame is a slice of.
    pixel_size : (height, width, unit) or None
    """

    name: str
    status: str
    problem: str = ""
    confidence: float = 0.0
    contours: tuple[np.ndarray, ...] = ()
    region: MaskStack | None = None
    measurements: np.ndarray | None = None
    label: Any = None
    probability: float | None = None
    samples: MaskStack | None = None
    digest: str = ""
    objects: Objects | None = None
    stack: str | None = None
    frame: int | None = None
    grid: tuple[tuple[int, ...], np.ndarray] | None = None
    pixel_size: Any = None

    @classmethod
    def of(cls, name: str, result: Segmentation | Samples | Objects) -> "Outcome":
        """Summarise a result."""
        mask = result.mask
        if isinstance(result, Objects):
            parts = _describe(mask)
            parts |= {"confidence": result.confidence, "objects": replace(result, image=None)}
            return cls(name, FOUND if result.found else NOT_FOUND, **parts)
        if not mask.any():
            return cls(name, NOT_FOUND, **_describe(mask))
        status = FOUND if result.familiarity > 0.5 else UNFAMILIAR
        if isinstance(result, Segmentation):
            parts = _describe(mask, (result.draws, result.working_mask), result.contours)
            return cls(name, status, confidence=float(result.confidence), **parts)
        parts = _describe(mask, (result.masks, mask))
        if len(result.classes) > 1:
            parts |= {"label": result.label, "probability": float(result.probabilities.max())}
        return cls(name, status, confidence=result.confidence, samples=result.masks, **parts)

    @classmethod
    def drawn(cls, name: str, mask: np.ndarray, label: Any = None, digest: str = "") -> "Outcome":
        """The outcome of an image whose mask is given."""
        return cls(name, DRAWN, confidence=1.0, label=label, digest=digest, **_describe(mask))

    def placed_as(self, other: "Outcome") -> "Outcome":
        """This result under the name, the frame and the pixel size of another's image."""
        fields = ("name", "stack", "frame", "grid", "pixel_size")
        return replace(self, **{field: getattr(other, field) for field in fields})

    @property
    def mask(self) -> np.ndarray:
        """The (H, W) mask."""
        if self.region is None:
            raise ValueError(f"{self.name} has no mask, because it failed: {self.problem}")
        return self.region[0]

    @property
    def row(self) -> dict[str, Any]:
        """The image's line in the table of measurements. What is unknown is None."""
        return self._row(self, self.status, lambda: self.mask)

    @property
    def object_rows(self) -> list[dict[str, Any]]:
        """A line for each of many objects, or else one line with no object's number."""
        if not self.objects:
            return [self._row(self, self.status, lambda: self.mask, dict.fromkeys(_PLACE))]
        return [self._object_row(one) for one in self.objects]

    def _object_row(self, one: Object) -> dict[str, Any]:
        place = dict(
            zip(_PLACE, (one.index + 1, one.touches_border, one.share_in_image), strict=True)
        )
        return self._row(
            one, DRAWN if one.confidence == 1 else FOUND, lambda: one.crop(1)[1], place
        )

    def _row(
        self,
        subject: "Outcome | Object",
        status: str,
        mask: Callable[[], np.ndarray],
        place: dict[str, Any] | None = None,
    ) -> dict[str, Any]:
        row: dict[str, Any] = {"image": self.name}
        row |= {} if self.frame is None else {"frame": self.frame}
        row |= (place or {}) | {"status": status, "confidence": subject.confidence}
        row |= {"label": subject.label, "probability": subject.probability}
        measurements = subject.measurements
        row |= columns_of(measurements)
        if self.pixel_size is not None:
            row |= physical_columns(measurements, mask, self.pixel_size)
        return row | {"problem": self.problem}

    def __repr__(self) -> str:
        return f"<Outcome of {self.name}: {self.status}>"


def table_of(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """A row for each image or, if any has many objects, for each object."""
    if all(outcome.objects is None for outcome in outcomes):
        return [outcome.row for outcome in outcomes]
    return [row for outcome in outcomes for row in outcome.object_rows]


def _describe(
    mask: np.ndarray, drawn: tuple[MaskStack, np.ndarray] | None = None, contours: Any = None
) -> dict[str, Any]:
    """``drawn`` holds samples and the answer that they lie round, on one grid."""
    values = measure(mask)
    ends = np.full((2, len(values)), np.nan) if drawn is None else sampled_intervals(values, *drawn)
    return {
        "contours": tuple(outlines_for(mask, contours) if contours else outlines_of(mask)),
        "region": MaskStack.pack(mask[None], mask.shape),
        "measurements": np.vstack([values, ends]),
    }
