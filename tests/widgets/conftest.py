import contextlib
import threading
import time

import pytest

import shapewidgets as sw


@pytest.fixture(scope="session")
def shadows():
    return sw.datasets.radar(8, rng=1)


@pytest.fixture(scope="session")
def elastic(shadows):
    return sw.ElasticPrior.fit(shadows.masks[:5])


@pytest.fixture(scope="session")
def digits():
    """Five each of 0, 1 and 7."""
    data = sw.datasets.digits(50, noise=12)
    return data[[label in (0, 1, 7) for label in data.labels]]


@pytest.fixture(scope="session")
def kernel(digits):
    return sw.KernelPrior.fit(digits.masks[3:], digits.labels[3:])


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path_factory, monkeypatch):
    """Copy as code saves its inputs in the working folder."""
    monkeypatch.chdir(tmp_path_factory.mktemp("working"))


@pytest.fixture
def opened():
    """Takes a widget, waits for its first result, and closes it after the test."""
    with contextlib.ExitStack() as stack:

        def wait_for(widget):
            stack.callback(widget.close)
            widget.wait()
            return widget

        yield wait_for


@pytest.fixture
def draw():
    """Sends a stroke to an explorer as the browser would."""

    def send(explorer, tool, points, radius=0.0):
        event = {"type": "stroke", "tool": tool, "points": points, "radius": radius}
        explorer._canvas._handle_custom_msg(event, [])

    return send


@pytest.fixture
def press():
    """Presses one of the actions on an explorer's toolbar."""
    return lambda explorer, name: explorer._canvas._handle_custom_msg(
        {"type": "action", "name": name}, []
    )


@pytest.fixture
def workers():
    """Counts the runners' threads, once they have had some seconds to leave."""

    def count():
        deadline = time.monotonic() + 30
        for thread in threading.enumerate():
            if thread.name == "shapewidgets runner":
                thread.join(max(deadline - time.monotonic(), 0))
        return sum(thread.name == "shapewidgets runner" for thread in threading.enumerate())

    return count
