import numpy as np

import shapewidgets as sw
from shapewidgets.objects import regions


def matches(found, truth):
    """The IoU of each true object with the found one that is most like it."""
    return regions.best_matches(regions.from_labels(truth), regions.from_labels(found))[1]


def test_crossing_worms_are_found_one_by_one(worms, worm_model):
    results = [worm_model.apply(image) for image in worms.images[5:]]
    pairs = zip(results, worms.masks[5:], strict=True)
    overlaps = np.concatenate([matches(found.label_image, truth) for found, truth in pairs])
    assert 2 * np.sum(overlaps > 0.5) / (len(overlaps) + sum(map(len, results))) > 0.85
    crossings = np.asarray(results[3].masks).sum(axis=0) > 1
    assert np.mean(crossings[worms.metadata["overlap"][8]]) > 0.4


def test_a_saved_model_and_its_result_come_back_whole(worms, worm_model, tmp_path):
    found = worm_model.apply(worms.images[8])
    sw.save((worm_model, found), tmp_path / "worms.shapes")
    model, loaded = sw.load(tmp_path / "worms.shapes")
    for again in (loaded, model.apply(worms.images[8])):
        assert np.array_equal(again.label_image, found.label_image)
        assert np.array_equal(again[2].measurements, found[2].measurements)
