"""What both image explorers do with a model, with clicks, and with images of other kinds."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile

import shapewidgets as sw
from shapewidgets.core.steps import Progress
from shapewidgets.geometry.masks import rasterize
from shapewidgets.widgets.common import subject
from shapewidgets.widgets.display import scene

BOTH = pytest.mark.parametrize("kind", ["ContourExplorer", "SampleExplorer"])


def plain(kind, model, image, **marks):
    if kind == "SampleExplorer":
        return model.sample(image, **marks)
    weights = {name: value for name, value in model.settings.items() if name.endswith("weight")}
    return sw.segment(image, model.prior, model.appearance, **weights, **marks)


def assert_same(result, expected):
    assert np.array_equal(result.mask, expected.mask)
    assert result.confidence == expected.confidence


def run(code):
    names = {}
    exec(code, names)
    return names.get("result") or names["samples"]


def layers(explorer, **like):
    drawn = explorer._canvas._panels[0]["layers"]
    return [layer for layer in drawn if like.items() <= layer.items()]


@pytest.fixture(scope="module")
def model(shadows, elastic):
    appearance = sw.Appearance.fit(shadows.images[:5], shadows.masks[:5], "intensity")
    return sw.Model(elastic.with_invariance("similarity"), appearance, {"prior_weight": 0.3})


@pytest.fixture(scope="module")
def crowd():
    data = sw.datasets.nuclei(3)
    return data[2:], sw.Model.fit(sw.Dataset([data.images[0][:128]], [data.masks[0][:128]]))


@BOTH
@pytest.mark.parametrize("prior", ["elastic", "kernel", None])
def test_a_model_gives_the_plain_result(opened, shadows, model, kind, prior):
    if prior != "elastic":
        model = replace(model, prior=prior and sw.KernelPrior.fit(shadows.masks[:5]))
    explorer = opened(getattr(sw, kind)(shadows[6:], model=model))
    assert explorer.prior_weight == 0.3
    assert_same(explorer.result, plain(kind, model, shadows.images[6]))
    assert_same(run(explorer.code), explorer.result)
    assert f"onfidence {explorer.result.confidence:.2f}" in explorer.status


@BOTH
def test_arguments_beat_the_model_and_a_new_model_beats_them(opened, shadows, model, kind):
    explorer = opened(getattr(sw, kind)(shadows[6:], prior_weight=2, image_weight=3, model=model))
    assert explorer.prior_weight == 2
    explorer.model = other = sw.Model()
    explorer.wait()
    assert_same(explorer.result, plain(kind, other, shadows.images[6]))
    with pytest.raises(ValueError, match="model is a ElasticPrior"):
        explorer.model = model.prior


@BOTH
def test_clicks_are_obeyed_undone_and_copied(opened, shadows, model, kind, draw, press):
    explorer = opened(getattr(sw, kind)(shadows[6:], model=model))
    before, pixels = explorer.result, np.argwhere(explorer.result.mask)
    beyond, within = tuple(pixels[0] - 4), tuple(pixels[-1] - 2)
    for tool, point in [("inside", beyond), ("inside", within), *[("outside", within)] * 2]:
        draw(explorer, tool, [np.add(point, 0.3)])
    draw(explorer, "inside", [[-9, 40]])
    explorer.wait()
    assert (explorer.inside, explorer.outside) == ([beyond], [within])
    assert explorer.result.mask[beyond] and not explorer.result.mask[within]
    expected = plain(kind, model, shadows.images[6], inside=[beyond], outside=[within])
    assert_same(explorer.result, expected)
    assert "inside=[({}, {})]".format(*beyond) in explorer.code
    assert_same(run(explorer.code), expected)
    assert scene.points_of(layers(explorer, sign="minus")[0]).tolist() == [list(within)]

    press(explorer, "undo")  # Neither the second click on a pixel nor the miss was a step.
    assert (explorer.inside, explorer.outside) == ([beyond, within], None)
    press(explorer, "clear")
    explorer.wait()
    assert_same(explorer.result, before)
    press(explorer, "undo")
    assert explorer.inside == [beyond, within]
    explorer.image = shadows.images[0]
    assert explorer.inside is None


def test_a_mask_of_marks_takes_further_clicks(opened, shadows, model, draw):
    outside = np.zeros((128, 128), bool)
    outside[:20] = True
    explorer = opened(sw.ContourExplorer(shadows[6:], model=model, outside=outside))
    draw(explorer, "outside", [[100, 5]])
    explorer.wait()
    assert len(explorer.outside) == outside.sum() + 1
    assert_same(run(explorer.code), explorer.result)


def test_the_bounds_lie_round_the_contour_and_close_on_a_click(opened, shadows, model, draw):
    def band():
        (layer,) = layers(explorer, color=sw.plots.palette.OUTER_BOUND)
        assert not scene.outlines_at(layer, 0)
        return rasterize(scene.outlines_at(layer, len(layer["lengths"]) - 1), (128, 128))

    explorer = opened(sw.ContourExplorer(shadows[6:], model=model, init=shadows.masks[5]))
    share = explorer.result.draws.coverage()
    assert band()[(share > 0.11) & (share < 0.89)].all()
    assert not band()[(share < 0.09) | (share > 0.91)].any()
    doubtful = tuple(np.argwhere(band() & ~explorer.result.mask)[0])
    draw(explorer, "inside", [doubtful])
    explorer.wait()
    assert not band()[doubtful]
    explorer.show_bounds = False
    assert not layers(explorer, color=sw.plots.palette.OUTER_BOUND)


@BOTH
def test_evidence_is_gathered_once_and_a_download_shows(opened, shadows, model, kind, monkeypatch):
    class Counting:
        pretrained, calls = True, 0

        def log_ratio(self, image):
            self.calls += 1
            return model.appearance.log_ratio(image)

    appearance = Counting()
    monkeypatch.setattr(subject, "fetch", lambda: iter([Progress(0.5, "Downloading")]))
    said = [step.text for step in subject.Subject(None, appearance, None).prepare()]
    assert said[0] == "Downloading"
    explorer = opened(getattr(sw, kind)(shadows[6:], model.prior, appearance))
    for name, value in [("prior_weight", 2), ("inside", [(60, 60)]), ("prior", None)]:
        setattr(explorer, name, value)
        explorer.wait()
    assert appearance.calls == 1


@BOTH
def test_an_unfamiliar_image_is_said_to_be_so(opened, shadows, model, kind, monkeypatch):
    evidence = sw.Appearance.evidence
    monkeypatch.setattr(
        sw.Appearance, "evidence", lambda *given: replace(evidence(*given), familiarity=0.1)
    )
    explorer = opened(getattr(sw, kind)(shadows[6:], model=model))
    assert explorer.status.startswith("This image is unlike the examples")


def test_only_the_controls_of_the_prior_are_shown(opened, digits, kernel, elastic):
    def shown():
        explorer.wait()
        offered = explorer._weights | {"kernel": explorer._kernel_controls}
        return {name.split("_")[0] for name, each in offered.items() if not each.layout.display}

    explorer = opened(sw.SampleExplorer(digits, kernel, n_samples=50, method="published"))
    assert shown() == {"kernel", "image", "prior"}
    explorer.prior = elastic
    assert shown() == {"image", "smooth", "prior", "placement"}
    assert explorer._chart.axes.patches[0].get_data().values.sum() == 50
    explorer.prior = None
    assert shown() == {"image", "smooth"}
    assert len(explorer._chart.axes.patches) == 1


@BOTH
@pytest.mark.parametrize("channels", [2, 5])
def test_any_number_of_channels_is_shown_in_colour(opened, shadows, kind, channels):
    image = np.dstack([shadows.images[6] * (k + 1.0) for k in range(channels)])
    explorer = opened(getattr(sw, kind)(image))
    assert explorer._canvas._backdrop[0]["shape"] == [128, 128, 3]
    assert explorer._picture().startswith(b"\x89PNG")
    assert sw.plots.png(explorer.result).startswith(b"\x89PNG")


@BOTH
def test_a_stack_is_read_a_frame_at_a_time(opened, shadows, model, kind, tmp_path, monkeypatch):
    scale = {"resolution": (2, 2), "metadata": {"unit": "mm", "axes": "TYX"}}
    tifffile.imwrite(tmp_path / "s.tif", np.float32(shadows.images), imagej=True, **scale)
    stack, read = sw.read_stack(tmp_path / "s.tif"), set()
    frame = stack.frame
    monkeypatch.setattr(stack, "frame", lambda number: read.add(number) or frame(number))
    explorer = opened(getattr(sw, kind)(stack, model=model, index=6))
    assert read <= {0, 6}
    assert_same(explorer.result, plain(kind, model, stack[6]))
    assert layers(explorer, kind="scale", pixel=0.5, unit="mm")


@BOTH
def test_any_one_of_many_objects_can_be_explored(opened, crowd, kind, draw):
    data, model = crowd
    explorer = opened(getattr(sw, kind)(data, model=model))
    objects = explorer.objects
    assert len(objects) == len(model.apply(data.images[0])) > 2
    assert explorer.tool == "pick"
    surest, second = np.argsort(-objects.confidences)[:2]
    assert sw.region_distance(explorer.result.mask, objects[surest].mask) < 0.3

    explorer.outside = [(0, 0)]
    draw(explorer, "pick", [np.argwhere(objects[second].mask).mean(axis=0)])
    explorer.wait()
    assert (explorer.object_index, explorer.tool, explorer.outside) == (second, "inside", None)
    assert sw.region_distance(explorer.result.mask, objects[second].mask) < 0.3
    assert sw.region_distance(explorer.result.mask, explorer._truth()) < 0.4
    assert explorer.result.confidence == pytest.approx(objects[second].confidence, abs=0.1)
    assert_same(run(explorer.code), explorer.result)
    assert_same(opened(getattr(sw, kind)(objects[second], model=model)).result, explorer.result)
    with pytest.raises(ValueError, match="object_index"):
        explorer.object_index = len(objects)

    explorer.image = np.zeros((64, 64))
    explorer.wait()
    assert "No object found" in explorer.status
