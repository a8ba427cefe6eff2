import csv
import io
import shutil
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pytest
from PIL import Image

import shapewidgets as sw
from benchmarks import lab
from shapewidgets.geometry.masks import outline_of
from shapewidgets.geometry.outlines import resample

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]
EDITOR = '[aria-label="The image to outline"] .sw-view'


@pytest.fixture(scope="module")
def server(needs_chromium, tmp_path_factory):
    """A JupyterLab with the checkout's tiles and server extension."""
    home = tmp_path_factory.mktemp("studio")
    extensions = home / "jupyter_config/jupyter_server_config.d"
    extensions.mkdir(parents=True)
    shutil.copy(ROOT / "launcher/shapewidgets.json", extensions)
    with lab.serve(home, {"JUPYTER_APP_LAUNCHER_PATH": str(ROOT / "launcher")}) as server:
        yield server


@pytest.fixture(scope="module")
def preferences():
    return {"subshells": True}


def corners(mask, count):
    """Points round a mask, as fractions of its square image."""
    return ((resample(outline_of(mask), count) + 0.5) / len(mask)).tolist()


def table_in(download):
    with zipfile.ZipFile(download) as archive:
        text = archive.read("measurements.csv").decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_from_a_folder_without_masks_to_exported_results(tab, server):
    radar, home = sw.datasets.radar(8, rng=4), server.folder / "job"
    (home / "scans").mkdir(parents=True)
    for k, image in enumerate(radar.images[:7]):
        Image.fromarray(image).save(home / f"scans/{k}.png")
    tab.open("import shapewidgets as sw\nw = sw.Studio(features='texture')\nw", folder=home)
    tab.page.get_by_placeholder("Choose a folder").fill("scans")
    tab.page.keyboard.press("Enter")
    editor = tab.page.locator(EDITOR)

    def turn_to(name):
        tab.page.locator(".sw-strong", has_text=name).wait_for()
        tab.settle()

    turn_to("0.png")
    assert (
        tab.app().locator(".sw-sidebar:visible").evaluate("e => e.scrollHeight <= e.clientHeight")
    )
    for point in corners(radar.masks[0], 12):  # Left open: moving on must finish it.
        tab.drag(editor, [point])
    tab.button("Next").click()
    tab.button("Freehand").click()
    for k in (1, 2):
        turn_to(f"{k}.png")
        tab.drag(editor, corners(radar.masks[k], 20), steps=1)
        tab.button("Next").click()
    turn_to("3.png")
    Image.fromarray(radar.images[7]).save(home / "scans/7.png")
    tab.page.get_by_text("3 of 8 outlined").wait_for()

    tab.button("Segment all 8").click()
    tab.page.get_by_text("The least trustworthy come first").wait_for()
    tab.button("Accept").dblclick()
    tab.settle()
    assert "4 drawn" in tab.value("w.result.summary")
    tab.page.keyboard.press("Control+z")
    tab.wait_until("'3 drawn' in w.result.summary")
    tab.button("Redo").click()
    tab.wait_until("'4 drawn' in w.result.summary")
    left = tab.value("[w.image, w.result.table]")

    tab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    tab.wait_for_kernel()
    tab.command("notebook:run-all-cells")
    tab.page.get_by_text("Refit to learn from").wait_for()
    assert tab.value("[w.image, w.result.table]") == left
    with tab.page.expect_download() as download:
        tab.button("Download").click()

    rows = table_in(download.value.path())
    assert sorted(row["status"] for row in rows) == ["drawn"] * 4 + ["found"] * 4
    masks = home / "scans/shapewidgets-studio/results/masks"
    distances = [
        sw.region_distance(sw.read_mask(masks / f"{k}_mask.png"), radar.masks[k]) for k in range(8)
    ]
    assert max(distances[:3]) < 0.2 and np.median(distances[3:]) < 0.35
    assert not tab.errors


def test_from_a_crowded_image_to_a_row_for_each_object(tab, server):
    nuclei, home = sw.datasets.nuclei(12)[10:], server.folder / "crowd"
    home.mkdir()
    for k, image in enumerate(nuclei.images):
        Image.fromarray(image).save(home / f"{k}.png")
    tab.open("import shapewidgets as sw\nw = sw.Studio('.')\nw", folder=home)
    editor, truth = tab.page.locator(EDITOR), nuclei.masks[0]
    tab.page.add_style_tag(content=".sw-zooms { display: none }")  # They cover a nucleus.
    tab.button("Many").click()
    tab.button("Freehand").click()
    for number in np.argsort(-np.bincount(truth.ravel()))[1:25:3]:  # Eight, of mixed sizes.
        tab.drag(editor, corners(truth == number, 12), steps=1)
    tab.page.get_by_text("8 objects").wait_for()
    tab.button("Next").click()
    tab.page.get_by_text("accept it, or mend it").wait_for()
    tab.button("Segment all 2").click()
    tab.page.get_by_text("The least trustworthy come first").wait_for()
    before = len(tab.value("w.result.table"))

    x, y = tab.value("[w.result[w.image].object_rows[0][axis] for axis in 'xy']")
    point = [((y + 0.5) / len(truth), (x + 0.5) / len(truth))]
    tab.drag(tab.page.locator(".sw-preview .sw-view"), point)
    tab.button("Remove object").click()
    tab.wait_until(f"len(w.result.table) == {before - 1}")
    tab.button("Correct").click()
    tab.page.get_by_text("Click on an object to add it").wait_for()
    tab.settle()
    tab.drag(editor, point)
    tab.wait_until(f"len(w.result.table) == {before}")
    tab.button("Review").click()
    with tab.page.expect_download() as download:
        tab.button("Download").click()

    rows = table_in(download.value.path())
    assert len(rows) == before
    for k, mask in enumerate(nuclei.masks):
        own = [row for row in rows if row["image"] == f"{k}.png"]
        assert [int(row["object"]) for row in own] == list(range(1, len(own) + 1))
        hit = {mask[round(float(row["y"])), round(float(row["x"]))] for row in own} - {0}
        assert len(hit) > 0.7 * max(len(own), len(np.unique(mask)) - 1)
    assert not tab.errors


def tile(tab, title):
    """The checkout's tile, which comes before any of an installed copy."""
    return tab.page.locator(".jp-LauncherCard:visible", has_text=title).first


def test_the_studio_tile_fills_the_tab_takes_uploads_and_survives_a_reload(tab, server, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (2000, 2000, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "large.bmp")
    Image.fromarray(noise[:50, :50]).save(tmp_path / "small.png")
    tab.visit()
    assert tile(tab, "Studio").bounding_box()["y"] < lab.LAPTOP["height"] / 2
    tile(tab, "Studio").click()
    tab.page.get_by_text("simulated radar images").wait_for()
    tab.app().locator("input[type=file]").set_input_files(tmp_path / "large.bmp")
    tab.page.locator(".sw-strong", has_text="large.bmp").wait_for()
    uploaded = server.folder / "shapewidgets-uploads/large.bmp"
    assert uploaded.read_bytes() == (tmp_path / "large.bmp").read_bytes()
    with tab.page.expect_file_chooser() as chooser:
        tab.button("New set").click()
    chooser.value.set_files(tmp_path / "small.png")
    tab.page.get_by_text("0 of 1 outlined").wait_for()
    tab.page.locator(".sw-strong", has_text="small.png").wait_for()

    tab.page.reload()
    tab.page.locator(".sw-strong", has_text="small.png").wait_for()
    tab.page.set_viewport_size({"width": 2200, "height": 1300})
    tab.page.wait_for_function("document.querySelector('.sw-studio').offsetWidth > 1700")
    assert tab.app().bounding_box()["height"] > 1000
    tab.page.set_viewport_size(lab.LAPTOP)


def test_a_tutorial_tile_makes_one_copy_and_then_opens_that(tab, server):
    copy = server.folder / "shapewidgets-tutorials/1-tour.ipynb"
    for text in ("", "My own notes"):
        tab.visit()
        tile(tab, "1 Tour").click()
        tab.page.locator(".jp-Notebook .jp-RenderedMarkdown h1", has_text=text).first.wait_for()
        tab.wait_for_kernel()
        tab.clear()
        notebook = nbformat.read(copy, 4)
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell("# My own notes"))
        nbformat.write(notebook, copy)
    assert list(server.folder.glob("*/*our*.ipynb")) == [copy]
