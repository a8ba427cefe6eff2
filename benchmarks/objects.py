"""Many objects in an image: accuracy beside a watershed, honesty of the bounds, and speed.

The last 20 images of each real set are the tests, and each five of the first ten are examples.
The defaults were chosen on the images before the last 20, and on simulated scenes.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage, stats
from skimage import feature, segmentation

import shapewidgets as sw
from shapewidgets.objects import regions

from .crowds import scene
from .report import Row, cost, duration, timed, yardstick

TARGETS = {"nuclei": (0.93, 0.84), "worms": (0.80, 0.0)}
SIMULATED = {
    "overlapping discs": {"shapes": ["disc"], "overlap": 0.35},
    "stars": {"shapes": ["star"], "count": 14, "radius": 22},
    "rods": {"shapes": ["rod"], "count": 70, "radius": 9, "overlap": 0.05},
    "rings": {"shapes": ["ring"], "count": 16, "radius": 17},
}


def rows(data: Path, quick: bool) -> Iterator[Row]:
    for name in TARGETS:
        yield from _real(name, quick)
    for name, options in list(SIMULATED.items())[: 1 if quick else None]:
        yield _simulated(name, options)
    yield from _speed(quick)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The IoU of each object of one label image with the most alike in another."""
    objects = regions.from_labels(first)
    return regions.best_matches(objects, regions.from_labels(second))[1][regions.areas(objects) > 0]


def f1(found: Sequence[np.ndarray], truths: Sequence[np.ndarray]) -> np.ndarray:
    """F1 of all the objects of some label images, matched at an IoU above 0.5 and above 0.75."""
    best = np.concatenate(list(map(overlaps, found, truths)))
    total = len(best) + sum(len(np.unique(truth[truth > 0])) for truth in truths)
    return 2 * np.array([np.sum(best > 0.5), np.sum(best > 0.75)]) / total


def tune_watershed(examples: sw.Dataset) -> Callable[[np.ndarray], np.ndarray]:
    """The texture appearance's ``log_ratio > 0``, split by the watershed best on the examples."""
    appearance = sw.Appearance.fit(examples.images, [m > 0 for m in examples.masks], "texture")
    area = np.median(np.concatenate([np.bincount(m.ravel())[1:] for m in examples.masks]))

    def split(mask: np.ndarray, gap: float, least: float) -> np.ndarray:
        labels = ndimage.label(mask)[0]
        if gap:
            depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1)
            reach = max(round(gap * np.sqrt(area)), 1)
            peaks = feature.peak_local_max(depth, reach, labels=labels, exclude_border=False)
            markers = np.zeros_like(labels)
            markers[*peaks.T] = np.arange(len(peaks)) + 1
            labels = segmentation.watershed(-depth, markers, mask=mask)
        return labels * (np.bincount(labels.ravel()) >= least * area)[labels]

    masks = [appearance.log_ratio(image) > 0 for image in examples.images]
    options = itertools.product((0, 0.25, 0.4, 0.6, 1, 2), (0.05, 0.15, 0.4))
    best = max(options, key=lambda o: f1([split(m, *o) for m in masks], examples.masks).sum())
    return lambda image: split(appearance.log_ratio(image) > 0, *best)


def _real(name: str, quick: bool) -> Iterator[Row]:
    data = getattr(sw.datasets, name)()
    tests, splits = data[-5:] if quick else data[-20:], [data[:5], data[5:10]][: 1 if quick else 2]
    truths = list(tests.masks) * len(splits)

    def results(change: Callable[[sw.Dataset], sw.Dataset]) -> list[sw.Objects]:
        models = [sw.Model.fit(change(examples)) for examples in splits]
        return [model.apply(image) for model in models for image in tests.images]

    found = results(lambda examples: examples)
    ours = f1([objects.label_image for objects in found], truths)
    peer = f1([run(image) for run in map(tune_watershed, splits) for image in tests.images], truths)
    target = ", ".join(f"≥ {level:.2f}" for level in TARGETS[name] if level)
    met = bool((ours >= TARGETS[name]).all())
    yield Row(f"{name}: F1 at IoU 0.5, 0.75", _pair(ours), _pair(peer), target, met)
    yield from _honesty(name, found, truths)
    changes = {
        "one example image": lambda examples: examples[1:2],
        "four objects outlined in each": lambda e: sw.Dataset(e.images, list(map(_four, e.masks))),
        "plain masks": lambda examples: sw.Dataset(examples.images, examples.masks > 0),
    }
    for title, change in () if quick else changes.items():
        scores = f1([objects.label_image for objects in results(change)], truths)
        yield Row(f"{name}, {title}", _pair(scores))


def _four(labels: np.ndarray) -> np.ndarray:
    kept = np.random.default_rng(0).permutation(np.unique(labels[labels > 0]))[:4]
    return labels * np.isin(labels, kept)


def _honesty(name: str, found: list[sw.Objects], truths: list[np.ndarray]) -> Iterator[Row]:
    expected, actual, held = [], [], []
    for objects, truth in zip(found, truths, strict=True):
        true = regions.from_labels(truth)
        matches, best = regions.best_matches(regions.from_labels(objects.label_image), true)
        for one, match, overlap in zip(objects, matches, best, strict=True):
            expected.append(one.confidence)
            actual.append(overlap)
            if overlap > 0.5:
                _, low, high = one.measurements[:, 0]
                held.append(low <= regions.areas(true)[match] <= high)
    means = _pair([np.mean(expected), np.mean(actual)])
    rho = stats.spearmanr(expected, actual).statistic
    yield Row(f"{name}: mean confidence, mean IoU; Spearman's ρ", f"{means}; {rho:.2f}")
    yield Row(f"{name}: the 90% area interval holds the truth", f"{np.mean(held):.2f}")


def _simulated(name: str, options: dict) -> Row:
    images, labels, _, _ = zip(*(scene(seed=100 + k, **options) for k in range(7)), strict=True)
    examples = sw.Dataset(images[:2], labels[:2])
    model, peer = sw.Model.fit(examples), tune_watershed(examples)
    ours = f1([model.apply(image).label_image for image in images[2:]], labels[2:])
    theirs = f1(list(map(peer, images[2:])), labels[2:])
    return Row(f"Simulated {name}, two examples", _pair(ours), _pair(theirs))


def _speed(quick: bool) -> Iterator[Row]:
    data = sw.datasets.nuclei()
    model = sw.Model.fit(data[:5])
    yield Row("Model.fit, five images", duration(timed(lambda: sw.Model.fit(data[:5]), False)))
    image = data.images[24]
    small = cost(lambda: model.apply(image))
    ratio = small.seconds / yardstick()
    work = f"{len(model.apply(image))} nuclei in 256²"
    yield small.row(work, f"{ratio:.1f} Y", target="≤ 15 Y", met=ratio <= 15)
    if not quick:
        mosaic = np.pad(data.images[4], (0, 2048 - 256), "symmetric")
        large = cost(lambda: model.apply(mosaic), warm=False)
        ratio, work = large.seconds / yardstick(), f"{len(model.apply(mosaic)):,} nuclei in 2048²"
        yield large.row(work, f"{ratio:.0f} Y", target="≤ 600 Y", met=ratio <= 600)


def _pair(scores: Sequence[float]) -> str:
    return ", ".join(f"{score:.3f}" for score in scores)
