import numpy as np

import shapewidgets as sw
from shapewidgets.geometry.outlines import to_outline
from shapewidgets.solvers.contour.projection import ShapeProjection


def test_a_change_of_pose_passes_and_a_ripple_does_not(blob):
    prior = sw.ElasticPrior.fit([blob(seed) for seed in range(8)])
    answer = 25 * blob(9, 200) + 50
    project = ShapeProjection(prior, answer, (100, 100), noise=2)
    moved = 27 * blob(9, 600) + [51, 49]
    assert sw.region_distance(project(moved), moved) < sw.region_distance(answer, moved) / 5
    ripple = 2 * np.sin(np.linspace(0, 24 * np.pi, 200, endpoint=False))
    rippled = to_outline(project.curve + ripple * project.normals)
    left = sw.region_distance(project.displaced(ripple), answer)
    assert left < sw.region_distance(rippled, answer) / 4
