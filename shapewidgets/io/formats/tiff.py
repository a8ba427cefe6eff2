"""TIFF files, with ImageJ's and OME's descriptions of their axes and their scale."""

import bisect
import io
import itertools
import logging
import math
import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import (
    COMPRESSION,
    EXTRASAMPLE,
    PHOTOMETRIC,
    TIFF,
    TiffFile,
    TiffPage,
    TiffPageSeries,
    imwrite,
)

from ..units import PixelSize, calibration, converted
from .frames import Frames, Picture, check_size, from_palette

_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_COLOUR_SPACES = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
_COLOUR_SPACES_NAMED = {PHOTOMETRIC.SEPARATED: "CMYK", PHOTOMETRIC.YCBCR: "YCbCr"}

# tifffile would log several lines for each file whose MetaMorph tags are left unset.
_UNSET_TAGS = re.compile("read_uic_tag|TiffTag 33629")
logging.getLogger("tifffile").addFilter(lambda record: not _UNSET_TAGS.search(record.getMessage()))


def open_tiff(path: Path, closing: ExitStack, as_stack: bool) -> Frames:
    """A file's frames. Only ``as_stack`` do they include the other files of an OME data set."""
    tiff = closing.enter_context(TiffFile(path))
    description = tiff.ome_metadata
    if description and not as_stack and _other_files(description, path):
        tiff = closing.enter_context(TiffFile(path, is_ome=False, is_stk=False))
    _check_pages(tiff)
    full = [series for series in tiff.series if not series.keyframe.is_reduced]
    planes = [_planes_by_frame(tiff, series) for series in full]
    starts = [0, *itertools.accumulate(map(len, planes))]

    def read(index: int) -> Picture:
        k = bisect.bisect(starts, index) - 1
        page = full[k].keyframe
        numbers = planes[k][index - starts[k]].tolist()
        check_size((*page.shape, len(numbers)), path.name)
        check_size(page.chunks, path.name)
        _check_supported(page, path.name)
        channels = [_read_plane(full[k], number, path.name) for number in numbers]
        return _picture(page, np.concatenate(channels, axis=2), len(numbers) == 1)

    def pixel_size() -> PixelSize | None:
        if not description:
            return _imagej_size(tiff)
        holder = _holder(description, path)
        if holder == path or not holder.is_file():
            return _ome_size(description)
        return _ome_size(_description(holder))

    return Frames(starts[-1], read, pixel_size)


def ome_files(path: Path) -> list[Path]:
    """The files of the OME data set that a TIFF is part of, with the describing one first."""
    description = _description(path)
    holder = _holder(description, path) if description else path
    if holder.suffix.lower() == ".ome" or not holder.is_file() or not description:
        return [path]
    return [holder, *_other_files(_description(holder), holder)]


def _description(path: Path) -> str:
    """The OME-XML in a TIFF or a companion file, or "" if there is none."""
    if path.suffix.lower() == ".ome":
        return path.read_text("utf-8")
    with TiffFile(path) as tiff:
        return tiff.ome_metadata or ""


def _named_files(description: str, tag: str, attribute: str, path: Path) -> list[Path]:
    elements = ElementTree.fromstring(description).iterfind(f".//{{*}}{tag}[@{attribute}]")
    names = dict.fromkeys(PureWindowsPath(element.attrib[attribute]).name for element in elements)
    return [path.with_name(name) for name in names]


def _holder(description: str, path: Path) -> Path:
    """The file that holds the full description."""
    return [*_named_files(description, "BinaryOnly", "MetadataFile", path), path][0]


def _other_files(description: str, path: Path) -> list[Path]:
    files = _named_files(description, "UUID", "FileName", path)
    # A lone name is the file's own, even if the file was renamed since.
    return [file for file in files if file != path] if len(files) > 1 else []


def _ome_size(description: str) -> PixelSize | None:
    sizes = set()
    for pixels in ElementTree.fromstring(description).iterfind(".//{*}Pixels[@PhysicalSizeX]"):
        width = float(pixels.attrib["PhysicalSizeX"])
        height = float(pixels.get("PhysicalSizeY", width))
        unit = pixels.get("PhysicalSizeXUnit", "um")
        sizes.add(_calibration(height, pixels.get("PhysicalSizeYUnit", unit), width, unit))
    return sizes.pop() if len(sizes) == 1 else None


def _imagej_size(tiff: TiffFile) -> PixelSize | None:
    fields = tiff.imagej_metadata or {}
    across, down = tiff.pages.first.resolution
    if "unit" not in fields or not across or not down:
        return None
    unit = str(fields["unit"])
    return _calibration(1 / down, str(fields.get("yunit", unit)), 1 / across, unit)


def _calibration(height: float, height_unit: str, width: float, unit: str) -> PixelSize | None:
    down, across = calibration(height, height, height_unit), calibration(width, width, unit)
    return down and across and across._replace(height=converted(down, across.unit).height)


def _check_pages(tiff: TiffFile) -> None:
    """Refuse a stack that is cut short, of which tifffile would give the first pages."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    (following,) = struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
    planes = sum(series.size // series.keyframe.size for series in tiff.series)
    if following >= tiff.filehandle.size or planes < (tiff.imagej_metadata or {}).get("images", 0):
        raise ValueError("its last pages are missing")


def _planes_by_frame(tiff: TiffFile, series: TiffPageSeries) -> np.ndarray:
    """The numbers of a series' planes, as (frames, channels)."""
    count = series.size // series.keyframe.size
    check_size((count,), tiff.filename)
    planes = np.arange(count)
    shape, axes = series.shape[: -series.keyframe.ndim], series.axes[: -series.keyframe.ndim]
    unnamed = axes == "C" and _is_unnamed_stack(tiff.imagej_metadata or {})
    if "C" not in axes or unnamed or math.prod(shape) != count:
        return planes[:, None]
    return np.moveaxis(planes.reshape(shape), axes.index("C"), -1).reshape(
        -1, shape[axes.index("C")]
    )


def _is_unnamed_stack(imagej: dict[str, Any]) -> bool:
    """Whether "channels" are a stack that was saved for ImageJ with no names for its axes.

    Real channels have colours or display ranges of their own, or are a composite of a few.
    """
    is_composite = imagej.get("mode") != "grayscale" and imagej.get("channels", 0) <= 4
    return not (is_composite or "LUTs" in imagej or "Ranges" in imagej)


def _check_supported(page: TiffPage, name: str) -> None:
    if page.compression not in TIFF.DECOMPRESSORS:
        kind = getattr(page.compression, "name", page.compression)
        raise ValueError(f"{name} uses {kind} compression, which is not read; save it with LZW.")
    # The JPEG decoder turns YCbCr into RGB.
    is_jpeg = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if page.photometric not in (*_COLOUR_SPACES, PHOTOMETRIC.PALETTE) and not is_jpeg:
        space = _COLOUR_SPACES_NAMED.get(PHOTOMETRIC(page.photometric))
        space = space or PHOTOMETRIC(page.photometric).name
        raise ValueError(f"{name} has {space} colours, which are not read; save it as RGB or grey.")


def _read_plane(series: TiffPageSeries, number: int, name: str) -> np.ndarray:
    """One plane, as (H, W, samples)."""
    key = series.keyframe
    if series.is_truncated and series.dataoffset is not None:
        # ImageJ describes a stack over 4 GB under its first page alone.
        handle, dtype = key.parent.filehandle, key.parent.byteorder + series.dtype.char
        handle.seek(series.dataoffset + number * key.nbytes)
        pixels = handle.read_array(dtype, key.size)
    elif (page := series[number]) is None:
        raise ValueError(f"{name} is one of several files, and some are missing; copy them too.")
    else:
        with ExitStack() as closing:
            handle = page.parent.filehandle
            if handle.closed:  # Another file of the data set.
                handle.open()
                closing.callback(handle.close)
            # tifffile would fill the missing end of a file with zeros.
            if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > handle.size:
                raise ValueError("its last pixels are missing")
            pixels = page.asarray()
    pixels = pixels.reshape(key.shape)
    return np.atleast_3d(np.moveaxis(pixels, 0, -1) if key.axes.startswith("S") else pixels)


def _picture(page: TiffPage, pixels: np.ndarray, is_one_plane: bool) -> Picture:
    orientation = page.tags.valueof("Orientation", 1)
    if not is_one_plane:
        return Picture(pixels, orientation=orientation)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return from_palette(pixels[..., 0].astype(np.uint16), page.colormap.T, orientation)
    white = 2**page.bitspersample - 1
    if pixels.dtype == bool:
        pixels, white = pixels * np.uint8(255), 255
    alpha = None
    if len(page.extrasamples) == 1 and page.extrasamples[0] in _ALPHA:
        pixels, alpha = pixels[..., :-1], pixels[..., -1]
    # Writers of boolean arrays mark them as white-is-zero, and mean True to be bright.
    if page.photometric == PHOTOMETRIC.MINISWHITE and page.bitspersample > 1:
        shown = {"u": white, "i": -1}.get(pixels.dtype.kind, 1) - pixels
        return Picture(shown, alpha, pixels[..., 0], inverted=True, orientation=orientation)
    is_rgb = pixels.shape[2] == 3 and page.photometric != PHOTOMETRIC.MINISBLACK
    return Picture(pixels, alpha, is_rgb=is_rgb, orientation=orientation)


def encode_stack(
    pages: Iterator[np.ndarray], shape: tuple[int, ...], dtype: np.dtype, size: PixelSize | None
) -> bytes:
    """Pages as a compressed ImageJ stack, with its calibration. One page is held at a time."""
    content = io.BytesIO()
    imwrite(
        content,
        pages,
        shape=shape,
        dtype=dtype,
        imagej=True,
        compression="zlib",
        resolution=None if size is None else (1 / size[1], 1 / size[0]),
        metadata={"axes": "ZYX"} | ({} if size is None else {"unit": size[2]}),
    )
    return content.getvalue()
