import numpy as np
import pytest
from scipy import ndimage
from skimage import draw

import shapewidgets as sw
from shapewidgets.objects.instances import read_instances
from shapewidgets.pipeline.many import holds_many


def painted(*ellipses, values=None):
    mask = np.zeros((100, 100), np.uint8)
    for ellipse, value in zip(ellipses, values or [255] * len(ellipses), strict=True):
        mask[draw.ellipse(*ellipse)] = value
    return mask


LUNGS = [painted((50 + k, 28, 30 - k, 14), (50, 70 + k, 32, 13 + k)) for k in range(4)]
SCATTERED = [
    painted((20, 20, 8, 8), (70, 80, 9, 8)),
    painted((50, 50, 8, 8)),
    painted((15, 80, 8, 9), (30, 30, 8, 8), (80, 40, 7, 8)),
]
SOFT = ndimage.gaussian_filter(painted((50, 50, 20, 30)), 1.5)
ONE = {
    "lungs": LUNGS,
    "one pair of lungs": LUNGS[:1],
    "numbered lungs": [ndimage.label(mask)[0] for mask in LUNGS],
    "a stray bit": [painted((50, 40, 20, 30), (10, 90, 3, 4))] * 3,
    "a broken shadow": [painted((50, 30, 15, 20), (50 + k, 62, 8, 9)) for k in (-9, 0, 9)],
    "soft edges": [SOFT, SOFT / 255],
    "nested parts": [painted((50, 50, 30, 30), (50, 50, 15, 15), values=[1, 2])] * 2,
    "digits": sw.datasets.digits(20).masks,
}
MANY = {
    "one to three": SCATTERED,
    "one image of three": SCATTERED[2:],
    "nuclei": sw.datasets.nuclei(1).masks,
    "plain worms": sw.datasets.worms(3).masks > 0,
    "a mosaic": [np.kron(np.arange(1, 26).reshape(5, 5), np.ones((9, 9), int))] * 2,
}


@pytest.mark.parametrize("name", [*ONE, *MANY])
def test_one_object_in_pieces_is_told_from_many(name):
    masks = (ONE | MANY)[name]
    examples = sw.Dataset(masks, masks)
    assert holds_many(examples) == (name in MANY)
    assert holds_many(examples, "many") and not holds_many(examples, "one")


def test_a_label_that_another_cuts_in_two_is_one_object():
    (found,) = read_instances([painted((50, 50, 4, 40), (50, 50, 40, 4), values=[700 % 256, 9])])
    assert found.labels[50, 20] == found.labels[50, 80] != found.labels[50, 50]
    assert found.classes == (None, None)


def test_values_that_cover_several_objects_each_are_classes():
    mask = painted(*[(15 + 22 * k, 50, 8, 8) for k in range(4)], values=[3, 7, 7, 3])
    assert read_instances([mask])[0].classes == (3, 7, 7, 3)
    assert read_instances([mask > 0], ["egg"])[0].classes == ("egg",) * 4
