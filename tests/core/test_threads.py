from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from shapewidgets.core.threads import parallel_map, serial_blas


def blas_threads(_=None):
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


def test_blas_is_serial_whichever_thread_asks_and_is_then_restored():
    with serial_blas:
        assert blas_threads() <= {1}
    before = blas_threads()
    with ThreadPoolExecutor(1) as other:
        inside = other.submit(parallel_map, blas_threads, range(3)).result()
    assert set.union(*inside) <= {1} and blas_threads() == before
