"""A log-ratio map of a photograph from clicks alone, with no examples.

It follows Bai and Sapiro, "A Geodesic Framework for Fast Interactive Image and Video
Segmentation and Matting", 2007: a pixel belongs to the marks that it can reach by crossing the
least change of colour. The image's border counts as outside.
"""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from ..geometry.marks import Marks
from ..geometry.resizing import resize, zoomed
from .colours import colour_shares
from .error import MapError
from .exposure import complete
from .scale import content_box

_EXTENT = 144  # The root of the area at which the image is read.
_COLOURS, _ROUNDS = 24, 2
_NATS = 0.1  # In a unit of log-odds, since neighbouring pixels repeat each other.
# Clicks alone say little about which object is meant, so such a map gets a wide error.
SEEDED_ERROR = MapError(_NATS, local=1.0, common=1.0, softness=0.06)


def is_photograph(image: np.ndarray, hidden: np.ndarray) -> bool:
    """Whether most of an image varies by more than its noise, unlike an object on a flat ground."""
    planes = _reduced(image, hidden)
    smooth = ndimage.gaussian_filter(planes, 3, axes=(1, 2))
    spread = np.median(np.abs(smooth - np.median(smooth, axis=(1, 2), keepdims=True)))
    return bool(spread > 2 * np.median(np.abs(np.diff(planes))) + np.ptp(smooth) / 100)


def seeded_log_ratio(image: np.ndarray, hidden: np.ndarray, marks: Marks) -> np.ndarray:
    """The map, at a working scale, from marks of which at least one is inside."""
    planes = _reduced(image, hidden)
    marks = marks.moved(hidden.shape, planes.shape[1:])
    grey = planes.mean(axis=0, keepdims=True)
    planes = planes - grey / 2  # Shading changes brightness more than hue.
    shares = colour_shares(planes, _COLOURS)
    # A flat frame would shield the picture from the border, so the border is drawn within it.
    border = np.ones(grey.shape[1:], bool)
    rows, columns = content_box(planes)
    border[rows.start + 2 : rows.stop - 2, columns.start + 2 : columns.stop - 2] = False
    border[tuple(marks.inside.T)] = False
    seeds = marks.inside, np.vstack([marks.outside, np.argwhere(border), [[0, 0]]])
    edges = _steepness(planes)
    log_odds = _nearness(edges, *seeds)
    for _ in range(_ROUNDS):
        f, g = ((shares * expit(2 * side * log_odds - 1)).sum(axis=(1, 2)) for side in (1, -1))
        colours = np.tensordot(np.log((f / f.sum() + 2e-3) / (g / g.sum() + 2e-3)), shares, 1)
        log_odds = _nearness(edges + 2 * _steepness(expit(colours)[None]), *seeds) + colours / 2
    return (_NATS * log_odds.clip(-4, 4)).astype(np.float32)


def _reduced(image: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    planes = complete(image, hidden, np.atleast_3d(image).shape[2])
    return resize(planes, zoomed(hidden.shape, min(_EXTENT / np.sqrt(hidden.size), 1)))


def _steepness(planes: np.ndarray) -> np.ndarray:
    """The square of the gradient, over its mean. Squaring makes texture cheap beside an edge."""
    slopes = np.array(np.gradient(ndimage.gaussian_filter(planes, 1, axes=(1, 2)), axis=(1, 2)))
    squares = (slopes**2).sum(axis=(0, 1), dtype=float)
    return squares / max(squares.mean(), 1e-300)


def _nearness(cost: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """The log-odds of being inside, from the cheapest paths to the two kinds of mark."""
    from skimage.graph import MCP_Geometric

    to_inside, to_outside = (
        MCP_Geometric(cost + 0.02).find_costs(points.tolist())[0] + 0.5
        for points in (inside, outside)
    )
    return 2 * np.log(to_outside / to_inside)
