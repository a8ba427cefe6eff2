import numpy as np
import pytest
from skimage.restoration import denoise_tv_chambolle

from shapewidgets.solvers.published.curvature import flatten, new_flow


def test_a_stripe_loses_its_perimeter_over_its_area():
    field = np.zeros((6, 30))
    field[:, 10:20] = 1
    flat = flatten(field, 0.5, 500)
    assert np.allclose(flat[:, 10:20], 1 - 0.5 * 2 / 10, atol=1e-3)
    assert flat.sum() == pytest.approx(field.sum(), rel=1e-4)


def test_it_agrees_with_scikit_image():
    field = np.random.default_rng(0).standard_normal((17, 23))
    expected = denoise_tv_chambolle(field, 0.4, eps=0, max_num_iter=1500)
    assert np.allclose(flatten(field, 0.4, 300), expected, atol=5e-3)


def test_a_weight_of_zero_changes_nothing():
    field = np.random.default_rng(1).standard_normal((5, 4)).astype(np.float32)
    assert np.array_equal(flatten(field, 0), field)


def test_a_kept_flow_carries_the_work_on():
    field = np.random.default_rng(2).standard_normal((20, 20))
    flow, exact = new_flow(field.shape), flatten(field, 1.0, 1000)
    errors = [np.abs(flatten(field, 1.0, 20, flow) - exact).mean() for _ in range(4)]
    assert errors[-1] < errors[0] / 2
