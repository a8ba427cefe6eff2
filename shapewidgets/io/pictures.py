"""The pixels of an image file, whatever its format."""

import math
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..core.checks import check_pixels
from .access import pick, reading
from .arrays import MAX_VALUES, decode_npy, decode_npz
from .matlab import decode_mat

LOSSY_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".webp")
_ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
_LOSSLESS_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".gif", ".pgm", ".ppm")
SUFFIXES = (*_LOSSLESS_SUFFIXES, *LOSSY_SUFFIXES, *_ARRAY_SUFFIXES)

_ORIENTATION_TAG = 274
_MSTAR_MARK = b"[PhoenixHeader"


def is_picture(path: Path) -> bool:
    """Whether a file is named like a picture. MSTAR chips end in three digits."""
    return path.suffix.lower() in SUFFIXES or is_chip(path)


def is_chip(path: Path) -> bool:
    """Whether a file is named like an MSTAR chip."""
    return re.fullmatch(r"\.\d{3}", path.suffix) is not None


def read_picture(
    path: Path, variable: str | None = None, index: int | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """A file's upright colours, (H, W, 1) or (H, W, 3) in their stored type, and any alpha."""
    with reading(path, "an image") as file:
        start = file.read(32)
        file.seek(0)
        if start.startswith(b"\x93NUMPY"):
            pixels = decode_npy(file, path.name, index)
        elif start.startswith(b"PK"):
            pixels = decode_npz(file, path.name, variable, index)
        elif start.startswith(b"MATLAB") or path.suffix.lower() == ".mat":
            pixels = decode_mat(file, path.name, variable, index)
        elif start.startswith((b"II", b"MM")):
            pixels = _decode_tiff(file, path.name, index)
        elif _MSTAR_MARK in start:
            pick(1, index, path.name, "pictures")
            pixels = _decode_mstar(file, path.name)
        else:
            pixels = _decode_common(file, path.name, index)
    pixels = np.atleast_3d(np.abs(pixels) if pixels.dtype.kind == "c" else pixels)
    if pixels.ndim != 3 or pixels.size == 0 or pixels.shape[2] > 4:
        raise ValueError(
            f"{path.name} has shape {pixels.shape}; save one grey or RGB picture in each file."
        )
    if pixels.shape[2] in (2, 4):
        return pixels[..., :-1], pixels[..., -1:]
    return pixels, None


def _decode_common(file: BinaryIO, name: str, index: int | None) -> np.ndarray:
    import imagecodecs
    from PIL import Image, UnidentifiedImageError

    try:
        picture = Image.open(file, formats=("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP"))
    except UnidentifiedImageError:
        raise ValueError(
            f"{name} is not a PNG, JPEG, TIFF or other known kind of image, or is damaged; "
            "export it again as one of these."
        ) from None
    except Image.DecompressionBombError:
        raise ValueError(f"{name} is far past the limit on pixels; crop or shrink it.") from None
    check_pixels(picture.size[::-1], name)
    frames = getattr(picture, "n_frames", 1) if picture.format in ("GIF", "WEBP") else 1
    picture.seek(pick(frames, index, name, "pictures"))
    if picture.format == "PNG":  # Pillow would cut 16-bit colour to 8 bits.
        file.seek(0)
        pixels = imagecodecs.png_decode(file.read())
    elif picture.mode == "I":  # A 16-bit PGM.
        pixels = np.asarray(picture).astype(np.uint16)
    else:
        pixels = np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGBA"))
    tags = picture.getexif() if "exif" in picture.info else {}
    return _upright(pixels, tags.get(_ORIENTATION_TAG, 1))


def _decode_tiff(file: BinaryIO, name: str, index: int | None) -> np.ndarray:
    from tifffile import PHOTOMETRIC, TiffFile

    with TiffFile(file) as tiff:
        # ImageJ may describe a whole stack under one page, so pages are counted by series.
        full = [series for series in tiff.series if not series.keyframe.is_reduced]
        planes = [(s, k) for s in full for k in range(min(s.size // s.keyframe.size, 10**6))]
        series, plane = planes[pick(len(planes), index, name, "pictures")]
        page = series.keyframe
        check_pixels((page.imagelength, page.imagewidth), name)
        if max(page.size, math.prod(page.chunks)) > MAX_VALUES:
            raise ValueError(f"{name} has shape {page.shape}; save one grey or RGB picture.")
        if page.photometric in (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB):
            raise ValueError(f"{name} has CMYK or Lab colours; save it as RGB or grey.")
        pixels = series.asarray(key=plane).reshape(page.shape)
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
            pixels = page.colormap.T[pixels.astype(np.uint16)]
        elif pixels.dtype == bool:  # A drawing like any other, which may be black on white.
            pixels = pixels * np.uint8(255)
        elif page.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
            pixels = 2**page.bitspersample - 1 - pixels
        return _upright(pixels, page.tags.valueof(_ORIENTATION_TAG, 1))


def _decode_mstar(file: BinaryIO, name: str) -> np.ndarray:
    """The magnitude plane, which follows a text header and any native one."""
    header = file.read(8192).partition(b"[EndofPhoenixHeader]")[0].decode("latin-1")
    fields = {key: int(value) for key, value in re.findall(r"(\w+)= *(\d+)\s", header)}
    shape = fields["NumberOfRows"], fields["NumberOfColumns"]
    check_pixels(shape, name)
    file.seek(fields["PhoenixHeaderLength"] + fields.get("native_header_length", 0))
    magnitude_and_phase = np.frombuffer(file.read(8 * math.prod(shape)), ">f4")
    return magnitude_and_phase.reshape(2, *shape)[0]


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Undo one of the eight orientations that EXIF and TIFF share."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
