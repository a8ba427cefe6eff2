import numpy as np
import pytest
from PIL import Image

import shapewidgets as sw


@pytest.fixture
def fill(tmp_path, mask):
    """Write pictures, each shifted by its number, and return their folder."""

    def fill(folder, shifts):
        (tmp_path / folder).mkdir(exist_ok=True)
        for name, shift in shifts.items():
            Image.fromarray(np.roll(mask, shift, 0) * np.uint8(255)).save(tmp_path / folder / name)
        return tmp_path / folder

    return fill


@pytest.mark.filterwarnings("error")
def test_files_pair_by_name_in_natural_order(fill):
    images = fill("images", {"s10.PNG": 1, "s2.bmp": 2, "img_3.tif": 3, "e\u0301.png": 4})
    masks = fill("masks", {"S10_mask.tif": 1, "s2.png": 2, "mask_3.png": 3, "é-GT.png": 4})
    for clutter in (".DS_Store", "._s2.png", "Thumbs.db", "desktop.ini", "~$s2.csv", "notes.txt"):
        (images / clutter).write_bytes(b"clutter")
        (masks / clutter).write_bytes(b"clutter")
    data = sw.read_dataset(images, masks)
    assert data.names[1:] == ("img_3.tif", "s2.bmp", "s10.PNG")
    assert len(data) == 4 and data.labels is None
    for image, mask in data:
        np.testing.assert_array_equal(image > 0, mask)


def test_masks_may_lie_among_the_images(fill):
    folder = fill("all", {"a.png": 0, "a_mask.png": 0, "b.png": 1})
    (folder / "b.csv").write_text("x,y\n0.5,0.5\n4.5,0.5\n4.5,3.5\n0.5,3.5\n")
    data = sw.read_dataset(folder)
    assert data.names == ("a.png", "b.png") and data.masks[1].sum() == 12


def test_unpaired_files_are_named(fill):
    images, masks = fill("i", {"a.png": 0, "b.png": 0}), fill("m", {"a.png": 0, "c_mask.png": 0})
    with pytest.warns(UserWarning, match=r"no image: c_mask\.png.*no mask: b\.png"):
        assert sw.read_dataset(images, masks).names == ("a.png",)


@pytest.mark.parametrize(
    ("images", "masks", "message"),
    [
        (["a.png"], ["z.png"], r"No image has a mask.*z\.png.*a\.png"),
        (["a.png"], ["a.png", "a_mask.png"], r"a\.png and a_mask\.png could each be"),
        (["a.png", "a.tif"], ["a_mask.png"], r"could belong to a\.png or a\.tif"),
        ([], ["a.png"], "holds no images"),
    ],
)
def test_doubtful_folders_are_explained(images, masks, message, fill):
    with pytest.raises(ValueError, match=message):
        sw.read_dataset(fill("i", dict.fromkeys(images, 0)), fill("m", dict.fromkeys(masks, 0)))


def test_a_mask_of_another_size_is_named(fill):
    images, masks = fill("i", {"a.png": 0}), fill("m", {})
    Image.new("L", (9, 9)).save(masks / "a_mask.png")
    with pytest.raises(ValueError, match=r"a_mask\.png is 9 × 9"):
        sw.read_dataset(images, masks)


def test_a_table_gives_the_classes(fill):
    images, masks = fill("i", {"a.png": 0, "b.png": 1}), fill("m", {"a.png": 0, "b.png": 1})
    (masks / "labels.csv").write_text("Label;Image\n'=1+1;b\n007;A.PNG\n")
    assert sw.read_dataset(images, masks).labels == ("007", "=1+1")
    (masks / "labels.csv").write_text("image,label\na,côté\nb,dos\n", encoding="cp1252")
    with pytest.raises(ValueError, match="save it as CSV UTF-8"):
        sw.read_dataset(images, masks)
    (masks / "labels.csv").write_text("image,label\na,tank\n")
    with pytest.raises(ValueError, match=r"no label for b\.png"):
        sw.read_dataset(images, masks)
