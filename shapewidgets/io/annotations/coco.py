"""COCO's JSON files, which describe many images."""

import functools
import json
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...core.checks import check_pixels
from ...geometry.masks import rasterize
from ...geometry.outlines import signed_area
from ..access import optional_module
from ..regions import Annotation, Region, from_corners, to_corners


def decode_coco(content: dict[str, Any], name: str) -> dict[str, Annotation]:
    """The annotation of each image, by the image's file name."""
    classes = {kind["id"]: str(kind["name"]) for kind in content.get("categories", [])}
    images = {image["id"]: image for image in content["images"]}
    sizes = {key: (int(image["height"]), int(image["width"])) for key, image in images.items()}
    regions: dict[Any, list[Region]] = {key: [] for key in images}
    for item in content["annotations"]:
        if not (shape := item.get("segmentation")):
            raise ValueError(
                f"{name} has annotations with no segmentation, such as boxes; export polygons or "
                "masks for every object."
            )
        kind, size = item.get("category_id"), sizes[item["image_id"]]
        polygons = [] if isinstance(shape, dict) else shape
        outlines = [from_corners(np.reshape(points, (-1, 2))) for points in polygons]
        decode = functools.partial(_decode, shape, size, name)
        region = Region(outlines, classes.get(kind, str(kind)), (str(kind),), decode=decode)
        regions[item["image_id"]].append(region)
    return {str(images[key]["file_name"]): Annotation(regions[key], sizes[key]) for key in images}


def encode_coco(images: Iterable[tuple[str, Annotation]]) -> bytes:
    """Named images with their objects: as polygons, or as run lengths where there are holes."""
    listed: list[dict[str, Any]] = []
    items: list[dict[str, Any]] = []
    classes: dict[str, int] = {}
    for number, (name, annotation) in enumerate(images, 1):
        height, width = size = annotation.size or (0, 0)
        listed.append({"id": number, "file_name": name, "height": height, "width": width})
        for region in annotation.regions:
            kind = classes.setdefault(region.label or "object", len(classes) + 1)
            item = {"id": len(items) + 1, "image_id": number, "category_id": kind, "iscrowd": 0}
            items.append(item | _describe(region, size))
    categories = [{"id": kind, "name": label} for label, kind in classes.items()]
    content = {"info": {}, "images": listed, "annotations": items, "categories": categories}
    return json.dumps(content).encode()


def _decode(shape: Any, size: tuple[int, int], name: str) -> np.ndarray:
    """A segmentation's mask. It is checked first, since the library trusts what it is given."""
    coco = optional_module("pycocotools.mask", name)
    check_pixels(size, name)
    if isinstance(shape, dict):
        counts = shape["counts"]
        is_text = isinstance(counts, str)
        if tuple(shape["size"]) != size or not (is_text or sum(counts) == size[0] * size[1]):
            raise ValueError("the run lengths of a mask do not fill its image")
        encoded = shape if is_text else coco.frPyObjects(shape, *size)
    else:
        polygons = [points for points in shape if len(points) >= 6]
        if not polygons or max(np.abs(points).max() for points in polygons) > 10 * max(size):
            raise ValueError("a polygon has too few points, or lies far outside its image")
        encoded = coco.merge(coco.frPyObjects(polygons, *size))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        mask = coco.decode(encoded)
    if np.count_nonzero(mask) != coco.area(encoded):
        raise ValueError("the run lengths of a mask do not fill its image")
    return mask


def _describe(region: Region, size: tuple[int, int]) -> dict[str, Any]:
    rows, columns = np.divmod(region.pixels(size), size[1])
    box = [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1] if len(rows) else []
    shape: Any = [to_corners(outline).round(2).ravel().tolist() for outline in region.outlines]
    if len({signed_area(outline) > 0 for outline in region.outlines}) > 1:
        column_order = rasterize(region.outlines, size).ravel("F")
        changes = np.flatnonzero(np.diff(column_order, prepend=False))
        counts = np.diff(changes, prepend=0, append=column_order.size)
        shape = {"size": size, "counts": counts.tolist()}
    return {"segmentation": shape, "area": len(rows), "bbox": list(map(int, box))}
