import contextlib
import itertools
import os
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor

import psutil
import pytest

from shapewidgets.core.tasks import run_tasks

ENDLESS = 10**9
PATIENCE = 50_000


def make_worker(in_a_process=lambda: None):
    """A function that gives a task's number and its process."""
    parent = os.getpid()

    def worker(number):
        if os.getpid() != parent:
            in_a_process()
        time.sleep(0.002)
        return number, os.getpid()

    return worker


def test_a_short_run_starts_no_process():
    results = run_tasks(make_worker(), zip(range(8)), 8, n_jobs=2)
    assert sorted(results) == [(number, os.getpid()) for number in range(8)]


def test_a_long_run_gains_a_process_that_ends_with_it_and_does_each_task_once():
    done = []
    tasks = zip(itertools.takewhile(lambda _: len({pid for _, pid in done}) < 2, range(PATIENCE)))
    for result in run_tasks(make_worker(), tasks, ENDLESS, 2):
        done.append(result)
    assert sorted(number for number, _ in done) == list(range(len(done)))
    (worker,) = {pid for _, pid in done} - {os.getpid()}
    assert not psutil.pid_exists(worker)


@pytest.mark.parametrize(
    ("fault", "error"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: os._exit(1), BrokenExecutor)]
)
def test_a_workers_error_or_death_is_raised(fault, error):
    run = run_tasks(make_worker(fault), zip(range(PATIENCE)), ENDLESS, 2)
    with contextlib.closing(run), pytest.raises(error):
        list(run)


def test_a_script_needs_no_main_guard_gets_the_same_result_and_may_end_in_mid_run(tmp_path):
    (tmp_path / "script.py").write_text("""
import os
import shapewidgets as sw
from shapewidgets.core.tasks import run_tasks

print("started")
data = sw.datasets.radar(3)
model = sw.Model(sw.ElasticPrior.fit(data.masks[:2]))
work = lambda image: (os.getpid(), model.apply(image).mask)
left_open = run_tasks(work, [(data.images[2],)] * 5000, 5000, 2)
mask = next(mask for pid, mask in left_open if pid != os.getpid())
print((mask == model.apply(data.images[2]).mask).all())
""")
    command = [sys.executable, tmp_path / "script.py"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (run.stdout, run.stderr, run.returncode) == ("started\nTrue\n", "", 0)
