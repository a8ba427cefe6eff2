"""What every benchmark shares: a row of the report, and the clock."""

import functools
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Row:
    """One measurement, formatted for the table. ``met`` is None where there is no target."""

    work: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


def timed(work: Callable[[], object], repeats: int = 5, warm: bool = True) -> float:
    """The median wall time of some work in seconds, after one run that compiles it."""
    if warm:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(seconds: float) -> str:
    """A time with its unit."""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


@functools.cache
def yardstick() -> float:
    """Y: the time of 200 iterations of scikit-image's Chan–Vese on a 64 × 64 image."""
    from skimage.segmentation import chan_vese

    image = np.random.default_rng(0).random((64, 64))
    return timed(lambda: chan_vese(image, tol=0, max_num_iter=200))
