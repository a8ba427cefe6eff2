import numpy as np
import pytest
from scipy import ndimage

import shapewidgets as sw
from shapewidgets.appearance.gathering import gather_evidence
from shapewidgets.datasets import degrade


@pytest.fixture(scope="module")
def plane():
    return sw.datasets.aircraft(1).masks[0]


def log_ratio(image, hidden=None, like=None):
    prior = None if like is None else sw.KernelPrior.fit(like)
    return gather_evidence(image, None, hidden, prior).log_ratio


def agreement(found, truth, blur=1.0):
    return sw.overlap_scores(ndimage.gaussian_filter(found, blur) > 0, truth).f


@pytest.mark.parametrize("gain", [1, -1, 1e-6, 257])
@pytest.mark.parametrize("noise", [25, 50])
def test_gaussian_noise_gives_the_exact_log_ratio(plane, gain, noise):
    image = degrade(plane, noise)
    found, exact = log_ratio(gain * image), 60 * (image - 130) / noise**2
    assert np.corrcoef(found.ravel(), exact.ravel())[0, 1] > 0.97
    assert found[plane].mean() == pytest.approx(exact[plane].mean(), rel=0.3)
    assert found[~plane].mean() == pytest.approx(exact[~plane].mean(), rel=0.3)


def test_clean_drawings_come_back_exactly(plane):
    for drawing in (plane, np.eye(64, dtype=bool), np.pad(np.ones((56, 56), bool), 4)):
        assert np.array_equal(log_ratio(drawing) > 0, drawing)
        assert np.array_equal(log_ratio(~drawing) > 0, drawing)


def test_a_small_object_in_a_large_image(plane):
    truth = np.pad(plane, ((400, 30), (50, 500)))
    assert agreement(log_ratio(degrade(truth), like=[plane]), truth, 1.5) > 0.9


def test_a_slope_of_lighting(plane):
    assert agreement(log_ratio(degrade(plane) + 2 * np.arange(64)), plane) > 0.93


def test_colour_of_equal_brightness(plane):
    image = np.where(plane[..., None], [0.7, 0.3, 0.5], [0.3, 0.7, 0.5])
    image += np.random.default_rng(0).normal(0, 0.2, image.shape)
    assert agreement(log_ratio(image), plane) > 0.95


def test_saturated_pixels_count_for_what_they_are(plane):
    image = degrade(plane, 100, background=125, foreground=350).clip(0, 255)
    found, full = log_ratio(image), image == 255
    exact = np.log(full[plane].mean() / full[~plane].mean())
    assert np.median(found[full]) == pytest.approx(exact, abs=0.5)


@pytest.mark.parametrize("occluder", [0, 240, 600])
def test_an_occluder_is_not_taken_for_the_object(plane, occluder):
    square = np.zeros_like(plane)
    square[20:40, 5:25] = True
    found = log_ratio(degrade(plane, occlusion=square, occluder=occluder), like=[plane])
    assert found[square].mean() < 0
    assert agreement(found, plane & ~square) > 0.88


@pytest.mark.parametrize("simulate", [sw.datasets.radar, sw.datasets.sonar])
def test_a_shadow_is_preferred_to_its_highlight(simulate):
    data = simulate(6)
    for image, truth in data[3:]:
        for like in (None, data.masks[:3]):
            assert agreement(log_ratio(image, like=like), truth, 3) > 0.6


@pytest.mark.parametrize("width", [1, 2])
def test_hot_pixels_are_not_the_object(plane, width):
    image = degrade(plane)
    image[3, 3 : 3 + width] = 65535
    assert agreement(log_ratio(image, like=[plane]), plane) > 0.9


def test_padding_is_not_the_background(plane):
    margins = (30, 0), (25, 0)
    assert agreement(log_ratio(np.pad(degrade(plane), margins)), np.pad(plane, margins)) > 0.93
    square = np.pad(degrade(np.zeros((20, 20)), 5), 20)
    assert agreement(log_ratio(square), square > 0) > 0.93


def test_hidden_pixels_have_no_say(plane):
    image, hidden = degrade(plane), np.zeros_like(plane)
    hidden[:, :24] = True
    assert np.array_equal(log_ratio(image, hidden), log_ratio(np.where(hidden, 1e9, image), hidden))


def test_noise_alone_says_nothing(plane):
    images = [degrade(plane * 0, rng=seed) for seed in range(20)]
    assert not any(log_ratio(image).any() for image in images)


@pytest.mark.parametrize("size", [0.7, 1.2, 2.5])
def test_speckle_alone_says_nothing(size):
    rng = np.random.default_rng(0)
    images = [ndimage.gaussian_filter(rng.normal(size=(90, 120)), size) for _ in range(20)]
    assert sum(log_ratio(image).any() for image in images) <= 1
