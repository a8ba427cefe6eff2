import dataclasses

import numpy as np
import pytest
from scipy import ndimage

import shapewidgets as sw
from shapewidgets.appearance.evidence import Evidence
from shapewidgets.detection.detect import detect
from shapewidgets.geometry.poses import ANGLE, SCALE, pose_matrix


def posed(mask, degrees=0.0, zoom=1.0, centre=(50, 50), size=(100, 110)):
    inverse = np.linalg.inv(pose_matrix(np.array([0, 0, np.radians(degrees), np.log(zoom), 0, 0])))
    offset = ndimage.center_of_mass(mask) - inverse @ centre
    return ndimage.affine_transform(mask * 1.0, inverse, offset, size, order=1) > 0.5


def ring_and_dot(radius):
    rows, columns = np.indices((50, 60))
    distance = np.hypot(rows - 25, columns - 22)
    return (abs(distance - radius) < 3) | (np.hypot(rows - 25, columns - 50) < 4)


@pytest.mark.parametrize(("turns", "free"), [((-15, 0, 15), False), ((-100, 0, 140), True)])
def test_alignment_removes_pose(planes, turns, free):
    zooms, centres = (0.8, 1, 1.25), ((40, 40), (50, 70), (55, 50))
    masks = [posed(planes.masks[0], *pose) for pose in zip(turns, zooms, centres, strict=True)]
    prior = sw.KernelPrior.fit(masks, free_rotation=free)
    assert all(sw.region_distance(mask, prior.masks[1]) < 0.15 for mask in prior.masks)
    assert np.exp(prior.poses[:, SCALE]) == pytest.approx(zooms, rel=0.04)
    errors = prior.poses[:, ANGLE] - prior.poses[1, ANGLE] - np.radians(turns)
    assert np.abs(np.angle(np.exp(1j * errors))).max() < 0.06


def test_padding_changes_nothing(planes, plane_prior):
    padded = [np.pad(mask, ((i, 9), (3 * i, 0))) for i, mask in enumerate(planes.masks[:10])]
    prior = sw.KernelPrior.fit(padded)
    assert prior.kernel_size == pytest.approx(plane_prior.kernel_size)
    assert np.array_equal(prior.masks, plane_prior.masks)


def test_kernel_size_is_in_image_pixels(planes, plane_prior):
    large = [ndimage.zoom(mask * 1.0, 4, order=1) > 0.5 for mask in planes.masks[:10]]
    prior = sw.KernelPrior.fit(large)
    assert prior.kernel_size == pytest.approx(4 * plane_prior.kernel_size, rel=0.3)
    assert max(prior.frame.shape) < 130


def test_holes_and_pieces_are_kept():
    prior = sw.KernelPrior.fit([ring_and_dot(radius) for radius in (12, 13, 14)])
    for mask in prior.masks:
        assert ndimage.label(mask)[1] == ndimage.label(~mask)[1] == 2


def test_outlines_and_masks_mix():
    angles = np.linspace(0, 2 * np.pi, 50)
    outline = 200 + np.column_stack([15 * np.cos(angles), 8 * np.sin(angles)])
    rows, columns = np.indices((40, 30))
    prior = sw.KernelPrior.fit([outline, np.hypot((rows - 20) / 15, (columns - 15) / 8) < 1])
    assert sw.region_distance(*prior.masks) < 0.1


def test_any_labels_and_unequal_classes(planes):
    labels = ["jet", 3, ("a", 1), "jet", "jet"]
    prior = sw.KernelPrior.fit(planes.masks[:5], labels)
    assert prior.classes == ("jet", 3, ("a", 1))
    assert [members.tolist() for members in prior.members] == [[0, 3, 4], [1], [2]]
    samples = sw.sample(np.ones((64, 64)), prior, 30)
    assert samples.class_counts == {"jet": 10, 3: 10, ("a", 1): 10}
    assert set(samples.labels) == set(labels)


def test_an_odd_example_scores_as_an_outlier(planes):
    scores = sw.KernelPrior.fit([*planes.masks[:8], ring_and_dot(13)]).outlier_scores
    assert scores[-1] > 2 > scores[:-1].max()


def test_a_larger_kernel_gives_more_varied_shapes(plane_prior):
    spreads = [plane_prior.with_kernel_size(s).sample(60).var(axis=0).sum() for s in (0.2, 1, 3)]
    assert spreads == sorted(spreads)
    exact = plane_prior.with_kernel_size(0.01).sample(5)
    assert all(min(sw.region_distance(s, m) for m in plane_prior.masks) < 0.12 for s in exact)


def test_random_shapes_of_one_class(three_digit_prior):
    ones, zeros = (three_digit_prior.sample(20, label=label) for label in (1, 0))
    assert ones.shape == (20, *three_digit_prior.frame.shape)
    assert ones.any(axis=1).sum() < 0.7 * zeros.any(axis=1).sum()


def test_patches_on_a_grid(plane_prior):
    local = plane_prior.with_patches((3, 2))
    assert local.frame is plane_prior.frame
    assert len(local.patch_weights) == 6
    assert local.patch_weights.sum(axis=0) == pytest.approx(1, abs=1e-5)
    assert local.kernel_size <= plane_prior.kernel_size


@pytest.mark.parametrize("figure", [False, True])
def test_patches_from_a_map(planes, figure):
    parts = np.where(np.indices((64, 64))[0] < 32, 23, 96)
    if figure:
        parts = np.pad(parts * planes.masks[0], 30).repeat(2, axis=0).repeat(2, axis=1)
    prior = sw.KernelPrior.fit(planes.masks[:4], patches=parts)
    upper, lower = prior.patch_weights
    middle = int(prior.frame.origin[0])
    shape = prior.masks[0]
    assert upper[: middle - 12][shape[: middle - 12]].mean() > 0.95
    assert lower[middle + 12 :][shape[middle + 12 :]].mean() > 0.95


def test_the_search_finds_example_and_pose(planes, plane_prior):
    truth = posed(planes.masks[3], 8, 1.1, (150, 40), (200, 120))
    field = np.where(truth, 1, -1).astype(np.float32)
    matches = detect(Evidence(field, field, np.zeros_like(truth)), plane_prior)[0]
    best = matches.fits.argmax()
    fitted = plane_prior.frame.to_image(
        plane_prior.frame.distances[best], matches.poses[best], truth.shape
    )
    assert sw.region_distance(fitted < 0, truth) < 0.2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"masks": []}, "number of masks"),
        ({"masks": np.eye(9)}, r"give \[mask\]"),
        ({"masks": [np.eye(9), np.zeros((9, 9))]}, "mask 1 is empty"),
        ({"masks": [np.ones((9, 9))]}, "mask 0 is full"),
        ({"labels": [1]}, "1 labels for 2 masks"),
        ({"labels": [1, np.nan]}, "label 1"),
        ({"kernel_size": 0}, "kernel_size"),
        ({"patches": (0, 2)}, "patches"),
        ({"patches": (20, 20)}, "limit"),
        ({"patches": np.tri(30)}, "no training mask has"),
    ],
)
def test_bad_input_is_named(planes, change, message):
    with pytest.raises(ValueError, match=message):
        sw.KernelPrior.fit(**{"masks": planes.masks[:2], **change})


def test_a_damaged_prior_is_refused(plane_prior):
    with pytest.raises(ValueError, match="fit it again"):
        dataclasses.replace(plane_prior, poses=plane_prior.poses[1:])


@pytest.mark.parametrize("factor", [0.5, 3])
def test_a_scaled_prior_has_its_lengths_multiplied(plane_prior, factor):
    scaled = plane_prior.with_kernel_size(2).scaled(factor)
    assert scaled.area == pytest.approx(factor**2 * plane_prior.area)
    assert scaled.frame.radius == pytest.approx(factor * plane_prior.frame.radius, rel=0.05)
    assert scaled.kernel_size == 2 * factor
    first = plane_prior.templates[0].sum()
    assert scaled.templates[0].sum() == pytest.approx(factor**2 * first, rel=0.15)


def test_a_map_of_parts_survives_a_refit_on_masks_of_other_sizes(planes):
    prior = sw.KernelPrior.fit(planes.masks[:10], patches=np.indices((64, 64))[1] // 32)
    again = prior.refit(prior.examples[:7])
    left, right = (again.patch_weights * again.masks[0]).sum(axis=1)
    middle = int(again.frame.origin[1])
    assert left[: middle + 3].sum() > 0.95 * left.sum() > 0
    assert right[middle - 3 :].sum() > 0.95 * right.sum() > 0
