"""DICOM files and series. Only pixels and their geometry are read, and no field on the patient."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...core.checks import check_pixels
from ..access import optional_module, reading
from ..units import PixelSize, calibration
from .frames import Frames, Picture

_CENTIMETRES = 3  # The code for the unit of an ultrasound region.


def is_dicom(start: bytes) -> bool:
    """Whether a file that starts with these 132 bytes is DICOM."""
    return start[128:132] == b"DICM"


def open_dicom(file: BinaryIO, name: str) -> Frames:
    """A file's frames, in the modality's own units, such as Hounsfield's, if it has any."""
    header = _header(file, name)
    from pydicom import pixels as decoding

    if "Rows" not in header:
        kind = header.file_meta.MediaStorageSOPClassUID.name
        raise ValueError(f"{name} is a DICOM file with no picture ({kind}); give the images.")
    check_pixels((header.Rows, header.Columns), name)

    def read(index: int) -> Picture:
        _check_supported(header.file_meta.TransferSyntaxUID, name)
        file.seek(0)
        is_deflated = header.file_meta.TransferSyntaxUID.is_deflated
        source = optional_module("pydicom", name).dcmread(file) if is_deflated else file
        stored = decoding.pixel_array(source, index=index)
        if header.PhotometricInterpretation == "PALETTE COLOR":
            return Picture(decoding.apply_color_lut(stored, header), indices=stored, is_rgb=True)
        fields = _group(header, "PixelValueTransformationSequence", index)
        values = decoding.apply_modality_lut(stored, fields)
        if header.PhotometricInterpretation == "MONOCHROME1":
            white = 2**header.BitsStored - 1 if values.dtype.kind == "u" else -1
            return Picture(white - values, indices=stored, inverted=True)
        return Picture(values, is_rgb=values.ndim == 3)

    return Frames(_count(header), read, lambda: _pixel_size(header))


def dicom_series(paths: Sequence[Path]) -> list[list[Path]]:
    """The files of each series, in order along the slices' normal and then by their numbers."""
    series: dict[str, list[tuple[tuple[float, int], Path]]] = {}
    for path in paths:
        with reading(path, "DICOM") as file:
            header = _header(file, path.name)
            axes, corner = header.get("ImageOrientationPatient"), header.get("ImagePositionPatient")
            depth = np.cross(axes[:3], axes[3:]) @ np.array(corner) if axes and corner else 0
            place = round(float(depth), 3), int(header.get("InstanceNumber") or 0)
            # A file of several frames, such as an ultrasound loop, is a stack by itself.
            key = str(path) if _count(header) > 1 else header.get("SeriesInstanceUID", "")
            series.setdefault(key, []).append((place, path))
    return [[path for _, path in sorted(files, key=lambda f: f[0])] for files in series.values()]


def _header(file: BinaryIO, name: str) -> Any:
    return optional_module("pydicom", name).dcmread(file, stop_before_pixels=True)


def _count(header: Any) -> int:
    return int(header.get("NumberOfFrames") or 1)


def _check_supported(syntax: Any, name: str) -> None:
    from pydicom.pixels import get_decoder

    try:
        is_supported = get_decoder(syntax).is_available
    except NotImplementedError:
        is_supported = False
    if not is_supported:
        raise ValueError(
            f"{name} is compressed as {syntax.name}, which no installed library decodes; export "
            "it uncompressed, or for JPEG install python-gdcm."
        )


def _group(header: Any, sequence: str, frame: int) -> Any:
    """The fields of one functional group of an enhanced file, or else the header itself."""
    own = header.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
    groups = [*own, *header.get("SharedFunctionalGroupsSequence", [])]
    return next((group[sequence][0] for group in groups if group.get(sequence)), header)


def _pixel_size(header: Any) -> PixelSize | None:
    if spacing := _group(header, "PixelMeasuresSequence", 0).get("PixelSpacing"):
        return calibration(float(spacing[0]), float(spacing[1]), "mm")
    sizes = {
        calibration(abs(region.PhysicalDeltaY), abs(region.PhysicalDeltaX), "cm")
        for region in header.get("SequenceOfUltrasoundRegions", [])
        if region.PhysicalUnitsXDirection == region.PhysicalUnitsYDirection == _CENTIMETRES
    }
    return sizes.pop() if len(sizes) == 1 else None
