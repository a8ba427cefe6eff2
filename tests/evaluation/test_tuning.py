import numpy as np
import pytest

import shapewidgets as sw
from shapewidgets.appearance.evidence import Evidence
from shapewidgets.core.steps import with_bar
from shapewidgets.pipeline.cases import Case, held_out_cases
from shapewidgets.pipeline.model import suspects
from shapewidgets.pipeline.tuning import is_improvement, iter_tune, search

DEFAULTS = {"image_weight": 1, "smooth_weight": 1, "prior_weight": 1}


def test_chance_rarely_passes_for_an_improvement():
    rng = np.random.default_rng(0)
    trials = rng.normal(0.2, 0.05, (500, 5, 10))
    moved = [any(is_improvement(first, other, 4) for other in rest) for first, *rest in trials]
    assert np.mean(moved) < 0.12
    assert is_improvement(trials[0, 0], trials[0, 0] - rng.normal(0.03, 0.01, 10), 4)


def test_a_misleading_prior_loses_weight():
    rows, columns = np.mgrid[-32:32, -32:32]
    radii, angles = np.hypot(rows, columns), np.arctan2(rows, columns)
    prior = sw.ElasticPrior.fit([radii < 20, radii < 21, radii < 22])
    cases = []
    for turn in range(5):
        flower = radii < 18 + 9 * np.cos(6 * angles + turn)
        field = np.float32(flower) - np.float32(0.5)
        cases.append(Case(Evidence(field, field, np.zeros_like(flower)), prior, flower))
    *_, tuning = search(cases, prior, sampling=False)
    assert min(tuning.settings.values()) < 1 and "cut the error" in tuning.summary


def test_no_case_is_solved_by_a_prior_that_has_seen_it(radar, model):
    cases = with_bar(held_out_cases(radar[:6], model.prior, None))
    assert [case.fold for case in cases] == [0, 0, 1, 1, 2, 2]
    for case in cases:
        distances = [sw.region_distance(seen, case.truth) for seen in case.prior.examples]
        assert len(distances) == 4 and min(distances) > 0.1


def test_tuning_goes_in_steps_and_needs_no_training_images(radar, model):
    steps = list(iter_tune(model.prior, None, model.appearance, radar.images[7]))
    progress = [step.progress for step in steps]
    assert progress == sorted(progress) and progress[-1] == 1 and len(steps) > 10
    assert "6 simulated examples" in steps[-1].summary
    assert sw.segment(radar.images[7], model.prior, model.appearance, **steps[-1].settings).found


def test_the_kernel_size_is_tuned_for_sampling():
    planes = sw.datasets.aircraft(4)
    prior = sw.KernelPrior.fit(planes.masks[:3])
    settings = sw.tune(prior, planes[:3], sampling=True).settings
    assert 0.5 < settings["kernel_size"] / prior.kernel_size < 2
    assert sw.sample(planes.images[3], prior, 20, **settings).found


def test_too_few_examples_keep_the_defaults(radar, model):
    assert sw.tune(model.prior, radar[:2]).settings == DEFAULTS
    with pytest.raises(ValueError, match="tuning needs examples"):
        sw.tune(model.prior)


def test_a_model_knows_its_error_and_its_odd_examples(radar, model):
    assert model.errors.shape == (6, 6) and 0 < model.distances.mean() < 0.35
    comb = np.zeros((128, 128), bool)
    comb[20:30, 20:110] = comb[20:100, 20:110][:, np.arange(90) % 20 < 8] = True
    odd = sw.Dataset(radar.images[:7], [*radar.masks[:6], comb])
    assert suspects(sw.Model(sw.ElasticPrior.fit(odd.masks)), odd)[0] == "image 6"
