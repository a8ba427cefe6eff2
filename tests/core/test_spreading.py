import contextlib
import itertools
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import psutil

from shapewidgets.core import spreading
from shapewidgets.core.spreading import spread

ENDLESS = 10**9
PATIENCE = 20_000


def make_worker():
    """A function that gives a task's number and its process. A deadly task kills a helper."""
    parent = os.getpid()

    def worker(number, deadly=False):
        if deadly and os.getpid() != parent:
            os._exit(1)
        time.sleep(0.005)
        return number, os.getpid()

    return joblib.wrap_non_picklable_objects(worker)


def test_a_short_run_starts_no_process(monkeypatch):
    monkeypatch.setattr(spreading, "Helper", None)
    results = spread(make_worker(), zip(range(8)), 8, n_jobs=2)
    assert sorted(results) == [(number, os.getpid()) for number in range(8)]


def test_a_long_run_from_a_thread_gains_a_helper_that_ends_with_it():
    def first_helper():
        with contextlib.closing(spread(make_worker(), zip(range(PATIENCE)), ENDLESS, 2)) as run:
            return next(pid for _, pid in run if pid != os.getpid())

    with ThreadPoolExecutor(1) as thread:
        assert not psutil.pid_exists(thread.submit(first_helper).result())


def test_a_helper_that_dies_loses_no_task():
    helped, numbers = [], []

    def tasks():
        yield from zip(itertools.takewhile(lambda _: not helped, range(PATIENCE)))
        yield from ((-k, True) for k in range(1, 21))

    for number, pid in spread(make_worker(), tasks(), ENDLESS, 2):
        numbers.append(number)
        helped += [number] * (pid != os.getpid())
    assert helped and min(helped) >= 0
    assert sorted(numbers) == list(range(-20, len(numbers) - 20))


def test_a_script_needs_no_main_guard_gets_the_same_table_and_may_end_in_mid_run(tmp_path):
    (tmp_path / "script.py").write_text("""
from concurrent.futures import ThreadPoolExecutor
import shapewidgets as sw
from shapewidgets.core.helper import Helper
from shapewidgets.pipeline.running import iter_outcomes

print("started")
data = sw.datasets.radar(3)
model = sw.Model(sw.ElasticPrior.fit(data.masks[:2]))
answers, ask = [], Helper.__call__
Helper.__call__ = lambda *request: answers.append(ask(*request)) or answers[-1]
left_open = iter_outcomes({str(k): data.images[2] for k in range(5000)}, model, n_jobs=2)
with ThreadPoolExecutor(1) as thread:
    thread.submit(next, (None for _ in left_open if answers)).result()
print(answers[0][-1].row | {"image": "0"} == sw.segment_all(data[2:], model)[0].row)
""")
    command = [sys.executable, tmp_path / "script.py"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (run.stdout, run.stderr, run.returncode) == ("started\nTrue\n", "", 0)
