"""Results in the formats that other programs open."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.checks import as_array
from ..geometry.masks import as_mask, boundaries, is_outline
from .access import FilePath, as_path, write_bytes
from .animation import encode_evolution
from .points import encode_points
from .rois import encode_roi, encode_roi_set
from .tables import encode_table


def export(obj: Any, path: FilePath) -> None:
    """Write a result for another program, in the format that the path's ending names.

    The file appears whole or not at all, and replaces any of the same name.

    Parameters
    ----------
    obj : result, mask, outline, float array, Batch or list of dicts
    path : str or path
        ``.png`` or ``.tif`` takes a mask, as 0 and 255; ``.tif`` also takes a float array such
        as ``samples.marginal()``. ``.csv`` takes outlines, a batch or a table.
        ``.roi`` and ``.zip`` are for ImageJ. ``.gif`` animates a result's evolution.
    """
    path, obj = as_path(path), getattr(obj, "table", obj)
    suffix = path.suffix.lower()
    if suffix in (".png", ".tif", ".tiff"):
        content = encode_picture(as_array(getattr(obj, "mask", obj), "what is exported"), suffix)
    elif suffix == ".csv" and isinstance(obj, list | tuple) and obj and isinstance(obj[0], Mapping):
        content = encode_table(obj)
    elif suffix == ".csv":
        content = encode_points(_outlines(obj))
    elif suffix == ".roi":
        content = encode_roi(_outlines(obj), path.stem)
    elif suffix == ".zip":
        content = encode_roi_set({path.stem: _outlines(obj)})
    elif suffix == ".gif":
        content = encode_evolution(obj)
    else:
        raise ValueError(
            f"{path.name} has no ending that export knows; use .png, .tif, .csv, .roi, .zip or "
            ".gif, or call save to keep the whole object."
        )
    write_bytes(path, content)


def encode_picture(array: np.ndarray, suffix: str) -> bytes:
    """A mask as an 8-bit PNG or TIFF, or a map of other values as a float TIFF."""
    import imagecodecs
    import tifffile

    if is_outline(array):
        raise ValueError("an outline has no image size; export it as .csv or .roi.")
    pixels = as_mask(array, "what is exported", allow_blank=True) * np.uint8(255)
    is_mask = array.dtype == bool or np.isin(array, (0, max(array.max(), 1))).all()
    if suffix == ".png":
        if not is_mask:
            raise ValueError("a PNG mask would lose these values; export them as .tif.")
        return bytes(imagecodecs.png_encode(pixels, level=3))
    content = io.BytesIO()
    values = pixels if is_mask and array.dtype.kind != "f" else array.astype(np.float32)
    tifffile.imwrite(content, values, compression="zlib", photometric="minisblack")
    return content.getvalue()


def _outlines(obj: Any) -> list[np.ndarray]:
    """The outlines of a result, a mask or an outline."""
    if hasattr(obj, "contours"):
        return list(obj.contours)
    return boundaries(getattr(obj, "mask", obj), "what is exported")
