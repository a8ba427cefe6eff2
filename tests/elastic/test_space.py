import numpy as np
import pytest

from shapewidgets.geometry.outlines import curve_length, to_curve
from shapewidgets.priors.elastic import curves, registration, space
from shapewidgets.priors.elastic.distance import matched_srvf
from shapewidgets.solvers.contour.implicit import Quadratic


@pytest.fixture(params=[False, True], ids=["similarity", "affine"])
def pair(request, blob):
    affine = request.param
    first, second = (
        curves.standard_form(to_curve(blob(k) * [1, 1 + k / 2]), affine) for k in (0, 1)
    )
    start = curves.to_srvf(first)
    match = registration.register(start, curves.to_srvf(second))
    return start, matched_srvf(second, match, affine), affine


def test_moments_of_a_rectangle_are_exact():
    centre, spread, skew = curves.moments(np.array([0, 4, 4 + 2j, 2j]))
    along, across = (8 * 4 / 3 + 4 * 4) / 12, (8 * 1 + 4 / 3) / 12
    assert (centre, spread, skew) == pytest.approx((2 + 1j, along + across, along - across))


def test_affine_standard_form_is_centred_round_and_of_unit_length(blob):
    curve = to_curve(blob(0) @ [[9, 2], [1, 0.7]] + 50)
    standard, a, b = curves.standardise(curve, True)
    centre, _, skew = curves.moments(standard)
    assert (centre, skew, curve_length(standard)) == pytest.approx((0, 0, 1), abs=1e-9)
    edges = curves.edges_of(curve)
    np.testing.assert_allclose(a * edges + b * edges.conj(), curves.edges_of(standard))


def test_srvf_has_unit_norm_and_gives_its_curve_back(pair):
    q = pair[0]
    assert np.linalg.norm(q) == pytest.approx(1)
    np.testing.assert_allclose(curves.to_srvf(curves.from_srvf(q)), q, atol=1e-12)


def test_normals_match_finite_differences_of_the_constraints(pair):
    q, other, affine = pair
    direction = space.to_tangent(q, other * q / np.abs(q), False)
    ahead, back = (space.constraints(q + h * direction, affine) for h in (1e-6, -1e-6))
    expected = space.inner(space.constraint_gradients(q, affine), direction)
    np.testing.assert_allclose((ahead - back) / 2e-6, expected, atol=1e-7)


def test_exp_undoes_log(pair):
    start, end, affine = pair
    vector = space.log(start, end, affine)
    np.testing.assert_allclose(
        space.inner(space.normal_basis(start, affine), vector), 0, atol=1e-12
    )
    np.testing.assert_allclose(space.exp(start, vector, affine), end, atol=1e-7)


def test_geodesics_stay_in_the_space_at_even_speed(pair):
    start, end, affine = pair
    path = space.geodesic(start, end, 9, affine)
    np.testing.assert_allclose([space.constraints(q, affine) for q in path], 0, atol=1e-9)
    hops, angle = np.linalg.norm(np.diff(path, axis=0), axis=1), np.arccos(space.inner(start, end))
    np.testing.assert_allclose(hops, angle / 8, rtol=0.01)


def test_transport_keeps_angles_and_carries_a_geodesic_along_itself(pair):
    start, end, affine = pair
    noise = np.random.default_rng(0).normal(size=(2, 200)).view(complex)
    vectors = np.vstack(
        [space.to_tangent(start, noise / 14, affine), space.log(start, end, affine)]
    )
    moved = space.transport(vectors, start, end, affine)
    np.testing.assert_allclose(space.inner(moved, moved), space.inner(vectors, vectors), atol=1e-3)
    np.testing.assert_allclose(space.inner(moved, space.normal_basis(end, affine)), 0, atol=1e-9)
    assert np.linalg.norm(moved[2] + space.log(end, start, affine)) < 0.02 * np.linalg.norm(
        moved[2]
    )


def test_registration_recovers_a_rotation_a_start_and_a_warp(blob):
    dense = curves.standardise(to_curve(blob(2, 4000)), False)[0]
    t = np.arange(100) / 100
    warp = t + 0.31 + 0.06 * np.sin(2 * np.pi * t)
    fixed = curves.to_srvf(dense[(warp * 4000).round().astype(int) % 4000] * np.exp(1j))
    match = registration.register(fixed, curves.to_srvf(dense[::40]))
    assert match.cosine > 0.99
    assert np.angle(match.rotation) == pytest.approx(1, abs=0.03)
    assert np.abs((match.warp[:-1] - 100 * warp + 50) % 100 - 50).max() < 2


@pytest.mark.parametrize("sign", [1, -1])
def test_implicit_step_equals_a_dense_solve(sign):
    rng = np.random.default_rng(0)
    links, coupling = sign * rng.random(7), rng.normal(size=(2, 7)) / 4
    model = Quadratic(
        rng.normal(size=7), 3 + rng.random(7), links, rng.normal(size=2), np.eye(2), coupling
    )
    ring = np.roll(np.diag(links), 1, axis=1)
    dense = np.block([[np.diag(model.diagonal) + ring + ring.T, coupling.T], [coupling, np.eye(2)]])
    expected = -np.linalg.solve(dense, np.r_[model.gradient, model.slopes])[:7]
    np.testing.assert_allclose(model.minimum(), expected)
