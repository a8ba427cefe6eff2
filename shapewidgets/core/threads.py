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


class _SerialBlas:
    """Holds BLAS to one thread, since its rounding depends on how many it has.

    The limit is global, so the first thread to enter sets it and the last to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    @functools.cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = self._libraries.limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to each item on the pool, in order. A nested call runs where it is."""
    items = list(items)
    nested = threading.current_thread().name.startswith(_PREFIX)
    if nested or len(items) < 2 or worker_count() == 1:
        return [function(item) for item in items]
    return list(_pool(os.getpid()).map(function, items))
