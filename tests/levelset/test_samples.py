import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from shapewidgets.geometry.stack import MaskStack
from shapewidgets.results.samples import Diagnostics, Samples


@given(arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=6)))
def test_a_stack_behaves_as_its_array(masks):
    stack = MaskStack.pack(masks, masks.shape[1:])
    field = np.arange(masks[0].size).reshape(masks[0].shape)
    assert stack.shape == masks.shape
    assert np.array_equal(stack, masks)
    for key in (-1, slice(None, None, 2), [0, 0], (0, 0), (slice(None), 0), (..., 0), masks > 0):
        assert np.array_equal(stack[key], masks[key])
    assert np.array_equal(~stack & masks[0], ~masks & masks[0])
    assert np.allclose(stack.coverage(), stack.mean(axis=0))
    assert np.array_equal(stack.sums(field), (masks * field).sum(axis=(1, 2)))
    assert np.array_equal(MaskStack.join([stack.select([-1]), stack]), [masks[-1], *masks])


def test_a_stack_grows_with_outlines_and_not_with_the_image():
    stack = MaskStack.pack(np.ones((1000, 20, 30), bool), (4000, 4000), (100, 3970))
    assert stack.nbytes < 200_000
    assert np.argwhere(stack[7]).min(axis=0).tolist() == [100, 3970]
    assert stack[7].sum() == 600


def test_a_damaged_stack_is_refused():
    with pytest.raises(ValueError, match="damaged"):
        MaskStack((4, 4), np.array([[3, 17]], np.int32), np.array([0, 1]))


@pytest.fixture
def samples():
    """Bars of 4 rows: four in the draw, of widths 2, 4, 6 and 8, and a spare one of width 1."""
    masks = np.zeros((5, 8, 12), bool)
    for mask, width in zip(masks, (2, 4, 6, 8, 1), strict=True):
        mask[2:6, 1 : 1 + width] = True
    shapes = MaskStack.pack(masks, (8, 12))
    traces = np.array([[3.0, 2], [5, 4], [2, 1], [np.nan, np.nan]])
    return Samples(
        np.zeros((8, 12)), "published", ("a", "b", "c", "d"), np.array([0.7, 0.25, 0.05, 0]), 4,
        shapes, np.array([0, 0, 0, 1, 2]), np.array([3.0, 1, 2, 9, 0]), traces, shapes,
        Diagnostics(0.5),
    )  # fmt: skip


def test_the_draw_leaves_out_spare_samples(samples):
    assert len(samples) == len(samples.masks) == len(samples.energies) == 4
    assert samples.labels.tolist() == ["a", "a", "a", "b"]
    assert samples.class_counts == {"a": 3, "b": 1, "c": 0, "d": 0}
    assert samples.marginal()[3, 1:10].tolist() == [1, 1, 0.75, 0.75, 0.5, 0.5, 0.25, 0.25, 0]
    assert samples.marginal("c").sum() == 4
    assert not samples.marginal("d").any()


def test_rankings_and_best_samples(samples):
    assert samples.ranking() == ["a", "b", "c"]
    assert samples.ranking("energy") == ["c", "a", "b"]
    assert samples.best("a", 2).sum(axis=(1, 2)).tolist() == [16, 24]
    assert list(samples.energy_by_class) == ["a", "b", "c"]
    assert np.array_equal(samples.mask, samples.masks[1])


def test_bounds_nest(samples):
    (outer,), (inner,) = samples.bounds().values()
    assert outer[:, 1].max() == pytest.approx(8.6)
    assert inner[:, 1].max() == pytest.approx(2.4)


def test_areas_and_scores(samples):
    assert samples.area_interval(level=1) == (8, 32)
    assert samples.area_interval("a", 0.5) == (12, 20)
    precision, recall = samples.precision_recall(samples.masks[1])
    assert precision == pytest.approx([1, 1, 2 / 3, 1 / 2])
    assert recall == pytest.approx([1 / 2, 1, 1, 1])
    assert samples.confidence == pytest.approx((1 / 2 + 1 + 2 / 3 + 1 / 2) / 4)


def test_bad_requests_are_named(samples):
    with pytest.raises(ValueError, match="no class 'z'"):
        samples.marginal("z")
    with pytest.raises(ValueError, match="levels"):
        samples.bounds(levels=(10, 90))
    with pytest.raises(ValueError, match="no samples"):
        samples.area_interval("d")
