import asyncio
import itertools
import threading

import pytest

from shapewidgets.widgets.frame.runner import Progress, Runner


@pytest.fixture
def reports():
    return []


@pytest.fixture
def runner(reports):
    runner = Runner(reports.append, reports.append)
    yield runner
    runner.close()


def endless(started):
    started.set()
    yield from itertools.repeat(None)


def test_wait_delivers_progress_and_the_last_snapshot(runner, reports):
    shown, finished = [], []
    runner.submit(iter([Progress("working"), 1, None, 2]), shown.append, finished.append)
    runner.wait()
    assert reports == [Progress("working")]
    assert shown[-1] == 2
    assert finished == [2]


def test_only_the_latest_of_many_requests_finishes(runner):
    finished = []
    for number in range(200):
        runner.submit(iter([None, number]), finish=finished.append)
    runner.wait()
    assert finished == [199]


def test_a_new_request_ends_an_endless_one(runner):
    started, finished = threading.Event(), []
    runner.submit(endless(started))
    started.wait()
    runner.submit(iter(["new"]), finish=finished.append)
    runner.wait()
    assert finished == ["new"]


def test_something_is_shown_while_requests_keep_coming(runner):
    reached = []

    def overtaken(number):
        if number < 3:
            runner.submit(overtaken(number + 1))
        yield None
        reached.append(number)
        yield number

    runner.submit(overtaken(0))
    runner.wait()
    assert reached == [1, 3]  # Each job that follows a fruitless one is spared until its snapshot.


def test_wait_follows_a_job_that_finishing_starts(runner):
    finished = []
    runner.submit(iter([1]), finish=lambda n: runner.submit(iter([n + 1]), None, finished.append))
    runner.wait()
    assert finished == [2]


def test_an_error_is_reported_raised_and_then_forgotten(runner, reports):
    runner.submit(1 / zero for zero in [0])
    with pytest.raises(ZeroDivisionError):
        runner.wait()
    assert isinstance(reports[0], ZeroDivisionError)
    runner.submit(iter([1]))
    runner.wait()


def test_a_timeout_leaves_the_job_running_and_stop_ends_it(runner, workers):
    runner.submit(endless(threading.Event()))
    with pytest.raises(TimeoutError):
        runner.wait(0.01)
    assert runner.busy
    runner.stop()
    assert not runner.busy
    assert workers() == 0


def test_snapshots_are_shown_on_the_event_loop_and_never_on_the_worker(runner):
    async def main():
        shown_on = asyncio.get_running_loop().create_future()
        runner.submit(iter([1]), lambda _: shown_on.set_result(threading.current_thread()))
        return await shown_on

    assert asyncio.run(main()) is threading.current_thread()
