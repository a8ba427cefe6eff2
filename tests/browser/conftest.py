"""Real JupyterLab in Chromium. benchmarks/lab.py says what a tab can do."""

import contextlib
import os

import pytest

from benchmarks import lab


@pytest.fixture(scope="session")
def needs_chromium():
    if lab.find_chromium() is None:
        reason = "no Chromium on PATH"
        if os.environ.get("SHAPEWIDGETS_REQUIRE_BROWSER") == "1":
            pytest.fail(reason)
        pytest.skip(reason)


@pytest.fixture(scope="session")
def server(needs_chromium, tmp_path_factory):
    """The JupyterLab that tests share. Override this with ``lab.serve(home, env)`` for another."""
    with lab.serve(tmp_path_factory.mktemp("lab")) as server:
        yield server


# Playwright keeps an event loop running, which must not outlast the tests that need it.
@pytest.fixture(scope="module")
def browser(needs_chromium):
    with lab.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def preferences():
    """Override this for a ``dark`` theme, or for comms over ``subshells``."""
    return {}


@pytest.fixture(scope="module")
def shared_tab(server, browser, preferences):
    with contextlib.closing(lab.Tab(server, browser, **preferences)) as tab:
        yield tab


@pytest.fixture
def tab(shared_tab):
    """A tab with no notebook open. A module's tests share it, as JupyterLab is slow to load."""
    yield shared_tab
    shared_tab.clear()
