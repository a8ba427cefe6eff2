import numpy as np
import pytest
from scipy import ndimage
from skimage import data, draw

import shapewidgets as sw
from benchmarks.crowds import scene
from benchmarks.objects import f1, overlaps
from shapewidgets.geometry.outlines import signed_area


def discs(*centres, radius=14, size=(96, 128)):
    """A noisy image of shaded discs, each over those before, and their masks."""
    rows, columns = np.indices(size)
    image, masks = np.full(size, 0.2), []
    for row, column in centres:
        reach = np.hypot(rows - row, columns - column) / radius
        masks.append(reach < 1)
        image[masks[-1]] = 0.85 * (1 - 0.25 * reach[masks[-1]] ** 2)
    noise = 0.07 * np.random.default_rng(0).standard_normal(size)
    return ndimage.gaussian_filter(image, 0.8) + noise, masks


def test_crossing_worms_are_found_one_by_one(worms, worm_model):
    results = [worm_model.apply(image) for image in worms.images[5:]]
    assert f1([found.label_image for found in results], worms.masks[5:])[0] > 0.85
    crossings = np.asarray(results[3].masks).sum(axis=0) > 1
    assert np.mean(crossings[worms.metadata["overlap"][8]]) > 0.4


def test_another_resolution_is_told_from_another_field_of_view(worms, worm_model):
    image, labels = worms[8]
    for change in (lambda a: a.repeat(3, 0).repeat(3, 1), lambda a: np.tile(a, (2, 2))):
        found = worm_model.apply(change(image))
        assert sw.region_distance(found.mask, change(labels) > 0) < 0.3


def test_a_flat_frame_changes_little(worms, worm_model):
    found = [worm_model.apply(np.pad(image, 12)).label_image for image in worms.images[5:]]
    assert f1(found, [np.pad(labels, 12) for labels in worms.masks[5:]])[0] > 0.85


def test_objects_that_were_skipped_are_not_learnt_as_background(disc_model):
    image, labels, _, _ = scene(["disc"], 1)
    assert f1([disc_model.apply(image).label_image], [labels])[1] > 0.9


def test_classes_are_named_and_things_of_another_shape_are_left_out(mixed_model):
    image, labels, _, names = scene(["disc", "star", "rod"], 1, count=30, overlap=0)
    found = [one for one in mixed_model.apply(image) if not one.touches_border]
    true = [names[np.bincount(labels[one.mask]).argmax() - 1] for one in found]
    assert len(found) > 10
    assert [{1: "disc", 2: "star"}[one.label] for one in found] == true


def test_covered_and_cut_off_objects_are_completed(disc_model):
    image, masks = discs((40, 40), (42, 58), (70, 124))
    under, over, cut = sorted(disc_model.apply(image), key=lambda one: one.box[1].start)
    assert sw.region_distance(under.mask, masks[0]) < 0.12
    assert sw.region_distance(over.mask, masks[1]) < 0.12
    assert cut.touches_border and not over.touches_border
    assert signed_area(cut.contours[0]) == pytest.approx(np.pi * 14**2, rel=0.15)
    assert cut.share_in_image == pytest.approx(masks[2].sum() / (np.pi * 14**2), abs=0.1)


def test_hidden_pixels_do_not_cut_an_object(disc_model):
    image, masks = discs((40, 40), (60, 90))
    image[:, 46:60] = np.nan
    first, _ = disc_model.apply(image)
    assert sw.region_distance(first.mask, masks[0]) < 0.15


def test_clicks_add_remove_and_split_objects(disc_model):
    image, masks = discs((25, 30), (60, 90))
    find = disc_model.apply
    (kept,) = find(image, outside=[(27, 33)])
    assert np.array_equal(kept.mask, find(image)[1].mask)
    added = find(image, inside=[(70, 25)])
    assert len(added) == 3 and added.label_image[70, 25] and added.label_image[25, 30]
    split = find(image, inside=[(60, 82), (60, 98)]).label_image
    assert 0 < split[60, 82] != split[60, 98] > 0
    assert len(find(image, inside=masks[0])) == 2
    with pytest.raises(ValueError, match="inside"):
        find(image, inside=[(500, 3)])


@pytest.mark.parametrize("image", [np.zeros((32, 32)), np.full((9, 9), np.nan), discs()[0]])
def test_an_empty_image_has_no_objects(disc_model, image):
    found = disc_model.apply(image)
    assert (len(found), found.found, found.confidence, found.contours) == (0, False, 0, [])
    assert not found.label_image.any() and found._repr_png_()


def test_larger_objects_in_colour_are_found_at_the_size_of_their_image():
    def picture(seed):
        image, labels, _, _ = scene(["oval"], seed, count=10, radius=36, size=400)
        return np.dstack([image, 1 - image, np.ones_like(image)]), labels

    model = sw.Model.fit(sw.Dataset(*zip(picture(0), strict=True)))
    image, labels = picture(1)
    assert model.appearance.scale < 0.6
    assert np.median(overlaps(labels, model.apply(image).label_image)) > 0.95
    assert sw.region_distance(model.appearance.log_ratio(image) > 0, labels > 0) < 0.06


def test_six_circles_are_enough_to_count_the_coins():
    image, mask = data.coins(), np.zeros(data.coins().shape, bool)
    centres = [(44, 335), (124, 45), (127, 154), (193, 212), (260, 46), (263, 301)]
    for centre, radius in zip(centres, (29, 20.5, 18.5, 23.5, 28, 25), strict=True):
        mask[draw.disk(centre, radius)] = True
    assert len(sw.Model.fit(sw.Dataset([image], [mask])).apply(image)) == 24


def test_bounds_and_samples_surround_the_objects(worms, worm_model):
    found = worm_model.apply(worms.images[8])
    outer, inner = (sum(map(signed_area, lines)) for lines in found[0].bounds().values())
    area, low, high = found[0].measurements[:, 0]
    assert inner < area < outer and low < area == found[0].mask.sum() < high
    samples = worm_model.sample(worms.images[8], 60)
    assert len(samples) == 60 and sw.region_distance(samples.mask, found.mask) < 0.05
    assert 0.6 < samples.confidence < 0.95


def test_a_selection_of_objects_is_numbered_afresh(worms, worm_model):
    found = worm_model.apply(worms.images[8])
    some = found[found.confidences > np.median(found.confidences)]
    assert some.confidence > found.confidence and some.label_image.max() == len(some)
    assert some[-1].mask[some.label_image == len(some)].all()
    assert some._repr_png_() != some[0]._repr_png_()


def test_a_saved_model_and_its_result_come_back_whole(worms, worm_model, tmp_path):
    found = worm_model.apply(worms.images[8])
    sw.save((worm_model, found), tmp_path / "worms.shapes")
    model, loaded = sw.load(tmp_path / "worms.shapes")
    for again in (loaded, model.apply(worms.images[8])):
        assert np.array_equal(again.label_image, found.label_image)
        assert np.array_equal(again[2].measurements, found[2].measurements)
