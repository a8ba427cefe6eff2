import numpy as np
import pytest
from skimage.draw import ellipse

import shapewidgets as sw
from shapewidgets.appearance.evidence import Evidence
from shapewidgets.detection.detect import detect
from shapewidgets.geometry.fitting import edge_moments, edges_of_outlines, matching_poses
from shapewidgets.geometry.masks import rasterize
from shapewidgets.geometry.poses import posed

SIZE = (96, 128)


def oval(centre=(48, 50), radii=(22, 30), turn=0.0):
    mask = np.zeros(SIZE, bool)
    mask[ellipse(*centre, *radii, SIZE, turn)] = True
    return mask


def evidence_of(mask, strength=0.3):
    log_ratio = np.where(mask, strength, -strength).astype(np.float32)
    return Evidence(log_ratio, log_ratio, np.zeros(SIZE, bool))


@pytest.fixture(scope="module")
def ovals():
    return [oval(radii=(20 + k, 32 - k), turn=0.1 * k) for k in range(5)]


@pytest.fixture(scope="module", params=[sw.ElasticPrior, sw.KernelPrior])
def prior(request, ovals):
    return request.param.fit(ovals)


def test_matching_poses_give_a_shape_the_moments_of_its_target():
    curve = np.array([0, 9, 11 + 4j, 3 + 7j]) + 2 - 1j
    target = edge_moments(edges_of_outlines([np.array([0, 20, 24 + 16j, 3 + 13j]) + 40j], 400))
    edges = edges_of_outlines([curve], 400)
    for pose in matching_poses(edge_moments(edges[None]), target, 5, affine=True)[0]:
        area, centre, spread, skew = edge_moments(posed(edges, pose))
        wanted = target.area, target.centre, target.skew / target.spread
        np.testing.assert_allclose((area, centre, skew / spread), wanted, rtol=0.01)


def test_the_examples_are_placed_on_the_object(prior):
    truth = oval((52, 80), turn=0.2)
    (found,) = detect(evidence_of(truth), prior)
    best = found.weights.argmax()
    assert sw.region_distance(rasterize(found.outlines(best), SIZE), truth) < 0.05
    assert found.fits[best] > 0.9
    assert found.missing[truth].max() < 0.5


def test_a_missing_part_is_located_and_completed(prior):
    truth, square = oval(), np.zeros(SIZE, bool)
    square[38:58, 62:90] = True
    found = detect(evidence_of(truth & ~square), prior)[0]
    assert found.missing[truth & square].mean() > 0.7
    assert found.missing[truth & ~square].mean() < 0.1
    assert sw.region_distance(found.inside > 0.5, truth) < 0.07


def test_a_speck_is_an_object_only_if_a_start_points_to_it(prior):
    speck = oval((80, 110), (4, 4))
    assert detect(evidence_of(speck), prior) == []
    assert len(detect(evidence_of(speck), prior, least_odds=-np.inf)) == 1
    (found,) = detect(evidence_of(speck | oval()), prior, near=speck)
    assert sw.region_distance(found.region, speck) < 0.2


def test_round_examples_are_tighter_than_figures_with_limbs(ovals):
    walkers = sw.ElasticPrior.fit(sw.datasets.walkers(6).masks)
    assert sw.ElasticPrior.fit(ovals).exemplars.error < walkers.exemplars.error / 3


def test_empty_radar_backgrounds_seldom_give_an_object(real_data):
    with np.load(real_data / "mstar_t72.npz") as file:
        images, prior = file["images"][::2], sw.ElasticPrior.fit(file["masks"][:10])
    for each in (None, prior):
        assert np.mean([sw.segment(image[-40:], each).found for image in images]) < 0.05
