"""What every benchmark shares: a row of the report, and the clock. Cores and memory need Linux."""

import contextlib
import ctypes
import functools
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shapewidgets.core.threads import serial_blas, worker_count

Work = Callable[[], object]

# A process's peak comes from /proc, because getrusage's is inherited from its parent.
PRINT_STATUS = "print(open('/proc/self/status').read(), flush=True)"

_MOST_RUNS, _ENOUGH_SECONDS = 9, 0.3


@dataclass(frozen=True)
class Row:
    """One measurement, formatted for the table. ``met`` is None where there is no target."""

    work: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None
    one_core: str = ""
    memory: str = ""


@dataclass(frozen=True)
class Cost:
    """Seconds on every core and on one, and peak megabytes."""

    seconds: float
    one_core: float
    megabytes: float

    def row(self, work: str, note: str = "", **cells: Any) -> Row:
        """A row with these figures, and a note after the first."""
        ours = ", ".join(filter(None, [duration(self.seconds), note]))
        memory = f"{self.megabytes:,.0f} MB" if self.megabytes >= 1 else "< 1 MB"
        return Row(work, ours, one_core=duration(self.one_core), memory=memory, **cells)

    def growth(self, work: str, small: float, pixels: float) -> Row:
        """A row for work that took ``small`` seconds on an image ``pixels`` times smaller."""
        ratio = self.seconds / small
        met = ratio <= pixels and self.megabytes < 1000
        return self.row(work, f"{ratio:.1f}× the time", target=f"≤ {pixels:,.0f}×, < 1 GB", met=met)


def cost(work: Work, per: int = 1, warm: bool = True) -> Cost:
    """The cost of each of the ``per`` items in some work. Memory is what it adds to this process.

    Slow work that is already compiled may skip its warm-up run.
    """
    seconds = timed(work, warm)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from the present size.
    before = peak_megabytes()
    with one_core():
        alone = timed(work, warm=False)
    return Cost(seconds / per, alone / per, peak_megabytes() - before)


def costs(works: Mapping[str, Work], warm: bool = True) -> Iterator[Row]:
    """A row for each piece of work."""
    return (cost(work, warm=warm).row(name) for name, work in works.items())


def timed(work: Work, warm: bool = True) -> float:
    """The median wall time of some work, after a run that compiles it. Slow work runs once."""
    if warm:
        work()
    times: list[float] = []
    while len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_new_process(
    code: str, folder: Path | None = None, **environment: str
) -> tuple[float, float]:
    """The wall seconds and the peak megabytes of a new Python that runs some code."""
    start = time.perf_counter()
    status = subprocess.check_output(
        [sys.executable, "-c", f"import atexit; atexit.register(lambda: {PRINT_STATUS})\n{code}"],
        cwd=folder,
        env=os.environ | environment,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    return time.perf_counter() - start, peak_megabytes(status)


def process_cost(code: str, folder: Path | None = None, **environment: str) -> Cost:
    """The cost of a new Python that runs some code. Memory is all of it, on one core."""
    seconds, _ = in_new_process(code, folder, **environment)
    with one_core():
        return Cost(seconds, *in_new_process(code, folder, **environment))


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Confine this thread, and the threads and processes that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    worker_count.cache_clear()
    try:
        with serial_blas:
            yield
    finally:
        os.sched_setaffinity(0, cores)
        worker_count.cache_clear()


def peak_megabytes(status: str = "") -> float:
    """The peak memory of the process that printed a status, or else of this one."""
    status = status or Path("/proc/self/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def duration(seconds: float) -> str:
    """A time with its unit."""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


@functools.cache
def yardstick() -> float:
    """Y: the time of 200 iterations of scikit-image's Chan–Vese on a 64 × 64 image."""
    from skimage.segmentation import chan_vese

    image = np.random.default_rng(0).random((64, 64))
    return timed(lambda: chan_vese(image, tol=0, max_num_iter=200))
