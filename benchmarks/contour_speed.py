"""Speed of the elastic statistics, the appearance and the active contour."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.segmentation import chan_vese

import shapewidgets as sw
from shapewidgets.appearance.gathering import gather_evidence

from .contours import shuffled
from .peers import fdasrsf_distance, fdasrsf_mean
from .report import Cost, Row, cost, costs, duration, timed, yardstick


def rows(data: Path, quick: bool) -> Iterator[Row]:
    curves = np.load(data / "mpeg7.npz")["curves"]
    images, masks = shuffled(data, "mstar_btr70")
    appearance = sw.Appearance.fit(images[:10], masks[:10], "texture")
    prior = sw.ElasticPrior.fit(masks[:10])
    tests = images[30:50]

    ours = cost(lambda: sw.elastic_distance(curves[0], curves[500]))
    theirs = timed(lambda: fdasrsf_distance(curves[0], curves[500]))
    yield _race("`elastic_distance`, 100 points", ours, "fdasrsf", theirs, 200)
    if not quick:
        ours = cost(lambda: sw.ElasticPrior.fit(curves[:10]))
        theirs = timed(lambda: fdasrsf_mean(curves[:10]), warm=False)
        yield _race("`ElasticPrior.fit`, 10 curves", ours, "fdasrsf's Karcher mean", theirs, 100)
    ours = cost(lambda: [sw.segment(image, prior, appearance).mask for image in tests], len(tests))
    theirs = timed(lambda: chan_vese(tests[0], tol=0, max_num_iter=200))
    work = "`segment`, affine prior, 128 × 128, appearance included"
    yield _race(work, ours, "`chan_vese`, 200 iterations", theirs, 2)

    known = [gather_evidence(image, appearance) for image in tests]
    ours = cost(lambda: [sw.segment(each, prior, prior_weight=2) for each in known], len(known))
    share = ours.seconds / yardstick()
    work = "`segment` again with new weights, as a slider does"
    yield ours.row(work, f"{share:.2f} Y", target="≤ 0.7 Y", met=share <= 0.7)

    yield from _growth(images[30], prior, appearance)
    enlarged = ndimage.zoom(images[30], (8, 12), order=1)
    large = [ndimage.zoom(mask, (12, 16), order=0) for mask in masks[:2]]
    quickly = {
        "`segment`, no prior": lambda: sw.segment(tests[0], None, appearance),
        "`segment`, no appearance": lambda: sw.segment(tests[0], prior),
        "`segment`, no appearance, 32 × 40": lambda: sw.segment(tests[0][::4, 4:124:3], prior),
        "`segment`, no appearance, enlarged to 1024 × 1536": lambda: sw.segment(enlarged, prior),
        "`iter_segment`, first step": lambda: next(sw.iter_segment(tests[0], prior, appearance)),
        "`Appearance.log_ratio`, 128 × 128": lambda: appearance.log_ratio(tests[0]),
        "`Appearance.log_ratio`, 1024 × 1536": lambda: appearance.log_ratio(enlarged),
        '`Appearance.fit`, 10 images, "intensity"': lambda: sw.Appearance.fit(
            images[:10], masks[:10], "intensity"
        ),
        "`ElasticPrior.sample`, 8 shapes": prior.sample,
        "`ElasticPrior.shape_at`": lambda: prior.shape_at([1.0]),
        "`ElasticPrior.energy`": lambda: prior.energy(masks[30]),
        "`ElasticPrior.gradient`": lambda: prior.gradient(masks[30]),
        "`ElasticPrior.with_invariance`": lambda: replace(prior).with_invariance("similarity"),
        "`elastic_distance`, masks of 1536 × 2048": lambda: sw.elastic_distance(*large),
        "`elastic_geodesic`, 7 steps": lambda: sw.elastic_geodesic(curves[0], curves[500]),
        "`region_distance`, 128 × 128": lambda: sw.region_distance(*masks[:2]),
        "`region_distance`, 1536 × 2048": lambda: sw.region_distance(*large),
        "`region_distance`, two outlines": lambda: sw.region_distance(*curves[:2]),
        "`overlap_scores`, 1536 × 2048": lambda: sw.overlap_scores(*large),
    }
    yield from costs(quickly)
    for n in (3, 10, 100):
        spent = cost(partial(sw.Appearance.fit, images[:n], masks[:n], "texture"), warm=False)
        yield spent.row(f"`Appearance.fit`, {n} images")
    for n in (3, 100) if quick else (3, 100, 1000):
        spent = cost(partial(sw.ElasticPrior.fit, curves[:n]), warm=False)
        yield spent.row(f"`ElasticPrior.fit`, {n:,} curves")


def _race(work: str, ours: Cost, peer: str, theirs: float, factor: int) -> Row:
    ratio = theirs / ours.seconds
    cells = {"peer": f"{peer} {duration(theirs)}", "target": f"{factor}×", "met": ratio >= factor}
    return ours.row(work, f"{ratio:.0f}× faster", **cells)


def _growth(image: np.ndarray, prior: sw.ElasticPrior, appearance: sw.Appearance) -> Iterator[Row]:
    """The same shadow on ever more background."""
    small = timed(lambda: sw.segment(image, prior, appearance))
    for size in ((512, 384), (2048, 2048)):
        large = np.pad(image[-32:], [(0, size[0] - 32), (0, size[1] - 128)], mode="symmetric")
        large[200:328, 100:228] = image
        spent = cost(partial(sw.segment, large, prior, appearance))
        work = f"`segment`, the same shadow in {size[0]} × {size[1]}"
        yield spent.growth(work, small, large.size / image.size)
