"""Accuracy of the active contour on real radar and sonar, and of the elastic distance.

Each data set is shuffled with seed 0. Its first three tens are the three training sets, and
each split is tested on all the other images. The defaults were chosen on simulated data and on
those thirty images, so the figure for the images outside all three is given as well.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import shapewidgets as sw
from shapewidgets.appearance.gathering import gather_evidence
from shapewidgets.core.threads import parallel_map
from shapewidgets.geometry.masks import largest_component

from .peers import fdasrsf_distance, tune_scikit_image
from .report import Row

TARGETS = {"mstar_btr70": 0.19, "mstar_t72": 0.22, "sonar_bottle": 0.25}
PRIORS = ("none", "similarity", "affine")
SIMULATED = ("sonar", "radar", "aircraft", "walkers")
PEER_IMAGES = 20
# The placement's weight is multiplied by about twice a tiny prior_weight, which this undoes.
ABLATIONS = {
    "no prior": {"prior_weight": 0},
    "three energies": {"placement_weight": 0},
    "placement alone": {"prior_weight": 1e-6, "placement_weight": 5e5},
    "both": {},
}
UNITS = (0.1, 2, 10)


def shuffled(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A data set's images, and the largest piece of each mask."""
    with np.load(data / f"{name}.npz") as file:
        images, masks = file["images"], file["masks"]
    order = np.random.default_rng(0).permutation(len(images))
    return images[order], np.array([largest_component(mask) for mask in masks[order]])


def with_band(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The image with ten rows through the mask's centroid overwritten by its last ten rows."""
    middle = round(np.nonzero(mask)[0].mean())
    banded = image.copy()
    banded[middle - 5 : middle + 5] = image[-10:]
    return banded


def rows(data: Path, quick: bool) -> Iterator[Row]:
    for name in TARGETS:
        yield from _data_set(data, name, quick)
    for name in TARGETS:
        yield _against_none(f"{name}, 3 examples", *shuffled(data, name), 3, quick)
    for name in TARGETS:
        yield from _ablation(name, *shuffled(data, name), quick)
    yield _empty_backgrounds(data, quick)
    for name in SIMULATED:
        made = getattr(sw.datasets, name)(60, rng=11)
        yield _against_none(f"Simulated {name}", made.images, made.masks, 10, quick)
    yield from _distances(np.load(data / "mpeg7.npz")["curves"], quick)


def _data_set(data: Path, name: str, quick: bool) -> Iterator[Row]:
    images, masks = shuffled(data, name)
    scores = {key: [] for key in PRIORS}
    banded = {key: [] for key in ("none", "affine")}
    peer, tested = [], []
    for split in range(1 if quick else 3):
        train = np.arange(10 * split, 10 * split + 10)
        test = np.setdiff1d(np.arange(len(images)), train)
        tested += list(test)
        appearance = sw.Appearance.fit(images[train], masks[train], "texture")
        for key in PRIORS:
            prior = None if key == "none" else sw.ElasticPrior.fit(masks[train], key)
            found = [sw.segment(images[k], prior, appearance) for k in test]
            scores[key] += parallel_map(_both_distances, zip(found, masks[test], strict=True))
            if name == "mstar_btr70" and key in banded:
                for image, mask in zip(images[test], masks[test], strict=True):
                    result = sw.segment(with_band(image, mask), prior, appearance)
                    banded[key].append(sw.region_distance(result.mask, mask))
        rival = tune_scikit_image(images[train], masks[train])
        peer += [sw.region_distance(rival(images[k]), masks[k]) for k in test[-PEER_IMAGES:]]

    errors = np.array(scores["affine"])[:, 1]
    unseen = errors[np.array(tested) >= 30].mean()
    yield Row(
        f"{name}: d_bin, affine prior (on images outside the thirty)",
        f"{errors.mean():.3f} ({unseen:.3f})",
        f"scikit-image {np.mean(peer):.3f}",
        f"≤ {TARGETS[name]}",
        bool(errors.mean() <= TARGETS[name]),
    )
    table = ["{:.3f}, {:.3f}".format(*np.mean(scores[key], axis=0)) for key in PRIORS]
    yield Row(f"{name}: d_geod, d_bin with no prior; similarity; affine", "; ".join(table))
    if banded["none"]:
        without, with_prior = np.mean(banded["none"]), np.mean(banded["affine"])
        cut = 1 - with_prior / without
        yield Row(
            f"{name} with a band overwritten: d_bin",
            f"{with_prior:.3f}, a cut of {cut:.0%}",
            f"no prior {without:.3f}",
            "a cut of 25%",
            bool(cut >= 0.25),
        )


def _against_none(name: str, images: np.ndarray, masks: np.ndarray, count: int, quick: bool) -> Row:
    """The affine prior beside none: three sets of some examples, tested outside the thirty."""
    errors = []
    for first in range(0, 10 if quick else 30, 10):
        train = slice(first, first + count)
        appearance = sw.Appearance.fit(images[train], masks[train], "texture")
        priors = sw.ElasticPrior.fit(masks[train]), None
        errors += [
            [sw.region_distance(sw.segment(image, each, appearance).mask, mask) for each in priors]
            for image, mask in zip(images[30:], masks[30:], strict=True)
        ]
    with_prior, without = np.mean(errors, axis=0).round(3)
    work, met = f"{name}: d_bin, affine prior", bool(with_prior <= without)
    return Row(work, f"{with_prior:.3f}", f"no prior {without:.3f}", "no worse", met)


def _ablation(name: str, images: np.ndarray, masks: np.ndarray, quick: bool) -> Iterator[Row]:
    """Each of the prior's two energies by itself, and the prior's outlines in other units."""
    appearance, prior = (
        sw.Appearance.fit(images[:10], masks[:10], "texture"),
        sw.ElasticPrior.fit(masks[:10]),
    )
    tests = slice(30, 40 if quick else None)
    maps = [gather_evidence(image, appearance) for image in images[tests]]

    def distances(prior: sw.ElasticPrior, **weights: float) -> np.ndarray:
        found = [sw.segment(each, prior, **weights) for each in maps]
        return np.mean(parallel_map(_both_distances, zip(found, masks[tests], strict=True)), axis=0)

    table = [distances(prior, **weights) for weights in ABLATIONS.values()]
    work = f"{name}: d_geod, d_bin with {'; '.join(ABLATIONS)}"
    yield Row(work, "; ".join("{:.3f}, {:.3f}".format(*pair) for pair in table))
    errors, without = [distances(prior.scaled(factor))[1] for factor in UNITS], table[0][1]
    yield Row(
        f"{name}: d_bin with the outlines scaled by {', '.join(map(str, UNITS))}",
        ", ".join(f"{error:.3f}" for error in errors),
        f"no prior {without:.3f}",
        "≤ 0.02 above",
        bool(max(errors) <= without + 0.02),
    )


def _empty_backgrounds(data: Path, quick: bool) -> Row:
    """The rows below each shadow and the columns beside it, with no appearance."""
    found = []
    for name in ("mstar_btr70", "mstar_t72"):
        images, masks = shuffled(data, name)
        prior = sw.ElasticPrior.fit(masks[:10])
        for image in images[30 : 40 if quick else None]:
            for crop in (image[-40:], image[:, :32]):
                found.append([sw.segment(crop, each).found for each in (None, prior)])
    shares = np.mean(found, axis=0)
    work = "Empty MSTAR backgrounds that give an object, with no appearance: no prior; affine"
    return Row(work, "{:.1%}; {:.1%}".format(*shares), "", "< 5%", bool(shares.max() < 0.05))


def _both_distances(pair: tuple[sw.Segmentation, np.ndarray]) -> tuple[float, float]:
    result, truth = pair
    if not result.found:
        return np.pi / 2, 1.0
    return sw.elastic_distance(result.contours[0], truth), sw.region_distance(result.mask, truth)


def _distances(curves: np.ndarray, quick: bool) -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def turn() -> np.ndarray:
        angle = rng.uniform(0, 2 * np.pi)
        return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])

    for invariance, stretch, target in (("similarity", 1, 0.02), ("affine", 2, 0.08)):
        distances = []
        for curve in curves[:: 50 if quick else 5]:
            linear = turn() @ np.diag([rng.uniform(1, stretch), 1]) @ turn() * rng.uniform(0.2, 5)
            moved = np.roll(curve[::-1] @ linear + rng.normal(0, 50, 2), rng.integers(100), axis=0)
            distances.append(sw.elastic_distance(curve, moved, invariance))
        mean = np.mean(distances)
        work = f"MPEG-7: d_geod to itself under a random {invariance} map, reversed and restarted"
        yield Row(work, f"{mean:.3f}", "", f"≤ {target}", bool(mean <= target))

    pairs = curves[rng.integers(len(curves), size=(3 if quick else 20, 2))]
    ours = np.mean(list(itertools.starmap(sw.elastic_distance, pairs)))
    theirs = np.mean(list(itertools.starmap(fdasrsf_distance, pairs)))
    yield Row(
        f"MPEG-7: d_geod between {len(pairs)} random pairs",
        f"{ours:.3f}",
        f"fdasrsf {theirs:.3f}",
        "≤ 0.02 above",
        bool(ours <= theirs + 0.02),
    )
