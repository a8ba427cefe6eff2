from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, measure

import shapewidgets as sw
from shapewidgets.appearance.error import MapError, margin, softness_of
from shapewidgets.appearance.gathering import gather_evidence
from shapewidgets.geometry.masks import signed_distance
from shapewidgets.geometry.stack import MaskStack
from shapewidgets.results.measurements import measure_all
from shapewidgets.results.perturbation import Perturbation

ROWS, COLUMNS = np.indices((80, 96))


def ellipse(a=18, b=26, row=40, column=48):
    return ((ROWS - row) / a) ** 2 + ((COLUMNS - column) / b) ** 2 < 1


class Brightness:
    """A user's own appearance."""

    def log_ratio(self, image):
        return np.asarray(image) - 0.5


@pytest.fixture(scope="module")
def sonar():
    return sw.datasets.sonar(n=40, rng=3)


@pytest.fixture(scope="module")
def model(sonar):
    return sw.Model.fit(sonar[:10], features="texture")


def test_the_error_field_has_the_stated_spread_and_correlation():
    error = MapError(1.0, local=0.8, common=0.6, softness=0.1)
    fields = error.draw((40, 40), 50, 0.1, 20_000, np.random.default_rng(0))
    assert np.quantile(fields[:, 20, 20], 0.9) == pytest.approx(1.476, rel=0.05)  # Student's t, 5
    expected = 0.36 + 0.64 * np.exp(-0.5)
    assert np.corrcoef(fields[:, 20, 15], fields[:, 20, 25])[0, 1] == pytest.approx(
        expected, abs=0.04
    )


def test_an_error_fitted_to_its_own_draws_gives_intervals_that_hold():
    answer, rng = ellipse(), np.random.default_rng(0)
    log_odds = (-signed_distance(answer)).clip(-4, 4)
    true = MapError(1.0, 0.9, 0.7, softness_of(log_odds, answer))
    truths = margin(log_odds, answer) + true.draw(answer.shape, 38, true.softness, 260, rng) > 0
    fitted = MapError(1.0).fitted([true.residuals(log_odds, answer, t) for t in truths[:60]])
    evidence = replace(gather_evidence(log_odds + 0.5, Brightness()), error=fitted)
    low, high = np.quantile(
        Perturbation(evidence, answer).masks(500, rng).sum((1, 2)), [0.05, 0.95]
    )
    areas = truths[60:].sum(axis=(1, 2))
    assert 0.83 < np.mean((low <= areas) & (areas <= high)) < 0.98


def test_bounds_intervals_and_confidence_hold_on_new_images(model, sonar):
    tests = sonar[10:]
    batch = sw.segment_all(tests, model, progress=False)
    held = [
        r["area_low"] <= t.sum() <= r["area_high"]
        for r, t in zip(batch.table, tests.masks, strict=True)
    ]
    overlaps = [1 - sw.region_distance(o.mask, t) for o, t in zip(batch, tests.masks, strict=True)]
    assert np.mean(held) >= 0.8
    assert all(r["perimeter_low"] < r["perimeter"] < r["perimeter_high"] for r in batch.table)
    assert np.mean([o.confidence for o in batch]) == pytest.approx(np.mean(overlaps), abs=0.04)
    samples, row = model.sample(tests.images[0], 100), batch.table[0]
    assert samples.area_interval() == pytest.approx((row["area_low"], row["area_high"]), rel=0.05)
    assert samples.confidence == pytest.approx(row["confidence"], abs=0.03)
    assert len(sw.plots.reliability(model).child_axes) == 3


@pytest.mark.parametrize("kind", ["none", "elastic", "kernel"])
def test_marks_are_obeyed_by_every_sample_and_carry_further(kind):
    shapes = [ellipse(17 + k, 27 - k) for k in range(4)]
    prior = {"none": None, "elastic": sw.ElasticPrior, "kernel": sw.KernelPrior}[kind]
    prior = prior and prior.fit(shapes)
    image = ndimage.gaussian_filter(ellipse() * 1.0, 2)
    marks = {"inside": [(40, 79)], "outside": [(25, 48)]}
    plain, result = (sw.segment(image, prior, Brightness(), **m) for m in ({}, marks))
    assert result.mask[40, 79] and not result.mask[25, 48] and result.mask[40, 48]
    assert (result.mask & ~plain.mask).sum() > 30 and (plain.mask & ~result.mask).sum() > 15
    marginal = sw.sample(image, prior, 30, appearance=Brightness(), **marks).marginal()
    assert marginal[40, 79] == 1 and marginal[25, 48] == 0


def test_marks_are_obeyed_in_the_images_own_pixels_at_any_working_scale(model, sonar):
    image, truth = (np.kron(each, np.ones((4, 4))) for each in sonar[12])
    row, column = np.argwhere(truth).mean(axis=0).astype(int)
    marks = {"inside": [(row, column)], "outside": [(row, column + 1)]}
    result = model.apply(image, **marks)
    assert result.evidence.zoom < 0.5 and sw.region_distance(result.mask, truth) < 0.25
    for mask in (result.mask, *model.sample(image, 3, **marks).masks):
        assert mask[row, column] and not mask[row, column + 1]


def test_a_click_chooses_another_object_or_makes_one():
    first, second = ellipse(14, 14, 20, 20), ellipse(9, 9, 62, 76)
    chosen = sw.segment((first | second) * 1.0, None, Brightness(), inside=[(62, 76)]).mask
    assert sw.region_distance(chosen, second) < 0.2
    assert sw.segment(np.zeros((40, 40)), inside=(20, 20)).mask[18:23, 18:23].all()


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ({"inside": [(5, 5)], "outside": [(5, 5)]}, "both inside and outside"),
        ({"inside": [(5, 500)]}, "beyond the 80 × 96 image"),
        ({"outside": np.ones((3, 3), bool)}, "same size"),
        ({"inside": "here"}, "not a list"),
    ],
)
def test_bad_marks_are_explained(marks, message):
    with pytest.raises(ValueError, match=message):
        sw.segment(ellipse() * 1.0, **marks)


def test_one_click_gives_an_object_in_a_photograph():
    from sklearn.datasets import load_sample_image

    flower = load_sample_image("flower.jpg")
    petals = ndimage.binary_fill_holes(flower[..., 0] > flower[..., 2].astype(int) + 40)
    petals = measure.label(petals) == measure.label(petals)[230, 310]
    assert sw.region_distance(sw.segment(flower, inside=[(213, 320)]).mask, petals) < 0.25
    assert 0.03 < sw.segment(data.coffee(), init=(150, 290)).mask.mean() < 0.6


def test_hidden_counts_beside_ready_made_evidence():
    image, hidden = ellipse() * 1.0, COLUMNS > 60
    ready = gather_evidence(gather_evidence(image, Brightness()), hidden=hidden)
    np.testing.assert_array_equal(ready.log_ratio, np.where(hidden, 0, image - 0.5))


def test_two_channels_are_told_apart():
    rng = np.random.default_rng(0)
    masks = [ellipse(12, 12, 25 + 6 * k, 25) for k in range(5)]
    images = [np.dstack([m, m[:, ::-1]]) + rng.normal(0, 0.2, (80, 96, 2)) for m in masks]
    model = sw.Model.fit(sw.Dataset(images[:4], masks[:4]), features="texture")
    assert sw.region_distance(model.apply(images[4]).mask, masks[4]) < 0.1
    with pytest.raises(ValueError, match="has 1 channels, and the examples have 2"):
        model.apply(images[4][..., 0])


def test_a_mask_that_misses_its_object_is_named(sonar):
    masks = [*sonar.masks[:5], np.roll(sonar.masks[5], 48, axis=1)]
    with pytest.warns(UserWarning, match="something else in image 5"):
        sw.Model.fit(sw.Dataset(sonar.images[:6], masks), features="texture")


def test_measurements_from_runs_are_those_of_scikit_image():
    masks = (
        ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(4, 30, 40)), (0, 2, 2)) > 0
    )
    for mask, own in zip(masks, measure_all(MaskStack.pack(masks, (30, 40))), strict=True):
        (region,) = measure.regionprops(mask.astype(int))
        expected = region.area, measure.perimeter_crofton(mask), *region.centroid[::-1]
        assert own[[0, 1, 4, 5]] == pytest.approx(expected)
        assert own[2] == pytest.approx(region.axis_major_length, rel=1e-3)
