import csv
import json
import tracemalloc

import nibabel
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image

import shapewidgets as sw
from shapewidgets.cli import main

ROWS, COLUMNS = np.mgrid[:64, :80]
MASKS = np.array([np.hypot((ROWS - 30) / 0.7, COLUMNS - 35 - k) < 16 + k for k in range(8)])
FRAMES = np.uint8([sw.datasets.degrade(mask, noise=10, rng=k) for k, mask in enumerate(MASKS)])
OUTLINED = [0, 3, 7]


@pytest.fixture(scope="module")
def plain():
    return sw.Model.fit(sw.Dataset(FRAMES[OUTLINED], MASKS[OUTLINED]))


def overlap(found):
    return 1 - np.mean(list(map(sw.region_distance, found, MASKS)))


def test_three_outlined_frames_give_the_rest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("s.tif", FRAMES, imagej=True, resolution=(4, 2), metadata={"unit": "um"})
    tifffile.imwrite("m.tif", np.uint8(MASKS * np.isin(range(8), OUTLINED)[:, None, None]))
    exports = ["--export=all.json", "--export=all.geojson", "--export=area.png"]
    assert main(["segment", "s.tif", "--masks=m.tif", "--label=1", "-q", *exports]) == 0
    with (tmp_path / "results/measurements.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [int(row["frame"]) for row in rows] == list(range(8))
    assert [k for k, row in enumerate(rows) if row["status"] == "drawn"] == OUTLINED
    assert float(rows[3]["area_um2"]) == MASKS[3].sum() / 8
    assert float(rows[4]["area_um2_low"]) <= float(rows[4]["area_um2"])
    assert [path.name for path in tmp_path.glob("results/masks/*")] == ["s_mask.tif"]
    masks = sw.read_stack("results/masks/s_mask.tif")
    assert masks.pixel_size == (0.5, 0.25, "um") and overlap(masks) > 0.9
    for outlines in ("results/RoiSet.zip", "all.geojson"):
        np.testing.assert_array_equal(sw.read_dataset("s.tif", outlines).masks, np.array(masks) > 0)
    assert len(json.loads((tmp_path / "all.json").read_text())["annotations"]) == 8
    assert Image.open("area.png").width > 300
    assert main(["segment", "s.tif", "--masks=m.tif", "-q", *exports]) == 2


def test_volumes_in_cases_go_back_out_on_their_own_grids(plain, tmp_path):
    affine = np.array([[0, -0.5, 0, 9], [2, 0, 0, 4], [0, 0, 3, 1], [0, 0, 0, 1]])
    for case in "ab":
        (tmp_path / f"in/{case}").mkdir(parents=True)
        volume = nibabel.Nifti1Image(np.moveaxis(FRAMES, 0, -1), affine)
        nibabel.save(volume, tmp_path / f"in/{case}/ct.nii.gz")
    batch = sw.segment_all(tmp_path / "in", plain, tmp_path / "out")
    row = batch["b/ct.nii.gz[2]"].row
    assert len(batch) == 16 and row["area_mm2"] == row["area"] and row["y_mm"] == 2 * row["y"]
    written = nibabel.load(tmp_path / "out/masks/b_ct_mask.nii.gz")
    np.testing.assert_array_equal(written.affine, affine)
    np.testing.assert_array_equal(written.dataobj[..., 2], batch["b/ct.nii.gz[2]"].mask)
    again = sw.segment_all(tmp_path / "in", plain, tmp_path / "out", pixel_size=3, unit="um")
    assert again.resumed == 16 and again.table[0]["area_um2"] == 9 * again.table[0]["area"]


def test_a_dicom_series_is_one_stack_and_no_export_names_the_patient(plain, tmp_path):
    (tmp_path / "in").mkdir()
    for k, frame in enumerate(FRAMES):
        data = pydicom.Dataset()
        data.SOPClassUID, data.PatientName = pydicom.uid.CTImageStorage, "Secret"
        data.set_pixel_data(frame, "MONOCHROME2", 8)
        data.InstanceNumber, data.PixelSpacing = k + 1, [0.5, 0.5]
        data.save_as(tmp_path / f"in/{9 - k}.dcm", enforce_file_format=True)
    batch = sw.segment_all(tmp_path / "in", plain, tmp_path / "out")
    assert overlap([outcome.mask for outcome in batch]) > 0.9
    assert batch.table[5]["frame"] == 5 and batch.table[5]["area_mm2"] == batch[5].mask.sum() / 4
    assert not any(b"Secret" in p.read_bytes() for p in tmp_path.glob("out/**/*") if p.is_file())


def test_part_of_a_stack_keeps_its_frame_numbers(plain, tmp_path):
    np.save(tmp_path / "s.npy", FRAMES)
    batch = sw.segment_all(sw.read_stack(tmp_path / "s.npy")[2::2], plain, pixel_size=0.1)
    sw.export(batch, tmp_path / "m.tif")
    assert np.flatnonzero(tifffile.imread(tmp_path / "m.tif").any(axis=(1, 2))).tolist() == [
        2,
        4,
        6,
    ]
    ax = batch.plot()
    expected = [[row["frame"], row["area_mm2"]] for row in batch.table]
    assert ax.lines[0].get_xydata().tolist() == expected and ax.get_ylabel() == "area (mm²)"
    top = ax.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == max(row["area_mm2_high"] for row in batch.table)


def test_frames_that_cannot_be_read_are_named(plain, tmp_path):
    np.save(tmp_path / "s.npy", FRAMES[:3])
    stack = sw.read_stack(tmp_path / "s.npy")
    (tmp_path / "s.npy").unlink()
    with pytest.warns(UserWarning, match=r"Could not segment s\.npy\[0\]"):
        assert len(sw.segment_all(stack, plain, tmp_path / "out").failures) == 3


def test_pixels_need_not_be_square(plain):
    squashed = np.hypot(2 * (ROWS - 32), COLUMNS - 40) < 30  # A circle of radius 15 mm.
    data = sw.Dataset(FRAMES[:1], [squashed], pixel_sizes=[(1, 0.5, "mm")])
    row = sw.segment_all(data, plain, drawn=data).table[0]
    measured = [row[name] for name in ("area_mm2", "perimeter_mm", "length_mm", "width_mm", "x_mm")]
    assert measured == pytest.approx([225 * np.pi, 30 * np.pi, 30, 30, 20], rel=0.02)


@pytest.mark.parametrize("options", [{"pixel_size": 0}, {"pixel_size": "big"}, {"unit": "inch"}])
def test_a_bad_size_is_refused(options, plain):
    with pytest.raises(ValueError, match=f"{next(iter(options))} is"):
        sw.segment_all(FRAMES, plain, **options)


def test_a_frames_samples_give_its_interval_and_are_not_held(tmp_path):
    np.save(tmp_path / "s.npy", FRAMES[:2])
    model = sw.Model(sw.KernelPrior.fit(MASKS[OUTLINED]), None, {"n_samples": 20})
    outcome = sw.segment_all(tmp_path / "s.npy", model)[1]
    assert outcome.samples is None and outcome.row["area_low"] < outcome.row["area_high"]


def test_frames_are_not_held(plain, tmp_path):
    frame = np.pad(FRAMES[0], 224)
    examples, peaks = sw.Dataset([frame], [np.pad(MASKS[0], 224)]), []
    for count in (5, 60):
        tifffile.imwrite(tmp_path / f"{count}.tif", np.stack([frame] * count))
        tracemalloc.start()
        sw.segment_all(tmp_path / f"{count}.tif", plain, tmp_path / str(count), examples, 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 10 * frame.nbytes
