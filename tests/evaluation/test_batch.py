import csv
import dataclasses
import os
import sys
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pytest
from PIL import Image

import shapewidgets as sw
from shapewidgets.pipeline import sources
from shapewidgets.pipeline.results import file_stems


@pytest.fixture
def folder(radar, tmp_path):
    (tmp_path / "images").mkdir()
    for k, image in enumerate(radar.images[8:]):
        Image.fromarray(image).save(tmp_path / "images" / f"{k}.bmp")
    return tmp_path / "images"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def table(out):
    with (out / "measurements.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_batch_gives_what_single_calls_give_and_writes_it(folder, model, out):
    batch = sw.segment_all(folder, model, out)
    expected = model.apply(sw.read_image(folder / "2.bmp"))
    np.testing.assert_array_equal(batch["2.bmp"].mask, expected.mask)
    np.testing.assert_array_equal(sw.read_mask(out / "masks/2_mask.png"), expected.mask)
    for outline in (
        sw.read_outline(out / "outlines/2.csv"),
        sw.read_outline(out / "RoiSet.zip", index=2),
    ):
        np.testing.assert_allclose(outline, expected.contours[0], atol=1e-3)
    sw.export(batch, out / "again.csv")
    assert (out / "again.csv").read_bytes() == (out / "measurements.csv").read_bytes()
    row = table(out)[2]
    assert (
        float(row["area_low"]) < float(row["area"]) == expected.mask.sum() < float(row["area_high"])
    )


@pytest.mark.filterwarnings("ignore:.*results for other images")
def test_one_bad_file_is_named_while_the_rest_finish(folder, model, out):
    sw.segment_all(folder, model, out)
    (folder / "1.bmp").write_bytes(b"BM cut short")
    Image.new("L", (64, 64), 7).save(folder / "<b>.png")
    with pytest.warns(UserWarning, match=r"1\.bmp"):
        batch = sw.segment_all(folder, model, out)
    assert list(batch.failures) == ["1.bmp"]
    statuses = [row["status"] for row in table(out)]
    assert statuses == ["found", "failed", "found", "found", "nothing found"]
    assert not (out / "masks/1_mask.png").exists()
    assert "&lt;b&gt;.png" in batch._repr_html_()


def test_an_interrupted_batch_resumes_and_reads_only_what_is_left(folder, model, out, monkeypatch):
    opened = []

    def read(path):
        opened.append(path.name)
        if len(opened) == 3:
            raise KeyboardInterrupt
        return sw.read_image(path)

    monkeypatch.setattr(sources, "read_image", read)
    with pytest.raises(KeyboardInterrupt):
        sw.segment_all(folder, model, out, n_jobs=1)
    assert len(table(out)) == 2
    batch = sw.segment_all(folder, model, out, n_jobs=1)
    assert batch.resumed == 2 and opened == ["0.bmp", "1.bmp", "2.bmp", "2.bmp", "3.bmp"]
    assert batch.table == sw.segment_all(folder, model).table


@pytest.mark.filterwarnings("ignore:.*results for other images")
def test_resuming_never_serves_a_stale_result(folder, model, out, radar, tmp_path):
    sw.segment_all(folder, model, out)
    sw.save(model, tmp_path / "model.shapes")
    assert sw.segment_all(folder, sw.load(tmp_path / "model.shapes"), out).resumed == 4

    before = (folder / "0.bmp").stat()
    Image.fromarray(radar.images[0]).save(folder / "0.bmp")
    os.utime(folder / "0.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (folder / "0.bmp").stat().st_size == before.st_size
    assert sw.segment_all(folder, model, out).resumed == 3

    for change in ({"settings": {"smooth_weight": 2}}, {"prior": None}):
        model = dataclasses.replace(model, **change)
        assert sw.segment_all(folder, model, out).resumed == 0
    next((out / ".shapewidgets").glob("*.shapes")).write_bytes(b"damaged")
    assert sw.segment_all(folder, model, out).resumed == 3


def test_files_of_the_users_are_never_overwritten(folder, model, out):
    with pytest.raises(ValueError, match="already holds other files"):
        sw.segment_all(folder, model, folder)
    out.mkdir()
    (out / "Thumbs.db").touch()
    sw.segment_all(folder, model, out)
    (out / "measurements.csv").write_text("my notes")
    sw.segment_all(folder, dataclasses.replace(model, prior=None), out)
    assert [path.read_text() for path in (out / "edited").iterdir()] == ["my notes"]
    assert len(table(out)) == 4


def test_drawn_examples_keep_their_masks(folder, model, radar):
    drawn = sw.Dataset(radar.images[9:10], radar.masks[9:10], ["tank"], ["1.bmp"])
    outcome = sw.segment_all(folder, model, drawn=drawn)[1]
    assert (outcome.status, outcome.label) == ("drawn", "tank")
    np.testing.assert_array_equal(outcome.mask, radar.masks[9])


def test_a_drawn_mask_goes_to_its_pixels_and_not_to_its_name(folder, model, radar):
    drawn = sw.Dataset(radar.images[9:10], radar.masks[9:10], names=["0.bmp"])
    with pytest.warns(UserWarning, match=r"0\.bmp are of other images"):
        batch = sw.segment_all(folder, model, drawn=drawn)
    assert [row["status"] for row in batch.table] == ["found", "drawn", "found", "found"]
    assert batch[1].name == "1.bmp"


def masks(out):
    return sorted(path.name for path in (out / "masks").iterdir())


def contents(folder):
    files = [*folder.glob("*.*"), *folder.glob("[mo]*/*")]
    return {path.relative_to(folder): path.read_bytes() for path in files if path.is_file()}


def test_a_folder_holds_its_tables_rows_and_loses_no_other_run(folder, model, out, radar):
    sw.segment_all(folder, model, out)
    (folder / "3.bmp").rename(folder / "0.dib.bmp")
    sw.segment_all(folder, model, out)
    assert masks(out) == [f"{k}_mask.png" for k in ("0.dib", 0, 1, 2)]
    assert not (out / "earlier").exists()

    first = contents(out)
    with pytest.warns(UserWarning, match="results for other images"):
        sw.segment_all({"0.bmp": radar.images[0]}, model, out)
    assert len(table(out)) == 1 and masks(out) == ["0_mask.png"]
    assert [contents(earlier) for earlier in (out / "earlier").iterdir()] == [first]


def test_a_results_folder_of_version_1_is_kept_whole(tmp_path, model, radar):
    with zipfile.ZipFile(Path(__file__).parents[1] / "version-1-folders.zip") as archive:
        archive.extractall(tmp_path)
    first = contents(tmp_path / "results")
    with pytest.warns(UserWarning, match="results for other images"):
        sw.segment_all({"0.png": radar.images[0]}, model, tmp_path / "results")
    assert len(first) == 14 and contents(next(tmp_path.glob("results/earlier/*"))) == first


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8_is_spelt_out(folder, model, out):
    (folder / "0.bmp").rename(folder / os.fsdecode(b"caf\xe9.bmp"))
    sw.segment_all(folder, model, out)
    assert table(out)[-1]["image"] == "caf%E9.bmp" and (out / "masks/caf%E9_mask.png").exists()


def test_bad_settings_are_one_error(folder, model):
    with pytest.raises(ValueError, match="prior_weight"):
        sw.segment_all(folder, dataclasses.replace(model, settings={"prior_weight": -1}))


def test_one_colour_image_is_not_taken_for_a_stack(model):
    with pytest.raises(ValueError, match=r"for one, give \[image\]"):
        sw.segment_all(np.zeros((40, 50, 3)), model)


def test_no_two_images_share_their_files():
    stems = file_stems(["a.png", "A.tif", "b.png", "chip.004", "../c", "__/c"])
    assert list(stems.values())[:4] == ["a.png", "A.tif", "b", "chip.004"]
    assert len(set(stems.values())) == 6 and not any("/" in stem for stem in stems.values())


def test_a_sampling_model_gives_classes_and_marginals(out):
    digits = sw.datasets.digits(40)
    digits = digits[digits.labels < 2]
    batch = sw.segment_all(digits[6:], sw.Model.fit(digits[:6], features="texture"), out)
    assert [outcome.label for outcome in batch] == [0, 1]
    marginal = sw.read_image(out / "marginals/0_H.tif")
    assert sw.region_distance(marginal > 0.5, batch[0].mask) < 0.15
    assert ((marginal > 0.1) & (marginal < 0.9)).any()


def test_the_same_call_runs_on_a_dask_cluster(folder, model, out):
    distributed = pytest.importorskip("distributed")
    (folder / "bad.png").write_bytes(b"no picture")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as stream,
        joblib.parallel_config(backend="dask"),
        pytest.warns(UserWarning, match=r"bad\.png"),
    ):
        batch = sw.segment_all(folder, model, out)
    assert stream.data and list(batch.failures) == ["bad.png"]
    assert batch.table[:4] == sw.segment_all(sorted(folder.glob("*.bmp")), model).table
