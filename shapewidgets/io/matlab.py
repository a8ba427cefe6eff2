"""Pictures in MATLAB files."""

import itertools
import struct
import zlib
from typing import BinaryIO

import numpy as np

from .arrays import check_size, choose_variable, one_picture

_MATRIX, _COMPRESSED = 14, 15
_TYPE_CODES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16)
_NUMBERS = ("double", "single", "logical", "int", "uint")


def decode_mat(file: BinaryIO, name: str, variable: str | None, index: int | None) -> np.ndarray:
    """One picture from a MATLAB file."""
    from scipy.io import matlab

    version = matlab.matfile_version(file)[0]
    if version == 2:
        raise ValueError(f"{name} is a MATLAB 7.3 file; save it again with save(..., '-v7').")
    if version == 1:
        _check_matrices(file)
    shapes = {key: shape for key, shape, kind in matlab.whosmat(file) if kind.startswith(_NUMBERS)}
    chosen = choose_variable(shapes, variable, name)
    check_size(shapes[chosen], name)
    scalars = [key for key, shape in shapes.items() if shape == (1, 1)]
    values = matlab.loadmat(file, variable_names=[chosen, *scalars])
    array = _unfold_columns(values[chosen], [values[key].item() for key in scalars])
    return one_picture(array, name, index, stack_axis=-1)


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


def _unfold_columns(matrix: np.ndarray, scalars: list[complex]) -> np.ndarray:
    """A tall matrix as a stack of pictures, if the file also holds their two sides."""
    if matrix.ndim != 2 or len(matrix) < 4 * matrix.shape[1] or len(matrix) in scalars:
        return matrix
    sides = [int(abs(value)) for value in scalars if 4 <= abs(value) <= len(matrix)]
    stacks = [
        matrix.reshape(rows, columns, -1, order="F")
        for rows, columns in set(itertools.permutations(sides[:100], 2))
        if rows * columns == len(matrix)
    ]
    # Folded at the wrong height, a picture's columns no longer resemble their neighbours.
    return min(
        stacks, key=lambda stack: np.abs(np.diff(stack * 1.0, axis=1)).mean(), default=matrix
    )
