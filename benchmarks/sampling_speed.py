"""The speed of both samplers in units of Y, and how it grows with the job.

Times include estimating the appearance, and leave out fitting the prior.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import shapewidgets as sw

from .report import Cost, Row, cost, costs, duration, timed, yardstick


def rows(data: Path, quick: bool) -> Iterator[Row]:
    yield Row("Y: 200 iterations of chan_vese on 64 × 64", "", duration(yardstick()))
    with np.load(data / "aircraft.npz") as file:
        image, masks = file["images"][0], file["masks"]
    aircraft = sw.KernelPrior.fit(masks[1:])
    digits = sw.datasets.digits(1010)
    few, many = (sw.KernelPrior.fit(digits.masks[:n], digits.labels[:n]) for n in (100, 1000))
    tests = digits.images[1000 : 1002 if quick else 1010]

    for method, limit in (("published", 3), ("posterior", 10)):
        spent = mean_cost([image], aircraft, 500, method)
        yield in_y(f"500 aircraft samples, {method}", spent, limit, "25 s")
    spent = mean_cost(tests, few, 1000, "published")
    yield in_y("1,000 digit samples, published", spent, 20, "17 s a sample")
    spent = mean_cost(tests, few, 1000)
    yield in_y("1,000 digit samples, posterior", spent, 30)
    more = mean_cost(tests, many, 1000)
    yield more.row(
        "The same, ten times the examples",
        f"{more.seconds / spent.seconds:.1f}× the time",
        target="≤ 3×",
        met=more.seconds <= 3 * spent.seconds,
    )
    spent = cost(lambda: next(sw.iter_sample(tests[0], few)))
    yield spent.row("First digit samples, posterior", target="≤ 300 ms", met=spent.seconds <= 0.3)

    for classes in (1, 50):
        prior = sw.KernelPrior.fit(digits.masks[:500], np.arange(500) % classes)
        spent = mean_cost(tests[:1], prior, 1000)
        yield in_y(f"1,000 digit samples, 500 examples, classes: {classes}", spent)
    for count in (100, 10_000):
        yield in_y(f"{count:,} aircraft samples, posterior", mean_cost([image], aircraft, count))
    local = aircraft.with_patches((4, 2))
    yield in_y("500 aircraft samples, 4 × 2 patches", mean_cost([image], local, 500))
    yield from size_rows(masks[0] > 0, aircraft, [(384, 512), (2048, 2048)][: 1 if quick else 2])

    for count in (3, 100, 1000):
        spent = cost(partial(sw.KernelPrior.fit, digits.masks[:count]), warm=False)
        yield spent.row(f"`KernelPrior.fit`, {count:,} digits")
    samples, truth = sw.sample(tests[0], few, 10_000), digits.masks[1000]
    works = {
        "`segment`, kernel prior, 100 digits": lambda: sw.segment(tests[0], few),
        "`segment`, kernel prior, 1,000 digits": lambda: sw.segment(tests[0], many),
        "`KernelPrior.sample`, 8 shapes": lambda: few.sample(8),
        "`KernelPrior.with_kernel_size`, 1,000 digits": lambda: many.with_kernel_size(2).kernel,
        "`KernelPrior.with_patches`, 1,000 digits": lambda: many.with_patches((4, 2)).kernel,
        "`Samples.precision_recall`, 10,000": lambda: samples.precision_recall(truth),
    }
    for name in ("marginal", "bounds", "best", "occlusion", "areas", "area_interval"):
        works[f"`Samples.{name}`, 10,000"] = getattr(samples, name)
    yield from costs(works)


def size_rows(
    mask: np.ndarray, prior: sw.KernelPrior, sizes: Sequence[tuple[int, int]]
) -> Iterator[Row]:
    """The same object in ever larger images."""
    small = timed(partial(sw.sample, sw.datasets.degrade(mask), prior))
    for size in sizes:
        margins = [(side // 4, side - side // 4 - len(mask)) for side in size]
        image = sw.datasets.degrade(np.pad(mask, margins))
        work = f"500 samples of an aircraft in {size[0]} × {size[1]}, posterior"
        yield mean_cost([image], prior, 500).growth(work, small, image.size / mask.size)


def mean_cost(
    images: Sequence[np.ndarray], prior: sw.KernelPrior, count: int, method: str = "posterior"
) -> Cost:
    """The mean over some images, since an ambiguous one takes longer."""

    def sample_each() -> None:
        for image in images:
            sw.sample(image, prior, count, method)

    next(sw.iter_sample(images[0], prior, count, method))  # Compiles, and fills the prior's caches.
    return cost(sample_each, len(images), warm=len(images) == 1)


def in_y(work: str, spent: Cost, limit: float | None = None, peer: str = "") -> Row:
    units = spent.seconds / yardstick()
    verdict = {} if limit is None else {"target": f"≤ {limit} Y", "met": units <= limit}
    return spent.row(work, f"{units:.1f} Y", peer=peer, **verdict)
