"""Speed of the elastic statistics, the appearance and the active contour."""

import functools
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.segmentation import chan_vese

import shapewidgets as sw
from shapewidgets.appearance.evidence import gather_evidence

from .contours import shuffled
from .peers import fdasrsf_distance, fdasrsf_mean
from .report import Row, duration, timed, yardstick


def rows(data: Path, quick: bool) -> Iterator[Row]:
    curves = np.load(data / "mpeg7.npz")["curves"]
    images, masks = shuffled(data, "mstar_btr70")
    appearance = sw.Appearance.fit(images[:10], masks[:10])
    prior = sw.ElasticPrior.fit(masks[:10])
    tests = images[30:50]

    ours = timed(lambda: sw.elastic_distance(curves[0], curves[500]), 21)
    theirs = timed(lambda: fdasrsf_distance(curves[0], curves[500]), 1)
    yield _race("`elastic_distance`, 100 points", ours, "fdasrsf", theirs, 200)
    if not quick:
        ours = timed(lambda: sw.ElasticPrior.fit(curves[:10]))
        theirs = timed(lambda: fdasrsf_mean(curves[:10]), 1, warm=False)
        yield _race("`ElasticPrior.fit`, 10 curves", ours, "fdasrsf's Karcher mean", theirs, 100)
    ours = timed(lambda: [sw.segment(image, prior, appearance).mask for image in tests]) / len(
        tests
    )
    theirs = timed(lambda: chan_vese(tests[0], tol=0, max_num_iter=200))
    work = "`segment`, affine prior, 128 × 128, appearance included"
    yield _race(work, ours, "`chan_vese`, 200 iterations", theirs, 2)

    known = [gather_evidence(image, appearance) for image in tests]
    ours = timed(lambda: [sw.segment(each, prior, prior_weight=2) for each in known]) / len(known)
    share = ours / yardstick()
    work = "`segment` again with new weights, as a slider does"
    yield Row(work, f"{duration(ours)}, {share:.2f} Y", "", "≤ 0.7 Y", share <= 0.7)

    yield from _growth(images[30], prior, appearance)
    others = {
        "`segment`, no prior": lambda: sw.segment(tests[0], None, appearance),
        "`segment`, no appearance": lambda: sw.segment(tests[0], prior),
        "`segment`, 32 × 40": lambda: sw.segment(tests[0][::4, 4:124:3], prior),
        "`Appearance.fit`, 10 images": lambda: sw.Appearance.fit(images[:10], masks[:10]),
        "`Appearance.fit`, 100 images": lambda: sw.Appearance.fit(images, masks),
        "`Appearance.log_ratio`": lambda: appearance.log_ratio(tests[0]),
        "`ElasticPrior.fit`, 3 curves": lambda: sw.ElasticPrior.fit(curves[:3]),
        "`ElasticPrior.fit`, 100 curves": lambda: sw.ElasticPrior.fit(curves[:100]),
        "`ElasticPrior.fit`, 1,000 curves": lambda: sw.ElasticPrior.fit(curves[:1000]),
        "`ElasticPrior.sample`, 8 shapes": prior.sample,
        "`ElasticPrior.energy`": lambda: prior.energy(masks[30]),
        "`elastic_geodesic`, 7 steps": lambda: sw.elastic_geodesic(curves[0], curves[500]),
        "`region_distance`, 128 × 128": lambda: sw.region_distance(masks[0], masks[1]),
    }
    for work, call in others.items():
        yield Row(work, duration(timed(call, 1 if "00" in work else 5, warm=False)))


def _race(work: str, ours: float, peer: str, theirs: float, factor: int) -> Row:
    result = f"{duration(ours)}, {theirs / ours:.0f}× faster"
    return Row(work, result, f"{peer} {duration(theirs)}", f"{factor}×", theirs / ours >= factor)


def _growth(image: np.ndarray, prior: sw.ElasticPrior, appearance: sw.Appearance) -> Iterator[Row]:
    """The same shadow on ever more background, and then enlarged to fill a large image."""
    small = timed(lambda: sw.segment(image, prior, appearance))
    for size in ((512, 384), (2048, 2048)):
        large = np.pad(image[-32:], [(0, size[0] - 32), (0, size[1] - 128)], mode="symmetric")
        large[200:328, 100:228] = image
        call = functools.partial(sw.segment, large, prior, appearance)
        seconds, pixels = timed(call, 3), large.size / image.size
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        yield Row(
            f"`segment`, the same shadow in {size[0]} × {size[1]} ({pixels:.0f}× the pixels)",
            f"{duration(seconds)}, {seconds / small:.0f}× the time, {peak:.0f} MB",
            target="no faster than the pixels; under 1 GB",
            met=seconds / small <= pixels and peak < 1024,
        )
    enlarged = ndimage.zoom(image, 8, order=1)
    seconds = timed(lambda: sw.segment(enlarged, prior), 3)
    yield Row("`segment`, no appearance, the chip enlarged to 1024 × 1024", duration(seconds))
