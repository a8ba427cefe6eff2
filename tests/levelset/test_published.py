import numpy as np
import pytest
from scipy import ndimage

import shapewidgets as sw
from shapewidgets.core import threads
from shapewidgets.datasets import degrade
from shapewidgets.solvers.published import sampler as published


@pytest.fixture(scope="module")
def planes():
    data = sw.datasets.aircraft(14, rng=7)
    return sw.KernelPrior.fit(data.masks[:10]), data[10:]


@pytest.fixture(scope="module")
def numerals():
    data = sw.datasets.digits(60, rng=7)
    return sw.KernelPrior.fit(data.masks[:50], data.labels[:50]), data[50:]


def run(image, prior, n=60, **options):
    return sw.sample(image, prior, n, method="published", **options)


def score(samples, truth):
    return sw.overlap_scores(samples.mask, truth).f


@pytest.mark.parametrize("options", [{}, {"gamma": 3}, {"accept_on": "full"}])
def test_chains_complete_the_missing_wing(planes, options):
    prior, test = planes
    runs = [(run(image, prior, **options), truth) for image, truth in test]
    starts = np.mean([sw.overlap_scores(samples.frames[0], truth).f for samples, truth in runs])
    assert np.mean([score(*pair) for pair in runs]) > starts + 0.04


def test_one_seed_gives_one_answer_on_any_number_of_threads(numerals, monkeypatch):
    prior, test = numerals
    first = run(test.images[0], prior, 150, rng=3)
    monkeypatch.setattr(threads, "worker_count", lambda: 1)
    again, other = (run(test.images[0], prior, 150, rng=seed) for seed in (3, 4))
    assert np.array_equal(first.masks, again.masks)
    assert np.array_equal(first.energies, again.energies)
    assert not np.array_equal(first.masks, other.masks)


def test_previews_are_the_leading_samples(planes):
    prior, test = planes
    first, *_, last = sw.iter_sample(test.images[0], prior, 300, method="published")
    assert len(first) < len(last) == 300
    assert np.array_equal(first.masks, last.masks[: len(first)])


def test_classes_are_drawn_by_their_terms_and_all_have_samples(numerals):
    prior, test = numerals
    samples = run(degrade(test.masks[0]), prior, 1000)
    assert samples.label == 0
    counts = np.array(list(samples.class_counts.values()))
    assert np.abs(counts / 1000 - samples.probabilities).max() < 0.05
    assert all(len(samples.best(label, 3)) == 3 for label in range(10))
    assert samples.traces.shape == (10, published.STEPS + 1)
    assert samples.traces[:, -1].mean() < samples.traces[:, 0].mean()


def test_the_class_draw_is_equation_5_at_the_start(numerals):
    prior, test = numerals
    samples = run(test.images[3], prior)
    terms = np.exp(-samples.traces[:, 0])
    assert np.allclose(samples.probabilities, terms / terms.sum())


def test_a_wider_kernel_spreads_the_classes(numerals):
    prior, test = numerals
    narrow, wide = (run(test.images[2], prior, kernel_size=size) for size in (0.3, 3))
    assert narrow.probabilities.max() > 2 * wide.probabilities.max()
    given = run(test.images[2], prior.with_kernel_size(0.3))
    assert np.array_equal(given.masks, narrow.masks)


def test_local_priors_beat_a_global_one_on_walkers():
    data = sw.datasets.walkers(16, rng=7)
    whole = sw.KernelPrior.fit(data.masks[:12])
    local = whole.with_patches((4, 2))
    gains = [score(run(i, local), t) - score(run(i, whole), t) for i, t in data[12:]]
    assert np.mean(gains) > 0


def test_without_a_prior_force_samples_keep_to_the_image(planes):
    prior, test = planes
    samples = run(test.images[0], prior, prior_weight=0)
    assert sw.overlap_scores(samples.mask, samples.frames[0]).f > 0.98


@pytest.mark.parametrize("size", [1e-9, None, 1e9])
@pytest.mark.parametrize("weights", [(0, 0), (0, 1), (1e6, 1), (1, 1e6)])
def test_extreme_settings_stay_finite(planes, weights, size):
    prior, test = planes
    samples = run(
        test.images[0], prior, 4, accept_on="full", kernel_size=size,
        image_weight=weights[0], prior_weight=weights[1],
    )  # fmt: skip
    assert np.isfinite(samples.traces).all() and samples.mask.any()


def test_an_image_that_says_nothing_leaves_the_classes_even(numerals):
    samples = run(np.zeros((64, 64)), numerals[0])
    assert not samples.found and not samples.mask.any()
    assert np.allclose(samples.probabilities, 0.1)


def test_a_large_dark_object_off_centre_is_sampled_in_the_image_s_pixels():
    large = ndimage.zoom(sw.datasets.aircraft(7, rng=7).masks * 1.0, (1, 4, 4), order=1) > 0.5
    truth = np.pad(large[6], ((150, 3), (11, 90)))
    samples = run(-degrade(truth), sw.KernelPrior.fit(large[:6]), 10)
    assert samples.masks.shape == (10, *truth.shape)
    assert score(samples, truth) > 0.9


def test_the_paper_s_aircraft(real_data):
    data = np.load(real_data / "aircraft.npz")
    scores = []
    for i, (image, truth) in enumerate(zip(data["images"], data["masks"], strict=True)):
        samples = run(image, sw.KernelPrior.fit(np.delete(data["masks"], i, axis=0)), 500)
        precision, recall = samples.precision_recall(truth)
        scores.append(
            (score(samples, truth), (2 * precision * recall / (precision + recall)).max())
        )
    assert (np.mean(scores, axis=0) >= (0.89, 0.92)).all()
