import pickle
import sys
import tracemalloc

import av
import nibabel
import numpy as np
import pydicom
import pytest
import scipy.io
import scipy.sparse
import tifffile
from PIL import Image

import shapewidgets as sw

FRAMES = np.random.default_rng(0).integers(0, 256, (6, 24, 40), np.uint8)


def write_dicom(path, pixels, interpretation="MONOCHROME2", **fields):
    data = pydicom.Dataset()
    data.SOPClassUID, data.PatientName = pydicom.uid.CTImageStorage, "Secret^Patient"
    data.set_pixel_data(pixels, interpretation, 8 * pixels.itemsize)
    data.update(fields)
    path.parent.mkdir(exist_ok=True)
    data.save_as(path, enforce_file_format=True)


def write_series(folder, frames):
    for k, frame in enumerate(frames):
        write_dicom(
            folder / f"IM{(5 * k) % len(frames)}",
            frame,
            SeriesInstanceUID="1.2.3",
            ImageOrientationPatient=[1, 0, 0, 0, 1, 0],
            ImagePositionPatient=[0, 0, k - 2.5],
            PixelSpacing=[0.5, 0.25],
        )


def write_video(path, frames, codec="ffv1", pixels="gray"):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=10)
        coder = stream.codec_context
        (coder.height, coder.width), coder.pix_fmt, coder.gop_size = frames[0].shape, pixels, 12
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())


def write_files(folder, frames):
    folder.mkdir()
    for k, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"t{k + 8}.png")


def animate(path, frames):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, lossless=True)


def write_nifti(path, frames, sides=(1, 1)):
    nibabel.save(nibabel.Nifti1Image(np.moveaxis(frames, 0, -1), np.diag([*sides, 3, 1])), path)


WRITERS = {
    "a.tif": lambda path, s: tifffile.imwrite(path, s, compression="lzw"),
    "one-page.tif": lambda path, s: tifffile.imwrite(path, s, imagej=True, truncate=True),
    "a.ome.tif": lambda path, s: tifffile.imwrite(
        path, s.reshape(2, 3, 24, 40), photometric="minisblack", metadata={"axes": "TZYX"}
    ),
    "a.npy": np.save,
    "a.npz": np.savez,
    "a.mat": lambda path, s: scipy.io.savemat(path, {"s": s.transpose(1, 2, 0)}),
    "a.png": animate,
    "a.gif": animate,
    "a.webp": animate,
    "a.nii": write_nifti,
    "a.nii.gz": write_nifti,
    "a.dcm": write_dicom,
    "a.mkv": write_video,
    "a.avi": write_video,
    "series": write_series,
    "files": write_files,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_of_a_stack_reads_the_same(name, tmp_path):
    WRITERS[name](tmp_path / name, FRAMES)
    stack = sw.read_stack(tmp_path / name)
    np.testing.assert_allclose(list(stack), FRAMES / 255, atol=1e-6)
    part = pickle.loads(pickle.dumps(stack[1:][[3, 0, -1]]))
    assert part.frames.tolist() == [4, 1, 5]
    np.testing.assert_allclose(list(part), FRAMES[[4, 1, 5]] / 255, atol=1e-6)
    if "." in name:
        with pytest.raises(ValueError, match="holds 6 pictures"):
            sw.read_image(tmp_path / name)


@pytest.mark.parametrize("name", ["a.tif", "one-page.tif", "a.npy", "a.nii.gz", "a.dcm"])
def test_a_stack_cut_short_is_named(name, tmp_path):
    path = tmp_path / name
    WRITERS[name](path, FRAMES)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=f"{name}.*cut short"):
        list(sw.read_stack(path))


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv"])
def test_a_compressed_video_gives_the_same_frames_in_any_order(name, tmp_path):
    write_video(tmp_path / name, [np.roll(FRAMES[0], k) for k in range(80)], "h264", "yuv420p")
    stack = sw.read_stack(tmp_path / name)
    in_order, order = np.array(list(stack)), [70, 3, 4, 50, 79, 0, 13, 11]
    assert len(in_order) == 80
    np.testing.assert_array_equal(list(stack[order]), in_order[order])


@pytest.mark.parametrize("name", ["a.tif", "a.npy", "a.nii.gz", "a.dcm", "a.mkv"])
def test_only_one_frame_is_held(name, tmp_path):
    frames = np.zeros((100, 256, 256), np.uint8)
    WRITERS[name](tmp_path / name, frames)
    sw.read_stack(tmp_path / name)[0]  # Imports the decoder.
    tracemalloc.start()
    try:
        assert not any(image.any() for image in sw.read_stack(tmp_path / name))
        assert tracemalloc.get_traced_memory()[1] < frames.nbytes / 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("count", [2, 4, 5])
def test_channels_are_kept(count, tmp_path):
    planes = FRAMES[:count].astype(np.uint16) * 257
    last = np.moveaxis(planes, 0, -1)
    np.save(tmp_path / "a.npy", last)
    tifffile.imwrite(tmp_path / "a.tif", last, photometric="minisblack", planarconfig="contig")
    tifffile.imwrite(
        tmp_path / "b.tif", planes, imagej=True, metadata={"Ranges": (0.0, 9.0) * count}
    )
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(sw.read_image(path), last / 65535, atol=1e-6)
        np.testing.assert_allclose(sw.read_image(path, index=1), planes[1] / 65535, atol=1e-6)
    tifffile.imwrite(tmp_path / "c.tif", np.stack([0 * planes, planes]), imagej=True)
    np.testing.assert_allclose(sw.read_stack(tmp_path / "c.tif")[1], last / 65535, atol=1e-6)


def test_dicom_values_are_in_the_modalitys_units(tmp_path):
    stored = FRAMES[0].astype(np.uint16)
    write_dicom(tmp_path / "ct.dcm", stored, RescaleSlope=2, RescaleIntercept=-1024)
    np.testing.assert_array_equal(sw.read_image(tmp_path / "ct.dcm"), 2.0 * stored - 1024)
    write_dicom(tmp_path / "film.dcm", ~FRAMES[0], "MONOCHROME1", SeriesInstanceUID="1.2")
    np.testing.assert_allclose(sw.read_image(tmp_path / "film.dcm"), stored / 255, atol=1e-6)
    with pytest.raises(ValueError, match="2 DICOM series"):
        sw.read_stack(tmp_path)


def test_matlab_values_follow_their_class(mask, tmp_path):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"a": FRAMES[0]})
    content = bytearray(path.read_bytes())
    content[144] = 6  # The class becomes double, and the storage stays 8-bit.
    path.write_bytes(content)
    np.testing.assert_array_equal(sw.read_image(path), FRAMES[0])
    scipy.io.savemat(path, {"a": scipy.sparse.csc_array(mask)})
    np.testing.assert_array_equal(sw.read_mask(path), mask)
    scipy.io.savemat(path, {"a": FRAMES.reshape(240, 24), "gain": 12, "beams": 20})
    assert sw.read_image(path).shape == (240, 24)


def imagej(unit, **more):
    metadata = {"unit": unit, **more}
    return lambda p: tifffile.imwrite(p, FRAMES, imagej=True, resolution=(4, 2), metadata=metadata)


def ome(**fields):
    return lambda path: tifffile.imwrite(path, FRAMES[0], metadata=fields)


@pytest.mark.parametrize(
    ("name", "write", "size"),
    [
        ("a.tif", imagej("micron"), (0.5, 0.25, "um")),
        ("a.tif", imagej("\\u00B5m", yunit="nm"), (0.0005, 0.25, "um")),
        ("a.tif", imagej("cm"), (5, 2.5, "mm")),
        ("a.tif", imagej("inch"), None),
        ("a.tif", lambda path: Image.fromarray(FRAMES[0]).save(path, dpi=(300, 300)), None),
        ("a.png", lambda path: Image.fromarray(FRAMES[0]).save(path, dpi=(300, 300)), None),
        ("a.ome.tif", ome(PhysicalSizeX=0.25, PhysicalSizeY=0.5), (0.5, 0.25, "um")),
        ("a.ome.tif", ome(PhysicalSizeX=2, PhysicalSizeXUnit="µm"), (2, 2, "um")),
        ("a.ome.tif", ome(), None),
        ("a.nii", lambda path: write_nifti(path, FRAMES, (0.7, 0.25)), (0.7, 0.25, "mm")),
        ("a.nii", lambda path: write_nifti(path, FRAMES), None),
        ("series", lambda path: write_series(path, FRAMES), (0.5, 0.25, "mm")),
    ],
)
def test_pixel_sizes(name, write, size, tmp_path):
    write(tmp_path / name)
    assert sw.read_pixel_size(tmp_path / name) == sw.read_stack(tmp_path / name).pixel_size == size


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.czi", lambda path: path.write_bytes(b"ZISRAWFILE" * 20), "not supported"),
        ("a.tif", lambda path: Image.new("YCbCr", (9, 9)).save(path), "YCbCr"),
        ("a.tif", lambda path: Image.new("CMYK", (9, 9)).save(path), "CMYK"),
        ("a.mat", lambda path: scipy.io.savemat(path, {"s": {"a": FRAMES[0]}}), "struct"),
        ("a.nii", lambda path: write_nifti(path, FRAMES), r"shapewidgets\[formats\]"),
    ],
)
def test_an_unsupported_file_is_not_called_damaged(name, write, cause, tmp_path, monkeypatch):
    write(tmp_path / name)
    monkeypatch.setitem(sys.modules, "nibabel", None)
    with pytest.raises(ValueError, match=f"{name}.*{cause}") as refusal:
        sw.read_image(tmp_path / name)
    assert "damaged" not in str(refusal.value)


@pytest.mark.filterwarnings("error")
def test_real_stacks_and_sizes(real_data):
    files = real_data / "files"
    assert sw.read_pixel_size(files / "imagej_calibrated.tif") == (0.2, 0.2, "um")
    assert sw.read_pixel_size(files / "CT_small.dcm") == (0.661468, 0.661468, "mm")
    stored = pydicom.dcmread(files / "CT_small.dcm").pixel_array
    np.testing.assert_array_equal(sw.read_image(files / "CT_small.dcm"), stored - 1024)
    parts = sorted((files / "ome").iterdir())
    assert {sw.read_pixel_size(path) for path in parts} == {(4.05296, 4.05296, "um")}
    for path in (files / "ome", parts[0], parts[7]):
        stack = sw.read_stack(path)
        assert len(stack) == 12
        np.testing.assert_array_equal(stack[11][..., 1], sw.read_image(parts[-1]))
    np.testing.assert_array_equal(stack[0][..., 0], sw.read_image(parts[0]))
    volume = sw.read_stack(files / "nifti/images/hippocampus_001.nii.gz")
    assert np.shape(volume) == (35, 35, 51) and volume.pixel_size == (1, 1, "mm")
    assert np.shape(sw.read_stack(files / "realshort.mp4")) == (36, 240, 320, 3)
