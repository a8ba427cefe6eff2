"""The speed of both samplers in units of Y, and how it grows with the job.

Times include estimating the appearance, and leave out fitting the prior.
"""

import tracemalloc
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import shapewidgets as sw

from .report import Row, duration, timed, yardstick


def rows(data: Path, quick: bool) -> Iterator[Row]:
    yield Row("Y: 200 iterations of chan_vese on 64 × 64", "", duration(yardstick()))
    with np.load(data / "aircraft.npz") as file:
        image, masks = file["images"][0], file["masks"]
    aircraft = sw.KernelPrior.fit(masks[1:])
    digits = sw.datasets.digits(1010)
    few, many = (sw.KernelPrior.fit(digits.masks[:n], digits.labels[:n]) for n in (100, 1000))
    tests = digits.images[1000 : 1002 if quick else 1010]

    for method, limit in (("published", 3), ("posterior", 10)):
        seconds = mean_time([image] * 3, aircraft, 500, method)
        yield in_y(f"500 aircraft samples, {method}", seconds, limit, "25 s")
    seconds = mean_time(tests, few, 1000, "published")
    yield in_y("1,000 digit samples, published", seconds, 20, "17 s a sample")
    seconds = mean_time(tests, few, 1000)
    yield in_y("1,000 digit samples, posterior", seconds, 30)
    ratio = mean_time(tests, many, 1000) / seconds
    yield Row(
        "The same, ten times the examples", f"{ratio:.2g} × the time", "", "≤ 3 ×", ratio <= 3
    )
    seconds = timed(lambda: next(sw.iter_sample(tests[0], few)))
    yield Row("First digit samples, posterior", duration(seconds), "", "≤ 300 ms", seconds <= 0.3)

    for count in (100, 1000):
        seconds = timed(lambda n=count: sw.KernelPrior.fit(digits.masks[:n]), 1, warm=False)
        yield Row(f"KernelPrior.fit, {count:,} digits", duration(seconds))
    for classes in (1, 50):
        labels = np.arange(500) % classes
        prior = sw.KernelPrior.fit(digits.masks[:500], labels)
        seconds = mean_time(tests[:2], prior, 1000)
        yield in_y(f"1,000 digit samples, 500 examples, classes: {classes}", seconds)
    for count in (100, 10_000):
        yield in_y(f"{count:,} aircraft samples, posterior", mean_time([image], aircraft, count))
    yield from size_rows(masks[0] > 0, aircraft, (512,) if quick else (512, 2048))


def size_rows(mask: np.ndarray, prior: sw.KernelPrior, sides: Sequence[int]) -> Iterator[Row]:
    """The same object in ever larger images."""
    smallest = mean_time([sw.datasets.degrade(mask)], prior, 500)
    for side in sides:
        image = sw.datasets.degrade(np.pad(mask, (side // 4, side - side // 4 - len(mask))))
        seconds = timed(lambda image=image: sw.sample(image, prior), 1, warm=False)
        tracemalloc.start()
        sw.sample(image, prior)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        growth = image.size / mask.size
        yield Row(
            f"500 samples of an aircraft in {side} × {side}, posterior",
            f"{duration(seconds)} ({seconds / smallest:.2g} × that of 64 × 64), {peak:.0f} MB",
            target=f"≤ {growth:.0f} ×, < 1 GB",
            met=seconds / smallest <= growth and peak < 1000,
        )


def mean_time(
    images: Sequence[np.ndarray], prior: sw.KernelPrior, count: int, method: str = "posterior"
) -> float:
    """The mean over some images, since an ambiguous one takes longer."""
    next(sw.iter_sample(images[0], prior, count, method))
    total = timed(lambda: [sw.sample(image, prior, count, method) for image in images], 1, False)
    return total / len(images)


def in_y(work: str, seconds: float, limit: float | None = None, peer: str = "") -> Row:
    units = seconds / yardstick()
    ours = f"{units:.1f} Y ({duration(seconds)})"
    return (
        Row(work, ours) if limit is None else Row(work, ours, peer, f"≤ {limit} Y", units <= limit)
    )
