"""The generic SMC, on a Gaussian whose posterior and evidence are known."""

import numpy as np
import pytest
from scipy import stats

from shapewidgets.solvers.smc import Chains, anneal, resample

DATA, NOISE = np.array([2.0, -1.0, 0.5]), 0.2


def log_likelihood(particles):
    return stats.norm.logpdf(DATA, particles, NOISE).sum(axis=-1)


def random_walk(population, ancestors, steps, rng):
    def log_density(x):
        return population.exponent * log_likelihood(x) - (x**2).sum(axis=1) / 2

    variances = np.cov(population.particles.T, aweights=population.weights).diagonal()
    path = [population.particles[ancestors]]
    for _ in range(steps):
        trial = rng.normal(path[-1], np.sqrt(variances))
        taken = np.log(rng.random(len(trial))) < log_density(trial) - log_density(path[-1])
        path.append(np.where(taken[:, None], trial, path[-1]))
    states = np.stack(path[1:], axis=1)
    return Chains(states, log_likelihood(states), taken.mean())


def run(**options):
    rng = np.random.default_rng(0)
    return anneal(
        lambda n, rng: rng.normal(size=(n, 3)), log_likelihood, random_walk, 200, 40, rng, **options
    )


def test_posterior_and_evidence_are_those_of_the_gaussian():
    result, variance = run(), 1 + NOISE**2
    assert result.particles.mean(axis=0) == pytest.approx(DATA / variance, abs=0.03)
    assert result.particles.std(axis=0) == pytest.approx(NOISE / np.sqrt(variance), rel=0.08)
    exact = stats.norm.logpdf(DATA, 0, np.sqrt(variance)).sum()
    assert result.log_evidence == pytest.approx(exact, abs=0.25)
    assert np.array_equal(result.ancestry()[-1], result.particles[-1])


def test_a_higher_target_ess_takes_more_stages():
    assert len(run(target_ess=0.8).stages) > len(run(target_ess=0.2).stages) > 1


def test_resampling_keeps_each_count_within_one_of_its_expectation():
    weights = np.array([0, 0.17, 0.5, 0.33, 0])
    counts = np.bincount(resample(weights, 20, np.random.default_rng(0)), minlength=5)
    assert np.abs(counts - 20 * weights).max() < 1
