import numpy as np
import pytest

import shapewidgets as sw
from shapewidgets.geometry.masks import largest_component


def test_the_table_is_what_the_protocol_gives_by_hand(radar):
    data = radar[:7]
    table = sw.cross_validate(data, 5, 2, [(1, 1, 1), (1, 1, 0)], features="intensity")
    assert table.tested.shape == (2, 2) and table.means.shape == (2, 3, 2)

    train = data[np.random.default_rng(0).permutation(7)[:5]]
    image, mask = data[int(table.tested[0, 0])]
    assert not any(np.array_equal(image, seen) for seen in train.images)
    appearance = sw.Appearance.fit(train.images, train.masks, "intensity")
    result = sw.segment(image, sw.ElasticPrior.fit(train.masks), appearance)
    truth = largest_component(mask)
    expected = (
        sw.elastic_distance(result.contours[0], truth),
        sw.region_distance(result.mask, truth),
    )
    assert table.distances[0, 0, 0, 2] == pytest.approx(expected)

    assert (table.means[1] == table.means[0, 0]).all()  # A weight of 0 is no prior.
    assert f"{table['affine'][1]:.3f}" in table._repr_html_()
    assert f"{table['none'][0]:.2f}" in repr(table)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_train": 12}, "n_train, for 12 images"), ({"weights": [1, -1, 1]}, "a weight is")],
)
def test_bad_arguments_are_named(radar, options, message):
    with pytest.raises(ValueError, match=message):
        sw.cross_validate(radar, **options)
