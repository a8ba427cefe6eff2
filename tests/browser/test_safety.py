"""A widget never harms its notebook, and never seems alive when it is not."""

import nbformat
import pytest

pytestmark = pytest.mark.browser

CONTOUR = """
import shapewidgets as sw
data = sw.datasets.radar(7)
w = sw.ContourExplorer(data[5:], sw.ElasticPrior.fit(data.masks[:5]))
w
"""
CANVAS = """
import numpy as np
from shapewidgets.widgets.display import scene, strokes
from shapewidgets.widgets.display.canvas import Canvas
from shapewidgets.widgets.frame.app import App
canvas = Canvas([strokes.POLYGON, strokes.INSIDE], {"undo": "Undo", "redo": "Redo"})
canvas.show([scene.Panel([scene.picture(np.eye(100))])])
heard = []
canvas.on_stroke(lambda stroke: heard.append([stroke.tool, stroke.points.round(-1).tolist()]))
canvas.on_action(heard.append)
app = App("Canvas")
app._arrange(canvas)
app
"""
LONG_RUN = """
import time
from shapewidgets.core.progress import progress_bar
with progress_bar(total=2, disable=False) as bar:
    time.sleep(0.2)
    bar.update()
"""
NOTEBOOK = "jupyterapp.shell.currentWidget"
# anywidget's two seconds run out at once.
IMPATIENT = """() => {
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    AbortSignal.timeout = ms => timeout(ms === 2000 && !window.patient ? 0 : ms);
}"""


def cells(tab):
    return tab.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")


def test_undo_and_redo_belong_to_the_widget(tab):
    tab.open(CONTOUR, CANVAS, LONG_RUN)
    tab.settle()
    app, keys = tab.app(), tab.page.keyboard
    assert not tab.page.locator("[data-mime-type$=stderr]").count()

    tab.button("Hide").click()
    tab.drag(app.locator(".sw-view"), [(0.4, 0.2), (0.4, 0.8)])
    places = [".sw-chip", ".noUi-handle", ".noUi-base", ".widget-label", ".sw-name", ".sw-chart"]
    for place in places:
        tab.page.locator(".jp-Cell .cm-content").first.click()
        keys.press("Control+End")
        keys.type("#")
        typed = cells(tab)[0]["source"]
        app.locator(".sw-header, .sw-section").locator(f"{place}:visible").last.click()
        keys.press("Control+z")
        assert tab.value("w.hidden is None"), place
        keys.press("Control+Shift+Z" if place == ".sw-chip" else "Control+y")
        assert tab.value("w.hidden is not None"), place
        assert cells(tab)[0]["source"] == typed

    # In the cell's editor the keys are the notebook's again.
    tab.page.locator(".jp-Cell .cm-content").first.click()
    keys.press("Control+z")
    tab.page.wait_for_function(
        f"old => {NOTEBOOK}.model.toJSON().cells[0].source != old", arg=typed
    )
    assert tab.value("w.hidden is not None")

    # In mid-polygon they work on its corners.
    view = tab.app(1).locator(".sw-view")
    view.scroll_into_view_if_needed()
    for corner in [(0.2, 0.2), (0.2, 0.8), (0.8, 0.8), (0.5, 0.5), (0.8, 0.2)]:
        tab.drag(view, [corner])
    keys.press("Control+z")
    tab.button("Undo", 1).click()
    keys.press("Control+z")
    keys.press("Control+y")
    keys.press("Enter")
    tab.button("Inside", 1).click()
    tab.drag(view, [(0.3, 0.6)])
    keys.press("Control+z")
    polygon = ["polygon", [[20, 20], [20, 80], [80, 80]]]
    assert tab.value("heard") == [polygon, ["inside", [[30, 60]]], "undo"]
    assert tab.errors == []


def test_a_widget_through_a_slow_start_a_restart_and_a_reopening(tab, tmp_path):
    page = tab.page
    tab.visit()
    page.evaluate(IMPATIENT)
    studio = f"sw.Studio({str(tmp_path)!r})"
    scans = f"sw.export(sw.datasets.radar(1).masks[0], {str(tmp_path / 'scan.png')!r})"
    tab.open("import shapewidgets as sw\nw = sw.PriorExplorer()\nw", f"{scans}\n{studio}")
    tab.app().get_by_text("principal modes").wait_for()
    page.evaluate("window.patient = true")
    assert page.locator(".sw-stand-in:visible").count() == 0

    # The picture follows the view, and the widget is not disturbed by it.
    tab.button("Geodesic").click()
    tab.app().get_by_text("· distance").first.wait_for()
    picture = tab.value("w._repr_mimebundle_()['image/png']")
    page.locator(f".sw-stand-in[src$='{picture[-60:]}']").wait_for(state="attached")
    assert page.evaluate("document.activeElement.textContent").strip() == "Geodesic"

    promise = tab.app(1).get_by_text("Every stroke is saved")
    promise.wait_for()
    page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")
    for index in range(2):
        tab.app(index).get_by_text("run its cell again").wait_for()
        assert tab.app(index).locator(".sw-body").first.evaluate("body => body.inert")
    promise.wait_for(state="hidden")

    tab.command("docmanager:save")
    path = tab.server.folder / page.evaluate(f"{NOTEBOOK}.context.path")
    assert nbformat.read(path, 4).cells[0].outputs[-1].data["image/png"] == picture
    tab.clear()
    tab.visit(path)
    page.get_by_text("model not found").first.wait_for(state="attached")
    assert page.get_by_text("model not found").locator("visible=true").count() == 0
    assert page.locator(".sw-stand-in:visible").count() == 2

    # A kernel that is shut down is not restarted, and ipywidgets says nothing of it.
    tab.command("notebook:run-all-cells")
    tab.settle()
    page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")
    tab.app().get_by_text("run its cell again").wait_for()
