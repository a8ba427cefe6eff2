"""A version 1 file of simulated aircraft. Never write it again: users have files like it."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import shapewidgets as sw
from shapewidgets.io.archive_types import SAVED_TYPES
from shapewidgets.io.encoding import fingerprint

PATH = Path(__file__).with_name("version-1.shapes")


def without_nulls(fields):
    """A field added since, with the default None or 0, changes nothing."""
    fields = fields | {name: fields.get(name) or None for name in ("placement", "misfit")}
    return {key: value for key, value in fields.items() if value not in (None, "")}


def members(path):
    with zipfile.ZipFile(path) as archive:
        content = json.loads(archive.read("shapewidgets.json"), object_hook=without_nulls)[
            "content"
        ]
    with np.load(path) as arrays:
        return content, [arrays[name] for name in arrays if name.isdigit()]


@pytest.fixture(scope="module")
def old():
    return sw.load(PATH)


def test_it_holds_every_type_and_opens_whole(old, tmp_path):
    content, arrays = members(PATH)
    types = set(re.findall(r'"type": "(\w+)"', json.dumps(content)))
    assert len(types) == 16 and types <= set(SAVED_TYPES)
    sw.save(old, tmp_path / "again.shapes")
    kept = {array.tobytes() for array in members(tmp_path / "again.shapes")[1]}
    assert all(array.tobytes() in kept for array in arrays)
    assert fingerprint(sw.load(tmp_path / "again.shapes")) == fingerprint(old)
    assert old["data"].labels == (1, 1, "b", "b", ("c", 2.5))


def test_its_appearances_score_pixels_as_they_did(old):
    image = old["data"].images[4]
    texture = old["model"].appearance.log_ratio(image)
    np.testing.assert_allclose(texture, old["segmentation"].log_ratio, atol=1e-3)
    np.testing.assert_allclose(
        old["intensity"].log_ratio(image), old["intensity log ratio"], atol=1e-3
    )


def test_its_priors_still_find_the_object(old):
    image = old["data"].images[4]
    assert sw.region_distance(old["model"].apply(image).mask, old["segmentation"].mask) < 0.15
    assert sw.region_distance(sw.sample(image, old["kernel"], 12).mask, old["samples"].mask) < 0.3


def test_its_results_can_be_read(old):
    assert old["segmentation"].found and old["segmentation"].energies.shape[1] == 3
    assert old["samples"].found and old["samples"].masks.shape == (12, 64, 64)
    assert set(old["samples"].class_probabilities) == {1, "b"}
    assert old["batch"].table[0]["area"] == old["segmentation"].mask.sum()
    assert 0 < old["table"]["affine"][1] < 1
