"""The Studio's clicks, offers and many objects."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.draw import disk

import shapewidgets as sw
from shapewidgets.appearance import fitting
from shapewidgets.appearance.pretrained.weights import FOLDER_VARIABLE
from shapewidgets.pipeline.outcome import UNFAMILIAR
from shapewidgets.widgets.studio import assistant, jobs

CENTRES = [(row, column) for row in (16, 42, 68) for column in (16, 42, 68)]


def discs(centres, radius=8, seed=0):
    """A noisy image of bright discs, and their label image."""
    labels = np.zeros((96, 96), np.uint16)
    for number, centre in enumerate(centres, 1):
        labels[disk(centre, radius)] = number
    noise = np.random.default_rng(seed).normal(0, 12, labels.shape)
    return np.uint8((70 + 110 * (labels > 0) + noise).clip(0, 255)), labels


def square(row, column, side=16):
    return (np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) * side + [row, column] - 0.5).tolist()


def use(studio, tool, *points, **details):
    canvas = studio._editor.canvas
    event = {"type": "stroke", "tool": tool, "points": points, "subject": canvas.subject}
    canvas._handle_custom_msg(event | details, [])
    assert studio._header.state != "error", studio.status
    saved = studio._session.project.annotation(studio.image)
    return saved and saved.label_image


def count(labels):
    return len(np.unique(labels[labels > 0]))


@pytest.fixture
def open_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    opened = []

    def make(images, **traits):
        for k, image in enumerate(images):
            Image.fromarray(image).save(f"{k}.png")
        opened.append(sw.Studio(tmp_path, **{"features": "texture"} | traits))
        return opened[-1]

    yield make
    for studio in opened:
        studio.close()


@pytest.fixture
def singles():
    return [discs([(40 + 4 * k, 50 - 3 * k)], 20 + k, k) for k in range(4)]


def test_clicks_alone_outline_an_object_and_can_be_undone(open_on, singles):
    studio = open_on([image for image, _ in singles])
    assert use(studio, "outside", (3, 3)) is None and use(studio, "inside", (-9, 3)) is None
    first = use(studio, "inside", (40, 50))
    assert sw.region_distance(first, singles[0][1]) < 0.1
    second = use(studio, "outside", (40, 66))
    assert second[40, 50] and not second[40, 65:68].any()
    studio.undo()
    third = use(studio, "inside", (40, 73))
    assert third[40, 50] and third[40, 66] and third[40, 73]


def test_clicks_on_a_large_image_are_obeyed_in_its_own_pixels(open_on, singles):
    image, truth = (np.kron(each, np.ones((10, 10), np.uint8)) for each in singles[0])
    studio = open_on([image])
    assert sw.region_distance(use(studio, "inside", (400, 500)), truth) < 0.1
    labels = use(studio, "outside", (400, 501))
    assert labels[400, 500] and not labels[400, 501]


def test_a_click_only_nudges_what_was_drawn(open_on, singles):
    studio = open_on([image for image, _ in singles])
    drawn = use(studio, "polygon", *square(5, 5, 50))
    nudged = use(studio, "inside", (30, 58))
    assert nudged[30, 54:59].all() and not nudged[:, 75:].any()
    np.testing.assert_array_equal(nudged[:, :25], drawn[:, :25])


def test_the_next_image_has_an_offer_whose_fit_serves_the_run(open_on, singles, monkeypatch):
    monkeypatch.setattr(assistant, "_STILL", 0)
    studio = open_on([image for image, _ in singles])
    studio._header.seen = True
    studio.outline(singles[0][1])
    studio.image = "1.png"
    studio.wait()
    assert studio._editor.is_proposing and list(studio._session.outlined) == ["0.png"]
    studio.accept()
    studio.wait()
    assert sw.region_distance(studio._session.outcome("1.png").mask, singles[1][1]) < 0.1
    assert studio.image == "2.png" and studio._editor.is_proposing
    studio._act("clear")
    assert not studio._editor.is_proposing and len(studio._session.outlined) == 2
    monkeypatch.setattr(jobs, "iter_fit", None)
    studio.segment()
    studio.wait()
    assert studio.result.summary == "4 images: 2 drawn, 2 found"


@pytest.mark.filterwarnings("ignore:Using the built-in features")
def test_doubts_reach_the_review(open_on, singles, monkeypatch, tmp_path):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(fitting, "_LITTLE_TO_GAIN", -1)
    studio = open_on([image for image, _ in singles] + [singles[0][0].T], features="auto")
    for k in range(3):
        studio.image = f"{k}.png"
        studio.outline(singles[k][1])
    studio.segment()
    studio.wait()
    assert "Using the built-in features" in studio._review._cautions.value
    studio.show_reliability()
    assert studio.page == "explore" and bytes(studio._explore.nest.children[0].value[1:4]) == b"PNG"

    outcomes, key = studio._session.run.outcomes, studio._session.project.digests["4.png"]
    outcomes[key] = replace(outcomes[key], status=UNFAMILIAR, confidence=0.999)
    studio.image = "4.png"
    first = next(panel for panel in studio._review.gallery.panels if "example" not in panel.caption)
    assert (first.key, first.caption) == ("4.png", "⚠ unfamiliar")
    assert "unlike the examples" in studio._review._details.value


@pytest.mark.parametrize("channels", [2, 5])
def test_any_number_of_channels(open_on, singles, channels):
    for k, (image, _) in enumerate(singles[:3]):
        planes = np.array([image // (1 + c) for c in range(channels)])
        tifffile.imwrite(f"{k}.tif", planes, ome=True, metadata={"axes": "CYX"})
    studio = open_on([])
    assert studio._editor.canvas._backdrop[0]["shape"] == [96, 96, 3]
    use(studio, "inside", (40, 50))
    studio.segment()
    studio.wait()
    assert sw.region_distance(studio.result["2.tif"].mask, singles[2][1]) < 0.1
    assert studio._repr_mimebundle_()["image/png"]


def test_many_objects_are_added_split_and_removed(open_on):
    studio = open_on([discs([(20, 20), (70, 30), (70, 44)])[0]], objects="many")
    use(studio, "polygon", *square(10, 50))
    labels = use(studio, "polygon", *square(10, 64))
    assert sorted(np.bincount(labels.ravel())[1:]) == [16 * 14, 16 * 16]
    labels = use(studio, "brush", (12, 52), (40, 52), radius=1)
    assert count(labels) == 2 and labels[40, 52] == labels[20, 55]
    labels = use(studio, "eraser", (18, 66), (18, 90), radius=2)
    assert count(labels) == 3
    labels = use(studio, "inside", (20, 20))
    assert sw.region_distance(labels == labels[20, 20], discs([(20, 20)])[1]) < 0.25
    use(studio, "inside", (70, 30))
    labels = use(studio, "inside", (70, 44))
    assert count(labels) == 6 and 0 < labels[70, 34] != labels[70, 40] > 0
    assert count(use(studio, "outside", (70, 44))) == 5
    studio.undo()
    studio.close()
    again = open_on([])
    assert again.objects == "many" and len(again._session.outcome("0.png").objects) == 6


def test_touching_outlines_stay_apart_before_the_objects_are_known_to_be_many(open_on):
    studio = open_on([discs(CENTRES)[0]])
    for place in ((10, 10), (10, 24), (60, 70), (70, 10)):
        labels = use(studio, "polygon", *square(*place))
    assert count(labels) >= 2 and len(studio._session.outcome("0.png").objects) == 4


def test_a_crowd_is_completed_reviewed_and_explored_one_object_at_a_time(open_on, tmp_path_factory):
    images, labels = zip(*(discs(np.add(CENTRES, 3 * k), seed=k) for k in range(3)), strict=True)
    masks = tmp_path_factory.mktemp("masks")
    sw.export(labels[0] * (labels[0] < 6), masks / "0.png")
    studio = open_on(images, masks=masks)
    studio.segment()
    studio.wait()

    def statuses(name):
        return sorted(row["status"] for row in studio.result.table if row["image"] == name)

    assert statuses("0.png") == ["drawn"] * 5 + ["found"] * 4 and statuses("1.png") == ["found"] * 9
    names = {}
    exec(studio.code, names)
    assert names["result"].table == studio.result.table

    studio.image = "1.png"
    for _ in range(4):
        studio.chosen = 1
        studio.remove_object()
    assert statuses("1.png") == ["drawn"] * 5
    studio._correct()
    added = use(studio, "inside", np.add(CENTRES[0], 3).tolist())
    assert sw.region_distance(added == added[19, 19], labels[1] == 1) < 0.15
    assert statuses("1.png") == ["drawn"] * 6

    studio.page, studio.image, studio.chosen = "review", "2.png", 5
    before = studio.result["2.png"].objects[4].mask
    studio.explore()
    studio.wait()
    assert sw.region_distance(studio.explorer.result.mask, before) < 0.2
    studio.accept()
    after = studio.result["2.png"].objects
    assert len(after) == 9 and min(sw.region_distance(one.mask, before) for one in after) < 0.2
