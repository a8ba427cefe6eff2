import numpy as np
import pytest

import shapewidgets as sw


def outlines_on(canvas):
    """The points of the top layer of each panel."""
    return [
        np.frombuffer(panel["layers"][-1]["points"], "<f4").reshape(-1, 2)
        for panel in canvas._panels
    ]


def test_it_opens_on_built_in_data(opened):
    explorer, names = opened(sw.PriorExplorer()), {}
    exec(explorer.code, names)
    assert np.allclose(names["mean"], explorer.result.mean)


@pytest.mark.parametrize(
    ("settings", "variable"),
    [
        ({"view": "aligned"}, "mean"),
        ({"view": "modes", "coefficients": [1.5, -1]}, "shape"),
        ({"view": "random", "rng": 4}, "shapes"),
        ({"view": "geodesic", "first": 3, "last": 2}, "shapes"),
    ],
)
def test_each_view_shows_what_its_code_gives_in_both_spaces(opened, elastic, settings, variable):
    explorer = opened(sw.PriorExplorer(elastic, **settings))
    for canvas, invariance in zip(explorer._canvases, ["similarity", "affine"], strict=True):
        explorer.invariance = invariance
        explorer.wait()
        names = {}
        exec(explorer.code, names)
        assert explorer.result is elastic.with_invariance(invariance)
        assert np.array_equal(names["result"].mean, explorer.result.mean)
        assert np.allclose(outlines_on(canvas), names[variable], atol=1e-6)


def test_there_is_a_slider_for_each_mode(opened, elastic):
    explorer = opened(sw.PriorExplorer(elastic, view="modes", compare=False))
    sliders = explorer._mode_sliders.children
    assert len(sliders) == len(elastic.mode_sd) > 1
    sliders[1].label = "+2.0 sd"
    assert explorer.coefficients[:2] == (0, 2)
    explorer.coefficients = [-1]
    assert [slider.label for slider in sliders[:2]] == ["-1.0 sd", "0"]


def test_one_example_is_enough_for_every_view(opened, shadows):
    explorer = opened(sw.PriorExplorer(sw.ElasticPrior.fit(shadows.masks[:1])))
    for view in ("modes", "random", "geodesic"):
        explorer.view = view
        explorer.wait()
        assert np.isfinite(outlines_on(explorer._canvases[0])).all()


def test_a_kernel_prior_shows_classes_patches_and_the_kernel_size(opened, elastic, kernel):
    explorer = opened(sw.PriorExplorer(elastic))
    explorer.prior = kernel
    explorer.wait()
    assert explorer.result is kernel
    assert [panel["caption"] for panel in explorer._strip._panels] == ["0", "1", "7"]

    examples, shapes = (canvas._panels for canvas in explorer._canvases)
    explorer.kernel_size = 3
    explorer.wait()
    assert explorer._canvases[0]._panels == examples
    assert explorer._canvases[1]._panels != shapes

    explorer.patches, explorer.label = (2, 2), 7
    explorer.wait()
    names = {}
    exec(explorer.code, names)
    assert np.array_equal(names["shapes"], explorer.result.sample(12, 0, 7))
    assert "4 patches" in explorer.status


def test_the_picture_is_of_the_view_on_show(opened, elastic):
    explorer, pictures = opened(sw.PriorExplorer(elastic)), set()
    for view in ("aligned", "modes", "random", "geodesic"):
        explorer.view = view
        explorer.wait()
        pictures.add(explorer._picture())
    assert len(pictures) == 4


def test_bad_input_is_explained(opened, elastic):
    with pytest.raises(ValueError, match=r"ElasticPrior\.fit"):
        opened(sw.PriorExplorer(np.ones((4, 4))))
    with pytest.raises(ValueError, match="last is 9"):
        opened(sw.PriorExplorer(elastic, view="geodesic", last=9))
