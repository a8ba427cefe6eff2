"""Reading outlines."""

from pathlib import Path

import numpy as np

from ..geometry.outlines import as_outline
from .access import FilePath, as_path, pick
from .points import decode_points
from .rois import decode_rois

ROI_SUFFIXES = (".roi", ".zip")
OUTLINE_SUFFIXES = (".csv", ".tsv", *ROI_SUFFIXES)


def read_outline(
    path: FilePath, *, columns: str | None = None, index: int | None = None
) -> np.ndarray:
    """Read an outline from a CSV table or an ImageJ ROI.

    Parameters
    ----------
    path : str or path
        A ``.roi`` file, a ``.zip`` set of them, or a table with columns headed x and y, or row
        and col. Commas, semicolons or tabs may part its columns, and decimal commas are read.
    columns : {"x,y", "row,col"}, optional
        What the two columns are, in a table that has no header.
    index : int, optional
        Which outline to read from a file that holds several, counting from 0.

    Returns
    -------
    (K, 2) array
        (row, column) points, in the file's order.
    """
    path = as_path(path)
    outlines = read_outlines(path, columns)
    return outlines[pick(len(outlines), index, path.name, "outlines")]


def read_outlines(path: Path, columns: str | None = None) -> list[np.ndarray]:
    """Every outline in a file."""
    is_roi = path.suffix.lower() in ROI_SUFFIXES
    outlines = decode_rois(path) if is_roi else decode_points(path, columns)
    for outline in outlines:
        as_outline(outline, path.name)
    return outlines
