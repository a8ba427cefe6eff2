"""One pool of threads for the compiled kernels."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_PREFIX = "shapewidgets-pool"


@functools.cache
def worker_count() -> int:
    """The number of cores that this process may use, within any container quota."""
    import joblib

    return int(joblib.cpu_count())


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """The pool of one process: a forked child inherits no threads, so it needs its own."""
    return ThreadPoolExecutor(worker_count(), thread_name_prefix=_PREFIX)


@functools.cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 - SciPy has a BLAS of its own, found only once loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS to one thread.

    Its rounding depends on how many it has, and its spare ones spin on the cores that ours need.
    The limit is global, so it lasts from when the first thread enters until the last leaves.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _blas().limit(limits=1)
                self._let_go()
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()
                self._let_go()

    def _let_go(self) -> None:
        """threadpoolctl ignores other threads until the one that set a limit leaves a context."""
        with _blas().limit():
            pass


serial_blas = _SerialBlas()


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to each item on the pool, in order. A nested call runs where it is."""
    items = list(items)
    nested = threading.current_thread().name.startswith(_PREFIX)
    with serial_blas:
        if nested or len(items) < 2 or worker_count() == 1:
            return [function(item) for item in items]
        return list(_pool(os.getpid()).map(function, items))
