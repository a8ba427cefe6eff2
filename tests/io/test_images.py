import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import scipy.io
import tifffile
from PIL import Image, ImageOps

import shapewidgets as sw


def deep(pixels):
    return pixels.astype(np.uint16) * 257


def shuffled_palette(grey):
    picture = Image.fromarray(255 - grey).convert("P")
    picture.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    return picture


def write_chip(path, magnitude):
    rows, columns = magnitude.shape
    header = (
        "\n[PhoenixHeaderVer01.04]\nPhoenixHeaderLength= 00200\nnative_header_length= 0\n"
        f"NumberOfColumns= {columns}\nNumberOfRows= {rows}\n[EndofPhoenixHeader]\n"
    )
    planes = np.stack([magnitude, np.ones_like(magnitude)]).astype(">f4")
    path.write_bytes(header.encode().ljust(200) + planes.tobytes())


GREY_WRITERS = {
    "8.png": lambda path, g: Image.fromarray(g).save(path),
    "16.PNG": lambda path, g: Image.fromarray(deep(g)).save(path),
    "rgb.png": lambda path, g: Image.fromarray(g).convert("RGB").save(path),
    "rgba.png": lambda path, g: Image.fromarray(g).convert("RGBA").save(path),
    "grey-alpha.png": lambda path, g: Image.fromarray(g).convert("LA").save(path),
    "ink.png": lambda path, g: Image.fromarray(np.dstack([0 * g, 0 * g, 0 * g, g])).save(path),
    "palette.png": lambda path, g: shuffled_palette(g).save(path),
    "palette.tif": lambda path, g: shuffled_palette(g).save(path),
    "palette.bmp": lambda path, g: shuffled_palette(g).save(path),
    "grey.gif": lambda path, g: Image.fromarray(g).save(path),
    "lossless.webp": lambda path, g: Image.fromarray(g).save(path, lossless=True),
    "16.pgm": lambda path, g: Image.fromarray(deep(g)).save(path),
    "png-named.tif": lambda path, g: Image.fromarray(g).save(path, "PNG"),
    "lzw.tif": lambda path, g: tifffile.imwrite(path, deep(g), compression="lzw"),
    "big-endian.tiff": lambda path, g: tifffile.imwrite(path, deep(g), byteorder=">"),
    "float.tif": lambda path, g: tifffile.imwrite(path, g / 255, compression="zlib"),
    "white-is-0.tif": lambda path, g: tifffile.imwrite(path, ~g, photometric="miniswhite"),
    "plain.npy": lambda path, g: np.save(path, g),
    "padded.npy": lambda path, g: np.save(path, g[None, ..., None]),
    "complex.npy": lambda path, g: np.save(path, g / 255 * np.exp(1j * g)),
    "one.npz": lambda path, g: np.savez_compressed(path, picture=g, gain=2, axis=np.arange(9)),
    "one.mat": lambda path, g: scipy.io.savemat(path, {"picture": g, "n": 3, "note": "text"}),
    "packed.mat": lambda path, g: scipy.io.savemat(path, {"picture": g}, do_compression=True),
    "complex.mat": lambda path, g: scipy.io.savemat(path, {"z": g / 255 * 1j}),
    "chip.004": lambda path, g: write_chip(path, g / 255),
}


@pytest.mark.parametrize("name", GREY_WRITERS)
def test_every_form_of_a_grey_image_reads_the_same(name, grey, tmp_path):
    GREY_WRITERS[name](tmp_path / name, grey)
    image = sw.read_image(tmp_path / name)
    assert image.dtype == np.float32
    np.testing.assert_allclose(image, grey / 255, atol=0.004 if "palette" in name else 1e-6)


def test_colour_keeps_all_sixteen_bits(tmp_path):
    colour = np.random.default_rng(0).integers(0, 4096, (9, 14, 3), np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(colour))
    tifffile.imwrite(
        tmp_path / "a.tif", colour.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"
    )
    for name in ("a.png", "a.tif"):
        np.testing.assert_allclose(sw.read_image(tmp_path / name) * 65535, colour, atol=0.01)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_photographs_are_turned_upright(name, orientation, grey, tmp_path):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(grey).save(tmp_path / name, exif=exif)
    with Image.open(tmp_path / name) as picture:
        expected = np.asarray(ImageOps.exif_transpose(picture))
    np.testing.assert_allclose(sw.read_image(tmp_path / name), expected / 255, atol=1e-6)


@pytest.mark.parametrize("name", ["two.mat", "two.npz"])
def test_a_file_with_two_images_lists_them(name, grey, tmp_path):
    arrays = {"before": grey, "after": grey.T}
    path = tmp_path / name
    scipy.io.savemat(path, arrays) if name.endswith("mat") else np.savez(path, **arrays)
    with pytest.raises(ValueError, match=r"two\..*variable=.*'before' \(24 × 40\).*'after'"):
        sw.read_image(path)
    assert sw.read_image(path, variable="after").shape == (40, 24)


STACK_WRITERS = {
    "s.npy": np.save,
    "s.tif": tifffile.imwrite,
    "imagej.tif": lambda path, s: tifffile.imwrite(path, s, imagej=True),
    "pages.tif": lambda path, s: [tifffile.imwrite(path, page, append=True) for page in s],
    "s.gif": lambda path, s: Image.fromarray(s[0]).save(
        path, save_all=True, append_images=list(map(Image.fromarray, s[1:]))
    ),
    "s.mat": lambda path, s: scipy.io.savemat(path, {"s": s.transpose(1, 2, 0)}),
    "columns.mat": lambda path, s: scipy.io.savemat(
        path, {"w": 64, "h": 48, "s": np.stack([page.ravel("F") for page in s], axis=1)}
    ),
}


@pytest.mark.parametrize("name", STACK_WRITERS)
def test_a_stack_needs_an_index(name, mask, tmp_path):
    stack = np.stack([np.roll(mask, k, axis=0) for k in range(5)]).astype(np.uint8) * 255
    STACK_WRITERS[name](tmp_path / name, stack)
    with pytest.raises(ValueError, match="5 pictures; choose with index=0 to 4"):
        sw.read_image(tmp_path / name)
    np.testing.assert_array_equal(sw.read_image(tmp_path / name, index=2), stack[2] / 255)


def test_huge_images_are_refused_from_their_headers(grey, tmp_path):
    png = bytearray(imagecodecs.png_encode(grey))
    png[16:24] = struct.pack(">II", 9000, 9000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    for name in ("a.png", "a.npy"):
        with pytest.raises(ValueError, match=f"{name} is .* past the limit"):
            sw.read_image(tmp_path / name)


def test_a_matlab_file_with_a_damaged_type_code_is_refused(grey, tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"a": grey})
    content = bytearray((tmp_path / "a.mat").read_bytes())
    content[176] = 99
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(ValueError, match=r"a\.mat.*unknown type"):
        sw.read_image(tmp_path / "a.mat")


def test_a_compressed_matlab_file_is_checked_before_it_is_parsed(tmp_path):
    picture = np.random.default_rng(0).integers(0, 256, (600, 600), np.uint8)
    scipy.io.savemat(tmp_path / "a.mat", {"a": picture})
    plain = (tmp_path / "a.mat").read_bytes()
    stream = bytearray(zlib.compress(plain[128:], 0))
    struct.pack_into("<II", stream, stream.index(plain[128:184]) + 48, 99, 8)  # Type and length.
    (tmp_path / "a.mat").write_bytes(plain[:128] + struct.pack("<II", 15, len(stream)) + stream)
    with pytest.raises(ValueError, match=r"a\.mat.*data check"):
        sw.read_image(tmp_path / "a.mat")


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.full((5, 5), None))
    with pytest.raises(ValueError, match=r"a\.npy holds object values"):
        sw.read_image(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["8.png", "lzw.tif", "plain.npy", "one.npz", "chip.004"])
def test_a_file_cut_short_is_named(name, grey, tmp_path):
    path = tmp_path / name
    GREY_WRITERS[name](path, grey)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=name):
        sw.read_image(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", GREY_WRITERS)
def test_damaged_files_give_a_picture_or_a_named_error(name, grey, tmp_path):
    path, rng = tmp_path / name, np.random.default_rng(0)
    GREY_WRITERS[name](path, grey[:8, :10])
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(25):
        damaged = whole.copy()
        damaged[rng.integers(0, min(len(whole), 300), 2)] = rng.integers(0, 256, 2)
        path.write_bytes(damaged[: rng.integers(0, 4 * len(whole))].tobytes())
        for read, dtype in ((sw.read_image, np.float32), (sw.read_mask, bool)):
            try:
                picture = read(path)
            except ValueError as error:
                assert name in str(error)
            else:
                assert picture.dtype == dtype and picture.ndim in (2, 3)


def test_real_files(real_data):
    files = real_data / "files"
    chip = sw.read_image(files / "T72_HB03787.015")
    assert chip.shape == (128, 128) and chip.min() >= 0
    assert chip[54:74, 54:74].mean() > 2 * chip.mean()
    assert sw.read_image(files / "testImage01.mat").shape == (64, 64)
    assert sw.read_mask(files / "person_parts.png").sum() == 3500
    assert sw.read_mask(files / "trainingSet01.mat", index=9).shape == (64, 64)
