"""The pretrained scorer: locate the object, look again closely, and sharpen the edge."""

import zlib
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...core.steps import Progress, in_steps
from ...core.threads import parallel_map, serial_blas
from ...geometry.masks import main_pieces
from ...geometry.resizing import resize
from ..colours import local_colour_ratio
from ..scale import Box, Scale, extent_of
from ..stacking import fit_stack, stacked
from .heads import SHAPE, fit_heads, head_map
from .views import View, as_picture, box_round, close_view, whole_view
from .weights import NAME

# Each example is seen closely from 1 to 6 times, so that there are about this many views in all.
_CLOSE_VIEWS = 32
# The object is looked at a second time if its box overlaps the first look's by less than this.
_SAME_BOX = 0.6
_MOST_LIFT = 1.0  # In log-odds, so that levelling cannot make an object of a speck.
_LEAST_LOCATED = 0.5  # Of the usual area.
# The weights that real sets usually give, for a lone example, which cannot be held out.
_USUAL_WEIGHTS = [3, 0.2, 0], [1.3, 3.5, 0.2, 0], [0.9, 0.4, 0]


@dataclass(frozen=True, eq=False)
class Look:
    """An image's log-odds, and the mean features of the object that they show."""

    log_odds: np.ndarray
    signature: np.ndarray


@dataclass(frozen=True, eq=False)
class Pretrained:
    """Heads on a frozen network's features, and the weights that combine their maps.

    Attributes
    ----------
    network : str
        The name and the hash of the network's weights, which are not held here.
    whole, close : arrays
        The heads for a view of the whole image, and for a close view of the object.
    locating : array
        Weights of the whole view's map and the texture's, and an offset. They find the object.
    stacking : array
        Weights of the whole view's map, the close view's and the texture's, and an offset.
    sharpening : array
        Weights of the stacked map and of the local colours' map, and an offset.
    extent : float
        The root of the area of a close view of one of the smaller examples.
    level : float
        The usual log-odds at which the held-out examples' maps were steepest.
    """

    network: str
    whole: np.ndarray
    close: np.ndarray
    locating: np.ndarray
    stacking: np.ndarray
    sharpening: np.ndarray
    extent: float
    level: float

    def __post_init__(self) -> None:
        if self.network != NAME:
            raise ValueError("the appearance needs another network; install a newer shapewidgets.")
        parts = self.whole, self.close, self.locating, self.stacking, self.sharpening
        shapes = [np.shape(part) for part in parts if np.isfinite(part).all()]
        if (
            shapes != [SHAPE, SHAPE, (3,), (4,), (3,)]
            or not 0 < self.extent + abs(self.level) < 1e6
        ):
            raise ValueError("the appearance's heads are damaged; fit it again.")

    def look(self, planes: np.ndarray, texture: np.ndarray, scale: Scale) -> Look:
        """Score a (channels, H, W) image, given the built-in scorer's map of it."""
        picture = as_picture(planes)
        with serial_blas:
            whole = head_map(self.whole, whole_view(picture, scale.size), texture.shape)
            view, close = _close_look(
                picture, stacked(self.locating, [whole, texture]), self.close, scale, self.extent
            )
            coarse = stacked(self.stacking, [whole, close, texture])
            colours = _colour_map(planes, coarse, view.box, scale)
        sharp = stacked(self.sharpening, [coarse, colours])
        return Look(_levelled(sharp, self.level, scale), _signature(view, coarse))


def fit_pretrained(
    images: Sequence[np.ndarray],
    masks: Sequence[np.ndarray],
    textures: Sequence[np.ndarray],
    folds: Sequence[np.ndarray],
    scale: Scale,
) -> Generator[Progress, None, tuple[Pretrained, list[Look]]]:
    """The scorer, and each example as it looks to heads that were fitted without its fold.

    ``textures`` are the built-in scorer's maps of the examples, held out in the same way.
    """
    count, pictures = len(images), [as_picture(planes) for planes in images]
    each = int(np.clip(_CLOSE_VIEWS // count, 1, 6))

    def see(index: int) -> tuple[list[View], list[View]]:
        picture, mask = pictures[index], masks[index]
        # An example keeps its views when others are added, so their features can be reused.
        rng = np.random.default_rng(zlib.crc32(np.packbits(mask).tobytes()))
        wholes = [whole_view(picture, scale.size, flip) for flip in (False, True)[:each]]
        return wholes, [close_view(picture, box_round(mask, rng), k % 3 == 1) for k in range(each)]

    seen = yield from in_steps(see, range(count), "Looking at the examples…", 0, 0.7)
    wholes, closes = zip(*seen, strict=True)
    # A thin or hollow object is located by all that it encloses.
    filled = [ndimage.binary_fill_holes(mask) for mask in masks]
    whole_heads, close_heads = fit_heads(wholes, filled, folds), fit_heads(closes, masks, folds)
    extent = float(np.quantile([extent_of(box_round(mask)) for mask in masks], 0.25))
    fold_of = {int(index): k for k, fold in enumerate(folds) for index in fold}

    def weigh(stage: int, maps: Sequence[Sequence[np.ndarray]], truths: Sequence) -> np.ndarray:
        usual = np.array(_USUAL_WEIGHTS[stage], np.float32)
        return usual if count == 1 else fit_stack([np.array(own) for own in maps], truths)

    with serial_blas:
        first = [
            [head_map(whole_heads[fold_of[k]], wholes[k][0], masks[k].shape), textures[k]]
            for k in range(count)
        ]
        locating = weigh(0, first, filled)

    def look_closely(k: int) -> tuple[View, np.ndarray]:
        return _close_look(
            pictures[k], stacked(locating, first[k]), close_heads[fold_of[k]], scale, extent
        )

    looks = yield from in_steps(look_closely, range(count), "Holding out examples…", 0.75, 0.97)
    views = [view for view, _ in looks]
    second = [[a, close, b] for (a, b), (_, close) in zip(first, looks, strict=True)]
    with serial_blas:
        stacking = weigh(1, second, masks)
        coarse = [stacked(stacking, maps) for maps in second]
        third = parallel_map(
            lambda k: [coarse[k], _colour_map(images[k], coarse[k], views[k].box, scale)],
            range(count),
        )
        sharpening = weigh(2, third, masks)
    sharp = [stacked(sharpening, maps) for maps in third]
    level = float(np.median([_edge_level(own, scale) for own in sharp]))
    heads, weights = (whole_heads[-1], close_heads[-1]), (locating, stacking, sharpening)
    return Pretrained(NAME, *heads, *weights, extent, level), [
        Look(_levelled(sharp[k], level, scale), _signature(views[k], coarse[k]))
        for k in range(count)
    ]


def _levelled(log_odds: np.ndarray, usual: float, scale: Scale) -> np.ndarray:
    """A map shifted so that it is steepest at the usual level.

    In an image a little unlike the examples the whole map is too high or too low, but it is
    still steepest at the object's edge. A map that shows no object is left alone.
    """
    if log_odds.max() <= 0:
        return log_odds
    return log_odds - np.float32(max(_edge_level(log_odds, scale) - usual, -_MOST_LIFT))


def _edge_level(log_odds: np.ndarray, scale: Scale) -> float:
    """The mean of a map in and near its object, weighted by the cube of its slope."""
    found = main_pieces(log_odds, scale.pieces)
    near = ndimage.maximum_filter(found, 2 * int(np.sqrt(found.sum()) / 10) + 3)
    weights = np.hypot(*np.gradient(ndimage.gaussian_filter(log_odds, 1)))[near] ** 3
    return float(log_odds[near] @ weights / max(weights.sum(), 1e-30))


def _close_look(
    picture: np.ndarray, located: np.ndarray, head: np.ndarray, scale: Scale, extent: float
) -> tuple[View, np.ndarray]:
    """A close view of where a map puts the object, and the head's map of that view."""
    # A faint object is located by its likeliest pixels, even if none is more likely in than out.
    enough = np.quantile(located, 1 - min(_LEAST_LOCATED * scale.area / located.size, 1))
    guess = main_pieces(located - min(enough, 0) + 1e-3, scale.pieces)
    view = close_view(picture, box_round(guess, least=extent))
    close = head_map(head, view, located.shape)
    if (found := main_pieces(close, scale.pieces + 2)).any():
        box = box_round(found, least=_SAME_BOX * extent)
        if _overlap(box, view.box) < _SAME_BOX:
            view = close_view(picture, box)
            close = head_map(head, view, located.shape)
    return view, close


def _overlap(one: Box, other: Box) -> float:
    """The intersection over union of two boxes."""
    sides = list(zip(one, other, strict=True))
    shared = np.prod([max(min(a.stop, b.stop) - max(a.start, b.start), 0) for a, b in sides])
    areas = [np.prod([side.stop - side.start for side in box]) for box in (one, other)]
    return float(shared / (sum(areas) - shared))


def _colour_map(planes: np.ndarray, log_odds: np.ndarray, box: Box, scale: Scale) -> np.ndarray:
    ratio = np.zeros_like(log_odds)
    ratio[box] = local_colour_ratio(planes[:, *box], log_odds[box], scale.size / 6)
    return ratio


def _signature(view: View, log_odds: np.ndarray) -> np.ndarray:
    """The mean features of a view, with the object's patches counting most."""
    weights = resize(log_odds[view.box] > 0, view.features.shape[:2]).clip(0.1).ravel()
    return weights @ view.features.reshape(len(weights), -1).astype(np.float32) / weights.sum()
