import numpy as np
import pytest
from scipy import ndimage
from threadpoolctl import threadpool_info, threadpool_limits

import shapewidgets as sw
from shapewidgets.appearance import features


def disc(seed, size=(56, 70)):
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(size)
    return np.hypot(rows - rng.uniform(22, 34), columns - rng.uniform(25, 45)) < rng.uniform(10, 16)


def noise(mask, seed, *more):
    return np.random.default_rng(seed).normal(size=(*mask.shape, *more))


LOOKS = {
    "bright": lambda mask, k: 100 + 40 * mask + 20 * noise(mask, k),
    "speckled shadow": lambda mask, k: (
        (1 + k % 5) * np.where(mask, 0.3, 1) * np.hypot(*noise(mask, k, 2).T).T
    ),
    "colour only": lambda mask, k: 100 + mask[..., None] * [25, -25, 0] + 12 * noise(mask, k, 3),
    "clean": lambda mask, k: mask * 1.0,
    "rough": lambda mask, k: noise(mask, k) * np.where(mask, 4, 1),
}


def fit(look, kind="texture", count=6):
    masks = [disc(k, (56 + k, 70)) for k in range(count)]
    return sw.Appearance.fit([LOOKS[look](mask, k) for k, mask in enumerate(masks)], masks, kind)


def error(appearance, image, mask):
    return sw.region_distance(ndimage.gaussian_filter(appearance.log_ratio(image), 1.5) > 0, mask)


@pytest.fixture(scope="module", params=["texture", "intensity"])
def bright(request):
    return fit("bright", request.param)


@pytest.mark.parametrize("kind", ["texture", "intensity"])
@pytest.mark.parametrize("look", LOOKS)
def test_each_look_is_learnt(look, kind):
    mask = disc(99)
    assert error(fit(look, kind), LOOKS[look](mask, 99), mask) < 0.15


def test_an_occluder_leaves_the_evidence_beside_it_standing():
    appearance, mask = fit("speckled shadow"), disc(99)
    band = np.abs(np.arange(len(mask)) - np.argwhere(mask)[:, 0].mean())[:, None] < 3
    clear, covered = (LOOKS["speckled shadow"](shown, 99) for shown in (mask, mask & ~band))
    before, after = (appearance.log_ratio(image)[mask & ~band].mean() for image in (clear, covered))
    assert after > 0.6 * before > 0


def test_densities_recover_the_exact_gaussian_log_ratio():
    image = LOOKS["bright"](disc(99), 99)
    found, exact = fit("bright", "intensity", 20).log_ratio(image), 40 * (image - 120) / 20**2
    usual = np.abs(exact) < 2.5
    slope, offset = np.polyfit(exact[usual], found[usual], 1)
    assert (slope, offset) == pytest.approx((1, 0), abs=0.2)


def test_repeated_pixels_do_not_multiply_the_evidence():
    masks = [disc(k) for k in range(9)]
    images = [LOOKS["bright"](mask, k) for k, mask in enumerate(masks)]
    doubled = [[np.kron(array, np.ones((2, 2))) for array in arrays] for arrays in (images, masks)]
    assert sw.Appearance.fit(*doubled, "intensity").temperature == pytest.approx(0.25, abs=0.12)


def test_gain_offset_and_noise_level_may_change(bright):
    mask = disc(99)
    image = LOOKS["bright"](mask, 99)
    np.testing.assert_allclose(bright.log_ratio(image * 257), bright.log_ratio(image), atol=1e-3)
    assert error(bright, 3 * image - 900, mask) < 0.12
    assert error(bright, 100 + 40 * mask + 10 * noise(mask, 0), mask) < 0.12
    assert error(bright, np.dstack([image, image, image + 1]), mask) < 0.12


def test_tiles_leave_no_seam(bright, monkeypatch):
    image = LOOKS["bright"](disc(99, (260, 150)), 99)
    whole = bright.log_ratio(image)
    monkeypatch.setattr(features, "_TILE", 100)
    np.testing.assert_allclose(bright.log_ratio(image), whole, atol=1e-4)


def test_one_example_is_enough():
    mask = disc(99)
    assert error(fit("bright", count=1), LOOKS["bright"](mask, 99), mask) < 0.2


@pytest.mark.parametrize(
    ("images", "masks", "message"),
    [
        ([np.eye(9)], [], "1 images and 0 masks"),
        ([np.eye(9)], [np.eye(8)], "mask 0 is 8 × 8"),
        ([np.eye(9)], [np.zeros((9, 9))], "mask 0 is empty"),
        ([np.eye(9), np.ones((9, 9))], [np.eye(9)] * 2, "image 1 is constant"),
    ],
)
def test_bad_examples_are_named(images, masks, message):
    with pytest.raises(ValueError, match=message):
        sw.Appearance.fit(images, masks)


def test_small_examples_serve_a_larger_image_and_object():
    def round_object(side, radius):
        return np.hypot(*(np.indices((side, side)) - side / 2)) < radius

    masks, large = [round_object(40, radius) for radius in (9, 10, 11)], round_object(160, 28)
    appearance = sw.Appearance.fit([LOOKS["clean"](mask, 0) for mask in masks], masks)
    assert error(appearance, LOOKS["clean"](large, 0), large) < 0.1


def test_the_map_does_not_depend_on_the_number_of_threads(bright):
    maps = []
    for count in (1, 2):
        with threadpool_limits(count, "blas"):
            before = threadpool_info()
            maps.append(bright.log_ratio(LOOKS["bright"](disc(99), 99)))
            assert threadpool_info() == before
    assert np.array_equal(*maps)
