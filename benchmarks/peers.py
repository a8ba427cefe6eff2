"""The other tools that the contour benchmarks run beside."""

import contextlib
import functools
import io
from collections.abc import Callable

import numpy as np
from scipy import ndimage
from skimage import filters, segmentation

import shapewidgets as sw
from shapewidgets.geometry.masks import largest_component


def tune_scikit_image(images: np.ndarray, masks: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Whichever scikit-image method and settings do best on the training images.

    Each works on the smoothed, gain-normalised image. It starts from the examples' mean mask,
    and keeps the piece that overlaps that most.
    """
    start = masks.mean(axis=0) > 0.5

    def run(method: Callable, width: float, setting: float, image: np.ndarray) -> np.ndarray:
        smooth = filters.gaussian(np.minimum(image / np.median(image), 1.5), width)
        pieces, count = ndimage.label(method(smooth, setting))
        overlaps = np.bincount(pieces[start], minlength=count + 2)[1:]
        return largest_component(pieces == overlaps.argmax() + 1)

    def threshold(image: np.ndarray, level: float) -> np.ndarray:
        return image < level

    def morphological(image: np.ndarray, steps: int) -> np.ndarray:
        return segmentation.morphological_chan_vese(image, steps, start, smoothing=2)

    def chan_vese(image: np.ndarray, mu: float) -> np.ndarray:
        return segmentation.chan_vese(image, mu, max_num_iter=30, init_level_set=start - 0.5)

    options = [(threshold, width, level) for width in (1, 2, 3) for level in np.arange(0.5, 1, 0.1)]
    options += [(morphological, 2, 4), (morphological, 2, 10), (chan_vese, 2, 0.1)]
    rivals = [functools.partial(run, *option) for option in options]
    return min(rivals, key=lambda rival: sum(map(sw.region_distance, map(rival, images), masks)))


def fdasrsf_distance(a: np.ndarray, b: np.ndarray) -> float:
    """fdasrsf's elastic distance between two closed (K, 2) curves."""
    from fdasrsf.curve_functions import elastic_distance_curve

    return float(elastic_distance_curve(a.T.copy(), b.T.copy(), closed=1)[0])


def fdasrsf_mean(curves: np.ndarray) -> None:
    """Compute fdasrsf's Karcher mean of (n, K, 2) closed curves."""
    from fdasrsf import fdacurve

    with contextlib.redirect_stdout(io.StringIO()):
        fdacurve(curves.T.copy(), mode="C", N=curves.shape[1]).karcher_mean()
