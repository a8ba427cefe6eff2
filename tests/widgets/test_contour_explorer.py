from pathlib import Path

import numpy as np
import pytest

import shapewidgets as sw
from shapewidgets.geometry.masks import rasterize
from shapewidgets.widgets.frame.cells import family


def assert_same(result, expected):
    assert len(result.history) == len(expected.history)
    assert np.array_equal(result.contours, expected.contours)


def run(code):
    names = {}
    exec(code, names)
    return names["result"]


@pytest.fixture
def image(shadows):
    return shadows.images[6]


@pytest.fixture
def explorer(opened, image, elastic):
    return opened(sw.ContourExplorer(image, elastic))


def test_it_opens_on_built_in_data_and_its_code_reproduces_the_result(opened):
    explorer = opened(sw.ContourExplorer(index=2, prior_weight=0.5))
    assert sw.region_distance(explorer.result.mask, explorer.truth) < 0.5
    assert_same(run(explorer.code), explorer.result)
    assert len(explorer.result.history) > 10  # There is an evolution to watch.
    explorer.image = explorer.image[:40]
    assert explorer.init is None


def test_200_rapid_changes_end_on_the_plain_result(explorer, image, elastic):
    rng = np.random.default_rng(0)
    for _ in range(200):
        setattr(explorer, rng.choice(["image_weight", "smooth_weight"]), rng.uniform(0.5, 2))
    explorer.prior_weight = 0.37
    assert explorer.result is None
    explorer.wait()
    weights = {name: getattr(explorer, name) for name in ("image_weight", "smooth_weight")}
    assert_same(explorer.result, sw.segment(image, elastic, prior_weight=0.37, **weights))


@pytest.mark.parametrize("weight", [0, 0.123, 50])
def test_weights_off_the_slider_are_kept_exactly(explorer, image, elastic, weight):
    explorer.prior_weight = weight
    explorer.wait()
    assert explorer.prior_weight == weight
    assert explorer._prior_slider.label == f"{weight:.2f}"
    assert_same(explorer.result, sw.segment(image, elastic, prior_weight=weight))


def test_the_placement_weight_reaches_the_solver_and_the_code(explorer, image, elastic):
    explorer._placement_slider.label = "0.00"
    explorer.wait()
    assert_same(explorer.result, sw.segment(image, elastic, placement_weight=0))
    assert_same(run(explorer.code), explorer.result)
    explorer.invariance = None
    assert explorer._placement_slider.disabled


def test_a_slider_sets_its_trait(explorer):
    explorer._prior_slider.label = "0.25"
    assert explorer.prior_weight == 0.25


@pytest.mark.parametrize("compare", [False, True])
@pytest.mark.parametrize("invariance", [None, "similarity", "affine"])
def test_the_result_is_that_of_the_chosen_prior(explorer, image, elastic, invariance, compare):
    explorer.compare, explorer.invariance = compare, invariance
    explorer.wait()
    expected = sw.segment(image, invariance and elastic.with_invariance(invariance))
    assert_same(explorer.result, expected)
    assert_same(run(explorer.code), expected)
    titles = [panel["title"] for panel in explorer._canvas._panels]
    assert titles == (["No prior", "Similarity", "Affine"] if compare else [""])


def test_a_new_prior_is_used_as_it_is(explorer, opened, image, elastic, digits, kernel):
    explorer.prior = elastic.with_invariance("similarity")
    explorer.wait()
    assert_same(explorer.result, sw.segment(image, explorer.prior))
    explorer.image, explorer.prior = digits.images[0], kernel
    explorer.wait()
    assert np.array_equal(explorer.result.mask, sw.segment(digits.images[0], kernel).mask)
    assert_same(opened(sw.ContourExplorer(image)).result, sw.segment(image))


def test_strokes_set_the_start_and_hide_pixels(explorer, image, elastic, draw, press):
    draw(explorer, "start", [[50.0, 64.0]])
    assert explorer.init == (50, 64)
    draw(explorer, "start", [[30, 50], [30, 80], [80, 80], [80, 50]])
    draw(explorer, "hide", [[45, 20], [45, 100]], radius=4)
    draw(explorer, "reveal", [[45, 20]], radius=6)
    explorer.wait()
    assert explorer.hidden[45, 60] and not explorer.hidden[45, 20]
    expected = sw.segment(image, elastic, init=explorer.init, hidden=explorer.hidden)
    assert_same(explorer.result, expected)
    assert_same(run(explorer.code), expected)

    press(explorer, "undo")
    assert explorer.hidden[45, 20]
    press(explorer, "redo")
    press(explorer, "redo")
    assert not explorer.hidden[45, 20]
    press(explorer, "clear")
    explorer.wait()
    assert_same(explorer.result, sw.segment(image, elastic))


def test_painting_leaves_the_given_mask_alone(opened, image, elastic, draw):
    hidden = np.zeros(image.shape, bool)
    draw(opened(sw.ContourExplorer(image, elastic, hidden=hidden)), "hide", [[9, 9]], radius=4)
    assert not hidden.any()


def test_a_dataset_gives_a_choice_of_images_with_their_truths(opened, shadows, elastic, draw):
    explorer = opened(sw.ContourExplorer(shadows, elastic))
    draw(explorer, "hide", [[45, 60]], radius=9)
    explorer.index = 7
    explorer.wait()
    assert_same(explorer.result, sw.segment(shadows.images[7], elastic))
    error = sw.region_distance(explorer.result.mask, shadows.masks[7])
    assert f"{error:.2f}" in explorer._canvas._panels[0]["caption"]
    with pytest.raises(ValueError, match="index"):
        explorer.index = 8

    explorer.image = shadows.images[1][10:, :100]
    explorer.wait()
    assert explorer.truth is None
    assert explorer.result.mask.shape == (118, 100)


def test_overlays_redraw_without_solving_again(explorer):
    result, plain = explorer.result, (explorer._canvas._backdrop, explorer._canvas._panels)
    explorer.show_evidence = explorer.show_start = True
    assert explorer.result is result
    assert len(explorer._canvas._backdrop) == len(plain[0]) + 1
    assert dict(explorer._canvas._legend)["Log ratio"].high == "+"
    assert len(explorer._canvas._panels[0]["layers"]) == len(plain[1][0]["layers"]) + 1


def test_the_chart_shows_the_energies_and_follows_the_scrubber(explorer):
    axes, energies = explorer._chart.axes, explorer.result.energies
    assert np.allclose(axes.lines[0].get_ydata(), energies[:, 0] - energies[0, 0])
    explorer.frame = 2
    assert list(axes.lines[-1].get_xdata()) == [2, 2]


def test_auto_takes_the_settings_that_tune_finds(opened, shadows, image, elastic):
    explorer = opened(sw.ContourExplorer(image, elastic, examples=shadows[:5], prior_weight=4))
    explorer.tune()
    explorer.wait()
    tuning = sw.tune(elastic, shadows[:5])
    assert_same(explorer.result, sw.segment(image, elastic, **tuning.settings))
    assert tuning.summary.rstrip(".") in explorer.status
    assert "prior weight" in explorer.status.lower()  # It was moved, whatever Auto found.


def test_a_bad_image_shows_inside_and_the_widget_recovers(explorer, image):
    explorer.image = np.zeros((9, 20, 20))
    with pytest.raises(ValueError, match="one slice at a time"):
        explorer.wait()
    assert explorer._header.state == "error"
    assert "one slice at a time" in explorer.status
    explorer.image = image
    explorer.wait()
    assert explorer._header.state == "ready"
    assert explorer.result.found


def test_a_constant_image_says_that_nothing_was_found(opened, elastic):
    assert "No object found" in opened(sw.ContourExplorer(np.ones((40, 30)), elastic)).status


def test_bad_settings_are_refused_at_once(explorer, image):
    with pytest.raises(ValueError, match="smooth_weight is -1"):
        explorer.smooth_weight = -1
    with pytest.raises(ValueError, match="invariance"):
        sw.ContourExplorer(image, invariance="projective")
    with pytest.raises(TypeError, match="lambda3"):
        sw.ContourExplorer(image, lambda3=1)
    assert all(widget.comm is not None for widget in family(explorer))


def test_copied_code_keeps_an_image_that_is_later_changed_in_place(opened, image, elastic):
    explorer = opened(sw.ContourExplorer(image.copy(), elastic))
    code = explorer.code
    assert explorer.code == code
    assert len(list(Path("shapewidgets-inputs").iterdir())) == 2
    explorer.image[:] = 0
    assert_same(run(code), explorer.result)


def test_the_scores_are_those_of_the_step_on_show(opened, shadows, elastic):
    box = np.zeros_like(shadows.masks[6])
    box[20:110, 20:110] = True
    explorer = opened(sw.ContourExplorer(shadows[6:], elastic, init=box))
    explorer.playing = False
    for step in (1, 0):
        explorer.frame = step
        mask = rasterize(explorer.result.history[step].contours, box.shape)
        (caption,) = explorer._canvas._captions["texts"]
        assert explorer._canvas._captions["frame"] == step
        assert f"d_bin {sw.region_distance(mask, explorer.truth):.2f}" in caption
    assert caption != explorer._canvas._panels[0]["caption"]
    assert explorer._canvas.sheet().panels[0].caption == caption


@pytest.mark.parametrize("invariance", [None, "affine"])
def test_in_compare_the_header_chart_and_player_count_alike(opened, image, elastic, invariance):
    explorer = opened(sw.ContourExplorer(image, elastic, compare=True, invariance=invariance))
    steps = max(len(panel["layers"][-1]["lengths"]) for panel in explorer._canvas._panels) - 1
    assert f" {steps} steps" in explorer.status
    assert explorer._chart.axes.get_xlim() == (0, steps)


def test_auto_is_offered_only_where_it_can_work(opened, explorer, shadows, elastic):
    assert not explorer._auto.disabled
    explorer.invariance = None
    assert explorer._auto.disabled
    explorer.examples = shadows[:5]
    assert not explorer._auto.disabled
    assert opened(sw.ContourExplorer(np.ones((40, 30)), elastic))._auto.disabled


def test_the_wrong_kind_of_image_or_prior_is_named(explorer, shadows):
    with pytest.raises(ValueError, match="several images"):
        explorer.image = shadows
    explorer.prior = shadows
    with pytest.raises(ValueError, match="prior is a Dataset"):
        explorer.wait()
