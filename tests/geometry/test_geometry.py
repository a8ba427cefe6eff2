import numpy as np
import pytest
from scipy import ndimage

import shapewidgets as sw
from shapewidgets import overlap_scores, region_distance
from shapewidgets.geometry import masks, outlines
from shapewidgets.geometry.masks import signed_distance

SQUARE = np.array([[0, 0], [4, 0], [4, 4], [0, 4]])


def test_area_perimeter_and_resampling_of_a_square():
    assert outlines.signed_area(SQUARE) == 16
    assert outlines.signed_area(SQUARE[::-1]) == -16
    assert outlines.perimeter(SQUARE) == 16
    np.testing.assert_allclose(outlines.resample(SQUARE, 8)[:4], [[0, 0], [2, 0], [4, 0], [4, 2]])


def test_direction_and_repeated_points_do_not_matter():
    messy = np.repeat(np.vstack([SQUARE, SQUARE[:1]])[::-1], 2, axis=0)
    clean = outlines.as_outline(messy)
    assert len(clean) == 4
    assert outlines.signed_area(clean) == 16


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([[0, 0], [1, 1]], "fewer than 3"),
        ([[0, 0], [1, 1], [2, 2]], "no area"),
        ([[0, 0], [1, np.nan], [2, 0]], "NaN"),
        (np.zeros((5, 3)), "shape"),
    ],
)
def test_degenerate_outlines_are_named(points, cause):
    with pytest.raises(ValueError, match=f"outline 7 .*{cause}"):
        outlines.as_outline(points, "outline 7")


def test_a_bow_tie_is_not_simple():
    assert outlines.is_simple(SQUARE)
    assert not outlines.is_simple(SQUARE[[0, 2, 1, 3]])


@pytest.mark.parametrize("seed", range(10))
def test_any_mask_survives_the_trip_through_its_outlines(seed):
    mask = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(23, 31)), seed / 4) > 0
    found = masks.outlines_of(mask)
    np.testing.assert_array_equal(masks.rasterize(found, mask.shape), mask)
    assert outlines.signed_area(found[0]) > 0


def test_largest_component_drops_specks_and_fills_holes():
    expected = np.zeros((9, 12), bool)
    expected[1:6, 2:8] = True
    mask = expected.copy()
    mask[3, 4], mask[8, 11] = False, True
    np.testing.assert_array_equal(masks.largest_component(mask), expected)


def test_signed_distance_is_zero_between_the_pixels():
    mask = np.tile(np.arange(6) < 2, (3, 1))
    np.testing.assert_allclose(masks.signed_distance(mask)[1], np.arange(6) - 1.5)


def test_overlap_of_masks_and_of_outlines():
    a, b = np.zeros((2, 6, 9), bool)
    a[:4, :4], b[:4, 2:8] = True, True
    assert region_distance(a, b) == 1 - 8 / 32
    assert overlap_scores(a, b) == (8 / 16, 8 / 24, 16 / 40)
    assert region_distance(SQUARE - 0.5, a) == 0
    assert region_distance(SQUARE, SQUARE + np.array([0, 2])) == pytest.approx(2 / 3, abs=0.002)
    assert region_distance(a & False, b) == 1
    with pytest.raises(ValueError, match="one size"):
        region_distance(a, b[1:])


RAGGED = [[1, 2], [3], [4, 5]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sw.region_distance(RAGGED, np.eye(5)), "the first shape has rows of different"),
        (lambda: sw.segment(np.eye(9), hidden=RAGGED), "hidden has rows of different"),
        (lambda: sw.segment(np.eye(9), init=RAGGED), "init has rows of different"),
        (lambda: sw.segment(np.eye(9), init=("a", "b")), "init is not a start"),
        (lambda: sw.segment(np.eye(9), init=(1, 2, 3)), "init is not a start"),
        (lambda: sw.datasets.radar(1, rng="seed"), "rng is 'seed'"),
        (lambda: sw.datasets.digits(1, rng=-1), "rng is -1"),
    ],
)
def test_malformed_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (2, 2), (31, 57), (120, 40)])
@pytest.mark.parametrize("share", [0.002, 0.5, 0.99])
def test_signed_distances_are_scipys(shape, share):
    from scipy.ndimage import distance_transform_edt

    mask = np.random.default_rng(0).random(shape) < share
    mask.flat[:2] = True, False
    inside, outside = distance_transform_edt(mask), distance_transform_edt(~mask)
    expected = np.where(mask, 0.5 - inside, outside - 0.5)
    np.testing.assert_allclose(signed_distance(mask), expected, atol=1e-4)
