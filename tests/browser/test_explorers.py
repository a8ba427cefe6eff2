"""The explorers as a person uses them."""

import numpy as np
import pytest

pytestmark = pytest.mark.browser

OVERFLOWS = "all => all.some(e => e.scrollHeight > e.clientHeight)"
CONTOUR = """
import shapewidgets as sw
data = sw.datasets.radar(7)
prior = sw.ElasticPrior.fit(data.masks[:5])
box = [(20, 20), (20, 108), (108, 108), (108, 20)]  # Far out, so that there are many steps.
w = sw.ContourExplorer(data[5:], prior, init=box)
w
"""
MISLEADING = """
import numpy as np, scipy.ndimage, shapewidgets as sw
rows, columns = np.mgrid[:128, :128]
truth = np.hypot(rows - 64, (columns - 60) / 1.5) < 24
seen = truth & (columns > 46) | (np.hypot(rows - 36, columns - 88) < 17)  # One end is faint.
image = seen + 0.3 * (truth & ~seen) + np.random.default_rng(0).normal(0, 0.2, seen.shape)

def worst_mistake():
    depth = scipy.ndimage.distance_transform_edt(w.result.mask != truth)
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return int(row), int(column), bool(truth[row, column])

w = sw.ContourExplorer(image)
w
"""
SAMPLES = """
import shapewidgets as sw
data = sw.datasets.digits(50, noise=12)
data = data[[label in (0, 1, 7) for label in data.labels]]
names = [f"<b>{label}" + "!" * int(label == 1) for label in data.labels]
w = sw.SampleExplorer(data.images[0], sw.KernelPrior.fit(data.masks[3:], names[3:]), n_samples=100)
w
"""


@pytest.fixture(scope="module")
def preferences():
    return {"dark": True}


def test_the_contour_explorer(tab):
    tab.open(CONTOUR)
    tab.settle()
    app, view = tab.app(), tab.app().locator(".sw-view")
    assert app.bounding_box()["height"] < 520
    assert not app.locator(".sw-sidebar").evaluate_all(OVERFLOWS)

    # A slider changes the contour on the canvas.
    before = tab.pixels(app)
    tab.slider("λ₃").press("Home")
    tab.settle()
    assert tab.value("w.prior_weight") == 0
    final = tab.pixels(app)
    assert final != before

    # The player steps, plays to the end, and tells the kernel.
    steps = tab.value("len(w.result.history) - 1")
    scores = app.locator(".sw-caption").inner_text()
    app.locator(".sw-player input").press("Home")
    tab.page.keyboard.press("x")  # The notebook would cut the cell.
    tab.page.keyboard.press("ArrowRight")
    tab.button("One step forward").click()
    tab.button("One step back").click()
    tab.settle()
    assert tab.value("w.frame") == 1
    assert tab.pixels(app) != final
    assert (
        app.locator(".sw-caption").inner_text() == tab.value("w._outcome.scores_at(1)[0]") != scores
    )
    tab.button("Play or pause").click()
    tab.settle()
    assert tab.value("[w.frame, w.playing]") == [steps, False]
    assert tab.pixels(app) == final
    app.locator(".sw-chart canvas").first.wait_for(state="attached")

    # Clicks land on the right pixel, zoomed or not, and the keyboard can do as much.
    tab.button("Start").click()
    tab.drag(view, [(0.25, 0.5)])
    assert np.allclose(tab.value("w.init"), (31.5, 63.5), atol=0.6)
    tab.page.keyboard.press("+")
    tab.settle()
    tab.drag(view, [(0.25, 0.5)])
    assert np.allclose(tab.value("w.init"), (63.5 - 32 / 1.5, 63.5), atol=0.6)
    for key in ("0", "ArrowRight", "Enter"):
        tab.page.keyboard.press(key)
    assert tab.value("w.init")[1] > 65

    tab.button("Hide").click()
    tab.drag(view, [(0.4, 0.2), (0.4, 0.8)])
    assert tab.value("bool(w.hidden[51, 30:98].all())")
    tab.page.keyboard.press("Control+z")
    assert tab.value("w.hidden is None")

    tab.button("Compare").click()
    tab.settle()
    assert app.locator(".sw-title").all_inner_texts() == ["No prior", "Similarity", "Affine"]

    tab.button("Copy as code").click()
    app.get_by_text("Copied to the clipboard").wait_for()
    assert tab.page.evaluate("navigator.clipboard.readText()") == tab.value("w.code")

    # A value between the slider's stops is shown, and is not rounded by the browser.
    tab.run("w.smooth_weight = 0.123")
    app.get_by_text("0.12", exact=True).wait_for()
    assert tab.value("w.smooth_weight") == 0.123

    tab.run("w.image = [1, 2, 3]")
    assert "give one (rows, columns) image" in app.locator(".sw-error:visible").inner_text()
    error, body = (app.locator(part).bounding_box() for part in (".sw-error", ".sw-body"))
    assert error["y"] + error["height"] <= body["y"]
    tab.button("Dismiss").click()
    app.locator(".sw-error").wait_for(state="hidden")
    assert tab.errors == []


def test_clicks_correct_a_bad_result(tab):
    def click_the_worst_mistake():
        row, column, missed = tab.value("worst_mistake()")
        tab.button("Inside" if missed else "Outside").click()
        tab.drag(tab.app().locator(".sw-view"), [((row + 0.5) / 128, (column + 0.5) / 128)])
        tab.settle()
        assert tab.value(f"bool(w.result.mask[{row}, {column}])") == missed

    tab.open(MISLEADING)
    tab.settle()
    error = "sw.region_distance(w.result.mask, truth)"
    before, picture = tab.value(error), tab.pixels(tab.app())
    assert before > 0.3
    for _ in range(3):
        click_the_worst_mistake()
    assert tab.value(error) < before / 2
    assert tab.value("bool(w.inside and w.outside)")
    assert "confidence" in tab.app().locator(".sw-status").inner_text()
    assert tab.pixels(tab.app()) != picture

    for _ in range(3):
        tab.page.keyboard.press("Control+z")
    tab.settle()
    assert tab.value(error) == before
    assert tab.pixels(tab.app()) == picture
    assert tab.errors == []


def test_the_sample_explorer(tab):
    tab.open(SAMPLES)
    tab.settle()
    stage, gallery = tab.app().locator(".sw-stage"), tab.app().locator(".sw-ranking")
    top = gallery.locator(".sw-title").first
    assert top.inner_text() == "<b>0"
    assert (
        len({bar.bounding_box()["width"] for bar in gallery.locator(".sw-meter:visible").all()})
        == 1
    )
    assert gallery.locator(".sw-view:visible").first.bounding_box()["height"] > 50  # Few classes.

    # The kernel size changes the gallery and the bounds.
    before = tab.pixels(stage), tab.pixels(gallery)
    tab.slider("σ kernel").press("End")
    tab.settle()
    assert tab.value("w.kernel_size > w.prior.kernel_size")
    assert tab.pixels(stage) != before[0]
    assert tab.pixels(gallery) != before[1]

    # A sample can be chosen by keyboard.
    overall = tab.pixels(stage)
    gallery.locator(".sw-panel").first.press("ArrowRight")
    tab.page.keyboard.press("Enter")
    tab.settle()
    assert tab.value("[w.label, w.rank]") == ["<b>0", 0]
    assert tab.pixels(stage) != overall

    # Drawing a digit changes the verdict.
    tab.run("w.kernel_size = None")
    tab.button("Erase everything, to draw your own").click()
    tab.settle()
    tab.drag(stage.locator(".sw-view"), [(0.25, 0.3), (0.25, 0.7), (0.8, 0.45)])
    tab.settle()
    assert top.inner_text() == "<b>7"

    tab.run("w.method, w.n_samples = 'published', 100_000")
    tab.app().get_by_text("so far").wait_for()
    assert not tab.app().locator(".sw-sidebar").evaluate_all(OVERFLOWS)
    tab.button("Stop").click()
    assert 0 < tab.value("len(w.result)") < 100_000
    tab.button("Resume").click()
    tab.app().get_by_text("so far").wait_for()
    tab.button("Stop").click()
    assert tab.errors == []


def test_the_prior_explorer_opens_at_once(tab):
    tab.open("import shapewidgets as sw\nw = sw.PriorExplorer(view='modes')\nw")
    tab.settle()
    sheets = tab.app().locator(".sw-sheets")
    before = tab.pixels(sheets)
    tab.slider("Mode 1").press("ArrowRight")
    tab.settle()
    assert all(old != new for old, new in zip(before, tab.pixels(sheets), strict=True))
    assert tab.errors == []
