import numpy as np
import pytest

from shapewidgets.datasets import degrade


@pytest.fixture
def mask():
    return np.pad(np.ones((40, 50), bool), 10)


def test_grey_levels_and_noise_are_as_asked(mask):
    image = degrade(mask, noise=5, background=200, foreground=50)
    assert image[mask].mean() == pytest.approx(50, abs=0.5)
    assert image[~mask].mean() == pytest.approx(200, abs=0.5)
    assert image[mask].std() == pytest.approx(5, rel=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_a_square_is_centred_on_the_object(mask, seed):
    covered = degrade(mask, noise=0, occlusion=7, occluder=0, rng=seed) == 0
    assert covered.sum() == 49
    assert mask[tuple(np.argwhere(covered).mean(axis=0).astype(int))]


def test_a_square_is_cut_at_the_border():
    corner = np.pad([[True]], (0, 9))
    assert (degrade(corner, noise=0, occlusion=5, occluder=0) == 0).sum() == 9


def test_covered_pixels_look_like_background(mask):
    covered = np.zeros_like(mask)
    covered[:30] = True
    assert np.array_equal(degrade(mask, noise=0, occlusion=covered) == 160, mask & ~covered)


@pytest.mark.parametrize(
    "options", [{"noise": -1}, {"occlusion": -3}, {"occlusion": 0.3}, {"occlusion": np.eye(3)}]
)
def test_bad_arguments_are_named(mask, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        degrade(mask, **options)
