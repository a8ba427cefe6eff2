"""NIfTI volumes."""

import gzip
import io
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from ...core.checks import check_pixels
from ..access import optional_module
from ..units import PixelSize, calibration
from .frames import Frames, Picture

SUFFIXES = (".nii", ".nii.gz")

Grid = tuple[tuple[int, ...], np.ndarray]


def open_nifti(path: Path) -> Frames:
    """The slices ``volume[:, :, k]`` as they are stored, for one time point after another."""
    # With the file kept open, the next slice of a compressed volume needs no rereading.
    volume = optional_module("nibabel", path.name).load(path, mmap=False, keep_file_open=True)
    check_pixels(volume.shape, path.name)
    further = volume.shape[2:]

    def read(index: int) -> Picture:
        place = np.unravel_index(index, further, order="F") if further else ()
        pixels = np.asarray(volume.dataobj[:, :, *map(int, place)])
        if pixels.dtype.names:
            return Picture(structured_to_unstructured(pixels)[..., :3], is_rgb=True)
        return Picture(pixels)

    def pixel_size() -> PixelSize | None:
        height, width = map(float, volume.header.get_zooms()[:2])
        unit = volume.header.get_xyzt_units()[0]
        # Many writers leave the unit out and mean millimetres. Sides of 1 are then a default.
        if unit == "unknown" and (height, width) != (1, 1):
            unit = "mm"
        return calibration(height, width, unit)

    return Frames(math.prod(further), read, pixel_size)


def read_grid(path: Path) -> Grid:
    """A volume's shape, and the matrix that places its voxels in space."""
    volume = optional_module("nibabel", path.name).load(path)
    return tuple(map(int, volume.shape)), volume.affine


def encode_nifti(
    slices: Iterator[np.ndarray], grid: Grid, dtype: np.dtype, size: PixelSize | None
) -> bytes:
    """Masks as a compressed volume on this grid, with 1 for 255. One slice is held at a time."""
    header = optional_module("nibabel", "a NIfTI file").Nifti1Header()
    shape, affine = grid
    header.set_data_shape(shape)
    header.set_data_dtype(dtype)
    header.set_qform(affine, "aligned")
    header.set_sform(affine, "aligned")
    header.set_xyzt_units(None if size is None else {"mm": "mm", "um": "micron"}[size[2]])
    content = io.BytesIO()
    with gzip.GzipFile(fileobj=content, mode="wb", compresslevel=6, mtime=0) as file:
        header.write_to(file)
        for pixels in slices:
            file.write((pixels // 255 if dtype == np.uint8 else pixels).tobytes("F"))
    return content.getvalue()
