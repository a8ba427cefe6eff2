import numpy as np

from shapewidgets.datasets import Dataset
from shapewidgets.datasets.medoids import medoids


def test_medoids_cover_a_rare_style_in_each_class():
    bar = np.zeros((32, 32), bool)
    bar[4:28, 13:19] = True
    masks = np.array([bar, bar, bar, bar.T, bar.T, bar.T, bar.T, bar])
    data = Dataset(masks * 1.0, masks, np.repeat([0, 1], 4), names=list("abcdefgh"))
    assert list(medoids(data, 1).names) == ["a", "e"]
    assert list(medoids(data, 2).names) == ["a", "d", "e", "h"]
    assert len(medoids(data, 9)) == 8
