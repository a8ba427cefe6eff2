"""Run All on each notebook of the course, as a student would."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest

pytestmark = pytest.mark.browser

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
# Whether a widget has a canvas on show with more than a flat colour on it.
IS_DRAWN = """app => [...app.querySelectorAll(".sw-view canvas")].some(canvas => {
    if (!canvas.checkVisibility() || !canvas.width || !canvas.height) return false;
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size > 8;
})"""


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_run_all_gives_no_error_and_no_blank_widget(tab, path):
    code = [c for c in nbformat.read(path, as_version=4).cells if c.cell_type == "code"]
    saved = [out.data["text/plain"] for cell in code for out in cell.outputs if "data" in out]
    widgets = [text for text in saved if re.fullmatch(r"\w+\(\)", text)]
    page = tab.page

    tab.visit(Path(shutil.copy(path, tab.server.folder)))
    tab.command("notebook:run-all-cells")

    complaints = page.locator("[data-mime-type$=stderr]", has_text=re.compile("Traceback|Warning"))
    assert complaints.all_inner_texts() == []
    assert tab.value("len(In)") == len(code) + 1
    assert widgets
    for index in range(len(widgets)):
        app = tab.app(index)
        app.scroll_into_view_if_needed()
        tab.settle(index)
        assert app.locator(".sw-header").first.get_attribute("data-state") == "ready"
        page.wait_for_function(IS_DRAWN, arg=app.element_handle())
    assert page.locator(".sw-app").count() == len(widgets)
    assert page.locator("mjx-container").count() and not page.locator("mjx-merror").count()
    assert page.locator(".jp-MarkdownOutput details:not([open])").count() >= 2
    assert tab.errors == []


def test_the_tours_first_result_and_its_player_are_in_view_on_a_laptop(tab):
    tab.visit(Path(shutil.copy(NOTEBOOKS[0], tab.server.folder)))
    tab.command("notebook:run-cell-and-select-next")
    tab.settle()

    window = tab.page.locator(".jp-WindowedPanel-outer:visible").bounding_box()
    for part in (".sw-view", ".sw-player"):
        box = tab.app().locator(part).first.bounding_box()
        assert window["y"] <= box["y"] <= window["y"] + window["height"] - box["height"]
