"""Many independent tasks, run through joblib."""

import atexit
import collections
import functools
import multiprocessing
import statistics
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

import joblib
from joblib.externals import loky

from .threads import serial_blas

Result = TypeVar("Result")

# Threads share the GIL, and a process takes over a second to start. It repays that when this
# many seconds of work are left.
_LONG_RUN_SECONDS = 3.0
_TIMED_TASKS = 5
_ONE_THREAD = dict.fromkeys(
    ("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)

_installed: list[Callable[..., Any]] = []  # In a worker process, the function that it runs.


def run_tasks(
    function: Callable[..., Result], tasks: Iterable[tuple], count: int, n_jobs: int = -1
) -> Generator[Result, None, None]:
    """``function(*task)`` for each of ``count`` tasks, as they finish. Closing it stops the work.

    The run is on joblib's threads, unless ``joblib.parallel_config`` names another backend. An
    error in a task, or the death of a process, is raised here.
    """
    offloaded = _Offloaded(function, count, joblib.effective_n_jobs(n_jobs))
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    threaded = isinstance(backend, joblib.parallel.ThreadingBackend)
    call = joblib.delayed(offloaded if threaded else functools.partial(_serially, function))
    parallel = joblib.Parallel(n_jobs, prefer="threads", return_as="generator_unordered")
    results = parallel(call(*task) for task in tasks)

    def stop() -> None:
        atexit.unregister(stop)
        offloaded.close()
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks it drops.
            results.close()

    atexit.register(stop)  # Closing a run any later in Python's exit would hang.
    try:
        for result in results:  # noqa: UP028 - "yield from" would close it, with a warning.
            yield result
    finally:
        if not sys.is_finalizing():
            stop()


class _Offloaded:
    """A function whose calls go to joblib's worker processes once the run turns out to be long.

    One thread goes on working here, so no time is lost while the processes start.
    """

    def __init__(self, function: Callable[..., Any], count: int, threads: int) -> None:
        self._function, self._left, self._threads = function, count, threads
        self._times: collections.deque[float] = collections.deque(maxlen=_TIMED_TASKS)
        self._pool: Any = None
        self._idle = threading.Semaphore(0)
        self._lock = threading.Lock()

    def __call__(self, *task: Any) -> Any:
        if self._idle.acquire(blocking=False):
            result = self._pool.submit(_call_installed, *task).result()
            self._idle.release()
            return result
        start = time.perf_counter()
        result = _serially(self._function, *task)
        with self._lock:
            self._left -= 1
            self._times.append(time.perf_counter() - start)
            if self._pool is None and self._threads > 1 and len(self._times) == _TIMED_TASKS:
                self._start_if_long()
        return result

    def close(self) -> None:
        """End the processes, whatever they are doing."""
        with self._lock:
            self._left = 0
            if self._pool is not None:
                self._pool.shutdown(kill_workers=True)

    def _start_if_long(self) -> None:
        seconds = self._left * statistics.median(self._times) / self._threads
        if seconds >= _LONG_RUN_SECONDS and not multiprocessing.current_process().daemon:
            workers = min(self._threads - 1, int(seconds))
            self._pool = loky.ProcessPoolExecutor(
                workers, initializer=_install, initargs=(self._function,), env=_ONE_THREAD
            )
            self._idle.release(workers)


def _serially(function: Callable[..., Result], *task: Any) -> Result:
    with serial_blas:
        return function(*task)


def _install(function: Callable[..., Any]) -> None:
    _installed.append(function)


def _call_installed(*task: Any) -> Any:
    return _installed[0](*task)
