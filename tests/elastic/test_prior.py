import dataclasses

import numpy as np
import pytest

from shapewidgets import ElasticPrior, elastic_distance
from shapewidgets.geometry.outlines import is_simple
from shapewidgets.priors.elastic import space

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


@pytest.fixture(scope="module")
def shapes(blob):
    return [blob(seed) for seed in range(8)]


@pytest.fixture(scope="module", params=["similarity", "affine"])
def prior(request, shapes):
    return ElasticPrior.fit(shapes, request.param)


def test_the_mean_is_more_central_than_any_example(prior, shapes):
    def spread(centre):
        return sum(elastic_distance(centre, shape, prior.invariance) ** 2 for shape in shapes)

    assert spread(prior.mean) < min(spread(shape) for shape in shapes[:4])


def test_the_order_of_examples_does_not_matter(prior, shapes):
    other = ElasticPrior.fit(shapes[::-1], prior.invariance)
    np.testing.assert_allclose(other.mean, prior.mean, atol=1e-9)
    np.testing.assert_allclose(other.sample(2), prior.sample(2), atol=1e-7)


def test_modes_are_orthonormal_tangents_wider_than_delta(prior):
    normals = space.normal_basis(prior.mean_srvf, prior.affine)
    np.testing.assert_allclose(space.inner(prior.modes, normals), 0, atol=1e-9)
    np.testing.assert_allclose(
        space.inner(prior.modes, prior.modes), np.eye(len(prior.modes)), atol=1e-9
    )
    assert prior.mode_sd.min() > prior.residual_sd
    np.testing.assert_allclose(
        prior.precision(prior.modes[0]), prior.modes[0] / prior.mode_sd[0] ** 2, atol=1e-7
    )


def test_energy_ranks_the_mean_a_new_example_and_a_stranger(prior, blob):
    assert prior.energy(prior.mean) < prior.energy(blob(50)) < 300 < prior.energy(SQUARE)
    assert prior.energy(blob(50)[::-1] * 7 + 3) == pytest.approx(prior.energy(blob(50)), rel=1e-3)


def test_moving_against_the_gradient_lowers_the_energy(prior):
    outline, field = prior.gradient(SQUARE)
    step = 0.015 * field / np.abs(field).max()
    assert prior.energy(outline - step) < prior.energy(outline) < prior.energy(outline + step)


def test_random_shapes_are_simple_seeded_and_like_the_examples(prior):
    drawn = prior.sample(6, rng=1)
    np.testing.assert_array_equal(drawn, prior.sample(6, rng=1))
    assert all(is_simple(shape) for shape in drawn)
    assert all(
        0.02 < elastic_distance(shape, prior.mean, prior.invariance) < 0.3 for shape in drawn
    )
    np.testing.assert_allclose(prior.shape_at([0]), prior.mean, atol=1e-9)


def test_affine_copies_leave_an_affine_prior_nothing_to_learn(blob):
    copies = [blob(0) @ [[1 + k / 3, k / 5], [0, 1]] for k in range(5)]
    prior = ElasticPrior.fit(copies)
    assert elastic_distance(prior.mean, blob(0), "affine") < 0.04
    assert len(prior.modes) == 0
    assert prior.with_invariance("similarity").mode_sd[0] > 0.1


def test_an_odd_example_is_flagged(shapes):
    scores = ElasticPrior.fit([*shapes, SQUARE]).outlier_scores
    assert scores[-1] > 2 > scores[:-1].max()


@pytest.mark.parametrize("count", [1, 2])
def test_very_few_examples_work(shapes, count):
    prior = ElasticPrior.fit(shapes[:count])
    assert elastic_distance(prior.sample(1)[0], shapes[0], "affine") < 0.3


def test_bad_examples_are_named(shapes, prior):
    with pytest.raises(ValueError, match="shape 1 is full"):
        ElasticPrior.fit([shapes[0], np.ones((5, 5))])
    with pytest.raises(ValueError, match="number of shapes is 0"):
        ElasticPrior.fit([])
    with pytest.raises(ValueError, match="not a list"):
        ElasticPrior.fit(np.eye(9))
    with pytest.raises(ValueError, match="do not fit together"):
        dataclasses.replace(prior, mean_srvf=prior.mean_srvf[:50])


def test_scaling_and_refitting_keep_the_kind_of_prior(blob):
    prior = ElasticPrior.fit([10 * blob(seed) for seed in range(4)], "similarity")
    assert prior.scaled(3).area == pytest.approx(9 * prior.area)
    np.testing.assert_allclose(prior.scaled(3).outlier_scores, prior.outlier_scores, atol=1e-6)
    again = prior.refit([blob(5), blob(6)], ["a", "b"])
    assert (again.name, again.labels, again.classes) == ("similarity", (0, 0), (0,))
