"""On awkward, seeded input, the engine gives a finite, valid result or a clear ValueError.

A kernel that reads past an array seldom shows it, so the properties run in a process of their
own, compiled with bounds checks. To run them here instead, set NUMBA_BOUNDSCHECK=1 and an empty
NUMBA_CACHE_DIR. SHAPEWIDGETS_SEEDS=100:200 tries other seeds.
"""

import contextlib
import os
import re
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import shapewidgets as sw
from shapewidgets.geometry.outlines import is_simple

CHECKED = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
SEEDS = range(*map(int, os.environ.get("SHAPEWIDGETS_SEEDS", "0:24").split(":")))
WEIGHTS = [0, 1e-300, 1e-3, 1, 1, 1, 1, 40, 1e6, 1e300]
LABELS = [0, -7, 2.5, "", "<b>", (1, "a"), np.uint8(3)]


@pytest.mark.skipif(CHECKED, reason="bounds checks are on already")
def test_the_properties_hold_with_bounds_checks(tmp_path):
    settings = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "1"}
    settings["PYTEST_ADDOPTS"] = ""
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-p", "no:cacheprovider"]
    run = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    passed, refused = map(int, re.search(r"(\d+) passed, (\d+) skipped", run.stdout).groups())
    assert passed > 3 * refused


@contextlib.contextmanager
def valid_or_refused():
    """Skip on a ValueError that the package itself raised, with a remedy after a semicolon."""
    try:
        yield
    except ValueError as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        ours = Path(last.filename).is_relative_to(Path(sw.__file__).parent)
        if not (ours and last.line.startswith("raise") and "; " in str(error)):
            raise
        pytest.skip(str(error))


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def frozen(array):
    """A read-only array, so that any attempt to modify an input fails."""
    array.setflags(write=False)
    return array


def any_size(rng):
    return pick(rng, [(4, 4), (5, 70), (61, 7), (32, 32), (33, 50), (64, 41), (48, 48)])


def any_mask(rng, size):
    rows, columns = np.indices(size)
    row, column = rng.integers(size)
    reach = np.hypot(rows - row, columns - column) / min(size)
    blobs = ndimage.gaussian_filter(rng.normal(size=size), 3)
    masks = [
        reach == 0,
        reach > 0,
        reach < 0.3,
        (reach < 0.45) & (reach > 0.2),
        rows == row,
        rows - row == columns - column,
        (rows + columns) % 2 == 0,
        columns < size[1] // 2,
        blobs > np.quantile(blobs, 0.8),
        np.hypot(rows / size[0] - 0.5, columns / size[1] - 0.5) < rng.uniform(0.2, 0.4),
    ]
    return frozen(pick(rng, masks).astype(pick(rng, [bool, np.uint8, np.float32])))


def any_outline(rng, size):
    """A star, a sliver or a scribble, in either direction, perhaps partly outside the image."""
    count = pick(rng, [3, 4, 9, 60, 500])
    angles = np.sort(rng.uniform(0, 2 * np.pi, count))[:: pick(rng, [1, -1])]
    star = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(
        pick(rng, [0.2, 0.95]), 1, (count, 1)
    )
    points = pick(rng, [star, star, star, star * [1, 0.01], rng.uniform(-1, 1, (count, 2))])
    return frozen((points * pick(rng, [0.02, 0.3, 0.3, 0.8]) + 0.5) * size)


def any_shape(rng, size=None):
    return pick(rng, [any_mask, any_mask, any_outline])(rng, size or any_size(rng))


def any_shapes(rng):
    shapes = [any_shape(rng) for _ in range(pick(rng, [1, 2, 3, 5]))]
    return shapes * pick(rng, [1, 1, 2])


def any_image(rng, mask):
    colour = pick(rng, [(), (), (1,), (3,), (4,)])
    tones = np.multiply.outer(mask > 0, rng.uniform(20, 60, colour) * pick(rng, [1, 1, -1, -1, 0]))
    image = (64 + tones + rng.normal(0, pick(rng, [0, 3, 25]), tones.shape)).clip(0, 127)
    image = image.astype(pick(rng, ["u1", "i1", ">u2", "i8", "f2", "f4", "f8", "f8", "c8"]))
    if image.dtype == float:
        image = image * pick(rng, [1e-300, 1e-20, 1, 1e20, 1e300]) + pick(rng, [0, 0, 1e12])
    if image.dtype.kind == "f" and rng.random() < 0.5:
        image[any_mask(rng, mask.shape) > 0] = pick(rng, [np.nan, np.inf])
    return frozen(np.asarray(image, order=pick(rng, "CF")))


def any_scene(rng):
    """An image, and the arguments that segment and sample share."""
    mask = any_mask(rng, any_size(rng))
    arguments = {name: pick(rng, WEIGHTS) for name in ("image_weight", "prior_weight")}
    arguments["hidden"] = any_shape(rng, mask.shape) if rng.random() < 0.3 else None
    return mask, any_image(rng, mask), arguments


def any_kernel_prior(rng, shapes):
    return sw.KernelPrior.fit(
        shapes,
        pick(rng, [None, [pick(rng, LABELS) for _ in shapes]]),
        kernel_size=pick(rng, [None, None, None, 1e-6, 2, 1e6]),
        patches=pick(rng, [None, None, (2, 2), (1, 5)]),
        free_rotation=rng.random() < 0.3,
    )


def within(values, low, high):
    return bool(np.all((low <= np.asarray(values)) & (np.asarray(values) <= high)))


@pytest.fixture(params=SEEDS)
def rng(request):
    return np.random.default_rng([request.param, *request.function.__name__.encode()])


@pytest.mark.filterwarnings("error::RuntimeWarning")
class TestProperties:
    __test__ = CHECKED

    def test_region_distance(self, rng):
        size = any_size(rng)
        a, b = any_shape(rng, size), any_shape(rng, size)
        with valid_or_refused():
            assert 0 <= sw.region_distance(a, b) == sw.region_distance(b, a) <= 1
            assert sw.region_distance(a, a) == 0

    def test_elastic_distance_and_geodesic(self, rng):
        a, b, invariance = any_shape(rng), any_shape(rng), pick(rng, ["affine", "similarity"])
        with valid_or_refused():
            assert 0 <= sw.elastic_distance(a, b, invariance) <= np.pi / 2
            assert sw.elastic_distance(a, a, invariance) < 0.02
            path = sw.elastic_geodesic(a, b, 3, invariance)
            assert len(path) == 3 and within(path, -1, 1)

    def test_appearance(self, rng):
        masks = [any_mask(rng, any_size(rng)) for _ in range(pick(rng, [1, 2, 3]))]
        images = [any_image(rng, mask) for mask in masks]
        mask, image, arguments = any_scene(rng)
        with valid_or_refused():
            features = pick(rng, ["texture", "intensity", "intensity"])
            appearance = sw.Appearance.fit(images, masks, features)
            log_ratio = appearance.log_ratio(image, arguments["hidden"])
            assert log_ratio.shape == mask.shape and np.isfinite(log_ratio).all()
            assert not log_ratio[~np.isfinite(np.atleast_3d(image)[..., 0])].any()

    def test_elastic_prior(self, rng):
        with valid_or_refused():
            prior = sw.ElasticPrior.fit(any_shapes(rng), pick(rng, ["affine", "similarity"]))
            assert all(within(s, -1, 1) for s in (prior.mean, prior.aligned, prior.sample(2, rng)))
            assert within(prior.outlier_scores, 0, 100)
            assert 0 <= prior.energy(any_shape(rng)) < np.inf

    def test_kernel_prior(self, rng):
        with valid_or_refused():
            prior = any_kernel_prior(rng, any_shapes(rng))
            assert 0 < prior.kernel_size < np.inf and np.isfinite(prior.outlier_scores).all()
            assert prior.sample(2, rng).shape == (2, *prior.masks.shape[1:])

    def test_segment_without_a_prior(self, rng):
        self.check_segment(rng, lambda shapes: None)

    def test_segment_with_an_elastic_prior(self, rng):
        invariance = pick(rng, ["affine", "similarity"])
        self.check_segment(rng, lambda shapes: sw.ElasticPrior.fit(shapes, invariance))

    def test_segment_with_a_kernel_prior(self, rng):
        self.check_segment(rng, lambda shapes: any_kernel_prior(rng, shapes))

    def test_posterior_samples(self, rng):
        self.check_sample(rng, method="posterior")

    def test_published_samples(self, rng):
        options = {"gamma": pick(rng, [1, 7]), "accept_on": pick(rng, ["shape", "full"])}
        self.check_sample(rng, method="published", **options)

    def check_segment(self, rng, fit):
        mask, image, arguments = any_scene(rng)
        init = pick(rng, [None, None, rng.integers(mask.shape), any_shape(rng, mask.shape)])
        arguments |= {"init": init, "smooth_weight": pick(rng, WEIGHTS), "max_steps": 25}
        with valid_or_refused():
            prior = fit(pick(rng, [[mask], any_shapes(rng)]))
            result = sw.segment(image, prior, **arguments)
            assert result.mask.shape == mask.shape and result.mask.dtype == bool
            assert result.stop_reason in ("converged", "step limit", "collapsed")
            assert result.found == result.mask.any() == (result.stop_reason != "collapsed")
            assert np.isfinite(result.energies).all() and 0 <= result.confidence <= 1
            for contour in result.contours:
                assert within(contour, -0.5, np.subtract(mask.shape, 0.5))
                assert isinstance(prior, sw.KernelPrior) or is_simple(contour)

    def check_sample(self, rng, **options):
        mask, image, arguments = any_scene(rng)
        count = pick(rng, [1, 2, 20])
        with valid_or_refused():
            prior = any_kernel_prior(rng, pick(rng, [[mask], any_shapes(rng)]))
            samples = sw.sample(image, prior, count, rng=rng, **arguments, **options)
            assert np.asarray(samples.masks).shape == (count, *mask.shape)
            assert len(samples.labels) == count and np.isfinite(samples.energies).all()
            assert sum(samples.class_probabilities.values()) == pytest.approx(1)
            assert samples.mask.shape == mask.shape and 0 <= samples.confidence <= 1
            for label in (None, *prior.classes):
                assert within(samples.marginal(label), 0, 1)
                assert set(samples.bounds(label)) == {0.1, 0.9}
