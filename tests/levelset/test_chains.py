"""The published chain against the paper's equations, on level sets of a few cells."""

import numpy as np
import pytest

from shapewidgets.solvers.published.band import similarities
from shapewidgets.solvers.published.chains import run_chain

# Constant level sets, so that the distance between two is the difference of their values.
EXAMPLES = np.repeat(np.float32([[1], [-2]]), 4, axis=1)


def kernels(value):
    return np.exp(-((value - EXAMPLES[:, 0].astype(float)) ** 2) / 2)


def walk(uniforms, pull=0.5, push=0.0, force=0.0, data_scale=0.0, start=0.0, patches=1):
    uniforms = np.array(uniforms, float)
    path, energies = np.full((len(uniforms) + 1, 4), start, np.float32), np.empty(len(uniforms) + 1)
    blend = np.repeat(np.eye(patches, dtype=np.float32), 4 // patches, axis=1)
    accepted = run_chain(
        path, EXAMPLES, np.arange(0, 5, 4 // patches), blend, np.full(4, force, np.float32),
        1.0, pull, push, data_scale, 1.0, uniforms, energies,
    )  # fmt: skip
    return path, energies, accepted


def test_similarity_is_a_gaussian_of_the_rms_distance_in_each_patch():
    logs = np.empty((2, 2))
    similarities(np.float32([0, 2, 1, 1]), EXAMPLES, np.array([0, 2, 4]), 2.0, logs)
    assert np.allclose(logs, -np.array([[1, 10], [0, 9]]) / 8)


def test_an_example_is_drawn_in_proportion_to_its_similarity():
    share = kernels(0)[0] / kernels(0).sum()
    assert walk([[share - 1e-6, 0]])[0][1, 0] == 0.5
    assert walk([[share + 1e-6, 0]])[0][1, 0] == -1


def test_gamma_examples_pull_by_their_similarities():
    expected = np.average([1, 1, -2], weights=kernels(0)[[0, 0, 1]])
    assert walk([[0, 0.1, 0.99, 0]])[0][1, 0] == pytest.approx(expected / 2)


def test_each_patch_follows_its_own_example():
    assert walk([[0, 0.99, 0]], patches=2)[0][1].tolist() == [0.5, 0.5, -1, -1]


def test_the_data_force_pushes_outward_and_fades_from_the_outline():
    assert walk([[0, 0]], pull=0.0, push=1.0, force=0.5)[0][1, 0] == -0.5
    assert walk([[0, 0]], pull=0.0, push=1.0, force=0.5, start=2)[0][1, 0] == 1.75


def test_the_first_step_is_accepted_although_the_energy_rises():
    _, energies, accepted = walk([[0, 0]], pull=0.0, push=6.0, force=1.0)
    assert energies[1] > energies[0] + 5 and accepted == 1


@pytest.mark.parametrize("data_scale", [0.0, 0.25])
def test_later_steps_are_accepted_by_equations_3_9_and_10(data_scale):
    # The far example pulls φ below zero; then the near one proposes to bring it back.
    options = {"pull": 0.3, "push": 0.4, "force": -1.0, "data_scale": data_scale, "start": 0.2}
    first = 0.2 + 0.3 * (-2 - 0.2) + 0.4 / (1 + 0.2**2 / 4)
    second = first + 0.3 * (1 - first) + 0.4 / (1 + first**2 / 4)
    assert first < 0 < second
    ratio = kernels(second).sum() / kernels(first).sum() * np.exp(4 * data_scale)
    ratio *= kernels(first)[1] / kernels(first)[0]
    assert ratio < 1
    for margin, expected in [(1e-4, second), (-1e-4, first)]:
        path, energies, _ = walk([[0.999, 0], [0, 1 - ratio + margin]], **options)
        assert path[2, 0] == pytest.approx(expected, abs=1e-6)
        data = 4 * data_scale * (expected < 0)
        assert energies[2] == pytest.approx(data - np.log(kernels(expected).sum()), abs=1e-5)
