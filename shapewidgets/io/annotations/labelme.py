"""LabelMe's JSON files."""

import base64
import dataclasses
import io
from typing import Any

import numpy as np

from ...core.checks import check_pixels
from ...geometry.masks import outlines_of
from ..regions import Annotation, Region, ellipse, from_corners

_NO_AREA = ("point", "points", "line", "linestrip")
_NO_OBJECT = ("__ignore__", "_background_")


def decode_labelme(content: dict[str, Any], name: str) -> Annotation:
    """The shapes that have an area. Those of one class and one group are one object."""
    objects: dict[Any, Region] = {}
    for number, shape in enumerate(content["shapes"]):
        kind, label = shape.get("shape_type") or "polygon", str(shape["label"])
        if kind in _NO_AREA or label in _NO_OBJECT:
            continue
        key = number if shape.get("group_id") is None else (label, shape["group_id"])
        region = Region(_outlines(shape, kind, name), label)
        if key in objects:
            outlines = [*objects[key].outlines, *region.outlines]
            region = dataclasses.replace(region, outlines=outlines, is_union=True)
        if region.outlines:
            objects[key] = region
    if content["shapes"] and not objects:
        raise ValueError(f"{name} holds only points and lines; outline the object instead.")
    height, width = content.get("imageHeight", 0), content.get("imageWidth", 0)
    return Annotation(list(objects.values()), (int(height), int(width)) if height else None)


def _outlines(shape: dict[str, Any], kind: str, name: str) -> list[np.ndarray]:
    points = from_corners(shape["points"])
    if kind == "circle":
        return [ellipse(points[0], *np.hypot(*(points[1] - points[0])) * np.eye(2))]
    if kind == "rectangle" and len(points) == 2:
        (top, left), (bottom, right) = points
        return [np.array([[top, left], [top, right], [bottom, right], [bottom, left]])]
    if kind == "mask":
        from PIL import Image

        patch = Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"])
        check_pixels(patch.size[::-1], name)
        corner = np.floor(points[0] + 0.5)
        return [outline + corner for outline in outlines_of(np.asarray(patch.convert("L")) > 0)]
    if kind not in ("polygon", "rectangle", "oriented_rectangle"):
        raise ValueError(f"{name} has a shape of the type {kind!r}, which is not read.")
    return [points]
