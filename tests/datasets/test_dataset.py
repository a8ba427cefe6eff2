from collections.abc import Sequence

import numpy as np
import pytest

from shapewidgets.datasets import Dataset


class OnDemand(Sequence):
    def __init__(self):
        self.read = []

    def __len__(self):
        return 6

    def __getitem__(self, index):
        self.read.append(index)
        return np.full((5, 5), range(6)[index])


@pytest.fixture
def data():
    images = [np.full((4 + i, 5), i) for i in range(4)]
    return Dataset(images, [image > 1 for image in images], list("abab"), list("wxyz"))


@pytest.mark.parametrize(
    "key", [slice(1, None, 2), [1, 3], np.array([1, -1]), np.array([False, True, False, True])]
)
def test_a_selection_keeps_every_field_in_step(data, key):
    part = data[key]
    assert [image.shape for image in part.images] == [(5, 5), (7, 5)]
    assert [mask.all() for mask in part.masks] == [False, True]
    assert (part.labels, part.names) == (("b", "b"), ("x", "z"))


def test_an_index_and_iteration_give_pairs(data):
    image, mask = data[np.int64(-1)]
    assert image is data.images[3] and mask is data.masks[3]
    assert [image[0, 0] for image, _ in data] == [0, 1, 2, 3]


def test_an_empty_selection_is_a_dataset(data):
    assert len(data[4:]) == len(data[[]]) == 0


def test_images_read_on_demand_stay_unread():
    images = OnDemand()
    part = Dataset(images, np.ones((6, 5, 5), bool))[1:][[3, 0]]
    assert repr(part) == "Dataset(2 images)"
    assert images.read == []
    assert [image[0, 0] for image, _ in part] == [4, 1]


def test_repr_counts_images_and_classes(data):
    assert repr(data) == "Dataset(4 images, 2 classes)"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ((np.ones((2, 4, 4)), np.ones((3, 4, 4))), "2 images but 3 masks"),
        ((np.ones((2, 4, 4)), np.ones((2, 4, 4)), [1]), "2 images but 1 labels"),
        (([np.ones((4, 4))], [np.ones((4, 5))], None, ["a.png"]), r"a\.png has size"),
        ((np.ones((4, 4)), np.ones((4, 4))), "list of images"),
        (("images", "masks"), "must be a list"),
    ],
)
def test_mismatches_are_named(fields, message):
    with pytest.raises(ValueError, match=message):
        Dataset(*fields)
