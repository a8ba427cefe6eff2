import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import shapewidgets as sw
from shapewidgets.appearance.gathering import gather_evidence
from shapewidgets.core import threads
from shapewidgets.datasets import degrade
from shapewidgets.geometry.poses import SCALE
from shapewidgets.solvers.posterior.model import build_posterior

WING = np.zeros((64, 64), bool)
WING[18:46, :26] = True


def f_of(samples, truth):
    return sw.overlap_scores(samples.mask, truth).f


@pytest.mark.parametrize("occluder", [None, 20, 240])
def test_an_unknown_occluder_is_found_and_the_shape_completed(planes, plane_prior, occluder):
    truth = planes.masks[11]
    samples = sw.sample(degrade(truth, occlusion=WING, occluder=occluder), plane_prior, 200)
    marginal, occlusion = samples.marginal(), samples.occlusion()
    assert f_of(samples, truth) > 0.92
    assert samples.mask[truth & WING].mean() > 0.6
    assert occlusion[truth & WING].mean() > 0.6
    assert occlusion[truth & ~WING].mean() < 0.05
    unsure = (marginal > 0.1) & (marginal < 0.9)
    assert unsure[WING].sum() > 1.5 * unsure[WING[:, ::-1]].sum()


def test_a_dark_object_anywhere_in_a_wide_image(planes, plane_prior):
    truth = np.pad(ndimage.rotate(planes.masks[11] * 1.0, 10, order=1) > 0.5, ((5, 90), (300, 9)))
    samples = sw.sample(-degrade(truth), plane_prior, 50)
    assert f_of(samples, truth) > 0.95
    assert samples.occlusion().max() < 0.2


def test_an_object_cut_by_the_border(planes, plane_prior):
    truth = planes.masks[11][:42, 20:]
    assert f_of(sw.sample(degrade(truth), plane_prior, 50), truth) > 0.93


def test_one_of_several_objects_is_taken_whole(planes, plane_prior):
    samples = sw.sample(degrade(np.hstack(planes.masks[10:])), plane_prior, 50)
    halves = zip(np.hsplit(samples.mask, 2), planes.masks[10:], strict=True)
    assert max(sw.overlap_scores(*pair).f for pair in halves) > 0.95


@pytest.mark.parametrize("zoom", [0.3, 5])
def test_tiny_and_large_objects(planes, zoom):
    masks = [ndimage.zoom(mask * 1.0, zoom, order=1) > 0.5 for mask in planes.masks]
    samples = sw.sample(degrade(masks[11], 15), sw.KernelPrior.fit(masks[:8]), 50)
    assert f_of(samples, masks[11]) > 0.9


def test_free_rotation(planes):
    truth = ndimage.rotate(planes.masks[11] * 1.0, 130, order=1) > 0.5
    prior = sw.KernelPrior.fit(planes.masks[:6], free_rotation=True)
    assert f_of(sw.sample(degrade(truth), prior, 50), truth) > 0.95


def test_local_priors_mix_parts_of_different_examples():
    def figure(arm, leg):
        mask = np.zeros((64, 70), bool)
        mask[8:56, 10:34] = True
        mask[12:17, 34 : 34 + arm] = mask[47:52, 34 : 34 + leg] = True
        return mask

    whole, truth = sw.KernelPrior.fit([figure(20, 0), figure(0, 20)] * 2), figure(20, 20)
    results = [sw.sample(degrade(truth), p, 50) for p in (whole, whole.with_patches((2, 1)))]
    limbs = [result.mask[truth & ~figure(0, 0)].mean() for result in results]
    assert limbs[0] < 0.85 < limbs[1]


def test_hiding_a_part_spreads_the_class_probabilities(three_digits, three_digit_prior):
    truth, hidden = three_digits.masks[20], np.zeros((64, 64), bool)
    assert three_digits.labels[20] == 7
    hidden[:34] = True
    whole = sw.sample(degrade(truth), three_digit_prior, 100)
    stem = sw.sample(np.where(hidden, np.nan, degrade(truth)), three_digit_prior, 100)
    assert whole.class_probabilities[7] > 0.95
    assert stem.class_probabilities[1] > 0.05
    assert whole.class_counts[0] == 0
    assert len(whole.best(0, 5)) == 5
    assert whole.bounds(0)[0.1]


def test_starting_poses_do_not_swell_into_noisy_background(planes, plane_prior):
    image = degrade(planes.masks[10], noise=40, foreground=140)
    (target,) = build_posterior(gather_evidence(image, prior=plane_prior), plane_prior).targets
    assert np.abs(target.proposal.poses[:, SCALE]).max() < 0.3


def test_a_learnt_appearance(three_digits, three_digit_prior):
    appearance = sw.Appearance.fit(three_digits.images[:12], three_digits.masks[:12], "intensity")
    image, truth = three_digits[21]
    samples = sw.sample(image, three_digit_prior, 50, appearance=appearance)
    assert samples.label == 0
    assert f_of(samples, truth) > 0.8
    assert not sw.sample(degrade(truth * 0), three_digit_prior, 50, appearance=appearance).found


def test_no_object_is_reported_as_such(plane_prior):
    samples = sw.sample(degrade(np.zeros((64, 64))), plane_prior, 50)
    assert not samples.found
    assert not samples.mask.any()
    assert samples.confidence == 0
    assert "no object" in repr(samples)


def test_a_shape_like_no_example_is_reported_as_such(three_digits, three_digit_prior):
    rows, columns = np.indices((64, 64))
    fence = (rows % 14 < 4) | (columns % 14 < 4)
    fence = np.pad(fence[:46, :46], 9)
    odd = sw.sample(degrade(fence, 12), three_digit_prior, 60)
    usual = sw.sample(degrade(three_digits.masks[21], 12), three_digit_prior, 60)
    assert usual.fits and odd.found and not odd.fits
    assert odd.probabilities.max() < 0.4
    assert odd.confidence < 0.2 < 0.8 < usual.confidence
    assert "no example fits" in repr(odd)
    # A losing class shows its own shapes: no 1 is moulded into the ring of the 0.
    holes = [(ndimage.binary_fill_holes(m) & ~m).sum() for m in (usual.mask, *usual.best(1))]
    assert holes[0] > 50 > 10 > max(holes[1:])


@pytest.mark.parametrize("weight", [0, 0.003])
def test_classes_level_out_at_a_low_image_weight(three_digits, three_digit_prior, weight):
    samples = sw.sample(three_digits.images[21], three_digit_prior, 60, image_weight=weight)
    assert samples.found and samples.fits
    assert samples.probabilities == pytest.approx([1 / 3] * 3, abs=0.1)
    assert np.median(samples.areas()) > 100


def test_examples_in_other_units(planes):
    small = [ndimage.zoom(mask * 1.0, 0.5, order=1) > 0.5 for mask in planes.masks[:10]]
    truth = np.pad(planes.masks[11], 20)
    assert f_of(sw.sample(degrade(truth), sw.KernelPrior.fit(small), 50), truth) > 0.93


def test_one_seed_gives_one_answer_on_any_threads(three_digits, three_digit_prior, monkeypatch):
    image = three_digits.images[22]
    image.flags.writeable = False
    monkeypatch.setattr(threads, "worker_count", lambda: 3)
    stages = list(sw.iter_sample(image, three_digit_prior, 60, rng=7))
    monkeypatch.setattr(threads, "worker_count", lambda: 1)
    alone, other = (sw.sample(image, three_digit_prior, 60, rng=seed) for seed in (7, 8))
    assert np.array_equal(alone.masks, stages[-1].masks)
    assert np.array_equal(alone.energies, stages[-1].energies)
    assert not np.array_equal(alone.masks, other.masks)
    counts = [len(stage) for stage in stages]
    assert counts == sorted(counts)
    assert counts[0] < counts[-1] == 60


def test_diagnostics_and_the_record_of_the_run(planes, plane_prior):
    samples = sw.sample(planes.images[11], plane_prior, 1200)
    report, (trace,) = samples.diagnostics, samples.energy_by_class.values()
    assert 0.1 < report.acceptance < 0.8
    assert 20 < report.effective_size <= 1200
    assert report.disagreement == 0
    assert 0 < report.outline_disagreement < 0.1
    assert trace[-1] < trace[0]
    assert len(samples.frames) > 40


@settings(max_examples=12)
@given(
    size=st.tuples(st.integers(4, 30), st.integers(4, 30)),
    weights=st.tuples(*2 * [st.sampled_from([0, 1e-6, 1, 40, 1e300])]),
    kernel_size=st.sampled_from([None, 1e-9, 0.3, 1e9]),
    patches=st.sampled_from([None, (3, 3)]),
    count=st.integers(1, 5),
    seed=st.integers(0, 99),
)
def test_any_settings_give_a_valid_result(size, weights, kernel_size, patches, count, seed):
    rng = np.random.default_rng(seed)
    masks = rng.random((3, 7, 7)) < rng.random()
    masks[:, 0, 0], masks[:, 3, 3] = False, True
    prior = sw.KernelPrior.fit(masks, None, kernel_size, patches, free_rotation=seed % 2)
    image = rng.normal(size=size) + 9 * (rng.random(size) < 0.1)
    samples = sw.sample(image, prior, count, image_weight=weights[0], prior_weight=weights[1])
    assert samples.masks.shape == (count, *size)
    assert samples.probabilities.sum() == pytest.approx(1)
    assert np.isfinite(samples.energies).all()
    assert 0 <= samples.marginal().min() <= samples.marginal().max() <= 1


@pytest.mark.parametrize(
    "change",
    [
        {"prior": "kernel"},
        {"n_samples": 0},
        {"n_samples": 10**9},
        {"method": "gibbs"},
        {"image_weight": -1},
        {"prior_weight": np.nan},
        {"kernel_size": -2},
        {"gamma": 0},
        {"hidden": np.ones((5, 5), bool)},
    ],
    ids=str,
)
def test_bad_input_is_named_before_any_step(planes, plane_prior, change):
    with pytest.raises(ValueError, match=next(iter(change))):
        sw.iter_sample(**{"image": planes.images[0], "prior": plane_prior, **change})


def test_a_ring_cut_in_two_is_still_a_ring(three_digits, three_digit_prior):
    zero = three_digits.masks[21]
    band = np.broadcast_to(np.abs(np.arange(64) - 32)[:, None] < 7, zero.shape)
    samples = sw.sample(degrade(zero, occlusion=band), three_digit_prior, 100)
    assert samples.label == 0
    assert f_of(samples, zero) > 0.8
