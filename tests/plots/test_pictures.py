import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import shapewidgets as sw
from shapewidgets import plots
from shapewidgets.plots.figures import as_png

PNG = b"\x89PNG"


def titles(ax):
    return [cell.get_title() for cell in ax.child_axes]


@pytest.fixture(scope="module")
def everything(data, prior, samples, result):
    colour = data.images[:3, :, :, None] * [1.0, 0.5, 0.2]
    return {
        "dataset": data,
        "empty dataset": data[:0],
        "kernel prior": prior,
        "local prior": prior.with_patches((2, 2)),
        "elastic prior": sw.ElasticPrior.fit(sw.datasets.aircraft(5).masks),
        "one example": sw.ElasticPrior.fit(data.masks[1:2]),
        "texture": sw.Appearance.fit(data.images[:3], data.masks[:3]),
        "colour densities": sw.Appearance.fit(colour, data.masks[:3], "intensity"),
        "samples": samples,
        "segmentation": result,
    }


def test_everything_shows_itself_and_draws_on_given_axes(everything):
    for name, thing in everything.items():
        assert thing._repr_png_().startswith(PNG), name
        ax = Figure().add_subplot()
        assert thing.plot(ax) is ax, name
        assert ax.figure.axes == [ax] and (ax.has_data() or ax.child_axes), name


def test_new_axes_show_in_a_notebook_with_a_stable_repr(result):
    ax = result.plot()
    assert ax._repr_png_().startswith(PNG) and repr(ax) == "<Picture>"


def test_pyplot_is_never_imported_and_the_palette_needs_no_matplotlib():
    code = (
        "import sys, shapewidgets as sw; sw.plots.palette; assert 'matplotlib' not in sys.modules;"
        "sw.plots.png(sw.datasets.digits(2)); assert 'matplotlib.pyplot' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_outlines_are_drawn_with_columns_across(result):
    vertices = result.plot().patches[0].get_path().vertices
    assert np.array_equal(vertices[: len(result.contours[0]), ::-1], result.contours[0])


def test_an_empty_result_says_so(prior):
    ax = sw.segment(np.full((20, 50), np.nan), prior).plot()
    assert as_png(ax) and [text.get_text() for text in ax.texts] == ["nothing found"]


def test_bit_depth_does_not_change_the_picture(data):
    image = data.images[0].round()
    first, second = (plots.compare([i]).child_axes[0].images[0] for i in (image, image * 256))
    assert np.allclose(first.get_array(), second.get_array())


def test_compare_scores_every_kind_of_item(data, samples, result):
    image, truth = data[0]
    box = np.array([(0, 0), (0, 3), (3, 3), (3, 0)])
    items = {"$image": image, "mask": truth, "outline": box, "Kim": result, "samples": samples}
    ax = plots.compare(items, truth, image)
    assert as_png(ax)
    assert titles(ax)[:3] == ["$image", "mask\nF 1.00   d_bin 0.00", "outline\nF 0.00   d_bin 1.00"]
    assert f"d_bin {sw.region_distance(result.mask, truth):.2f}" in titles(ax)[3]
    assert f"F {sw.overlap_scores(samples.mask, truth).f:.2f}" in titles(ax)[4]


def test_compare_takes_a_truth_for_each_item(data):
    assert titles(plots.compare(data.masks[:3], data.masks[:3])) == ["F 1.00   d_bin 0.00"] * 3


def test_shapes_share_a_scale():
    square = np.array([(0, 0), (0, 10), (10, 10), (10, 0)])
    ax = plots.shapes({"small": square, "large": 2 * square, "none": np.zeros((4, 4), bool)})
    assert as_png(ax) and titles(ax) == ["small", "large", "none"]
    assert np.ptp(ax.child_axes[0].get_xlim()) == np.ptp(ax.child_axes[1].get_xlim())


def test_the_gallery_has_a_row_for_each_likely_class(samples):
    ax = plots.gallery(samples, classes=2, best=2)
    assert as_png(ax) and len(ax.child_axes) == 6
    assert [title.rpartition(":")[0] for title in titles(ax)[::3]] == [
        f"class {label}" for label in samples.ranking()[:2]
    ]


def test_the_heat_map_is_the_marginal_of_a_class(samples):
    ax = plots.marginal(samples, "_hidden")
    assert as_png(ax) and np.array_equal(ax.images[0].get_array(), samples.marginal("_hidden"))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda masks: plots.plot(masks), "cannot plot a ndarray"),
        (lambda masks: plots.compare([]), "nothing to draw"),
        (lambda masks: plots.compare(masks[:2], masks[:3]), "2 results but 3 truths"),
        (lambda masks: plots.shapes(masks[:2], ["a"]), "2 shapes but 1 titles"),
        (lambda masks: plots.shapes(masks[:2], columns=0), "columns"),
    ],
)
def test_mistakes_are_named(data, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(data.masks)
