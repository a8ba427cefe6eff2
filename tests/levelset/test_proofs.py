"""The posterior sampler draws from its model: three proofs, and the exact sums beneath them."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

import shapewidgets as sw
from shapewidgets.appearance.evidence import Evidence
from shapewidgets.priors.kernel import likelihood as part
from shapewidgets.priors.kernel.offsets import LEVELS, draw_offsets, offset_chain, sum_over_offsets
from shapewidgets.priors.kernel.render import draw_shapes
from shapewidgets.priors.kernel.states import build_scene, state_prior
from shapewidgets.solvers.posterior import model
from shapewidgets.solvers.posterior.moves import Target
from shapewidgets.solvers.posterior.proposal import Proposal, Starts
from shapewidgets.solvers.smc import Population

SIZE = (16, 16)


@pytest.fixture(scope="module")
def prior():
    """Tiny shapes in two classes of unequal size: bars, and a corner."""
    masks = np.zeros((3, 12, 12), bool)
    masks[0, 2:10, 4:7] = masks[1, 3:9, 4:8] = masks[2, 2:9, 3:6] = masks[2, 6:9, 3:10] = True
    return sw.KernelPrior.fit(masks, ["bar", "bar", "corner"])


def draw_states(prior, count, rng):
    groups = rng.integers(len(prior.classes), size=count)
    draws = [
        state_prior(prior, g, SIZE, prior.frame.radius).draw(count, rng)
        for g in range(len(prior.classes))
    ]
    return groups, np.array(draws)[groups, np.arange(count)]


def simulate(prior, count, rng):
    """Shapes and their states from the model, with no help from the sampler."""
    _, states = draw_states(prior, count, rng)
    scene = build_scene(prior, np.zeros(SIZE), 1)
    return draw_shapes(prior.cells, scene, states, SIZE, 1, rng).shapes, states


def covered(states):
    """(n, H, W): the pixels under each state's occluder."""
    box = states[:, part.BOX_ROW : part.PICKS].T[..., None, None]
    row, column, angle, length, width, present = box
    rows, columns = np.indices(SIZE)
    turned = (rows - row + 1j * (columns - column)) * np.exp(-1j * angle)
    return (abs(turned.real) < np.exp(length)) & (abs(turned.imag) < np.exp(width)) & (present > 0)


def as_evidence(log_ratio):
    log_ratio = np.asarray(log_ratio, np.float32)
    return Evidence(log_ratio, log_ratio, np.zeros(SIZE, bool))


def log_likelihoods(prior, scene, states):
    return part.log_likelihoods(prior.cells, scene, states, part.Scratch.for_cells(prior.cells))


def ranks_of_truths(prior, contrast, count, rng):
    """For images from the model, the truth's rank among the samples in area, place and fit."""
    # Truths are taken evenly by area from many draws, so that a few can stand for the prior.
    shapes, states = simulate(prior, 100 * count, rng)
    picks = np.argsort(shapes.sums(), kind="stable")[50::100]
    ranks, powers = [], []
    for truth, cover in zip(shapes[picks], covered(states[picks]), strict=True):
        shows = rng.random(SIZE) < np.where(truth & ~cover, 1 - model.MISS, model.FALSE_ALARM)
        evidence = as_evidence(contrast * (rng.normal(contrast * shows) - contrast / 2))
        samples = sw.sample(evidence, prior, 100, rng=rng)
        fields = np.ones(SIZE), np.indices(SIZE)[0], evidence.log_ratio
        gaps = np.array([samples.masks.sums(field) - field[truth].sum() for field in fields])
        ranks.append((gaps + rng.normal(0, 1e-3, gaps.shape) < rng.normal(0, 1e-3)).mean(axis=1))
        powers.append(model.build_posterior(evidence, prior).targets[0].power)
    return np.transpose(ranks), np.mean(powers)


@pytest.mark.parametrize("linked", [(False, True, True), (False, True, False)])
def test_offsets_match_enumeration(linked):
    rng = np.random.default_rng(0)
    moves, linked = offset_chain(1.0).moves, np.array(linked)
    gains = rng.normal(0, 1, (3, LEVELS)).astype(np.float32)
    tables = moves.reshape(2, LEVELS, LEVELS)[linked.astype(int)]
    a, b, c = np.array(list(itertools.product(range(LEVELS), repeat=3))).T
    sums = gains.cumsum(axis=1)
    logs = np.log(tables[0, 0, a] * tables[1, a, b] * tables[2, b, c])
    logs += sums[0, a] + sums[1, b] + sums[2, c]

    beliefs = np.zeros((4, LEVELS), np.float32)
    total = sum_over_offsets(gains.ravel().copy(), linked, 3, moves, beliefs)
    assert total == pytest.approx(logsumexp(logs), abs=1e-3)

    exact, draws = np.exp(logs - total).reshape(3 * [LEVELS]), np.zeros((4000, 3), np.int64)
    for levels in draws:
        log_chance = draw_offsets(beliefs, linked, moves, rng.random(3), levels)
        assert abs(log_chance - np.log(exact[tuple(levels)])) < 1e-2
    for cell, others in enumerate([(1, 2), (0, 2), (0, 1)]):
        shares = np.bincount(draws[:, cell], minlength=LEVELS) / len(draws)
        assert shares == pytest.approx(exact.sum(axis=others), abs=0.03)


@pytest.mark.parametrize("patches", [None, (2, 1)])
def test_the_likelihood_is_that_of_the_masks_that_are_drawn(prior, patches):
    rng, prior = np.random.default_rng(1), prior.with_patches(patches)
    log_ratio = rng.normal(0.05, 0.25, SIZE)
    states, blank = draw_states(prior, 5, rng)[1], build_scene(prior, np.zeros(SIZE), 1)
    logs = log_likelihoods(prior, build_scene(prior, log_ratio, 1), states)
    for state, log in zip(states, logs, strict=True):
        shapes = draw_shapes(prior.cells, blank, np.tile(state, (3000, 1)), SIZE, 1, rng).shapes
        sums = shapes.sums(log_ratio * ~covered(state[None])[0])
        assert log == pytest.approx(logsumexp(sums) - np.log(3000), abs=0.15)


def test_a_flat_likelihood_returns_the_prior(prior):
    samples = sw.sample(np.ones(SIZE), prior, 3000, hidden=np.ones(SIZE, bool))
    shapes, _ = simulate(prior, 20_000, np.random.default_rng(2))
    assert samples.class_probabilities == pytest.approx({"bar": 0.5, "corner": 0.5})
    assert not samples.found
    assert np.abs(samples.marginal() - shapes.coverage()).max() < 0.05
    assert stats.ks_2samp(samples.areas(), shapes.sums()).statistic < 0.06


@pytest.mark.parametrize("patches", [None, (2, 1)])
def test_a_misleading_proposal_is_divided_out(prior, patches):
    rng, prior = np.random.default_rng(3), prior.with_patches(patches)
    states = state_prior(prior, 0, SIZE, prior.frame.radius)
    poses = np.array([[5, 6, 0.2, 0.1, 0, 0], [9, 9, 0, -0.1, 0, 0], [8, 8, 0, 0, 0, 0]])
    proposal = Proposal.around(
        states, Starts(poses, poses[:, :2] + 1, np.array([1, 0.5, 0.5])), 20, 4.0
    )
    target = Target(prior.cells, build_scene(prior, np.zeros(SIZE), 1), states, proposal, 1.0)

    run, exact = target.anneal(2000, 5, rng), states.draw(3000, rng)
    population = Population(exact, target.log_weights(exact), np.full(3000, 1 / 3000), 1.0)
    moved = target.move(population, np.arange(3000), 20, rng).states[:, -1]
    assert run.log_evidence == pytest.approx(0, abs=0.15)
    for found in (run.particles, moved):
        assert (np.abs(found.mean(axis=0) - exact.mean(axis=0)) < 0.15 * exact.std(axis=0)).all()
        spreads = [np.abs(each - exact.mean(axis=0)).mean(axis=0) for each in (found, exact)]
        assert spreads[0] == pytest.approx(spreads[1], rel=0.12)


@pytest.mark.parametrize("strength", [1, 6])
def test_a_tiny_case_matches_a_brute_force_sum(prior, strength):
    """Poses are continuous, so the sum runs over a great many draws from the prior."""
    rng = np.random.default_rng(4)
    log_ratio = np.full(SIZE, -0.15 * strength)
    log_ratio[4:11, 5:8] = log_ratio[8:11, 8:10] = 0.3 * strength
    evidence, scene = as_evidence(log_ratio), build_scene(prior, model.pixel_gains(log_ratio), 1)
    power = model.build_posterior(evidence, prior).targets[0].power
    assert (power == 1) == (strength == 1)
    groups, states = draw_states(prior, 100_000, rng)
    weights = softmax(power * log_likelihoods(prior, scene, states))
    chosen = rng.choice(states, 4000, p=weights)
    exact = draw_shapes(prior.cells, scene, chosen, SIZE, 1, rng).shapes.coverage()

    runs = [sw.sample(evidence, prior, 1000, rng=rng) for _ in range(3)]
    probabilities = np.mean([run.probabilities for run in runs], axis=0)
    assert probabilities == pytest.approx(np.bincount(groups, weights), abs=0.06)
    assert np.abs(np.mean([run.marginal() for run in runs], axis=0) - exact).max() < 0.08


def test_ranks_are_uniform_on_faint_images_from_the_model(prior):
    """Simulation-based calibration. Faint images are not tempered, so Bayes's rule is exact."""
    ranks, power = ranks_of_truths(prior, 0.8, 40, np.random.default_rng(5))
    assert power > 0.97
    for each in ranks:
        assert stats.kstest(each, "uniform").pvalue > 0.01


def test_intervals_hold_on_clear_images_from_the_model(prior):
    """Clear images are tempered, which is an approximation, so its coverage is checked."""
    ranks, power = ranks_of_truths(prior, 2.5, 30, np.random.default_rng(6))
    assert power < 0.3
    assert ((np.abs(ranks[:2] - 0.5) <= 0.45).mean(axis=1) >= 0.85).all()
    assert (ranks[2] >= 0.05).mean() >= 0.95  # The samples err towards fitting too loosely.
