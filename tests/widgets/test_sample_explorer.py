import time

import numpy as np
import pytest

import shapewidgets as sw
from shapewidgets.geometry.masks import rasterize
from shapewidgets.widgets.display import scene
from shapewidgets.widgets.sample import views


def assert_same(result, expected):
    assert result.class_probabilities == expected.class_probabilities
    assert np.array_equal(result.masks, expected.masks)


def run(code):
    names = {}
    exec(code, names)
    return names["samples"]


@pytest.fixture
def image(digits):
    return digits.images[0]


@pytest.fixture
def explorer(opened, image, kernel):
    return opened(sw.SampleExplorer(image, kernel, n_samples=50))


def test_it_opens_on_built_in_data_and_its_code_reproduces_the_result(opened):
    explorer = opened(sw.SampleExplorer(n_samples=50, method="published"))
    assert explorer.result.classes == tuple(range(10))
    assert_same(run(explorer.code), explorer.result)
    assert explorer._chart.axes and explorer._chart._legend.value.count("<span>") == 10


@pytest.mark.parametrize(
    "settings",
    [
        {"kernel_size": 2.0, "image_weight": 0.5, "rng": 3},
        {"prior_weight": 0, "n_samples": 77},
        {"method": "published", "gamma": 2, "accept_on": "full"},
    ],
)
def test_the_result_is_the_plain_one_whatever_came_before(explorer, image, kernel, settings):
    for size in np.linspace(0.5, 4, 200):
        explorer.kernel_size = size
    for name, value in ({"kernel_size": None} | settings).items():
        setattr(explorer, name, value)
    explorer.wait()
    expected = sw.sample(image, kernel, **{"n_samples": 50} | settings)
    assert_same(explorer.result, expected)
    assert_same(run(explorer.code), expected)


def test_a_local_prior_keeps_its_patches_and_can_be_made_global(opened, image, kernel):
    local = kernel.with_patches((2, 1))
    explorer = opened(sw.SampleExplorer(image, local, n_samples=50))
    assert explorer.local
    assert_same(explorer.result, sw.sample(image, local, 50))
    explorer.local = False
    explorer.wait()
    assert_same(explorer.result, sw.sample(image, kernel, 50))
    assert_same(run(explorer.code), explorer.result)
    explorer.local = True
    assert explorer.patches == (2, 1)


def test_only_the_controls_of_the_method_are_shown(explorer):
    controls = explorer._published_controls, explorer._occluder_chip
    assert [control.layout.display for control in controls] == ["none", None]
    explorer.method = "published"
    assert [control.layout.display for control in controls] == [None, "none"]


def test_the_gallery_ranks_the_classes_and_a_click_shows_one(explorer):
    gallery, samples = explorer._gallery, explorer.result
    rows = [panel for panel in gallery._panels if panel["meter"] is not None]
    assert [row["title"] for row in rows] == [str(label) for label in samples.ranking()]
    assert [row["meter"] for row in rows] == sorted(samples.probabilities, reverse=True)

    overall = explorer._canvas._panels
    click = {"type": "select", "key": gallery._panels[-2]["key"]}
    gallery._handle_custom_msg(click, [])
    assert (explorer.label, explorer.rank) == (samples.ranking()[-1], 1)
    assert explorer._canvas._panels != overall
    gallery._handle_custom_msg(click, [])
    assert explorer._canvas._panels == overall
    assert explorer.result is samples


def test_drawing_a_digit_moves_the_probabilities(explorer, image, kernel, draw, press):
    before, original = explorer.result, image.copy()
    assert before.label == 0
    press(explorer, "blank")
    draw(explorer, "draw", [[16, 19], [16, 45], [51, 29]], radius=3)
    draw(explorer, "hide", [[40, 35]], radius=3)
    explorer.wait()
    assert explorer.result.label == 7
    assert_same(explorer.result, sw.sample(explorer.image, kernel, 50, hidden=explorer.hidden))
    assert_same(run(explorer.code), explorer.result)
    assert np.array_equal(image, original)

    press(explorer, "clear")
    explorer.wait()
    assert_same(explorer.result, before)


def test_erasing_keeps_the_truth_and_drawing_drops_it(opened, digits, kernel, draw, press):
    explorer = opened(sw.SampleExplorer(digits, kernel, n_samples=50))
    draw(explorer, "erase", [[20, 30]], radius=5)
    assert np.array_equal(explorer.truth, digits.masks[0])
    draw(explorer, "draw", [[20, 30]], radius=5)
    assert explorer.truth is None
    press(explorer, "undo")
    assert np.array_equal(explorer.truth, digits.masks[0])
    explorer.index = 1
    assert np.array_equal(explorer.image, digits.images[1])
    assert np.array_equal(explorer.truth, digits.masks[1])


def test_the_precision_chart_has_every_sample_and_the_point_estimate(opened, digits, kernel):
    explorer = opened(sw.SampleExplorer(digits, kernel, n_samples=50, chart="precision"))
    explorer._aside.wait()
    dots, star = explorer._chart.axes.collections
    scores = sw.overlap_scores(sw.segment(digits.images[0], kernel).mask, digits.masks[0])
    assert len(dots.get_offsets()) == 50
    assert np.allclose(star.get_offsets(), [scores.recall, scores.precision])


@pytest.mark.parametrize("method", ["posterior", "published"])
def test_stop_keeps_the_samples_so_far_and_the_code_gives_them(explorer, workers, method):
    explorer._set({"method": method, "n_samples": 100_000})
    while not hasattr(explorer._runner.snapshot, "samples"):
        time.sleep(0.01)
    explorer.stop()
    assert 0 < len(explorer.result) < 100_000
    assert explorer.status.startswith("Stopped early")
    assert workers() == 0
    assert_same(run(explorer.code), explorer.result)


def test_nothing_of_the_last_image_stays_beside_the_next(opened, digits, kernel, draw):
    explorer = opened(sw.SampleExplorer(digits, kernel, n_samples=50))
    assert explorer._chart.axes.lines
    draw(explorer, "erase", [[20, 30]], radius=5)
    assert explorer._gallery._panels
    explorer.index = 1
    assert explorer._gallery._panels == []
    assert explorer._chart.layout.visibility == "hidden"


def test_the_chart_and_the_player_follow_the_chosen_class(opened, digits, kernel):
    explorer = opened(sw.SampleExplorer(digits, kernel, n_samples=50))
    samples = explorer.result
    explorer.label = label = samples.ranking()[-1]
    assert [line.get_alpha() == 1 for line in explorer._chart.axes.lines[:3]] == [0, 0, 1]
    film = explorer._canvas._panels[0]["layers"][-1]
    best = rasterize(scene.outlines_at(film, explorer.frame - 1), samples.mask.shape)
    assert np.array_equal(best, samples.best(label, 1)[0])
    explorer.chart = "precision"
    explorer._aside.wait()
    dots = explorer._chart.axes.collections[0].get_offsets()
    assert np.allclose(dots.T[::-1], samples.precision_recall(explorer.truth, label))


def test_the_blank_page_shows_all_the_classes(explorer, press):
    explorer.label, explorer.rank = 0, 1
    press(explorer, "blank")
    assert (explorer.label, explorer.rank) == (None, None)


@pytest.mark.parametrize("weight", [0, 0.05])
def test_the_gallery_stays_at_a_low_data_weight(opened, image, kernel, weight):
    explorer = opened(sw.SampleExplorer(image, kernel, n_samples=50, image_weight=weight))
    assert sum(panel["meter"] is not None for panel in explorer._gallery._panels) == 3


def test_it_says_when_no_example_fits(opened, kernel):
    fence = np.pad((np.indices((46, 46)) % 14 < 4).any(axis=0), 9)
    explorer = opened(sw.SampleExplorer(sw.datasets.degrade(fence, 12), kernel, n_samples=50))
    assert views.summary(explorer.result).startswith("No example fits")


def test_auto_leaves_the_published_sampler_alone(opened, image, kernel):
    explorer = opened(sw.SampleExplorer(image, kernel, n_samples=50, method="published"))
    before = explorer.result
    explorer.tune()
    explorer.wait()
    assert explorer._auto.disabled
    assert explorer.kernel_size is None and explorer.result is before


def test_every_overlay_has_a_key_of_its_own(explorer, draw):
    explorer.show_heat = explorer.show_occluder = True
    draw(explorer, "hide", [[40, 35]], radius=3)
    explorer.wait()
    legend = dict(explorer._canvas._legend)
    assert (legend["H"].low, legend["H"].high) == ("0", "1")
    assert legend["Hidden"] != legend["Occluder"]


def test_the_wrong_kind_of_prior_is_explained(opened, image, elastic):
    with pytest.raises(ValueError, match=r"KernelPrior\.fit"):
        opened(sw.SampleExplorer(image, elastic, method="published"))


def test_a_chart_keeps_no_trace_of_the_one_before(digits, kernel, opened):
    def pixels(explorer, chart):
        explorer.chart = chart
        explorer._aside.wait()
        return bytes(explorer._chart.axes.figure.canvas.buffer_rgba())

    charts = ["precision", "energy"]
    one, other = (opened(sw.SampleExplorer(digits, kernel, n_samples=50)) for _ in charts)
    forwards = [pixels(one, chart) for chart in charts]
    assert forwards == [pixels(other, chart) for chart in charts[::-1]][::-1]


def test_another_image_shows_all_the_classes_again(digits, kernel, opened):
    explorer = opened(sw.SampleExplorer(digits, kernel, n_samples=50, label=7, rank=0))
    assert "Sample" in dict(explorer._canvas._legend)
    explorer.index = 1
    explorer.wait()
    assert (explorer.label, explorer.rank) == (None, None)
    assert "Sample" not in dict(explorer._canvas._legend)
