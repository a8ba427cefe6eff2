import numpy as np
import pytest
from scipy import ndimage

import shapewidgets as sw
from shapewidgets.geometry.conventions import as_meant

ROWS, COLUMNS = np.mgrid[:100, :100]


def disc(radius, row=50, column=50):
    return np.hypot(ROWS - row, COLUMNS - column) < radius


def line(mask, width=1):
    return mask & ~ndimage.binary_erosion(mask, iterations=width, border_value=1)


def unchanged(masks):
    masks = list(masks)
    return all(new is old for new, old in zip(as_meant(masks), masks, strict=True))


@pytest.mark.parametrize("inverted", [[0, 1, 2, 3, 4], [1]])
def test_inverted_masks_are_turned_over(inverted):
    masks = [disc(20), disc(30), disc(25, row=90), disc(64), disc(0)]
    given = [~mask if k in inverted else mask for k, mask in enumerate(masks)]
    with pytest.warns(UserWarning, match=f"turned over: {', '.join(map(str, inverted))}"):
        np.testing.assert_array_equal(as_meant(given), masks)


def test_objects_that_fill_their_frames_stay():
    assert unchanged([disc(20), disc(64), disc(99)]) and unchanged([disc(64), disc(66)])


def test_crowded_cells_stay_and_scattered_ones_are_turned():
    assert unchanged([(ROWS % 20 != 9) & (COLUMNS % 20 != 9)])
    for make in (sw.datasets.nuclei, sw.datasets.worms):
        masks = make(5).masks > 0
        with pytest.warns(UserWarning, match="turned over"):
            np.testing.assert_array_equal(as_meant(list(~masks)), masks)


@pytest.mark.parametrize("width", [1, 3])
def test_lines_are_filled(width):
    masks = [disc(30), disc(40), disc(35), disc(30, row=90), disc(45) & ~disc(25)]
    with pytest.warns(UserWarning, match="filled"):
        data = sw.Dataset(masks, np.array([line(mask, width) for mask in masks]) * 255)
    np.testing.assert_array_equal(data.masks, masks)


def test_a_line_with_a_gap_is_reported():
    with pytest.warns(UserWarning) as said:
        as_meant([line(disc(30)), line(disc(20)) & (ROWS != 50), line(disc(40))])
    assert "positions [1]" in str(said[0].message)


def test_rings_strokes_and_label_images_stay():
    digits = sw.datasets.digits(300)
    assert all(unchanged([zero]) for zero in digits.masks[digits.labels == 0])
    assert unchanged([line(disc(30)), (COLUMNS == 50) & disc(30), (ROWS == COLUMNS) & disc(30)])
    assert unchanged([1 + disc(20)]) and unchanged(sw.datasets.worms().masks > 0)


def test_real_rings_and_large_lesions_stay(real_data):
    assert all(unchanged([m]) for m in np.load(real_data / "heart_ring.npz")["masks"])
    assert all(unchanged([m]) for m in np.load(real_data / "ph2.npz")["masks"])


@pytest.mark.filterwarnings("ignore:These masks")
@pytest.mark.parametrize("spoil", [np.logical_not, line])
def test_every_fit_learns_the_same_from_either_convention(spoil):
    masks = [disc(20), disc(25, 40), disc(30, 55, 45)]
    images = [sw.datasets.degrade(mask, rng=0) for mask in masks]

    def learnt(masks):
        appearance = sw.Appearance.fit(images, masks, "intensity")
        priors = sw.ElasticPrior.fit(masks).mean, sw.KernelPrior.fit(masks).masks[0]
        return appearance.log_ratio(images[0]), *priors

    np.testing.assert_equal(learnt(list(map(spoil, masks))), learnt(masks))


def test_points_out_of_order_are_refused():
    with pytest.raises(ValueError, match="in their order round the object"):
        sw.ElasticPrior.fit([np.argwhere(line(disc(24)))])
