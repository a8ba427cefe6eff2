import numpy as np
import pytest
from skimage.measure import perimeter_crofton

import shapewidgets as sw


def test_the_ultrasound_masks_give_the_listed_circumferences():
    data = sw.datasets.ultrasound()[5:]
    sizes = zip(data.masks, data.pixel_sizes, strict=True)
    measured = [perimeter_crofton(mask) * size[0] for mask, size in sizes]
    np.testing.assert_allclose(measured, data.metadata["circumference_mm"], rtol=0.04)
    assert len(data) == 25 and data.pixel_sizes[0][2] == "mm"


@pytest.mark.parametrize("make", [sw.datasets.nuclei, sw.datasets.worms, sw.datasets.ultrasound])
def test_label_images_and_sizes_survive_saving(make, tmp_path):
    data = make(3)
    sw.save(data, tmp_path / "a.shapes")
    loaded = sw.load(tmp_path / "a.shapes")
    np.testing.assert_array_equal(loaded.masks, data.masks, strict=True)
    np.testing.assert_equal(loaded.metadata, data.metadata)
    assert loaded.pixel_sizes == data.pixel_sizes
    assert data.masks.max() > 2 or make is sw.datasets.ultrasound
