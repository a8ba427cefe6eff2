"""Finding all the objects of an image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from ..appearance.images import as_image, hidden_pixels
from ..core.threads import parallel_map
from ..geometry.boxes import Box, box_of, corner_of, grown
from ..geometry.masks import outlines_of, rasterize
from ..geometry.resizing import resize_labels
from ..geometry.stack import MaskStack
from ..results.objects import Objects, pack_crops
from . import regions as sets
from .appearance import CrowdAppearance
from .candidates import propose
from .choice import Rater, choose
from .clicks import Clicks
from .completion import complete_object, edge_field
from .doubts import with_skipped
from .network import Network
from .templates import Templates

_SAME_SIZE, _MOST_ENLARGED = 1.35, 3.5
_SURER, _FEWEST_TO_JUDGE = 1.1, 3


@dataclass(frozen=True, eq=False)
class _Look:
    """An image's maps, and the flat pixel indices and the ratings of its objects."""

    maps: np.ndarray
    regions: list[np.ndarray]
    descriptors: np.ndarray
    confidences: np.ndarray
    presences: np.ndarray

    @property
    def sureness(self) -> float:
        """The share of the image that lies in objects, counting mainly the confident ones."""
        return float(np.dot(list(map(len, self.regions)), self.confidences**6) / self.maps[0].size)


@dataclass(frozen=True, eq=False, repr=False)
class ObjectFinder:
    """What a `Model` has learnt for finding many objects.

    Attributes
    ----------
    appearance : CrowdAppearance
    templates : Templates
    rater : Rater
        From a candidate's descriptors to how well it should overlap a true object.
    classes : tuple
    classifier : Network or None
        From the same descriptors to the class, if there are several.
    errors : (m, 6) array
        How far off the measurements of held-out objects were, in working pixels, each over its
        1 − confidence.
    side : float
        The root of an example image's area, in working pixels.
    """

    appearance: CrowdAppearance
    templates: Templates
    rater: Rater
    classes: tuple[Any, ...]
    classifier: Network | None
    errors: np.ndarray
    side: float

    def find(
        self, image: ArrayLike, inside: ArrayLike | None = None, outside: ArrayLike | None = None
    ) -> Objects:
        """All the objects. Each mark ``inside`` has its own, and none has a mark ``outside``."""
        pixels = as_image(image)
        hidden = hidden_pixels(pixels)
        planes, maps = self._read(pixels, hidden)
        clicks = Clicks.of(inside, outside, hidden.shape, maps.shape[1:])
        look = self._look(planes, clicks.lift(maps, self.templates.area), clicks)
        regions = clicks.separate(look.regions, maps.shape[2])
        owners, marked = np.zeros(maps.shape[1:], np.int32), np.zeros(maps.shape[1:], bool)
        for number, region in reversed(list(enumerate(regions, 1))):
            owners.flat[region] = number
        for number, mark in enumerate(clicks.inside, 1):
            owners.flat[mark], marked.flat[mark] = number, True
        outlines = parallel_map(
            lambda region: self._outline(region, owners, look.maps[0], marked, hidden.shape),
            regions,
        )
        masks, visible = _masks(outlines, owners, hidden.shape)
        labels, probabilities = self._classify(look.descriptors)
        zoom = np.sqrt(hidden.size / owners.size)
        errors = self.errors * [1, 1, 1, 1, zoom, zoom]
        scores = look.confidences, look.presences
        objects = Objects(
            pixels, masks, visible, tuple(outlines), *scores, labels, probabilities, errors
        )
        shown = np.flatnonzero(visible.sums())
        return objects[shown[np.argsort(visible.runs[visible.offsets[shown], 0])]]

    def fill_in(self, image: ArrayLike, drawn: Objects) -> Objects:
        """The objects drawn on an image and, if it is only partly outlined, those skipped."""
        return with_skipped(drawn, self.find(image)) if drawn.found else drawn

    def _read(self, image: np.ndarray, hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Planes and maps at the examples' resolution, or at their size if that is much surer.

        An image of another size may show another area, or the same area at another resolution.
        """
        usual = self.appearance.read(image, hidden, self.appearance.scale)
        zoom = self.side / np.sqrt(hidden.size) / self.appearance.scale
        if 1 / _SAME_SIZE < zoom < _SAME_SIZE or zoom > _MOST_ENLARGED:
            return usual
        other = self.appearance.read(image, hidden, zoom * self.appearance.scale)
        look = self._look(*other, Clicks())
        if len(look.regions) < _FEWEST_TO_JUDGE:
            return usual
        return other if look.sureness > _SURER * self._look(*usual, Clicks()).sureness else usual

    def _look(self, planes: np.ndarray, maps: np.ndarray, clicks: Clicks) -> _Look:
        found = propose(maps, planes, self.templates, clicks.inside)
        confidences, presences = self.rater.rate(found.descriptors)
        chosen = choose(found.regions, confidences, presences, clicks.inside, clicks.outside)
        regions = [sets.pixels_of(found.regions, index) for index in chosen]
        ratings = found.descriptors[chosen], confidences[chosen], presences[chosen]
        return _Look(maps, regions, *ratings)

    def _outline(
        self,
        pixels: np.ndarray,
        owners: np.ndarray,
        odds: np.ndarray,
        marked: np.ndarray,
        size: Sequence[int],
    ) -> tuple[np.ndarray, ...]:
        """A region's completed outlines, in the pixels of an image of this size."""
        margin, width = int(self.templates.length * 0.7) + 2, owners.shape[1]
        tight = box_of(pixels, width)
        box = grown(tight, margin, owners.shape)
        beyond = [
            (margin - inner.start + outer.start, margin - outer.stop + inner.stop)
            for inner, outer in zip(tight, box, strict=True)
        ]
        own = np.pad(sets.mask_in(box, pixels, width), beyond)
        odds = np.pad(odds[box], beyond, constant_values=np.nan)
        whole = complete_object(
            own, np.pad(owners[box] > 0, beyond), np.isnan(odds), self.templates
        )
        marks = np.pad(marked[box], beyond)
        field = edge_field(own if (marks & whole & ~own).any() else whole, odds)
        field[marks & own] = field[marks & own].clip(0.5)
        corner = np.subtract(corner_of(tight), margin)
        zoom = np.divide(size, owners.shape)
        return tuple((points + corner + 0.5) * zoom - 0.5 for points in outlines_of(field, 0))

    def _classify(self, descriptors: np.ndarray) -> tuple[tuple[Any, ...], np.ndarray]:
        if self.classifier is None:
            return (None,) * len(descriptors), np.ones(len(descriptors))
        odds = expit(self.classifier.log_odds(descriptors)) + 1e-9
        labels = tuple(self.classes[best] for best in odds.argmax(axis=1))
        return labels, odds.max(axis=1) / odds.sum(axis=1)


def _masks(
    outlines: Sequence[Sequence[np.ndarray]], owners: np.ndarray, size: tuple[int, ...]
) -> tuple[MaskStack, MaskStack]:
    """The pixels inside each object's outlines, and those of them at which it is in view."""
    labels, owners = np.zeros(size, np.int32), resize_labels(owners, size)
    crops: list[tuple[Box, np.ndarray]] = []
    for number, own in enumerate(outlines, 1):
        ends = [slice(int(along.min()), int(along.max()) + 1) for along in np.vstack(own).T]
        box = grown(ends, 1, size)
        mask = rasterize([points - corner_of(box) for points in own], labels[box].shape)
        labels[box][mask & ((owners[box] == number) | (labels[box] == 0))] = number
        crops.append((box, mask))
    views = [(box, labels[box] == number) for number, (box, _) in enumerate(crops, 1)]
    return pack_crops(crops, size), pack_crops(views, size)
