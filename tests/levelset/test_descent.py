import itertools

import numpy as np
import pytest
from scipy import ndimage

import shapewidgets as sw
from shapewidgets.appearance.evidence import Evidence
from shapewidgets.datasets import degrade
from shapewidgets.solvers.published.descent import _Density
from shapewidgets.solvers.published.problem import set_up


@pytest.fixture(scope="module")
def data():
    return sw.datasets.aircraft(14, rng=7)


@pytest.fixture(scope="module")
def prior(data):
    return sw.KernelPrior.fit(data.masks[:10])


def clear(mask):
    field = np.where(mask, 2, -2).astype(np.float32)
    return Evidence(field, field, np.zeros_like(mask))


def score(result, truth):
    return sw.overlap_scores(result.mask, truth).f


def test_the_prior_restores_some_of_a_missing_wing(data, prior):
    gains = [
        score(sw.segment(image, prior), truth) - score(sw.segment(image), truth)
        for image, truth in data[10:]
    ]
    assert np.mean(gains) > 0.03


def test_an_object_half_the_size_of_the_examples(data, prior):
    truth = np.pad(data.masks[11][::2, ::2], 16)
    assert score(sw.segment(degrade(truth, noise=15), prior), truth) > 0.85


def test_the_prior_does_not_spoil_clear_digits():
    data = sw.datasets.digits(40, rng=7)
    prior = sw.KernelPrior.fit(data.masks[:30], data.labels[:30])
    assert np.mean([score(sw.segment(degrade(m), prior), m) for m in data.masks[30:]]) > 0.95


@pytest.mark.parametrize("patches", [None, (2, 2)])
def test_the_shape_force_is_the_gradient_of_the_shape_energy(data, patches):
    prior = sw.KernelPrior.fit(data.masks[:7], list("aaaabbb"), patches=patches)
    problem = set_up(clear(data.masks[10]), prior)
    density = _Density(problem, 3.0)
    energy, force = density.at(problem.start)
    for cell in map(
        tuple, np.argwhere(ndimage.binary_dilation(problem.start) ^ problem.start)[::15]
    ):
        grown = problem.start.copy()
        grown[cell] = True
        assert energy - density.at(grown)[0] == pytest.approx(force[cell], abs=2e-3)


def test_the_energy_falls_and_only_the_last_step_has_a_reason(data, prior):
    result = sw.segment(data.images[10], prior, init=(30, 32))
    total = result.energies.sum(axis=1)
    assert np.diff(total).max() < 0.01 * (total[0] - total[-1])
    assert [step.stop_reason for step in result.history[-2:]] == [None, "converged"]
    assert sw.segment(data.images[10], prior, max_steps=2).stop_reason == "step limit"


@pytest.mark.parametrize("weights", list(itertools.product([0, 1, 1e6], repeat=3)))
def test_any_weights_give_a_finite_result_inside_the_image(data, prior, weights):
    result = sw.segment(data.images[10][8:, :50], prior, None, None, None, *weights, max_steps=30)
    assert np.isfinite(result.energies).all()
    assert not result.energies[:, np.equal(weights, 0)].any()
    assert all((points >= -0.5).all() and (points < (56, 50)).all() for points in result.contours)


def test_only_the_ratios_of_the_weights_matter(data, prior):
    scaled = sw.segment(data.images[10], prior, image_weight=4, smooth_weight=4, prior_weight=4)
    assert np.array_equal(scaled.mask, sw.segment(data.images[10], prior).mask)


def test_hidden_pixels_are_filled_by_the_prior_whatever_they_hold(data, prior):
    truth = data.masks[11]
    hidden = np.zeros_like(truth)
    hidden[:, :24] = True
    result = sw.segment(degrade(truth, occlusion=hidden, occluder=255), prior, hidden=hidden)
    assert result.mask[truth & hidden].mean() > 0.7 > 4 * result.mask[~truth & hidden].mean()
    as_nan = sw.segment(np.where(hidden, np.nan, degrade(truth)), prior)
    assert np.array_equal(as_nan.mask, result.mask)


@pytest.mark.parametrize("side", [0, 1])
def test_a_start_chooses_between_two_objects(data, prior, side):
    both = np.hstack(data.masks[10:12])
    result = sw.segment(degrade(both), prior, init=(30, 32 + 64 * side))
    assert score(result, both & (np.arange(128) // 64 == side)) > 0.95


def test_a_start_round_everything_shrinks(data, prior):
    box = [(1, 1), (1, 62), (62, 62), (62, 1)]
    assert score(sw.segment(degrade(data.masks[10]), prior, init=box), data.masks[10]) > 0.95


def test_a_click_in_a_hole_finds_the_ring_and_keeps_the_hole():
    radius = np.hypot(*np.mgrid[-30:30, -35:35])
    rings = [(radius < outer) & (radius > outer - 6) for outer in (19, 21, 20)]
    result = sw.segment(degrade(rings[2]), sw.KernelPrior.fit(rings[:2]), init=(30, 35))
    assert len(result.contours) == 2 and score(result, rings[2]) > 0.95


def test_saturated_pixels_do_not_hide_the_noise(data, prior):
    image = degrade(data.masks[10], 80, background=128, foreground=290).clip(0, 255)
    assert len(sw.segment(image, prior).contours) <= 3


@pytest.mark.parametrize("noise", [0, 25])
def test_an_absent_object_is_reported(prior, noise):
    result = sw.segment(degrade(np.zeros((64, 80)), noise), prior)
    assert result.stop_reason == "collapsed" and not result.mask.any()


def test_the_window_does_not_grow_with_the_image(data, prior):
    truth = np.pad(data.masks[10], ((400, 50), (70, 600)))
    problem = set_up(clear(truth), prior)
    assert max(problem.data.shape) < 100
    found = problem.window.masks(np.where(problem.start, -1, 1)[None])[0]
    assert sw.region_distance(found, truth) < 0.01


def test_a_large_object_is_outlined_in_the_image_s_pixels(data):
    large = ndimage.zoom(data.masks[:7] * 1.0, (1, 5, 5), order=1) > 0.5
    truth = np.pad(large[6], ((7, 0), (33, 2)))
    assert score(sw.segment(degrade(truth), sw.KernelPrior.fit(large[:6])), truth) > 0.975
