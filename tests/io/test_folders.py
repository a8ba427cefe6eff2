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
    (masks / "labels.csv").write_text("image,label\na,tank\n")
    with pytest.raises(ValueError, match=r"no label for b\.png"):
        sw.read_dataset(images, masks)


@pytest.fixture
def labelled(fill):
    """Reads two images with a table of classes."""
    images, masks = fill("i", {"a.png": 0, "b.png": 1}), fill("m", {"a.png": 0, "b.png": 1})

    def read(text, encoding="utf-8"):
        (masks / "Labels.CSV").write_text(text, encoding=encoding)
        return sw.read_dataset(images, masks).labels

    return read


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("image,label\na,côté\nb,dos\n", "utf-8-sig"),
        ("Classes\n\nFilename\tClass\nimages/a.png\tcôté\nC:\\i\\b.png\tdos\n", "utf-16"),
        ("image,label\na_mask.png,co\u0302te\u0301\nb,dos\nb.png,dos\nother,x\n", "utf-8"),
    ],
)
def test_classes_as_people_save_them(labelled, text, encoding):
    assert labelled(text, encoding) == ("côté", "dos")


def test_doubtful_classes_are_explained(labelled):
    with pytest.raises(ValueError, match="line 2 has letters in an old encoding"):
        labelled("image,label\na,танк\nb,дом\n", "cp1251")
    with pytest.raises(ValueError, match=r"line 4: a\.png is 'z' here but 'x' above"):
        labelled("image,label\na,x\nb,y\na,z\n")
    with pytest.raises(ValueError, match="line 2 has more cells"):
        labelled("image,label\na,tank, old\nb,tank, new\n")
    with pytest.warns(UserWarning, match="'Tank', 'tank.' are kept apart"):
        assert labelled("image,label\na,Tank\nb,tank.\n") == ("Tank", "tank.")
    with pytest.warns(UserWarning, match="a class to none of these images"):
        assert labelled("image,label\nc,x\n") is None


@pytest.mark.parametrize(
    ("image", "mask_name"),
    [
        ("cell 1.tif", "Mask of cell 1.tif"),
        ("a.png", "a_cp_masks.png"),
        ("a.bmp", "a_Simple Segmentation.png"),
        ("a.ome.tif", "seg_a.gif"),
    ],
)
def test_names_that_other_programs_give(image, mask_name, fill):
    assert sw.read_dataset(fill("i", {image: 0}), fill("m", {mask_name: 0})).names == (image,)


def test_an_outline_drawn_on_a_larger_copy_is_refused(fill):
    folder = fill("all", {"a.png": 0})
    (folder / "a.csv").write_text("x,y\n10,10\n800,20\n500,900\n")
    with pytest.raises(ValueError, match=r"a\.csv has no outline that lies mostly inside"):
        sw.read_dataset(folder)


LAYOUTS = {
    "any ending": ("s{}.png", "s{}_drawn by AB.png", False),
    "two endings": ("{}_raw.png", "{}_manual1.png", False),
    "two endings apart": ("i/{}_training.png", "m/{}_manual1.png", True),
    "channel numbers": ("i/case{}_0000.png", "m/case{}.png", True),
    "named like masks": ("label_{}.png", "label_{}.png_mask.png", False),
    "cases": ("p{}/image.png", "p{}/mask.png", False),
    "cases by look": ("p{}/scan.png", "p{}/liver.png", False),
    "cases with folders": ("p{}/images/x.png", "p{}/masks/y.png", False),
    "cases apart": ("i/p{}/x.png", "m/p{}/x.png", True),
    "one level up": ("images/{}.png", "masks/{}.png", False),
}


def put(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_folders_as_they_come(layout, mask, tmp_path):
    image_name, mask_name, apart = LAYOUTS[layout]
    masks = {k: np.roll(mask, k, 0) for k in (1, 2, 10)}
    for k, shifted in masks.items():
        put(tmp_path / image_name.format(k), np.uint8(sw.datasets.degrade(shifted, noise=3, rng=k)))
        put(tmp_path / mask_name.format(k), shifted)
    data = sw.read_dataset(*[tmp_path / "i", tmp_path / "m"] if apart else [tmp_path])
    assert data.names == tuple(image_name.format(k).removeprefix("i/") for k in masks)
    np.testing.assert_array_equal(data.masks, list(masks.values()))


def test_a_second_image_or_another_images_mask_is_not_taken_for_the_mask(mask, grey, tmp_path):
    for name in ("a_1.png", "a_1_dapi.png"):
        put(tmp_path / name, grey)
    put(tmp_path / "a_1_2_mask.png", mask[:24, :40])
    with pytest.raises(ValueError, match=r"No image has a mask.*a_1_dapi\.png"):
        sw.read_dataset(tmp_path)


def test_a_case_may_have_a_file_for_each_object(tmp_path):
    data = sw.datasets.nuclei(2)
    for k, (image, labels) in enumerate(data):
        put(tmp_path / f"{k}/images/a.png", image)
        for number in range(1, 5):
            put(tmp_path / f"{k}/masks/{k}-{number}.png", labels == number)
    np.testing.assert_array_equal(sw.read_dataset(tmp_path).masks, data.masks * (data.masks < 5))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", [sw.datasets.nuclei, sw.datasets.worms])
def test_label_images_survive(make, tmp_path):
    data = make(8)
    for k, (image, labels) in enumerate(data):
        put(tmp_path / f"{k}.png", image)
        put(tmp_path / f"{k}_cp_masks.tif", labels)
        np.save(tmp_path / f"{k}_seg.npy", {"masks": labels})
    np.testing.assert_array_equal(sw.read_dataset(tmp_path).masks, data.masks)


def test_the_parts_of_one_object_are_merged_with_a_warning(mask, fill):
    folder = fill("all", {"a.png": 0})
    put(folder / "a_mask.png", np.uint8(mask * (1 + np.arange(64) // 16)))
    with pytest.warns(UserWarning, match=r"several labels \(1, 2, 3\)"):
        np.testing.assert_array_equal(sw.read_dataset(folder).masks[0], mask, strict=True)


@pytest.mark.parametrize("colours", [(0, 255), (255, 0), ((68, 1, 84), (253, 231, 36))])
def test_polarity_is_decided_for_the_whole_folder(colours, tmp_path):
    radius = np.hypot(*np.mgrid[-50:50, -50:50])
    masks = [radius < limit for limit in (20, 30, 40, 64)]
    for k, mask in enumerate(masks):
        put(tmp_path / f"{k}.png", np.uint8(radius))
        put(tmp_path / f"{k}_mask.png", np.uint8(colours)[mask * 1])
    np.testing.assert_array_equal(sw.read_dataset(tmp_path).masks, masks)


def test_a_mask_without_its_photographs_tag(mask, tmp_path):
    put(tmp_path / "a_mask.png", mask)
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(mask).save(tmp_path / "a.png", exif=exif)
    image, turned = sw.read_dataset(tmp_path)[0]
    np.testing.assert_array_equal(image > 0, turned)
    exif[274] = 3
    Image.fromarray(mask).save(tmp_path / "a.png", exif=exif)
    with pytest.warns(UserWarning, match="EXIF"):
        sw.read_dataset(tmp_path)
