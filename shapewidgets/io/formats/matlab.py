"""Pictures in MATLAB files."""

import itertools
import struct
import zlib
from typing import BinaryIO

import numpy as np

from ..access import listing
from .arrays import array_frames, choose_variable
from .frames import Frames, Picture, check_size

_MATRIX, _COMPRESSED = 14, 15
_TYPE_CODES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16)
_NUMBERS = ("double", "single", "logical", "sparse", "int", "uint")


def open_mat(file: BinaryIO, name: str, variable: str | None, as_stack: bool) -> Frames:
    """The pictures in one variable. A stack runs along the last axis, as MATLAB's do."""
    from scipy import sparse
    from scipy.io import matlab

    version = matlab.matfile_version(file)[0]
    if version == 2:
        raise ValueError(f"{name} is a MATLAB 7.3 file; save it again with save(..., '-v7').")
    if version == 1:
        _check_matrices(file)
    listed = matlab.whosmat(file)
    classes = {key: kind for key, _, kind in listed}
    shapes = {key: shape for key, shape, kind in listed if kind.startswith(_NUMBERS)}
    nested = [key for key, kind in classes.items() if kind in ("struct", "cell")]
    if variable in nested or (nested and all(shape == (1, 1) for shape in shapes.values())):
        raise ValueError(
            f"{name} keeps {listing(nested)} as a struct or a cell array, which is not read; save "
            "the picture as a variable of its own."
        )
    chosen = choose_variable(shapes, variable, name)
    check_size(shapes[chosen], name)
    scalars = [key for key, shape in shapes.items() if shape == (1, 1) and classes[key] != "sparse"]
    values = matlab.loadmat(file, variable_names=[chosen, *scalars])
    array = values[chosen].toarray() if sparse.issparse(values[chosen]) else values[chosen]
    if array.dtype.kind != "c":  # MATLAB stores whole numbers in the smallest type that holds them.
        array = array.astype(
            {"logical": "bool", "sparse": "double"}.get(kind := classes[chosen], kind)
        )
    array = _unfold_columns(array, [values[key].item() for key in scalars], as_stack)
    if array.ndim == 4 or (array.ndim == 3 and array.shape[2] not in (3, 4)):
        return Frames(array.shape[-1], lambda index: Picture(array[..., index]))
    return array_frames(lambda: array, array.shape, name)


def _check_matrices(file: BinaryIO) -> None:
    """Refuse a matrix with a wrong checksum or a damaged type code: SciPy would crash on it."""
    file.seek(126)
    order = "<" if file.read(2) == b"IM" else ">"
    while len(tag := file.read(8)) == 8:
        kind, size = struct.unpack(f"{order}II", tag)
        end = file.tell() + size
        if kind == _COMPRESSED:
            inflater = zlib.decompressobj()
            while chunk := file.read(min(end - file.tell(), 2**16)):
                inflater.decompress(chunk)
            if not inflater.eof:
                raise ValueError("a compressed matrix has no end")
        flags = struct.unpack(f"{order}4I", file.read(16))[2] if kind == _MATRIX and size else 0
        if 6 <= flags & 0xFF <= 15:  # Numbers: the shape, the name, real and any imaginary parts.
            for _ in range(4 if flags & 0x800 else 3):
                code, length = struct.unpack(f"{order}II", file.read(8))
                if code & 0xFFFF not in _TYPE_CODES:
                    raise ValueError("a matrix has an unknown type")
                file.seek(0 if code >> 16 else -(-length // 8) * 8, 1)
        file.seek(end)


def _unfold_columns(matrix: np.ndarray, scalars: list[complex], as_stack: bool) -> np.ndarray:
    """A tall matrix as a stack of pictures, if the file also holds their two sides.

    Unless a stack is expected, the matrix must also repeat at the pictures' height.
    """
    if matrix.ndim != 2 or len(matrix) < 4 * matrix.shape[1] or len(matrix) in scalars:
        return matrix
    sides = [int(abs(value)) for value in scalars if 4 <= abs(value) <= len(matrix)]
    heights = {a for a, b in itertools.permutations(sides[:100], 2) if a * b == len(matrix)}

    def change(lag: int) -> float:
        return np.abs(matrix[lag:] * 1.0 - matrix[:-lag]).mean()

    height = min(heights, key=change, default=0)
    if not height or not (as_stack or change(height) < 0.75 * change(height // 2)):
        return matrix
    return matrix.reshape(height, len(matrix) // height, 1, -1, order="F")
