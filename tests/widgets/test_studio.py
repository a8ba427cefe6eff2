import asyncio
import csv
import os
import threading

import ipywidgets
import numpy as np
import pytest
from PIL import Image

import shapewidgets as sw
from shapewidgets.geometry.masks import outline_of
from shapewidgets.widgets.frame.cells import family
from shapewidgets.widgets.studio import project, watch

SQUARE = [[9.5, 9.5], [9.5, 29.5], [29.5, 29.5], [29.5, 9.5]]


@pytest.fixture(scope="module")
def radar():
    return sw.datasets.radar(6, rng=2)


@pytest.fixture
def folder(radar, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images").mkdir()
    for k, image in enumerate(radar.images):
        Image.fromarray(image).save(f"images/{k}.png")
    return tmp_path / "images"


@pytest.fixture
def new_studio(folder):
    opened = []
    yield lambda *arguments, **traits: opened.append(sw.Studio(*arguments, **traits)) or opened[-1]
    for studio in opened:
        studio.close()


@pytest.fixture
def studio(new_studio, folder):
    return new_studio(folder)


@pytest.fixture
def segmented(studio, radar):
    for k in range(2):
        studio.image = f"{k}.png"
        studio.outline(radar.masks[k])
    studio.segment()
    studio.wait()
    return studio


def send(studio, **event):
    """Deliver what the browser sends when something is drawn or pressed on the editor."""
    canvas = studio._editor.canvas
    canvas._handle_custom_msg({"subject": canvas.subject} | event, [])


def saved(folder, name="0.png"):
    return sw.read_mask(folder / project.WORKSPACE / "masks" / f"{name}_mask.png")


def test_a_stroke_that_arrives_late_goes_to_the_image_it_was_drawn_on(studio, folder):
    drawn_on = studio._editor.canvas.subject
    studio.image = "1.png"
    send(studio, type="stroke", tool="polygon", points=SQUARE, subject=drawn_on)
    assert saved(folder).sum() == 400
    assert (studio.image, studio._session.outlined) == ("1.png", {"0.png"})


def test_every_stroke_is_on_disk_at_once_and_can_be_undone(studio, folder):
    send(studio, type="stroke", tool="polygon", points=SQUARE)
    assert saved(folder).sum() == 400
    send(studio, type="stroke", tool="eraser", points=[[10, 10], [10, 29]], radius=0.9)
    assert saved(folder).sum() == 380
    send(studio, type="action", name="clear")
    assert sw.read_mask(folder / project.WORKSPACE / "removed/0.png_mask.png").sum() == 380
    studio.image = "1.png"
    studio.image = "0.png"
    for area in (380, 400):
        send(studio, type="action", name="undo")
        assert saved(folder).sum() == area


def test_outlines_and_classes_outlive_their_studio(studio, new_studio, folder):
    studio.label = "=tank, <b>"
    send(studio, type="stroke", tool="polygon", points=SQUARE)
    other = new_studio(folder)
    assert other.image == "1.png"
    other.image = "0.png"
    assert other.label == "=tank, <b>"
    send(other, type="stroke", tool="brush", points=[[30, 10], [30, 29]], radius=0.9)
    send(studio, type="stroke", tool="brush", points=[[31, 10], [31, 29]], radius=0.9, last=False)
    studio.close()
    assert saved(folder).sum() == 440


def test_a_stroke_that_cannot_be_saved_is_shown_and_kept(studio, folder, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(project, "export", full)
        send(studio, type="stroke", tool="polygon", points=SQUARE)
        assert "0.png could not be saved" in studio.status
        with pytest.raises(OSError):
            studio.image = "1.png"
    studio.image = "1.png"
    assert saved(folder).sum() == 400


def test_a_read_only_folder_keeps_its_outlines_elsewhere(new_studio, folder, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: path != folder)
    new_studio(folder).outline(SQUARE)
    assert not (folder / project.WORKSPACE).exists()
    assert new_studio(folder).image == "1.png"


def test_loaded_masks_replace_nothing(studio, folder, radar, tmp_path):
    studio.outline(SQUARE)
    sw.export(radar.masks[0], "mine/0_mask.png")
    sw.export(outline_of(radar.masks[1]), "mine/1.roi")
    sw.export(radar.masks[2][:50], "mine/2.tif")
    sw.export(radar.masks[3], "mine/stray.png")
    theirs = {path: path.read_bytes() for path in [*folder.glob("*.png"), *tmp_path.glob("mine/*")]}
    studio.masks = "mine"
    studio.wait()
    assert (
        "Loaded 1 " in studio.status
        and "stray.png" in studio.status
        and "2.tif is 50" in studio.status
    )
    studio.image = "1.png"
    send(studio, type="stroke", tool="polygon", points=SQUARE)
    assert saved(folder).sum() == 400 and saved(folder, "1.png")[radar.masks[1]].mean() > 0.95
    assert all(path.read_bytes() == content for path, content in theirs.items())


def test_the_result_is_what_its_code_gives_through_corrections(segmented):
    def reproduced():
        names = {}
        with pytest.warns(UserWarning, match="no mask"):
            exec(segmented.code, names)
        return names["result"].table

    assert segmented.result.table == reproduced()
    found = [outcome for outcome in segmented.result if outcome.status == "found"]
    worst, second = sorted(found, key=lambda outcome: outcome.confidence)[:2]
    assert (segmented.page, segmented.image) == ("review", worst.name)
    segmented.accept()
    assert segmented.image == second.name
    segmented.reject()
    assert segmented.result[worst.name].status == "drawn"
    assert segmented.result[second.name].row["area"] == 0
    assert segmented.result.table == reproduced()


def test_images_that_come_and_go_are_noticed(new_studio, folder, monkeypatch):
    async def use():
        studio = new_studio(folder)
        (folder / "0.png").rename(folder / "6.png")
        async with asyncio.timeout(60):
            while studio.image == "0.png":
                await asyncio.sleep(0.01)
        return studio._outline.strip.names

    monkeypatch.setattr(watch, "_SECONDS", 0.01)
    assert asyncio.run(use()) == [f"{k}.png" for k in range(1, 7)]


def test_segmenting_again_takes_the_folder_as_it_now_is(segmented, folder):
    (folder / segmented.image).rename(folder / "new.png")
    segmented.segment()
    segmented.wait()
    names = sorted(path.name for path in folder.glob("*.png"))
    assert [outcome.name for outcome in segmented.result] == names
    assert sorted(segmented._review.gallery.names) == names


def test_a_brush_corrects_a_result_and_export_has_the_correction(segmented, folder):
    name = segmented.image
    before = segmented.result[name].mask
    segmented._correct()
    assert (segmented.page, segmented._editor.canvas.tool) == ("outline", "brush")
    row = np.nonzero(before)[0].max() + 1.0
    send(segmented, type="stroke", tool="brush", points=[[row, 0], [row, 127]], radius=0.9)
    segmented.export()
    segmented.wait()
    with (folder / project.WORKSPACE / "results/measurements.csv").open(
        encoding="utf-8-sig"
    ) as file:
        areas = {line["image"]: float(line["area"]) for line in csv.DictReader(file)}
    assert len(areas) == 6 and areas[name] == before.sum() + 128


@pytest.mark.parametrize("sampling", [False, True])
def test_an_explorers_result_becomes_an_example(segmented, folder, sampling):
    name = segmented.image
    segmented.explore(sampling)
    segmented.wait()
    explorer = segmented.explorer
    explorer.prior_weight = 0.5
    segmented.wait()
    expected = explorer.result.mask
    segmented.accept()
    assert sw.region_distance(saved(folder, name), expected) < 0.02
    assert segmented.page == "review" and explorer.comm is None


def test_the_latest_request_wins_even_while_masks_load(new_studio, folder, radar):
    for k in range(2):
        sw.export(radar.masks[k], f"mine/{k}.png")
    studio = new_studio(folder, masks="mine")
    studio.segment()
    studio.wait()
    studio.prior = "kernel"
    studio.stop()
    assert studio.result is None and studio.status == "Stopped"
    studio.prior = "similarity"
    studio.prior = "none"
    studio.wait()
    assert len(studio.result) == 6
    assert sw.load(folder / project.WORKSPACE / "model.shapes").prior is None


def test_an_unusual_example_is_reviewed_first(studio, radar):
    comb = np.zeros((128, 128), bool)
    comb[20:30, 20:110] = comb[20:100, 20:110][:, np.arange(90) % 20 < 8] = True
    for k, mask in enumerate([*radar.masks[:4], comb]):
        studio.image = f"{k}.png"
        studio.outline(mask)
    studio.image = "0.png"
    studio.segment()
    studio.wait()
    first = studio._review.gallery.panels[0]
    assert studio.image == first.key == "4.png" and "unusual" in first.caption


def test_mistakes_are_explained(studio, folder):
    with pytest.raises(ValueError, match="Outline the object"):
        studio.segment()
    studio.outline(SQUARE)
    studio.image, studio.label = "1.png", "tank"
    studio.outline(SQUARE)
    with pytest.raises(ValueError, match=r"Give a class to 0\.png"):
        studio.segment()
    studio.folder = "nowhere"
    with pytest.raises(ValueError, match="nowhere is not a folder"):
        studio.wait()
    (folder / "0a.png").write_text("no picture")
    studio.folder = folder
    studio.wait()
    assert "0a.png is not a PNG" in studio.status


def test_uploads_never_replace_each_other(new_studio, folder, tmp_path):
    studio = new_studio()
    for source in ("0.png", "0.png", "1.png"):
        content = (folder / source).read_bytes()
        for offset in range(0, len(content), 5000):
            piece = {"name": "../a.png", "size": len(content), "offset": offset, "last": True}
            studio._transfer._handle_custom_msg(piece, [content[offset : offset + 5000]])
    assert sorted(path.name for path in tmp_path.glob("*-uploads/*")) == ["a (2).png", "a.png"]
    assert new_studio().folder == studio.folder == "shapewidgets-uploads"


def test_practice_writes_nothing_until_there_is_something_to_keep(new_studio, tmp_path):
    studio = new_studio()
    assert studio._repr_mimebundle_()["image/png"] and len(list(tmp_path.iterdir())) == 1
    studio.outline(SQUARE)
    with pytest.warns(UserWarning, match="no mask"):
        examples = sw.read_dataset(
            project.PRACTICE, f"{project.PRACTICE}/{project.WORKSPACE}/masks"
        )
    assert len(examples) == 7 and new_studio().image == "radar-8.png"


def test_controls_have_tooltips_and_closing_leaves_nothing(folder):
    widgets, threads = len(ipywidgets.widgets.widget._instances), threading.active_count()
    studio = sw.Studio(folder)
    kinds = ipywidgets.Button | ipywidgets.Text | ipywidgets.ToggleButton | ipywidgets.ToggleButtons
    assert all(part.tooltip for part in family(studio) if isinstance(part, kinds))
    studio.close()
    assert (
        len(ipywidgets.widgets.widget._instances) == widgets and threading.active_count() <= threads
    )
