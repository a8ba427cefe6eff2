import asyncio
import csv
import os
import shutil
import threading
import zipfile
from pathlib import Path

import ipywidgets
import numpy as np
import pytest
import tifffile
from PIL import Image

import shapewidgets as sw
from shapewidgets.geometry.masks import outline_of
from shapewidgets.widgets.frame.cells import family
from shapewidgets.widgets.studio import annotations, base, jobs, project, watch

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

    def make(*arguments, **traits):
        opened.append(sw.Studio(*arguments, **{"features": "texture"} | traits))
        return opened[-1]

    yield make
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
    assert (studio.image, [*studio._session.outlined]) == ("1.png", ["0.png"])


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
        patch.setattr(annotations, "export", full)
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
    send(studio, type="stroke", tool="brush", points=SQUARE, radius=1)
    assert saved(folder).sum() == 400 and saved(folder, "1.png")[radar.masks[1]].mean() > 0.95
    assert all(path.read_bytes() == content for path, content in theirs.items())


def test_the_result_is_what_its_code_gives_through_corrections(segmented):
    def reproduced(code=None):
        names = {}
        exec(code or segmented.code, names)
        return names["result"].table

    copied, table = segmented.code, segmented.result.table
    assert segmented.result.table == reproduced()
    found = [outcome for outcome in segmented.result if outcome.status == "found"]
    worst, second = sorted(found, key=lambda outcome: outcome.confidence)[:2]
    assert (segmented.page, segmented.image) == ("review", worst.name)
    segmented.accept()
    assert segmented.image == second.name
    segmented.reject()
    assert segmented.result[worst.name].status == "drawn"
    assert segmented.result[second.name].row["area"] == 0
    assert reproduced(copied) == table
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
    assert (segmented.page, segmented._editor.canvas.tool) == ("outline", "inside")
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
    assert studio.status.startswith("0a.png ") and "PNG" in studio.status


def test_uploads_never_replace_each_other(new_studio, folder, tmp_path):
    studio = new_studio()
    for source in ("0.png", "0.png", "1.png"):
        content = (folder / source).read_bytes()
        for offset in range(0, len(content), 5000):
            piece = {"name": "../a.png", "size": len(content), "offset": offset, "last": True}
            studio._transfer._handle_custom_msg(piece, [content[offset : offset + 5000]])
    assert sorted(path.name for path in tmp_path.glob("*-uploads/*")) == ["a (2).png", "a.png"]
    assert new_studio().folder == studio.folder == "shapewidgets-uploads"


def upload(studio, path, fresh=False):
    content = path.read_bytes()
    piece = {"name": path.name, "size": len(content), "offset": 0, "fresh": fresh, "last": True}
    studio._transfer._handle_custom_msg(piece, [content])


def test_uploads_can_lose_an_image_or_start_afresh(studio, folder):
    with pytest.raises(ValueError, match="not uploaded"):
        studio.remove_image()
    for k in range(2):
        upload(studio, folder / f"{k}.png")
    studio.image = "0.png"
    studio.outline(SQUARE)
    studio.remove_image()
    assert studio._outline.strip.names == ["1.png"]
    upload(studio, folder / "0.png")
    assert saved(Path(studio.folder)).sum() == 400
    upload(studio, folder / "2.png", fresh=True)
    assert (studio.folder, studio._outline.strip.names) == ("shapewidgets-uploads-2", ["2.png"])
    assert len(list(Path("shapewidgets-uploads").glob("*.png"))) == 2


@pytest.fixture
def classified(studio, radar):
    for k, label in enumerate(["tank", "Tank ", "truck", "truck"]):
        studio.image, studio.label = f"{k}.png", label
        studio.outline(radar.masks[k])
    studio.segment()
    studio.wait()
    return studio


def test_classes_are_saved_as_shown_and_review_can_be_undone(classified):
    studio, before = classified, classified.result.table
    assert [outcome.label for outcome in studio.result][:4] == ["tank", "tank", "truck", "truck"]
    for name in ("4.png", "5.png"):
        studio.image = name
        shown = studio.result[name]
        caption = next(p.caption for p in studio._review.gallery.panels if p.key == name)
        assert studio.label == shown.label and caption.endswith(shown.label)
    studio.accept()
    assert (studio.result["5.png"].status, studio.result["5.png"].label) == ("drawn", shown.label)
    studio.image, studio.label = "4.png", "bus"
    corrected = studio.result.table
    assert (corrected[4]["label"], corrected[4]["area"]) == ("bus", before[4]["area"])
    studio.undo()
    studio.undo()
    assert studio.result.table == before and studio.image == "5.png"
    studio.redo()
    studio.redo()
    assert studio.result.table == corrected
    studio.revert()
    assert studio.result.table[4] == before[4]
    studio.image, studio.page = "0.png", "outline"
    send(studio, type="action", name="clear")
    send(studio, type="stroke", tool="polygon", points=SQUARE)
    assert studio.result["0.png"].label == "tank"


def test_a_double_click_decides_one_image(segmented, monkeypatch):
    monkeypatch.setattr(base, "_DOUBLE_CLICK", 1e6)
    segmented._review._accept.click()
    segmented._review._accept.click()
    assert "3 drawn" in segmented.result.summary


def test_an_outline_replaces_a_result_and_removing_it_leaves_nothing(segmented, folder):
    name, other = "4.png", "5.png"
    segmented.image = name
    segmented.accept()
    segmented.image, segmented.page = name, "outline"
    send(segmented, type="stroke", tool="polygon", points=SQUARE)
    assert segmented.result[name].row["area"] == 400
    for shift, area in ((5, 400), (60, 800)):
        send(segmented, type="stroke", tool="polygon", points=np.add(SQUARE, shift).tolist())
        assert segmented.result[name].row["area"] == area
    for segmented.image in (name, other):
        send(segmented, type="action", name="clear")
        assert segmented.result[segmented.image].row["area"] == 0


def test_a_folder_opens_as_it_was_left(segmented, new_studio, folder):
    segmented.prior = "none"
    segmented.wait()
    segmented.accept()
    segmented.close()
    again = new_studio(folder)
    assert (again.page, again.image, again.prior) == ("review", segmented.image, "none")
    assert again.result.table == segmented.result.table
    assert again._review._summary.value.startswith("Refit to learn from")
    again.export()
    again.wait()
    assert "Exported 6 of 6" in again.status


def test_stop_keeps_the_results_that_have_not_been_replaced(segmented, monkeypatch):
    reached, go_on = threading.Event(), threading.Event()

    def held_up(*_):
        reached.set()
        go_on.wait()
        yield from ()

    before = segmented.result.table
    monkeypatch.setattr(jobs, "iter_outcomes", held_up)
    segmented.prior = "none"
    reached.wait()
    segmented._runner._deliver()
    segmented.stop()
    go_on.set()
    assert "from the model before" in segmented._review._summary.value
    segmented.export("out")
    segmented.wait()
    sw.export(before, "before.csv")
    assert Path("out/measurements.csv").read_bytes() == Path("before.csv").read_bytes()


def test_work_follows_an_images_content(classified, new_studio, folder, radar):
    before = {outcome.name: outcome.row for outcome in classified.result}
    classified.close()
    for old, new in (("0", "x"), ("2", "0"), ("x", "2"), ("4", "label_01")):
        (folder / f"{old}.png").rename(folder / f"{new}.png")
    Image.open(folder / "3.png").save(folder / "3.tif")
    (folder / "3.png").unlink()
    shutil.move(folder / "1.png", "away.png")
    Image.fromarray(radar.images[1].T).save(folder / "1.png")
    studio = new_studio(folder)
    assert "1.png changed" in studio.status
    moves = {"0.png": "2.png", "2.png": "0.png", "3.tif": "3.png", "5.png": "5.png"}
    moves["label_01.png"] = "4.png"
    assert studio.result.table == [before[old] | {"image": new} for new, old in moves.items()]
    shutil.move("away.png", folder / "back.png")
    assert new_studio(folder).result["back.png"].row == before["1.png"] | {"image": "back.png"}


def test_an_image_replaced_in_place_loses_its_outline_at_once(segmented, folder, radar):
    Image.fromarray(radar.images[0].T).save(folder / "0.png")
    segmented.image = "0.png"
    assert "0.png" not in [outcome.name for outcome in segmented.result]


def test_images_named_like_masks_are_learnt_from(folder, new_studio, radar):
    for k in range(6):
        (folder / f"{k}.png").rename(folder / f"label_{k}.png")
    studio = new_studio(folder, prior="none")
    for k in range(2):
        studio.image = f"label_{k}.png"
        studio.outline(radar.masks[k])
    studio.segment()
    studio.wait()
    assert studio._review._summary.value.startswith("2 examples")


def test_work_survives_changes_of_permission(segmented, new_studio, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, _: not Path(path).is_relative_to(folder))
        locked = new_studio(folder)
        assert locked.result.table == segmented.result.table
        locked.accept()
    assert len(list(folder.glob("*/masks/*.png"))) == 2
    assert new_studio(folder).result.table == locked.result.table != segmented.result.table


def test_a_damaged_table_of_classes_is_named(studio, new_studio, folder):
    studio.outline(SQUARE)
    (folder / project.WORKSPACE / "masks/labels.csv").write_text("nonsense")
    with pytest.raises(ValueError, match=r"labels\.csv"):
        new_studio(folder).wait()


def test_a_folder_of_version_1_opens_whole(new_studio, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "version-1-folders.zip") as archive:
        archive.extractall(tmp_path / "old")
    folder = tmp_path / "old/images"
    table = folder / project.WORKSPACE / "results/measurements.csv"
    exported = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    new_studio(folder).close()
    (folder / "0.png").rename(folder / "0a.png")
    studio = new_studio(folder)
    assert studio.page == "review" and len(studio.result) == len(exported) == 6
    for outcome, row in zip(studio.result, exported, strict=True):
        assert (outcome.status, outcome.label or "") == (row["status"], row["label"])
        mask = sw.read_image(table.with_name("masks") / f"{row['image'][0]}_mask.png")
        np.testing.assert_array_equal(outcome.mask, mask > 0)


def test_a_stack_is_outlined_by_frame_and_measured_in_its_own_units(new_studio, folder, radar):
    stack = folder / "film.tif"
    tifffile.imwrite(stack, radar.images, imagej=True, resolution=(2, 2), metadata={"unit": "um"})
    studio = new_studio(stack, prior="none")
    for k in (0, 3):
        studio.image = f"film.tif[{k}]"
        studio.outline(radar.masks[k])
    studio.segment()
    studio.wait()
    studio.export("out")
    studio.wait()
    rows = studio.result.table
    assert [row["frame"] for row in rows] == list(range(6))
    assert all(row["area_um2"] == row["area"] / 4 for row in rows)
    masks = tifffile.imread("out/masks/film_mask.tif") > 0
    np.testing.assert_array_equal(masks, [outcome.mask for outcome in studio.result])

    studio.pixel_size = "0,5 x 4"
    assert studio.result.table[0]["area_mm2"] == 2 * rows[0]["area"]
    assert "mm²" in studio._review._details.value
    assert studio._review._preview._panels[0]["layers"][-1]["pixel"] == 4
    names = {}
    exec(studio.code, names)
    assert names["result"].table == studio.result.table == new_studio(stack).result.table
    with pytest.raises(ValueError, match="no pixel size"):
        studio.pixel_size = "small"
    studio.folder = folder
    assert studio.pixel_size == ""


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
