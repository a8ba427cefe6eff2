"""Rough use, with widget messages on the main shell and on a subshell."""

import pytest

pytestmark = pytest.mark.browser

SET_UP = """
import gc, threading
import numpy as np
from ipywidgets.widgets.widget import _instances
from matplotlib.figure import Figure
import shapewidgets as sw

data = sw.datasets.radar(7)
prior = sw.ElasticPrior.fit(data.masks[:5])
planes = sw.datasets.aircraft(5)
kernel = sw.KernelPrior.fit(planes.masks[1:])
threads_seen = set()

def is_right(w):
    w.wait()
    plain = sw.segment(w.image, prior, prior_weight=w.prior_weight, smooth_weight=w.smooth_weight)
    return np.array_equal(w.result.contours, plain.contours)

def workers():
    for thread in threading.enumerate():
        if thread.name == "shapewidgets runner":
            thread.join(30)
    return sum(thread.name == "shapewidgets runner" for thread in threading.enumerate())

def census():
    workers()
    gc.collect()
    things = gc.get_objects()
    held = sum(len(t._panels) + len(t._backdrop) for t in things if type(t).__name__ == "Canvas")
    figures = sum(type(t) is Figure for t in things)
    threads = threading.active_count()
    return dict(threads=threads, widgets=len(_instances), figures=figures, layers=held)
"""
FIRST = """
a = sw.ContourExplorer(data.images[5], prior)
a.observe(lambda _: threads_seen.add(threading.current_thread().name), "prior_weight")
a
"""
SECOND = "b = sw.SampleExplorer(planes.images[0], kernel, method='published', n_samples=50)\nb"
# 200 presses, without waiting for the kernel, that end ten stops to the left for the first time.
WIGGLE = """async handle => {
    for (let i = 0; i < 200; i++) {
        const key = i >= 190 || i % 10 >= 5 ? "ArrowLeft" : "ArrowRight";
        handle.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        await new Promise(resolve => setTimeout(resolve, 2));
    }
}"""
RUN_CELL = """async times => {
    for (let i = 1; i < times; i++) {
        jupyterapp.commands.execute("notebook:run-cell");
        await new Promise(resolve => setTimeout(resolve, 10));
    }
    await jupyterapp.commands.execute("notebook:run-cell");
}"""


@pytest.fixture(scope="module", params=[False, True], ids=["main shell", "subshells"])
def preferences(request):
    return {"subshells": request.param}


def test_rough_use(tab, preferences):
    tab.open(SET_UP, SECOND, FIRST)
    tab.settle(0)
    tab.settle(1)
    rapid_changes_beside_another_widget(tab)
    assert (tab.value("list(threads_seen)") != ["MainThread"]) == preferences["subshells"]
    interrupting_and_closing_in_mid_run(tab)
    reloading_the_page(tab)
    running_a_cell_again_and_again(tab)
    assert tab.errors == []


def rapid_changes_beside_another_widget(tab):
    tab.run("b.n_samples = 2000")
    tab.slider("λ₃", 1).evaluate(WIGGLE)
    tab.wait_until("a.prior_weight == 0.5 and a.result and b.result")
    tab.settle(1)
    shown = tab.pixels(tab.app(1))
    assert tab.value("[a.prior_weight, is_right(a), len(b.result)]") == [0.5, True, 2000]

    # The same from Python, and what was on screen is what these settings give.
    tab.run("for weight in np.linspace(2.9, 0.5, 200): a.prior_weight = weight")
    tab.settle(1)
    assert tab.value("[a.prior_weight, is_right(a)]") == [0.5, True]
    assert tab.pixels(tab.app(1)) == shown


def interrupting_and_closing_in_mid_run(tab):
    tab.page.evaluate(
        """() => { jupyterapp.shell.currentWidget.sessionContext.session.kernel
            .requestExecute({code: "b.n_samples = 100_000; b.wait()"}) }"""
    )
    tab.app(0).get_by_text("so far").wait_for()
    tab.command("notebook:interrupt-kernel")
    tab.app(0).get_by_text("Stopped").wait_for()
    tab.wait_for_kernel()
    assert tab.value("workers()") == 0

    tab.run("b.refresh()")
    tab.app(0).get_by_text("so far").wait_for()
    tab.run("b.close()")
    tab.page.wait_for_function("document.querySelectorAll('.sw-app').length === 1")
    assert tab.value("workers()") == 0


def reloading_the_page(tab):
    before = tab.pixels(tab.app())
    tab.command("docmanager:save")
    tab.page.reload()
    tab.wait_for_kernel()
    tab.settle()
    assert tab.pixels(tab.app()) == before
    tab.slider("λ₂").press("ArrowRight")
    tab.wait_until("a.smooth_weight == 1.05")
    assert tab.value("is_right(a)")


def running_a_cell_again_and_again(tab):
    def run_again(times):
        tab.page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 2")
        tab.page.evaluate(RUN_CELL, times)
        tab.settle()
        tab.app().locator(".sw-chart canvas").first.wait_for(state="attached")
        return tab.value("census()")

    before, after = run_again(1), run_again(50)
    assert tab.value("len(In)") > 50
    assert after["threads"] <= before["threads"]
    assert after["figures"] == before["figures"]
    assert after["widgets"] == before["widgets"]
    assert after["layers"] == before["layers"]
    assert tab.page.locator(".sw-app").count() == 1
