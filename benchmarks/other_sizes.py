"""The overlap that is lost to a frame, to another resolution, and to very large images."""

from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
from PIL import Image

import shapewidgets as sw

from .report import Row
from .trials import iou, load

_SETS = ("mstar_btr70", "horses", "hc18", "heart")
_TESTS = 8
_CHANGES = {
    "A flat frame of 12 pixels round the tests": 0.02,
    "Tests at half the examples' resolution": 0.04,
    "Tests at three times the examples' resolution": 0.02,
    "Examples and tests enlarged to 3 megapixels": 0.02,
}


def rows(data: Path, quick: bool) -> Iterator[Row]:
    names = _SETS[: 1 if quick else None]
    losses = np.array(joblib.Parallel(-1)(joblib.delayed(_losses)(data, name) for name in names))
    for (title, most), values in zip(_CHANGES.items(), losses.T, strict=True):
        each = ", ".join(f"{value:.3f}" for value in values)
        yield Row(f"{title}: IoU lost", each, "", f"≤ {most}", bool(values.max() <= most))


def zoomed(data: sw.Dataset, factor: float) -> sw.Dataset:
    """A data set at another resolution."""

    def one(array: np.ndarray) -> np.ndarray:
        size = [round(side * factor) for side in array.shape[1::-1]]
        return np.asarray(Image.fromarray(array).resize(size, Image.Resampling.BICUBIC))

    masks = [one(mask * np.uint8(255)) > 127 for mask in data.masks]
    return sw.Dataset([one(image) for image in data.images], masks)


def _losses(data: Path, name: str) -> list[float]:
    examples, tests = load(data, name, 0)
    model, tests = sw.Model.fit(examples), tests[:_TESTS]

    def score(model: sw.Model, tests: object) -> float:
        return float(np.mean([iou(model.apply(image).mask, truth) for image, truth in tests]))

    def framed(array: np.ndarray) -> np.ndarray:
        return np.pad(array, [(12, 12)] * 2 + [(0, 0)] * (array.ndim - 2))

    large = np.sqrt(3e6 / tests.masks[0].size)
    changed = [
        score(model, [(framed(image), framed(truth)) for image, truth in tests]),
        score(model, zoomed(tests, 0.5)),
        score(model, zoomed(tests, 3)),
        score(sw.Model.fit(zoomed(examples, large)), zoomed(tests, large)),
    ]
    return list(score(model, tests) - np.array(changed))
