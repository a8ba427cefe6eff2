import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import shapewidgets as sw

pytestmark = pytest.mark.filterwarnings("ignore:.*several labels")


def paint(mask, inside, outside=0, dtype=np.uint8):
    return np.array([outside, inside], dtype)[mask.astype(int)]


def parts(mask, levels, dtype=np.uint8):
    stripes = np.array(levels)[np.arange(mask.shape[1]) // 8 % len(levels)]
    return (mask * stripes).astype(dtype)


def palette(mask, colours):
    picture = Image.fromarray(paint(mask, 1)).convert("P")
    picture.putpalette(colours)
    return picture


FORMS = {
    "0 and 1": lambda m: paint(m, 1),
    "0 and 255": lambda m: paint(m, 255),
    "one bit": lambda m: m,
    "16 bits": lambda m: paint(m, 1, dtype=np.uint16),
    "black on white": lambda m: paint(m, 0, 255),
    "1 and 2": lambda m: paint(m, 2, 1),
    "red on black": lambda m: paint(m, (128, 0, 0), (0, 0, 0)),
    "yellow on purple": lambda m: paint(m, (253, 231, 36, 255), (68, 1, 84, 255)),
    "black on clear": lambda m: paint(m, (0, 0, 0, 255), (0, 0, 0, 0)),
    "tint on clear": lambda m: paint(m, (255, 0, 0, 90), (255, 255, 255, 0)),
    "dark levels": lambda m: parts(m, [23, 96, 45]),
    "labels": lambda m: parts(m, [1, 2, 3]),
    "far labels": lambda m: parts(m, [1, 1000], np.uint16),
}


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_mask_reads_the_same(form, suffix, mask, tmp_path):
    path = tmp_path / f"mask{suffix}"
    Image.fromarray(FORMS[form](mask)).save(path)
    np.testing.assert_array_equal(sw.read_mask(path), mask, strict=True)


@pytest.mark.parametrize("colours", [[0, 0, 0, 128, 0, 0], [255, 255, 255, 0, 0, 0]])
@pytest.mark.parametrize("options", [{}, {"transparency": 0}])
def test_palettes(colours, options, mask, tmp_path):
    palette(mask, colours).save(tmp_path / "a.png", **options)
    np.testing.assert_array_equal(sw.read_mask(tmp_path / "a.png"), mask)


def test_arrays(mask, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", mask)
    np.save(tmp_path / "nan.npy", paint(mask, 1, np.nan, float))
    np.save(tmp_path / "signs.npy", paint(mask, 1, -1, np.int8))
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(sw.read_mask(path), mask)


@pytest.mark.parametrize("quality", [30, 75, 95])
@pytest.mark.parametrize("form", ["0 and 255", "black on white", "dark levels", "red on black"])
def test_jpeg_ringing_is_dropped(form, quality, mask, tmp_path):
    Image.fromarray(FORMS[form](mask)).save(tmp_path / "a.jpg", quality=quality)
    allowed = 0.005 if form in ("0 and 255", "black on white") else 0.12
    assert sw.region_distance(sw.read_mask(tmp_path / "a.jpg"), mask) <= allowed


def test_soft_edges_are_cut_halfway(mask, tmp_path):
    soft = ndimage.gaussian_filter(mask * 255.0, 1.2).round().astype(np.uint8)
    Image.fromarray(soft).save(tmp_path / "a.png")
    assert sw.region_distance(sw.read_mask(tmp_path / "a.png"), soft > 127) < 0.01


def test_specks_go_and_real_pieces_stay(mask, tmp_path):
    mask[40:45, 50:56] = True
    dirty = mask.copy()
    dirty[0, 0] = dirty[44, 3] = dirty[3:5, 58:60] = True
    Image.fromarray(dirty).save(tmp_path / "a.png")
    np.testing.assert_array_equal(sw.read_mask(tmp_path / "a.png"), mask)


@given(st.integers(0, 15), st.integers(0, 25), st.integers(3, 16), st.integers(3, 26))
def test_an_object_on_the_border_is_not_inverted(tmp_path_factory, top, left, height, width):
    mask = np.zeros((20, 30), bool)
    mask[top : top + height, left : left + width] = True
    path = tmp_path_factory.getbasetemp() / "border.png"
    Image.fromarray(paint(mask, 255)).save(path)
    np.testing.assert_array_equal(sw.read_mask(path), mask)


@pytest.mark.parametrize("value", [0, 255])
def test_blank_masks_stay_blank(value, tmp_path):
    Image.new("L", (9, 7), value).save(tmp_path / "a.png")
    assert (sw.read_mask(tmp_path / "a.png") == bool(value)).all()


def test_an_image_in_place_of_a_mask_is_refused(tmp_path):
    Image.fromarray(sw.datasets.radar(1).images[0]).save(tmp_path / "a.png")
    with pytest.raises(ValueError, match=r"a\.png looks like an image"):
        sw.read_mask(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.gif"])
def test_a_one_bit_drawing_may_be_black_on_white(name, mask, tmp_path):
    Image.fromarray(~mask).save(tmp_path / name)
    np.testing.assert_array_equal(sw.read_mask(tmp_path / name), mask)


def test_the_faint_blocks_of_a_lossy_file_are_not_paint(tmp_path):
    mask = sw.datasets.radar(1).masks[0]
    Image.fromarray(mask * np.uint8(255)).save(tmp_path / "a.webp")
    np.testing.assert_array_equal(sw.read_mask(tmp_path / "a.webp"), mask)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy"])
def test_a_label_picks_one_structure(name, mask, tmp_path):
    labels, path = parts(mask, [1, 2, 7]), tmp_path / name
    np.save(path, labels * 1.0) if name == "a.npy" else Image.fromarray(labels).save(path)
    np.testing.assert_array_equal(sw.read_mask(path, label=2), labels == 2)
    np.testing.assert_array_equal(sw.read_mask(path, label=[2, "7"]), labels > 1)
    with pytest.warns(UserWarning, match=r"several labels \(1, 2, 7\)"):
        np.testing.assert_array_equal(sw.read_mask(path), mask)
    with pytest.raises(ValueError, match="no label '3'; choose among 0, 1, 2, 7"):
        sw.read_mask(path, label=3)


def test_colours_and_palette_indices_are_labels(mask, tmp_path):
    labels = parts(mask, [1, 255])
    picture = Image.fromarray(labels)
    picture.putpalette([0, 0, 0, 128, 0, 0, *[9] * 3 * 253, 224, 224, 192])
    picture.save(tmp_path / "voc.png")
    picture.convert("RGB").save(tmp_path / "rgb.png")
    for name, label in (("voc.png", 1), ("voc.png", None), ("rgb.png", "#800000")):
        np.testing.assert_array_equal(sw.read_mask(tmp_path / name, label=label), labels == 1)


@pytest.mark.parametrize(
    "options",
    [
        {"photometric": "miniswhite"},
        {"colormap": np.tile(np.arange(65535, -1, -257, "i"), (3, 1)).astype("H")},
    ],
)
def test_a_mask_shown_inverted_is_read_as_stored(options, mask, tmp_path):
    mask[36:] = True
    tifffile.imwrite(tmp_path / "a.tif", paint(mask, 255), **options)
    np.testing.assert_array_equal(sw.read_mask(tmp_path / "a.tif"), mask)
