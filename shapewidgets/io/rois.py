"""Outlines as ImageJ regions of interest.

ImageJ gives (x, y) with whole numbers at pixel corners, half a pixel from our pixel centres.
"""

import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from ..geometry.outlines import perimeter
from .access import listing, reading
from .regions import Region, ellipse, from_corners, to_corners
from .tables import MAX_TABLE_BYTES

_BOXES = (ROI_TYPE.RECT, ROI_TYPE.OVAL)
_POLYGONS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_LINES = (ROI_TYPE.FREELINE, ROI_TYPE.POLYLINE)
_OVERLAYS = (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE)
# The segments of a Java path, and the number of points that each takes.
_MOVE, _LINE, _QUADRATIC, _CUBIC, _CLOSE = range(5)
_POINTS = {_MOVE: 1, _LINE: 1, _QUADRATIC: 2, _CUBIC: 3, _CLOSE: 0}
_STEPS_PER_CURVE = 16


def decode_rois(path: Path) -> list[Region]:
    """The areas in a ``.roi`` file, or in a ``.zip`` set. Points, lines and text are left out."""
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
        is_hyperstack = all(len({getattr(r, f"{a}_position") for r in rois}) > 1 for a in "zt")
        if is_hyperstack:
            raise ValueError(f"{path.name} has ROIs across both slices and frames; save one.")
        regions = [
            Region(outlines, names=(roi.name,) * bool(roi.name), frame=_frame(roi))
            for roi in rois
            if (outlines := [from_corners(points) for points in _corners(roi) if len(points) > 2])
        ]
        if rois and not regions:
            kinds = {(r.subtype if r.subtype in _OVERLAYS else r.roitype).name for r in rois}
            raise ValueError(
                f"{path.name} holds no area, only {listing(sorted(kinds)).lower()}; outline the "
                "object instead."
            )
        return regions


def encode_roi(outlines: Sequence[np.ndarray], name: str, frame: int | None = None) -> bytes:
    """One ROI: a polygon, or a composite shape when there are holes or several pieces."""
    if not outlines:
        raise ValueError("there is no outline to write as an ROI, since nothing was found.")
    corners = list(map(to_corners, outlines))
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
    roi.position = 0 if frame is None else frame + 1
    return roi.tobytes()


def encode_roi_set(regions: Mapping[str, Sequence[np.ndarray]] | Iterable[Region]) -> bytes:
    """A set for ImageJ's ROI Manager, with one named ROI for each region that has an outline."""
    if isinstance(regions, Mapping):
        regions = [Region(outlines, names=(name,)) for name, outlines in regions.items()]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for region in regions:
            if region.outlines:
                roi = encode_roi(region.outlines, region.names[0], region.frame)
                archive.writestr(zipfile.ZipInfo(f"{region.names[0]}.roi"), roi)
    return content.getvalue()


def _is_roi(path: Path) -> bool:
    return path.suffix.lower() == ".roi" and not path.name.startswith(".")


def _frame(roi: ImagejRoi) -> int | None:
    position = max(roi.z_position, roi.t_position) or roi.position
    return position - 1 if position > 0 else None


def _corners(roi: ImagejRoi) -> list[np.ndarray]:
    """The outlines that ImageJ draws for an ROI, in its own coordinates."""
    if roi.multi_coordinates is not None:
        return _flatten(roi.multi_coordinates)
    if roi.roitype in _BOXES and roi.subtype not in _OVERLAYS:
        return [_box(roi)]
    if roi.roitype not in (*_POLYGONS, *_LINES):
        return []
    points = np.asarray(roi.coordinates(), float)
    # A line that ends near its start was drawn round the object.
    if roi.roitype in _LINES and np.hypot(*(points[-1] - points[0])) > 0.1 * perimeter(points):
        return []
    return [_spline(points) if roi.options & ROI_OPTIONS.SPLINE_FIT else points]


def _box(roi: ImagejRoi) -> np.ndarray:
    """A rectangle, an oval, or a rectangle whose corners are quarters of an oval."""
    corner, sides = [roi.left, roi.top], [roi.right - roi.left, roi.bottom - roi.top]
    if roi.widthd and roi.heightd:
        corner, sides = [roi.xd, roi.yd], [roi.widthd, roi.heightd]  # type: ignore[list-item]
    half = np.array(sides) / 2
    radii = (
        half if roi.roitype == ROI_TYPE.OVAL else np.minimum(roi.rounded_rect_arc_size / 2, half)
    )
    if not radii.any():
        return corner + half + half * [[-1, -1], [-1, 1], [1, 1], [1, -1]]
    arcs = ellipse(np.zeros(2), *np.diag(radii))
    return corner + half + arcs + np.copysign(half - radii, arcs)


def _spline(points: np.ndarray) -> np.ndarray:
    """ImageJ's closed spline, whose knots are spaced by the roots of the points' distances."""
    from scipy.interpolate import CubicSpline

    loop = np.vstack([points, points[:1]])
    knots = np.append(0, np.sqrt(np.hypot(*np.diff(loop, axis=0).T)).clip(0.001).cumsum())
    steps = np.linspace(0, knots[-1], _STEPS_PER_CURVE * len(points), endpoint=False)
    return CubicSpline(knots, loop, bc_type="periodic")(steps)


def _flatten(path: np.ndarray) -> list[np.ndarray]:
    """The outlines of a Java path, with its curves as short lines."""
    outlines: list[list[np.ndarray]] = []
    steps, position = np.linspace(0, 1, _STEPS_PER_CURVE + 1)[1:, None, None], 0
    while position < len(path):
        segment = int(path[position])
        end = position + 1 + 2 * _POINTS[segment]
        points, position = path[position + 1 : end].reshape(-1, 2), end
        if segment == _MOVE:
            outlines.append([])
        if segment in (_QUADRATIC, _CUBIC):  # De Casteljau's construction.
            points = np.vstack([outlines[-1][-1], points])[None]
            while points.shape[1] > 1:
                points = (1 - steps) * points[:, :-1] + steps * points[:, 1:]
        outlines[-1].extend(points.reshape(-1, 2))
    return list(map(np.array, outlines))


def _closed_path(points: np.ndarray) -> np.ndarray:
    """The segments of a Java path that runs once round some points."""
    segments = np.where(np.arange(len(points)), _LINE, _MOVE)
    return np.append(np.column_stack([segments, points]), _CLOSE)
