"""Reading outlines."""

import numpy as np

from ..geometry.masks import outlines_of
from ..geometry.outlines import as_outline
from .access import FilePath, as_path, explaining, pick
from .annotations.files import read_annotations
from .regions import Annotation, Label, check_label


def read_outline(
    path: FilePath, *, columns: str | None = None, index: int | None = None, label: Label = None
) -> np.ndarray:
    """Read an outline from a CSV table, an ImageJ ROI, or a LabelMe, COCO or GeoJSON file.

    Parameters
    ----------
    path : str or path
        A ``.roi`` file, a ``.zip`` set of them, a ``.json`` or ``.geojson`` file, or a table with
        columns headed x and y, or row and col. Commas, semicolons or tabs may part its columns,
        and decimal commas are read.
    columns : {"x,y", "row,col"}, optional
        What the two columns are, in a table that has no header.
    index : int, optional
        Which outline to read from a file that holds several, counting from 0.
    label : str, optional
        Count only the outlines that have this class or name.

    Returns
    -------
    (K, 2) array
        (row, column) points, in the file's order.
    """
    path = as_path(path)
    whole = Annotation([r for one in read_annotations(path, columns).values() for r in one.regions])
    check_label(label, whole.choices, path.name)
    with explaining(path, "annotations"):
        outlines = [
            outline
            for region in whole.choose(label)
            for outline in region.outlines
            or (outlines_of(region.decode()) if region.decode else [])
        ]
    outline = outlines[pick(len(outlines), index, path.name, "outlines")]
    as_outline(outline, path.name)
    return outline
