import csv

import numpy as np
import pytest
import tifffile
from PIL import Image

import shapewidgets as sw


@pytest.mark.parametrize("suffix", [".png", ".tif", ".csv", ".roi", ".zip"])
def test_a_mask_with_a_hole_and_two_pieces_survives_every_format(
    read_region, suffix, mask, tmp_path
):
    mask[40:, 50:] = True
    sw.export(mask, tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(read_region(tmp_path / f"a{suffix}", mask.shape), mask)


@pytest.mark.parametrize("suffix", [".csv", ".roi"])
def test_an_outline_survives(suffix, tmp_path):
    outline = np.array([[2.25, -1.5], [3, 1030.125], [20.5, 12]])
    sw.export(outline, tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(sw.read_outline(tmp_path / f"a{suffix}"), outline)


def test_a_marginal_is_a_float_tiff_and_never_a_png(grey, tmp_path):
    sw.export(grey / 255, tmp_path / "H.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "H.tif"), np.float32(grey / 255))
    with pytest.raises(ValueError, match=r"export them as \.tif"):
        sw.export(grey / 255, tmp_path / "H.png")


def test_an_image_is_not_exported_as_a_blank_mask(grey, tmp_path):
    with pytest.raises(ValueError, match="would lose these values"):
        sw.export(grey, tmp_path / "a.png")


def test_text_in_a_table_stays_text(tmp_path):
    sw.export([{"label": "=1+1", "name": 'é,"', "x": -1.5, "low": None}], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1] == ["'=1+1", 'é,"', "-1.5", ""]


def test_an_evolution_becomes_an_animation(mask, tmp_path):
    start = [(17, 33), (23, 33), (23, 39), (17, 39)]
    result = sw.segment(sw.datasets.degrade(mask, noise=10), init=start)
    sw.export(result, tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as film:
        assert film.size == (480, 360) and film.n_frames > 3
        first = np.all(np.asarray(film.convert("RGB")) == (230, 159, 0), axis=2).sum()
        film.seek(film.n_frames - 1)
        assert np.all(np.asarray(film.convert("RGB")) == (230, 159, 0), axis=2).sum() > first > 0


@pytest.mark.parametrize(("name", "message"), [("a.jpg", "use .png"), ("a.gif", "an evolution")])
def test_a_format_that_does_not_suit_is_refused(name, message, mask, tmp_path):
    with pytest.raises(ValueError, match=message):
        sw.export(mask, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_outline_of_a_result_on_the_border_covers_its_mask(read_region, mask, tmp_path):
    result = sw.segment(sw.datasets.degrade(mask, noise=10)[18:])
    sw.export(result, tmp_path / "a.roi")
    assert result.mask[0].any()
    np.testing.assert_array_equal(read_region(tmp_path / "a.roi", (30, 64)), result.mask)
