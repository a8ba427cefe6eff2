import numpy as np
import pytest

from shapewidgets.geometry.stack import MaskStack
from shapewidgets.results.measurements import intervals, measure, sampled_intervals


def disc(radius):
    return np.hypot(*np.mgrid[-60:61, -60:61]) < radius


def test_an_ellipse_at_a_slant_has_its_exact_measurements():
    y, x = np.mgrid[:150, :200] - np.array([70, 90])[:, None, None]
    ellipse = np.hypot((0.6 * x + 0.8 * y) / 50, (0.8 * x - 0.6 * y) / 20) < 1
    assert measure(ellipse) == pytest.approx([np.pi * 1000, 230.13, 100, 40, 90, 70], rel=0.01)


def test_one_pixel_and_none():
    assert np.isfinite(measure(disc(0.5))).all()
    values = measure(disc(0))
    assert values[0] == 0 and np.isnan(intervals(values, np.ones((5, 6)))).all()


def test_intervals_from_a_few_errors_hold_the_truth_nine_times_in_ten():
    rng, values, held = np.random.default_rng(0), measure(disc(20)), []
    for _ in range(2000):
        errors = rng.normal(0, 0.2, (6, 6))
        low, high = intervals(values, errors[1:])
        truth = np.append(values[:4] * np.exp(errors[0, :4]), values[4:] + errors[0, 4:])
        held.append((low < truth) & (truth < high))
    assert np.mean(held, axis=0) == pytest.approx(0.9, abs=0.025)


def test_intervals_from_samples_are_their_central_quantiles():
    samples = [disc(radius) for radius in np.linspace(30, 50, 41)]
    low, high = sampled_intervals(
        measure(disc(40)), MaskStack.pack(samples, samples[0].shape), disc(40)
    )
    assert (low[2], high[2]) == pytest.approx((62, 98), rel=0.01)
