import csv
import zipfile

import numpy as np
import pytest
import tifffile
from PIL import Image

import shapewidgets as sw
from benchmarks.crowds import scene
from shapewidgets.cli import main


def test_a_batch_has_a_row_a_number_and_a_roi_for_each_object(disc_model, tmp_path):
    images = {"a": scene(["disc"], 1)[0], "blank": np.zeros((40, 40)), "bad": np.zeros(3)}
    with pytest.warns(UserWarning, match="bad"):
        batch = sw.segment_all(images, disc_model, tmp_path, pixel_size=(0.5, 2), n_jobs=1)
    found = disc_model.apply(images["a"])
    *rows, blank, bad = batch.table
    assert [row["object"] for row in rows] == list(range(1, len(found) + 1))
    assert [row["area_mm2"] for row in rows] == [one.mask.sum() for one in found]
    edges = [one.mask.sum() > one.mask[1:-1, 1:-1].sum() for one in found]
    assert [row["touches_border"] for row in rows] == edges and any(edges)
    assert rows[3]["x"] == pytest.approx(np.nonzero(found[3].mask)[1].mean())
    assert (blank["status"], blank["object"], bad["status"]) == ("nothing found", None, "failed")
    assert list(blank) == list(bad) == list(rows[0])
    assert np.array_equal(Image.open(tmp_path / "masks/a_mask.png"), found.label_image)
    assert len(zipfile.ZipFile(tmp_path / "RoiSet.zip").namelist()) == len(found)
    del images["bad"]
    again = sw.segment_all(images, disc_model, tmp_path, pixel_size=(0.5, 2), n_jobs=1)
    assert again.resumed == 2 and again.table == batch.table[:-1]


def test_a_single_object_keeps_its_number_in_a_label_image(disc_model, tmp_path):
    found = disc_model.apply(scene(["disc"], 1)[0])[:1]
    sw.export(found, tmp_path / "one.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "one.tif"), found.label_image)


def test_the_command_measures_drawn_objects_and_finds_the_skipped_ones(tmp_path):
    nuclei = sw.datasets.nuclei(5)[[1, 3, 4]]
    masks = [nuclei.masks[0], nuclei.masks[1] * (nuclei.masks[1] < 4)]
    for folder, pictures in (("images", nuclei.images), ("masks", masks)):
        (tmp_path / folder).mkdir()
        for index, picture in enumerate(pictures):
            Image.fromarray(picture).save(tmp_path / folder / f"{index}.png")
    folders = [str(tmp_path / name) for name in ("images", "masks", "out")]
    assert main(["segment", folders[0], "--masks", folders[1], "-o", folders[2], "-q"]) == 0
    table = (tmp_path / "out/measurements.csv").read_text("utf-8-sig").splitlines()
    statuses = [
        [row["status"] for row in csv.DictReader(table) if row["image"].startswith(str(index))]
        for index in range(3)
    ]
    assert statuses[0] == ["drawn"] * 18
    assert statuses[1].count("drawn") == 3 and 6 <= statuses[1].count("found") <= 9
    assert set(statuses[2]) == {"found"} and 12 <= len(statuses[2]) <= 18
