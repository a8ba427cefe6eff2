"""Long runs of work that holds the GIL part of the time, spread over the cores.

A run starts at once on joblib's threads. A process takes over a second to start, so helpers are
started only when much of the run is left, and one thread always works on meanwhile. A short run
therefore pays nothing. The task of a helper that fails or dies is done here instead.
"""

import atexit
import collections
import contextlib
import functools
import statistics
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

import joblib

from .helper import Helper
from .threads import serial_blas

Result = TypeVar("Result")

_LONG_RUN_SECONDS = 3.0
_TIMED_TASKS = 5


def spread(
    function: Callable[..., Result], tasks: Iterable[tuple], count: int, n_jobs: int = -1
) -> Generator[Result, None, None]:
    """``function(*task)`` for each of ``count`` tasks, as they finish. Closing it stops the work.

    A task may run twice, and in another process, so it must have no side effects. A backend
    chosen with ``joblib.parallel_config`` takes the place of the threads and their helpers.
    """
    crew = _Crew(function, count, joblib.effective_n_jobs(n_jobs))
    parallel = joblib.Parallel(n_jobs, prefer="threads", return_as="generator_unordered")
    results = parallel(joblib.delayed(crew)(*task) for task in tasks)

    def stop() -> None:
        atexit.unregister(stop)
        crew.close()
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks it drops.
            results.close()

    atexit.register(stop)  # Closing a run any later in Python's exit would hang.
    try:
        for result in results:  # noqa: UP028 - "yield from" would close it, with a warning.
            yield result
    finally:
        if not sys.is_finalizing():
            stop()


class _Crew:
    """A function that runs in an idle helper if there is one, and otherwise here."""

    def __init__(self, function: Callable[..., Any], count: int, threads: int) -> None:
        self._function, self._left, self._threads = function, count, threads
        self._times: collections.deque[float] = collections.deque(maxlen=_TIMED_TASKS)
        self._helpers: list[Helper] = []
        self._idle: list[Helper] = []
        self._lock, self._hiring = threading.Lock(), True

    def __call__(self, *task: Any) -> Any:
        with self._lock:
            self._left -= 1
            helper = self._idle.pop() if self._idle else None
        if helper is not None:
            with contextlib.suppress(Exception):  # An error of the task's own recurs below.
                result = helper(*task)
                self._idle.append(helper)
                return result
        start = time.perf_counter()
        with serial_blas:
            result = self._function(*task)
        with self._lock, contextlib.suppress(OSError):  # The system may refuse a process.
            self._times.append(time.perf_counter() - start)
            if self._hiring and len(self._times) == _TIMED_TASKS:
                self._hire()
        return result

    def __reduce__(self) -> tuple:
        """Sent to another backend's worker, it is the plain function."""
        return functools.partial, (self._function,)

    def close(self) -> None:
        """End the helpers."""
        with self._lock:
            self._hiring = False
        for helper in self._helpers:
            helper.close()

    def _hire(self) -> None:
        """If much work is left, start a helper for each second of it, up to the other threads."""
        seconds = self._left * statistics.median(self._times) / self._threads
        if seconds >= _LONG_RUN_SECONDS:
            self._hiring = False
            for _ in range(min(self._threads - 1, int(seconds))):
                self._helpers.append(helper := Helper(self._function))
                self._idle.append(helper)
