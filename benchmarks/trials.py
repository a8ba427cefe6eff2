"""One model for each real set and split, and all that is measured on its test images."""

import functools
import warnings
from pathlib import Path

import joblib
import numpy as np
from scipy import ndimage

import shapewidgets as sw
from shapewidgets.appearance.gathering import gather_evidence
from shapewidgets.geometry.masks import largest_component, main_pieces

from .frozen_peer import fit_peer

SETS = ("mstar_btr70", "mstar_t72", "sonar_bottle", "horses", "hc18", "ph2", "heart", "lungs")
RING = "heart_ring"
EXAMPLES, TESTS, SPLITS = 10, 20, 3

_KINDS = {"mstar_t72": "mstar_btr70", RING: "heart"}
_SAMPLES, _COVERED = 100, 10


def load(data: Path, name: str, split: int) -> tuple[sw.Dataset, sw.Dataset]:
    """The examples and the tests of one split."""
    with np.load(data / f"{name}.npz") as arrays:
        images, masks = arrays["images"], arrays["masks"]
    if name in SETS[:3]:
        masks = np.array([largest_component(mask) for mask in masks])
    shuffled = sw.Dataset(images, masks)[np.random.default_rng(split).permutation(len(images))]
    return shuffled[:EXAMPLES], shuffled[EXAMPLES : EXAMPLES + TESTS]


@functools.cache
def trials(data: Path, quick: bool) -> dict[str, list[dict[str, np.ndarray]]]:
    """For each set, each split's measurements by name."""
    jobs = [(name, split) for split in range(1 if quick else SPLITS) for name in (*SETS, RING)]
    done = joblib.Parallel(-1)(joblib.delayed(trial)(data, *job) for job in jobs)
    results: dict[str, list] = {}
    for (name, _), result in zip(jobs, done, strict=True):
        results.setdefault(name, []).append(result)
    return results


def mean(splits: list[dict[str, np.ndarray]], measure: str) -> float:
    """The mean of one measurement over the splits that took it."""
    return float(np.mean(np.concatenate([each[measure] for each in splits if measure in each])))


def iou(found: np.ndarray, truth: np.ndarray) -> float:
    return 1 - sw.region_distance(found, truth)


def trial(data: Path, name: str, split: int) -> dict[str, np.ndarray]:
    """Fit a model and the peer, and measure them."""
    examples, tests = load(data, name, split)
    with warnings.catch_warnings(action="ignore"):
        model, peer = sw.Model.fit(examples), fit_peer(examples.images, examples.masks)
    usual, rng, rows = examples.masks.mean(axis=0) > 0.5, np.random.default_rng(split), []
    pieces = model.appearance.scale.pieces
    for index, (image, truth) in enumerate(tests):
        evidence = gather_evidence(image, model.appearance)
        result = model.apply(evidence)
        row = {"iou": iou(result.mask, truth), "confidence": result.confidence}
        row["alone"] = iou(sw.segment(evidence).mask, truth)
        row["peer"] = iou(main_pieces(peer(image), pieces), truth)
        row["mean mask"] = iou(usual, truth)
        samples = result if model.sampling else model.sample(evidence, _SAMPLES)
        row |= _bounds(samples, result.mask, truth)
        if index < _COVERED and name != RING:
            row["before clicks"] = row["iou"]
            row["clicked"] = iou(clicked(model, evidence, result.mask, truth), truth)
            covered = gather_evidence(cover(image, truth, rng), model.appearance)
            gain = iou(model.apply(covered).mask, truth) - iou(sw.segment(covered).mask, truth)
            row["covered gain"] = gain
        rows.append(row)
    table = {key: np.array([row[key] for row in rows if key in row]) for key in rows[0]}
    others = [other for other in SETS if _KINDS.get(other, other) != _KINDS.get(name, name)]
    foreign = (load(data, other, split)[1].images[0] for other in others[split % 2 :: 2])
    return table | {"foreign": np.array([model.apply(image).confidence for image in foreign])}


def clicked(model: sw.Model, image: object, mask: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The mask after three clicks, each at the deepest point of the largest error."""
    marks: dict[str, list] = {"inside": [], "outside": []}
    for _ in range(3):
        missed, spilt = (largest_piece(error) for error in (truth & ~mask, mask & ~truth))
        if not (missed.any() or spilt.any()):
            break
        kind, error = ("inside", missed) if missed.sum() > spilt.sum() else ("outside", spilt)
        depth = ndimage.distance_transform_edt(np.pad(error, 1))[1:-1, 1:-1]
        marks[kind].append(np.unravel_index(depth.argmax(), depth.shape))
        mask = model.apply(image, **marks).mask
    return mask


def largest_piece(mask: np.ndarray) -> np.ndarray:
    return main_pieces(mask.astype(float), 1)


def cover(image: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An image with a square of side 0.45 √area on the boundary overwritten with background."""
    side = max(round(0.45 * np.sqrt(truth.sum())), 2)
    last = np.array(truth.shape) - side
    centre = rng.choice(np.argwhere(truth & ~ndimage.binary_erosion(truth)))

    def square(corner: np.ndarray) -> tuple[slice, slice]:
        return np.s_[corner[0] : corner[0] + side, corner[1] : corner[1] + side]

    source = min(map(square, rng.integers(last + 1, size=(200, 2))), key=lambda s: truth[s].sum())
    covered = image.copy()
    covered[square((centre - side // 2).clip(0, last))] = image[source]
    return covered


def _bounds(samples: sw.Samples, mask: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    marginal, (low, high), area = samples.marginal(), samples.area_interval(), truth.sum()
    band = ndimage.maximum_filter((marginal > 0.1) & (marginal < 0.9), 3)
    return {
        "band": band[truth & ~ndimage.binary_erosion(truth, border_value=1)].mean(),
        "held": low <= area <= high,
        "width": (high - low) / area,
        "brier": np.square(marginal - truth).sum() / area,
        "hard": (mask != truth).sum() / area,
    }
