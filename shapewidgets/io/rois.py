"""Outlines as ImageJ regions of interest.

ImageJ gives (x, y) with whole numbers at pixel corners, half a pixel from our pixel centres.
"""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from .access import reading
from .tables import MAX_TABLE_BYTES

_OPEN_TYPES = (ROI_TYPE.LINE, ROI_TYPE.ANGLE, ROI_TYPE.NOROI)


def decode_rois(path: Path) -> list[np.ndarray]:
    """The outlines in a ``.roi`` file, or in a ``.zip`` set of them, as (row, column) points."""
    with reading(path, "an ImageJ ROI") as file:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(file) as archive:
                members = [m for m in archive.infolist() if _is_roi(Path(m.filename))]
                if sum(member.file_size for member in members) > MAX_TABLE_BYTES:
                    raise ValueError(f"{path.name} is past the limit of 32 MB; split the set.")
                contents = [archive.read(member) for member in members]
        else:
            contents = [file.read(MAX_TABLE_BYTES)]
        rois = [ImagejRoi.frombytes(content) for content in contents]
        if any(roi.roitype in _OPEN_TYPES for roi in rois):
            raise ValueError(f"{path.name} is a line, not an area; outline the object instead.")
        return [
            np.asarray(points, float)[:, ::-1] - 0.5
            for roi in rois
            for points in roi.coordinates(multi=True)
        ]


def encode_roi(outlines: Sequence[np.ndarray], name: str) -> bytes:
    """One ROI: a polygon, or a composite shape when there are holes or several pieces."""
    if not outlines:
        raise ValueError("there is no outline to write as an ROI, since nothing was found.")
    corners = [outline[:, ::-1] + 0.5 for outline in outlines]
    roi = ImagejRoi.frompoints(np.concatenate(corners), name=name)
    roi.roitype = ROI_TYPE.POLYGON
    if len(corners) > 1:
        path = np.concatenate([_closed_path(points) for points in corners]).astype(np.float32)
        roi = ImagejRoi(
            roitype=ROI_TYPE.RECT,
            name=name,
            top=roi.top,
            left=roi.left,
            bottom=roi.bottom,
            right=roi.right,
            shape_roi_size=len(path),
            multi_coordinates=path,
        )
    return roi.tobytes()


def encode_roi_set(regions: Mapping[str, Sequence[np.ndarray]]) -> bytes:
    """A set for ImageJ's ROI Manager, with one named ROI for each region that has an outline."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, outlines in regions.items():
            if outlines:
                archive.writestr(zipfile.ZipInfo(f"{name}.roi"), encode_roi(outlines, name))
    return content.getvalue()


def _is_roi(path: Path) -> bool:
    return path.suffix.lower() == ".roi" and not path.name.startswith(".")


def _closed_path(points: np.ndarray) -> np.ndarray:
    """Java's path segments: 0 moves to a point, 1 draws a line to one, and 4 closes."""
    operations = np.minimum(np.arange(len(points)), 1)
    return np.append(np.column_stack([operations, points]), 4)
