"""Reading images."""

import numpy as np

from .access import FilePath, as_path
from .pictures import read_picture


def read_image(
    path: FilePath, *, variable: str | None = None, index: int | None = None
) -> np.ndarray:
    """Read a PNG, JPEG, TIFF, BMP, GIF, WebP, PGM, NumPy or MATLAB image, or an MSTAR chip.

    Parameters
    ----------
    path : str or path
    variable : str, optional
        Which array to read from a ``.mat`` or ``.npz`` file that holds several pictures.
    index : int, optional
        Which picture to read from a stack, counting from 0.

    Returns
    -------
    (H, W) or (H, W, 3) float32 array
        Upright, and grey unless its channels differ. 8-bit and 16-bit values are divided by
        their type's largest, so that bit depth changes nothing. Complex values become
        magnitudes, and other values are kept. Transparency is dropped.
    """
    colours, alpha = read_picture(as_path(path), variable, index)
    if alpha is not None and (colours == colours[0, 0]).all() and (alpha != alpha[0, 0]).any():
        colours = alpha  # One colour of ink on a clear ground: the picture is its opacity.
    first, *others = colours.transpose(2, 0, 1)
    if all(np.array_equal(first, other, equal_nan=first.dtype.kind == "f") for other in others):
        colours = first
    with np.errstate(over="ignore", invalid="ignore"):
        image = np.array(colours, dtype=np.float32, order="C")
    if colours.dtype.kind in "iu" and colours.itemsize <= 2:
        image /= np.iinfo(colours.dtype).max
    return image
