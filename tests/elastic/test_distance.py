import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapewidgets import datasets, elastic_distance, elastic_geodesic
from shapewidgets.geometry.masks import outline_of, rasterize
from shapewidgets.geometry.outlines import perimeter

ANGLES = np.linspace(0, 2 * np.pi, 400, endpoint=False)
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)]


def turn(angle):
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


@settings(max_examples=20)
@given(st.integers(0, 99), st.floats(0, 7), st.floats(1e-3, 1e3), st.floats(1, 4))
def test_pose_direction_and_start_do_not_count(blob, seed, angle, scale, stretch):
    shape = blob(seed)
    moved = np.roll(shape[::-1], seed, axis=0) @ turn(angle) * scale + 40
    assert elastic_distance(shape, moved) < 1e-3
    assert elastic_distance(shape, moved * [stretch, 1], "affine") < 1e-3


@pytest.mark.parametrize("invariance", ["similarity", "affine"])
def test_distance_is_symmetric_and_obeys_the_triangle_inequality(blob, invariance):
    a, b, c = blob(1), blob(2) * [1, 2], CIRCLE
    ab = elastic_distance(a, b, invariance)
    assert ab == elastic_distance(b, a, invariance)
    assert 0.05 < ab < elastic_distance(a, c, invariance) + elastic_distance(c, b, invariance)


def test_circle_to_square_matches_the_exact_value():
    # Each side is matched to a quarter circle, at a speed proportional to cos² of the angle.
    exact = np.arccos(np.sqrt(0.5 + 1 / np.pi))
    square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    assert elastic_distance(CIRCLE, square) == pytest.approx(exact, abs=0.04)


def test_stretch_counts_only_under_similarity():
    assert elastic_distance(CIRCLE, CIRCLE * [3, 1]) > 0.3
    assert elastic_distance(CIRCLE, CIRCLE * [3, 1], "affine") < 0.01


def test_masks_and_repeated_points_are_accepted(blob):
    outline = blob(0) * 30 + 50
    assert elastic_distance(rasterize([outline], (100, 110)), outline) < 0.06
    assert elastic_distance(np.repeat(np.vstack([outline, outline[:1]]), 3, axis=0), outline) < 1e-3


def test_a_jagged_shape_with_mirror_symmetry_has_one_standard_form():
    jagged = outline_of(datasets.aircraft(1).masks[0])
    for start in range(0, len(jagged), 40):
        assert elastic_distance(jagged, 0.7 * np.roll(jagged, start, axis=0) @ turn(start)) < 1e-3


def test_a_geodesic_joins_its_ends_by_closed_curves_at_even_speed(blob):
    a, b = blob(0), CIRCLE * [2, 1]
    path = elastic_geodesic(a, b, 5)
    np.testing.assert_allclose([perimeter(shape) for shape in path], 1)
    expected = np.linspace(0, elastic_distance(a, b), 5)
    np.testing.assert_allclose([elastic_distance(a, shape) for shape in path], expected, atol=0.05)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="second shape is empty"):
        elastic_distance(CIRCLE, np.zeros((9, 9)))
    with pytest.raises(ValueError, match="invariance is 'rigid'"):
        elastic_distance(CIRCLE, CIRCLE, "rigid")
