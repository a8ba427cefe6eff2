"""NIfTI volumes."""

import math
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from ...core.checks import check_pixels
from ..access import optional_module
from ..units import PixelSize, calibration
from .frames import Frames, Picture

SUFFIXES = (".nii", ".nii.gz")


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
