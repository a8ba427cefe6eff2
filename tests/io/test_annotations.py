import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from pycocotools import mask as coco
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi, roiwrite

import shapewidgets as sw

BOX = np.array([[10, 10], [50, 10], [50, 40], [10, 40]])


@pytest.fixture
def folder(tmp_path):
    """Holds a.png, of 100 × 100 pixels."""
    noise = np.random.default_rng(0).integers(0, 256, (100, 100), np.uint8)
    Image.fromarray(noise).save(tmp_path / "a.png")
    return tmp_path


@pytest.fixture
def objects(mask):
    """A label image of four objects, of which two touch, one has a hole and one is in pieces."""
    labels = np.zeros((100, 100), np.uint16)
    labels[:48, :64] = mask
    labels[60:70, 10:20], labels[60:75, 20:30] = 2, 3
    labels[90:, 90:] = labels[80:85, 60:70] = 4
    return labels


def areas(labels):
    return np.bincount(labels.ravel())[1:].tolist()


@pytest.mark.parametrize("ending", ["_mask.png", "_mask.tif", ".csv", ".zip", ".json", ".geojson"])
def test_many_objects_survive_every_format(ending, objects, folder):
    sw.export(objects, folder / f"a{ending}")
    Image.open(folder / "a.png").save(folder / "b.png")
    sw.export(objects * (objects < 4), folder / f"b{ending}")
    np.testing.assert_array_equal(sw.read_dataset(folder).masks[0], objects, strict=True)


def shape(label, points, kind="polygon", group=None):
    return {
        "label": label,
        "points": np.array(points).tolist(),
        "shape_type": kind,
        "group_id": group,
    }


def write_labelme(path, *shapes):
    path.write_text(json.dumps({"shapes": shapes, "imageHeight": 100, "imageWidth": 100}))


@pytest.mark.filterwarnings("error::UserWarning")
def test_labelme(folder):
    write_labelme(
        folder / "a.json",
        shape("cell", BOX, group=1),
        shape("cell", [[20, 20], [60, 50]], "rectangle", group=1),
        shape("cell", [[80, 80], [80, 90]], "circle"),
        shape("dust", [[12, 12], [16, 16]], "rectangle"),
        shape("mark", [[5, 5]], "point"),
    )
    (folder / "settings.json").write_text('{"gain": 2}')
    assert areas(sw.read_dataset(folder, label="cell").masks[0]) == [1800, 316]
    assert sw.read_mask(folder / "a.json", label="dust").sum() == 16
    assert sw.read_outline(folder / "a.json", label="dust").min() == 11.5
    with pytest.warns(UserWarning, match=r"several labels \(cell, dust\).*label="):
        assert areas(sw.read_dataset(folder).masks[0]) == [1784, 316, 16]
    with pytest.raises(ValueError, match="no label 'Cell'; choose among cell, dust"):
        sw.read_dataset(folder, label="Cell")


@pytest.mark.filterwarnings("error::UserWarning")
def test_one_class_in_each_image_is_its_label(folder):
    Image.open(folder / "a.png").save(folder / "b.png")
    write_labelme(folder / "a.json", shape("cat", BOX))
    write_labelme(folder / "b.json", shape("dog", BOX))
    data = sw.read_dataset(folder)
    assert data.labels == ("cat", "dog") and data.masks[0].dtype == bool


def write_coco(path, segmentation, side=100):
    images = [{"id": 7, "file_name": "train/a.png", "height": side, "width": side}]
    items = [{"image_id": 7, "category_id": 3, "segmentation": segmentation}]
    kinds = [{"id": 3, "name": "cell"}]
    path.write_text(json.dumps({"images": images, "annotations": items, "categories": kinds}))


def test_coco_run_lengths_may_be_text(objects, folder):
    encoded = coco.encode(np.asfortranarray(objects == 1))
    write_coco(folder / "all.json", encoded | {"counts": encoded["counts"].decode()})
    for label in (None, "cell", 3):
        data = sw.read_dataset(folder, folder / "all.json", label=label)
        np.testing.assert_array_equal(data.masks[0], objects == 1, strict=True)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: write_coco(path, []), "such as boxes"),
        (lambda path: write_coco(path, [BOX.ravel().tolist()], 50), "an image of 50 × 50"),
        (lambda path: write_coco(path, {"size": [100, 100], "counts": [5, 5]}), "do not fill"),
        (lambda path: write_labelme(path, shape("a", BOX, "linestrip")), "only points and lines"),
        (lambda path: write_labelme(path, shape("a", BOX + 500)), "mostly inside"),
        (lambda path: path.write_text('{"shapes": [{"lab'), "cut short"),
    ],
)
def test_doubtful_annotations_are_explained(write, cause, folder):
    write(folder / "a.json")
    with pytest.raises(ValueError, match=rf"a\.json.*{cause}"):
        sw.read_dataset(folder)


def polygon(points, kind=ROI_TYPE.POLYGON, options=ROI_OPTIONS.NONE, **where):
    roi = ImagejRoi.frompoints(points, **where)
    roi.roitype, roi.options = kind, roi.options | options
    return roi


def boxed(kind, **fields):
    return ImagejRoi(roitype=kind, left=20, top=20, right=80, bottom=60, **fields)


def composite(*path):
    return boxed(ROI_TYPE.RECT, shape_roi_size=len(path), multi_coordinates=np.float32(path))


DIAMOND = [[50.0, 20], [80, 50], [50, 80], [20, 50]]
ROIS = {
    "oval": (boxed(ROI_TYPE.OVAL), np.pi * 30 * 20),
    "rounded": (boxed(ROI_TYPE.RECT, rounded_rect_arc_size=30), 2400 - (4 - np.pi) * 15**2),
    "traced": (polygon(BOX, ROI_TYPE.TRACED), 1200),
    "closed line": (polygon([*BOX, [10, 12]], ROI_TYPE.POLYLINE), 1200),
    "spline": (polygon(DIAMOND, options=ROI_OPTIONS.SPLINE_FIT), 2752),  # As ImageJ measures it.
    "quadratic": (composite(0, 20, 20, 2, 50, 80, 80, 20, 4), 2 / 3 * 60 * 30),
    "cubic": (composite(0, 20, 20, 3, 20, 70, 80, 70, 80, 20, 4), 0.6 * 60 * 50),
    "point": (polygon(BOX, ROI_TYPE.POINT), None),
    "polyline": (polygon(BOX, ROI_TYPE.POLYLINE), None),
    "angle": (polygon(BOX[:3], ROI_TYPE.ANGLE), None),
    "line": (boxed(ROI_TYPE.LINE), None),
    "text": (boxed(ROI_TYPE.RECT, subtype=ROI_SUBTYPE.TEXT, text="a", text_name="b"), None),
}


@pytest.mark.parametrize("kind", ROIS)
def test_every_type_of_roi_gives_its_area_or_its_name(read_region, kind, tmp_path):
    roi, area = ROIS[kind]
    roi.tofile(tmp_path / "a.roi")
    if area is None:
        with pytest.raises(ValueError, match=f"no area, only {kind}"):
            sw.read_outline(tmp_path / "a.roi")
    else:
        assert read_region(tmp_path / "a.roi", (100, 100)).sum() == pytest.approx(area, rel=0.01)


def test_rois_that_overlap_leave_no_hole(folder):
    roiwrite(folder / "a.zip", [polygon(BOX + k, name=f"r{k}") for k in (0, 10)])
    assert sw.read_dataset(folder).masks[0].sum() == 1800
    assert sw.read_dataset(folder, label="r10").masks[0].sum() == 1200


def test_a_few_outlined_frames_are_the_examples_of_a_stack(folder):
    frames = np.random.default_rng(0).integers(0, 256, (6, 100, 100), np.uint8)
    tifffile.imwrite(folder / "s.tif", frames, imagej=True, metadata={"unit": "um"})
    masks = np.zeros_like(frames)
    masks[1, 11:41, 11:51] = masks[4, 14:44, 14:54] = 255
    tifffile.imwrite(folder / "m.tif", masks)
    roiwrite(folder / "m.zip", [polygon(BOX + k, name=f"r{k}", position=k) for k in (1, 4)])
    for name in ("m.tif", "m.zip"):
        data = sw.read_dataset(folder / "s.tif", folder / name)
        assert data.names == ("s.tif[1]", "s.tif[4]") and data.pixel_sizes[0] == (1, 1, "um")
        np.testing.assert_array_equal(data.masks, masks[[1, 4]] > 0)
        np.testing.assert_allclose(data.images, frames[[1, 4]] / 255, atol=1e-6)
    with pytest.raises(ValueError, match="on several slices"):
        sw.read_dataset(folder / "a.png", folder / "m.zip")


def test_napari_shapes(folder):
    shapes = [("ellipse", BOX), ("rectangle", BOX + 45), ("path", BOX + 20)]
    rows = [f"{k},{kind},0,{y},{x}" for k, (kind, box) in enumerate(shapes) for x, y in box]
    (folder / "a.csv").write_text("\n".join(["index,shape-type,vertex-index,axis-0,axis-1", *rows]))
    assert sw.read_dataset(folder).masks[0].sum() == pytest.approx(1200 + 300 * np.pi, rel=0.01)
    (folder / "a.csv").write_text("axis-0,axis-1,axis-2\n0,1,1\n0,9,1\n0,1,9\n")
    with pytest.raises(ValueError, match="slices of a stack"):
        sw.read_dataset(folder)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_real_annotations(real_data):
    files = real_data / "files"
    heads = sw.read_dataset(files / "hc18")
    assert len(heads) == 8 and heads.masks[heads.names.index("036_HC.png")].sum() == 59_511
    assert sw.read_mask(files / "hc18/036_HC_Annotation.png").sum() == 59_511
    labelled = areas(sw.read_dataset(files / "labelme").masks[0])
    assert labelled[1:] == pytest.approx([70_665, 35_780, 22_918], rel=0.002)
    cards = sw.read_dataset(files / "labelme", label="mead_index_cards").masks[0]
    assert cards.sum() == labelled[2]
    assert areas(sw.read_dataset(files / "coco").masks[0]) == pytest.approx(
        [278, 697, 622, 17_128, 590, 67, 97, 14_351], rel=0.01
    )
    for name, area in (("region2", 153_446), ("Region1", 357_669)):
        mask = sw.read_mask(files / "qupath/annotated_regions_Qupath.geojson", label=name)
        assert mask.sum() == pytest.approx(area, rel=0.001)
    for label, voxels in ((1, 1324), (2, 1624)):
        slices = sw.read_dataset(files / "nifti/images", files / "nifti/labels", label=label)
        assert np.sum(slices.masks) == voxels
    voc = [sw.read_mask(files / "voc_label.png", label=k).sum() for k in (2, 15, 255, None)]
    assert voc == [34_183, 61_143, 17_285, pytest.approx(34_183 + 61_143, abs=40)]  # Less specks.
