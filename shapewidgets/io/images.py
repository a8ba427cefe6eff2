"""Reading images."""

import numpy as np

from .access import FilePath, as_path
from .formats.frames import Picture
from .pictures import read_picture


def read_image(
    path: FilePath, *, variable: str | None = None, index: int | None = None
) -> np.ndarray:
    """Read an image: PNG, JPEG, TIFF, DICOM, NIfTI, NumPy, MATLAB, an MSTAR chip and more.

    Parameters
    ----------
    path : str or path
    variable : str, optional
        Which array to read from a ``.mat`` or ``.npz`` file that holds several pictures.
    index : int, optional
        Which picture to read from a stack, counting from 0. In a file of one picture with
        separate channels, it chooses a channel.

    Returns
    -------
    (H, W) or (H, W, C) float32 array
        Upright, and grey unless its channels differ. 8-bit and 16-bit values are divided by
        their type's largest, so that bit depth changes nothing. Complex values become
        magnitudes, and other values are kept. Transparency is dropped.
    """
    return image_of(read_picture(as_path(path), variable, index))


def image_of(picture: Picture) -> np.ndarray:
    """A picture as `read_image` returns it."""
    colours, alpha = picture.colours, picture.alpha
    if alpha is not None and (colours == colours[0, 0]).all() and (alpha != alpha[0, 0]).any():
        # One colour of ink on a clear ground: the picture is its opacity.
        colours = alpha[..., None]
    first, *others = colours.transpose(2, 0, 1)
    if all(np.array_equal(first, other, equal_nan=first.dtype.kind == "f") for other in others):
        colours = first
    with np.errstate(over="ignore", invalid="ignore"):
        image = np.array(colours, dtype=np.float32, order="C")
    if colours.dtype.kind in "iu" and colours.itemsize <= 2:
        image /= np.iinfo(colours.dtype).max
    return image
