"""Results in the formats that other programs open."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import ndimage

from ..core.checks import as_array
from ..geometry.masks import as_mask, boundaries, is_outline, outlines_of, rasterize
from .access import FilePath, as_path, write_bytes
from .animation import encode_evolution
from .annotations.coco import encode_coco
from .annotations.geojson import encode_geojson
from .paint import is_label_map
from .points import encode_objects, encode_points
from .regions import MAX_OBJECTS, Annotation, Region
from .rois import encode_roi, encode_roi_set
from .tables import encode_table


def export(obj: Any, path: FilePath) -> None:
    """Write a result for another program, in the format that the path's ending names.

    The file appears whole or not at all, and replaces any of the same name.

    Parameters
    ----------
    obj : result, mask, label image, outline, float array, Batch or list of dicts
    path : str or path
        ``.png`` or ``.tif`` takes a mask, as 0 and 255, or many objects as a label image;
        ``.tif`` also takes a float array such as ``samples.marginal()``, or a batch's masks as a
        stack. ``.csv`` takes outlines, a batch or a table. ``.roi`` and ``.zip`` are for ImageJ,
        ``.geojson`` is for QuPath, and ``.json`` is COCO. ``.gif`` animates a result's evolution.
    """
    path = as_path(path)
    suffix = path.suffix.lower()
    if hasattr(obj, "encode_as"):
        content = obj.encode_as(path)
    elif suffix in (".png", ".tif", ".tiff"):
        content = encode_picture(_array(obj), suffix, numbered=hasattr(obj, "label_image"))
    elif suffix == ".csv" and isinstance(obj, list | tuple) and obj and isinstance(obj[0], Mapping):
        content = encode_table(obj)
    elif suffix == ".csv":
        regions = regions_of(obj, path.stem)
        content = encode_objects(regions) if _has_objects(obj) else encode_points(_all(regions))
    elif suffix == ".roi":
        if len(regions := regions_of(obj, path.stem)) > 1:
            raise ValueError(f"{path.name} can hold one object; export several as .zip.")
        content = encode_roi(_all(regions), path.stem)
    elif suffix == ".zip":
        content = encode_roi_set(regions_of(obj, path.stem))
    elif suffix == ".geojson":
        content = encode_geojson(regions_of(obj, path.stem))
    elif suffix == ".json":
        height, width = _pixels(_array(obj)).shape
        annotation = Annotation(regions_of(obj, path.stem), (height, width))
        content = encode_coco([(f"{path.stem}.png", annotation)])
    elif suffix == ".gif":
        content = encode_evolution(obj)
    else:
        raise ValueError(
            f"{path.name} has no ending that export knows; use .png, .tif, .csv, .roi, .zip, "
            ".json, .geojson or .gif, or call save to keep the whole object."
        )
    write_bytes(path, content)


def encode_picture(array: np.ndarray, suffix: str, numbered: bool = False) -> bytes:
    """A mask with 8 bits or a label image with 16, or a map of other values as a float TIFF.

    ``numbered`` says that the array is a label image, however few or small its objects are.
    """
    import imagecodecs
    import tifffile

    pixels = as_numbers(array) if numbered else _pixels(array)
    is_exact = pixels.dtype == np.uint16 or np.isin(array, (0, max(array.max(), 1))).all()
    if suffix == ".png":
        if not is_exact:
            raise ValueError("a PNG mask would lose these values; export them as .tif.")
        return bytes(imagecodecs.png_encode(pixels, level=3))
    content = io.BytesIO()
    values = pixels if is_exact and array.dtype.kind != "f" else array.astype(np.float32)
    tifffile.imwrite(content, values, compression="zlib", photometric="minisblack")
    return content.getvalue()


def as_numbers(labels: np.ndarray) -> np.ndarray:
    """A label image with 16 bits."""
    if labels.max() > MAX_OBJECTS:
        raise ValueError(f"a label image holds at most {MAX_OBJECTS:,} objects; split the image.")
    return labels.astype(np.uint16)


def regions_of(obj: Any, name: str) -> list[Region]:
    """The objects of a result, a label image, a mask or an outline, named after ``name``."""
    if not _has_objects(obj):
        return [region] if (region := _region(obj, name)).outlines else []
    if hasattr(obj, "label_image"):
        return [_region(one, f"{name}-{number}") for number, one in enumerate(obj, 1)]
    labels = _array(obj)
    return [
        Region(
            [
                points + [side.start for side in box]
                for points in boundaries(labels[box] == k, name)
            ],
            names=(f"{name}-{k}",),
        )
        for k, box in enumerate(ndimage.find_objects(labels), 1)
        if box is not None
    ]


def outlines_for(mask: np.ndarray, contours: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A result's own contours if they enclose exactly its mask, and else the mask's outlines.

    They differ where a contour rests on the border of the image.
    """
    is_exact = np.array_equal(rasterize(contours, mask.shape), mask)
    return list(contours) if is_exact else outlines_of(mask)


def _region(obj: Any, name: str) -> Region:
    if hasattr(obj, "contours_in_image"):
        outlines = obj.contours_in_image
    elif hasattr(obj, "contours"):
        outlines = outlines_for(obj.mask, obj.contours)
    else:
        outlines = boundaries(_array(obj), "what is exported")
    has_one_class = hasattr(obj, "classes") and len(obj.classes) < 2
    label = None if has_one_class else getattr(obj, "label", None)
    return Region(outlines, None if label is None else str(label), (name,))


def _all(regions: Sequence[Region]) -> list[np.ndarray]:
    return [outline for region in regions for outline in region.outlines]


def _array(obj: Any) -> np.ndarray:
    pixels = obj.label_image if hasattr(obj, "label_image") else getattr(obj, "mask", obj)
    return as_array(pixels, "what is exported")


def _has_objects(obj: Any) -> bool:
    return hasattr(obj, "label_image") or _is_label_image(_array(obj))


def _is_label_image(array: np.ndarray) -> bool:
    if array.ndim != 2 or array.dtype.kind not in "iu" or is_outline(array) or not array.size:
        return False
    return array.min() >= 0 and array.max() <= MAX_OBJECTS and is_label_map(array)


def _pixels(array: np.ndarray) -> np.ndarray:
    """A label image with 16 bits, or else a mask as 0 and 255."""
    if is_outline(array):
        raise ValueError("an outline has no image size; export it as .csv, .roi or .geojson.")
    if _is_label_image(array):
        return array.astype(np.uint16)
    return as_mask(array, "what is exported", allow_blank=True) * np.uint8(255)
