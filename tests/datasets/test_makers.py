import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import chan_vese

from shapewidgets import datasets, region_distance
from shapewidgets.datasets import echoes

SIMULATORS = [datasets.sonar, datasets.radar, datasets.aircraft, datasets.walkers]
MAKERS = [*SIMULATORS, datasets.digits]


@pytest.mark.parametrize("make", MAKERS)
def test_a_seed_fixes_the_leading_items(make):
    few, more = make(2, 5), make(n=4, rng=5)
    assert np.array_equal(few.images, more[:2].images)
    assert np.array_equal(few.masks, more[:2].masks)
    assert not np.array_equal(few.masks, make(2, 6).masks)


@pytest.mark.parametrize("make", SIMULATORS)
def test_each_mask_is_one_piece_clear_of_the_border(make):
    for mask in make(40, 1).masks:
        assert mask.dtype == bool
        assert ndimage.label(mask)[1] == 1
        assert mask[1:-1, 1:-1].sum() == mask.sum() > 200


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("n", [0, 2.5, 10**9])
def test_a_bad_count_is_refused(make, n):
    with pytest.raises(ValueError, match="n is"):
        make(n)


def test_a_wall_casts_the_shadow_that_geometry_gives():
    height = np.zeros((echoes.SIZE, echoes.SIZE))
    height[90, 40:80] = 8
    power = echoes.echo_power(height, 1.0, 0.25)
    assert np.allclose(power[:, 10], 1)
    assert np.flatnonzero(power[:, 60] == 0).tolist() == list(range(90 - 32, 91))
    assert power[:, 60].argmax() == 92
    assert power[:, 60].sum() == pytest.approx(echoes.SIZE)


def test_speckle_keeps_the_mean_power_and_is_correlated():
    amplitude = echoes.speckle(np.full((128, 128), 9.0), 0.8, np.random.default_rng(0))
    assert np.mean(amplitude**2) == pytest.approx(9, rel=0.06)
    assert np.corrcoef(amplitude[1:].ravel(), amplitude[:-1].ravel())[0, 1] > 0.3


@pytest.mark.parametrize("make", [datasets.sonar, datasets.radar])
def test_shadows_are_dark_yet_defeat_chan_vese(make):
    for image, mask in make(2):
        assert image[mask].mean() < 0.7 * image[~mask].mean()
        found = chan_vese(image, max_num_iter=100)
        assert min(region_distance(found, mask), region_distance(~found, mask)) > 0.5


def test_aircraft_are_symmetric_but_their_images_lack_the_left_wing():
    data = datasets.aircraft(5)
    assert np.array_equal(data.masks, data.masks[:, :, ::-1])
    assert data.images[:, :, :17][data.masks[:, :, :17]].mean() == pytest.approx(100, abs=5)
    assert data.images[:, :, 47:][data.masks[:, :, 47:]].mean() == pytest.approx(160, abs=5)


def test_digits_are_balanced_and_distinct():
    data = datasets.digits(1200)
    assert data.images.shape == data.masks.shape == (1200, 64, 64)
    assert np.bincount(data[:30].labels).tolist() == [3] * 10
    assert len({mask.tobytes() for mask in data.masks}) == 1200


def test_digit_labels_belong_to_their_masks():
    data = datasets.digits(600)
    flat = data.masks.reshape(600, -1).astype(np.float32)
    means = np.stack([flat[:500][data.labels[:500] == k].mean(axis=0) for k in range(10)])
    nearest = ((flat[500:, None] - means) ** 2).sum(axis=2).argmin(axis=1)
    assert np.mean(nearest == data.labels[500:]) > 0.65
