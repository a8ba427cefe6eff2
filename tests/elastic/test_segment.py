import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.data import horse

import shapewidgets as sw
from shapewidgets.appearance.gathering import gather_evidence
from shapewidgets.geometry.masks import largest_component, rasterize
from shapewidgets.geometry.outlines import is_simple, signed_area

SIZE = (80, 110)
FRAME = np.array([[2, 2], [77, 2], [77, 107], [2, 107]])


def picture(mask, contrast=60, noise=25, seed=0):
    return 100 + contrast * mask + noise * np.random.default_rng(seed).normal(size=mask.shape)


@pytest.fixture(scope="module")
def place(blob):
    return lambda seed, at=(40, 50), scale=18: rasterize([blob(seed) * scale + at], SIZE)


@pytest.fixture(scope="module")
def prior(place):
    return sw.ElasticPrior.fit([place(seed) for seed in range(8)])


@pytest.fixture(scope="module")
def appearance(place):
    masks = [place(seed) for seed in range(6)]
    return sw.Appearance.fit([picture(m, seed=k) for k, m in enumerate(masks)], masks)


@pytest.fixture(scope="module")
def truth(place):
    return place(20, (38, 66))


@pytest.fixture(params=["none", "similarity", "affine"])
def any_prior(request, prior):
    return None if request.param == "none" else prior.with_invariance(request.param)


@pytest.mark.parametrize("contrast", [60, -60])
def test_bright_and_dark_objects_are_found_with_defaults(truth, any_prior, contrast):
    image = picture(truth, contrast)
    before = image.copy()
    result = sw.segment(image, any_prior)
    assert sw.region_distance(result.mask, truth) < 0.07
    assert result.stop_reason == "converged"
    assert result.energies.shape == (len(result.history), 3)
    np.testing.assert_array_equal(image, before)


@pytest.mark.parametrize(
    "init",
    [
        (38, 66),
        FRAME,
        np.vstack([FRAME, FRAME[:1]])[::-1],
        FRAME // 12 + [34, 62],
        np.ones(SIZE, bool),
        FRAME // 2 + 10,
    ],
    ids=["point", "outside", "closed and reversed", "inside", "whole image", "astride"],
)
def test_any_start_reaches_the_object_in_full_detail(truth, any_prior, appearance, init):
    result = sw.segment(picture(truth), any_prior, appearance, init)
    assert sw.region_distance(result.mask, truth) < 0.07
    assert len(result.contours[0]) == 100
    assert result.energies[-1].sum() <= result.energies[0].sum()


def test_a_click_chooses_between_two_objects(place, any_prior):
    left, right = place(21, (40, 25), 15), place(22, (40, 80), 17)
    for wanted, point in ((left, (40, 25)), (right, (40, 80))):
        found = sw.segment(picture(left | right), any_prior, init=point).mask
        assert sw.region_distance(found, wanted) < 0.1


def test_a_click_chooses_between_a_shadow_and_a_highlight(place, any_prior):
    left, right = place(21, (40, 25), 15), place(22, (40, 80), 17)
    for wanted, point in ((left, (40, 25)), (right, (40, 80))):
        found = sw.segment(picture(1.5 * right - left), any_prior, init=point).mask
        assert sw.region_distance(found, wanted) < 0.1


def test_the_prior_prefers_its_own_shape_to_a_larger_stranger(place, prior, appearance):
    wanted, stranger = place(21, (40, 25), 16), np.zeros(SIZE, bool)
    stranger[8:72, 72:95] = True
    found = sw.segment(picture(wanted | stranger), prior, appearance).mask
    assert sw.region_distance(found, wanted) < 0.1


@pytest.mark.parametrize("known", [False, True])
def test_the_prior_bridges_a_band(truth, prior, appearance, known):
    band = np.zeros(SIZE, bool)
    band[33:43] = True
    image, hidden = picture(truth & ~band), band if known else None
    assert (
        sw.region_distance(sw.segment(image, prior, appearance, hidden=hidden).mask, truth) < 0.14
    )
    if not known:
        assert sw.region_distance(sw.segment(image, None, appearance).mask, truth) > 0.3


def test_hidden_values_and_nan_say_nothing(truth, prior, appearance):
    hidden = np.zeros(SIZE, bool)
    hidden[20:40, 60:90] = True
    image = picture(truth)
    marked = sw.segment(np.where(hidden, 1e4, image), prior, appearance, hidden=hidden)
    missing = sw.segment(np.where(hidden, np.nan, image), prior, appearance)
    np.testing.assert_array_equal(marked.contours[0], missing.contours[0])


def test_no_prior_weight_is_no_prior(truth, prior, appearance):
    image = picture(truth)
    weightless = sw.segment(image, prior, appearance, prior_weight=0)
    np.testing.assert_array_equal(weightless.mask, sw.segment(image, None, appearance).mask)


def test_the_prior_alone_leads_to_its_mean(truth, any_prior):
    start = FRAME // 3 + [25, 35]
    result = sw.segment(picture(truth), any_prior, init=start, image_weight=0, smooth_weight=0)
    if any_prior is None:
        assert sw.region_distance(result.contours[0], start) < 0.01
    else:
        assert any_prior.energy(result.contours[0]) < any_prior.energy(start) / 5


def test_smoothing_alone_loses_area_at_a_constant_rate_and_collapses(truth):
    # Curve shortening takes the same area in each unit of time, whatever the shape.
    result = sw.segment(picture(truth), init=FRAME // 2 + 10, image_weight=0)
    areas = np.array([signed_area(step.contours[0]) for step in result.history[:-1]])
    losses = -np.diff(areas)[10 : len(areas) // 2]
    assert losses.std() < 0.1 * losses.mean()
    assert (result.stop_reason, result.found, result.mask.any()) == ("collapsed", False, False)


WEIGHTS = st.sampled_from([0, 1e-9, 0.1, 1, 10, 1e6])


@settings(max_examples=30)
@given(
    WEIGHTS, WEIGHTS, WEIGHTS, st.sampled_from([None, FRAME * 2 - 30, (0, 0)]), st.integers(0, 9)
)
def test_contours_stay_simple_and_inside_at_every_weight(place, prior, a, b, c, init, seed):
    image = picture(place(seed, (8 * seed, 100)), noise=10 * seed, seed=seed)
    result = sw.segment(image, prior, None, init, None, a, b, c, max_steps=40)
    assert np.isfinite(result.energies).all()
    totals = result.energies[: None if result.found else -1].sum(axis=1)
    assert (np.diff(totals) <= 1e-12 * np.abs(totals[1:])).all()
    for contour in (contour for step in result.history for contour in step.contours):
        assert is_simple(contour)
        assert ((contour >= 0) & (contour <= np.subtract(SIZE, 1))).all()


@pytest.mark.parametrize(
    "box",
    [np.s_[55:, 80:], np.s_[30:33, 10:100], np.s_[40:45, 50:55]],
    ids=["corner", "thin", "tiny"],
)
def test_awkward_objects(box):
    mask = np.zeros(SIZE, bool)
    mask[box] = True
    assert sw.region_distance(sw.segment(picture(mask, noise=8)).mask, mask) < 0.17


def test_an_image_with_no_object_says_so(any_prior, appearance):
    for image in (picture(np.zeros(SIZE)), np.full(SIZE, 7)):
        for model in (None, appearance):
            result = sw.segment(image, any_prior, model)
            assert (result.found, result.stop_reason, result.confidence) == (False, "collapsed", 0)


def test_bit_depth_does_not_matter(truth, prior, appearance):
    image = picture(truth).clip(0, 255).astype(np.uint8)
    masks = [
        sw.segment(v, prior, appearance).mask for v in (image, image * np.uint16(257), image / 255)
    ]
    assert max(sw.region_distance(masks[0], other) for other in masks[1:]) < 0.003


def test_earlier_calls_leave_no_trace(truth, prior, appearance):
    image = picture(truth)
    evidence = gather_evidence(image, appearance)
    sw.segment(evidence, prior, init=FRAME, max_steps=2)
    sw.segment(evidence, prior, prior_weight=3)
    expected = sw.segment(image, prior, appearance).contours[0]
    np.testing.assert_array_equal(sw.segment(evidence, prior).contours[0], expected)


def test_rounding_in_the_examples_does_not_change_the_result():
    data, rng = sw.datasets.radar(4, rng=2), np.random.default_rng(0)
    examples, found = sw.ElasticPrior.fit(data.masks[:2]).examples, []
    for _ in range(4):
        nudged = [points * (1 + 3e-16 * rng.normal(size=points.shape)) for points in examples]
        found.append(sw.segment(data.images[3], sw.ElasticPrior.fit(nudged)).history[0].contours)
    assert np.ptp(found, axis=0).max() < 1e-6


def test_the_step_limit_is_reported(truth):
    result = sw.segment(picture(truth), init=FRAME, max_steps=3)
    assert (result.stop_reason, len(result.history)) == ("step limit", 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.zeros((9, 20, 20))}, "one slice at a time"),
        ({"smooth_weight": -1}, "smooth_weight is -1"),
        ({"prior_weight": np.nan}, "prior_weight is nan"),
        ({"hidden": np.zeros((5, 5), bool)}, "hidden is 5 × 5"),
        ({"init": (200, 3)}, "outside"),
        ({"init": np.zeros(SIZE, bool)}, "covers no pixel"),
        ({"prior": "affine"}, "prior is a str"),
    ],
)
def test_bad_input_is_named(truth, arguments, message):
    with pytest.raises(ValueError, match=message):
        sw.segment(**{"image": picture(truth), **arguments})


def test_real_radar_shadows(real_data):
    with np.load(real_data / "mstar_btr70.npz") as file:
        images, masks = file["images"][::4], file["masks"][::4]
    appearance, prior = sw.Appearance.fit(images[:10], masks[:10]), sw.ElasticPrior.fit(masks[:10])
    found = [sw.segment(image, prior, appearance).mask for image in images[10:]]
    assert np.mean(list(map(sw.region_distance, found, masks[10:]))) < 0.24


@pytest.mark.parametrize(("gain", "offset"), [(1, 2**40), (1e-60, 0), (1e60, 0)])
def test_contrast_that_float32_cannot_hold_is_kept(truth, gain, offset):
    image = picture(truth).round().astype(int) * gain + offset
    assert sw.region_distance(sw.segment(image).mask, truth) < 0.1


def test_examples_need_not_be_in_pixels(blob, truth):
    prior = sw.ElasticPrior.fit(blob(seed) / 5 + 0.5 for seed in range(5))
    assert sw.region_distance(sw.segment(picture(truth), prior).mask, truth) < 0.1


def test_a_start_and_a_prior_find_nothing_in_a_blank_image(any_prior, truth):
    assert not sw.segment(np.zeros(SIZE), any_prior, init=truth).found


def test_the_best_speck_of_a_large_empty_image_is_no_object(any_prior, place):
    masks = [place(seed) for seed in range(6)]
    images = [picture(mask, 40, seed=k) for k, mask in enumerate(masks)]
    appearance = sw.Appearance.fit(images, masks, "intensity")
    assert not sw.segment(picture(np.zeros((700, 700))), any_prior, appearance).found


def test_a_shape_with_thin_limbs_is_completed_across_an_occluder():
    whole = largest_component(np.pad(~horse()[::5, ::5], 20))
    seen = whole.copy()
    seen[47:60] = False
    result = sw.segment(picture(seen), sw.ElasticPrior.fit([whole]))
    assert sw.region_distance(result.mask, whole) < 0.15


def test_with_no_prior_holes_and_pieces_are_kept_and_specks_are_not(place):
    ring = place(21, (40, 28), 20) & ~place(21, (40, 28), 9)
    truth, speck = ring | place(22, (40, 82), 15), place(23, (8, 60), 3)
    result = sw.segment(picture(truth | speck, noise=15))
    assert len(result.contours) == 3
    assert sw.region_distance(result.mask, truth) < 0.07
    clicked = sw.segment(picture(truth, noise=15), init=np.argwhere(ring)[ring.sum() // 2])
    assert sw.region_distance(clicked.mask, ring) < 0.07


def test_without_placement_only_the_papers_three_energies_act(truth, prior, appearance):
    seen = truth.copy()
    seen[33:43] = False
    both, three = (sw.segment(picture(seen), prior, appearance, placement_weight=w) for w in (1, 0))
    assert both.energy_terms[:, 3].all() and not three.energy_terms[:, 3].any()
    assert three.energy_terms[:, :3].all()
    np.testing.assert_allclose(both.energies.sum(axis=1), both.energy_terms.sum(axis=1))
    assert sw.region_distance(both.mask, truth) < sw.region_distance(three.mask, truth) / 2


@pytest.mark.parametrize("factor", [0.1, 2, 10])
def test_outlines_in_other_units_cost_little(truth, prior, appearance, factor):
    other = sw.ElasticPrior.fit([points * factor for points in prior.examples])
    for model in (None, appearance):
        errors = [
            sw.region_distance(sw.segment(picture(truth), each, model).mask, truth)
            for each in (other, None)
        ]
        assert errors[0] < errors[1] + 0.02


def test_a_click_on_a_rock_stays_on_the_rock():
    sonar = sw.datasets.sonar(20)
    appearance = sw.Appearance.fit(sonar.images[:10], sonar.masks[:10], "intensity")
    prior = sw.ElasticPrior.fit(sonar.masks[:10])
    rock = sw.segment(sonar.images[19], prior, appearance, init=(26, 97)).mask
    assert rock[26, 97] and not (rock & sonar.masks[19]).any()


def test_starts_with_one_outline_and_different_masks_are_told_apart(place, prior, appearance):
    small, large = place(21, (40, 25), 12), place(22, (40, 80), 20)
    start = place(21, (40, 25), 14)
    wider = start | place(22, (40, 80), 4)
    evidence = gather_evidence(picture(small | large), appearance)
    sw.segment(evidence, prior, init=start)
    fresh = sw.segment(picture(small | large), prior, appearance, init=wider)
    np.testing.assert_array_equal(sw.segment(evidence, prior, init=wider).energies, fresh.energies)
