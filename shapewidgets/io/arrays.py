"""Pictures kept as arrays: NumPy and MATLAB files."""

import itertools
import math
import struct
import zipfile
from typing import IO, BinaryIO

import numpy as np
from numpy.lib import format as npy

from ..core.checks import MAX_PIXELS, check_pixels
from .access import listing, pick

Shape = tuple[int, ...]

# A stack is read whole, so its size is limited too: that of the largest RGBA image.
MAX_VALUES = 4 * MAX_PIXELS
_MATLAB_CODES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16)
_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")


def array_header(file: IO[bytes]) -> tuple[Shape, np.dtype]:
    """The shape and type of the ``.npy`` array in a file, which is then rewound."""
    first_version = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(
        file
    )
    file.seek(0)
    return shape, dtype


def decode_npy(file: IO[bytes], name: str, variable: str | None, index: int | None) -> np.ndarray:
    """One picture from a ``.npy`` file."""
    shape, dtype = array_header(file)
    if dtype.kind not in "biufc":
        raise ValueError(f"{name} holds {dtype} values; save a plain array of numbers.")
    _check_size(shape, name)
    return _one_picture(npy.read_array(file, allow_pickle=False), name, index, stack_axis=0)


def decode_npz(file: BinaryIO, name: str, variable: str | None, index: int | None) -> np.ndarray:
    """One picture from a ``.npz`` file."""
    with zipfile.ZipFile(file) as archive:
        shapes = {}
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as entry:
                    shape, dtype = array_header(entry)
                if dtype.kind in "biufc":
                    shapes[member.removesuffix(".npy")] = shape
        with archive.open(_choose(shapes, variable, name) + ".npy") as entry:
            return decode_npy(entry, name, None, index)


def decode_mat(file: BinaryIO, name: str, variable: str | None, index: int | None) -> np.ndarray:
    """One picture from a MATLAB file."""
    from scipy.io import matlab

    version = matlab.matfile_version(file)[0]
    if version == 2:
        raise ValueError(f"{name} is a MATLAB 7.3 file; save it again with save(..., '-v7').")
    if version == 1:
        _check_matrices(file)
    shapes = {
        key: shape for key, shape, kind in matlab.whosmat(file) if kind.startswith(_MATLAB_NUMBERS)
    }
    chosen = _choose(shapes, variable, name)
    _check_size(shapes[chosen], name)
    scalars = [key for key, shape in shapes.items() if shape == (1, 1)]
    values = matlab.loadmat(file, variable_names=[chosen, *scalars])
    array = _unfold_columns(values[chosen], [values[key].item() for key in scalars])
    return _one_picture(array, name, index, stack_axis=-1)


def _check_matrices(file: BinaryIO) -> None:
    """Refuse an uncompressed matrix whose type codes are damaged: SciPy would crash on it."""
    file.seek(126)
    order = "<" if file.read(2) == b"IM" else ">"
    while len(tag := file.read(8)) == 8:
        kind, size = struct.unpack(f"{order}II", tag)
        end = file.tell() + size
        flags = struct.unpack(f"{order}4I", file.read(16))[2] if kind == 14 and size else 0
        if 6 <= flags & 0xFF <= 15:  # Numbers: the shape, the name, real and any imaginary parts.
            for _ in range(4 if flags & 0x800 else 3):
                code, length = struct.unpack(f"{order}II", file.read(8))
                if code & 0xFFFF not in _MATLAB_CODES:
                    raise ValueError("a matrix has an unknown type")
                file.seek(0 if code >> 16 else -(-length // 8) * 8, 1)
        file.seek(end)


def _choose(shapes: dict[str, Shape], variable: str | None, name: str) -> str:
    """The variable asked for, or the only one that can be a picture."""
    pictures = [key for key, shape in shapes.items() if sum(side >= 4 for side in shape) >= 2]
    if variable in shapes:
        return variable
    if not pictures:
        raise ValueError(f"{name} holds no picture; save a 2-D array of numbers as a variable.")
    if variable is None and len(pictures) == 1:
        return pictures[0]
    problem = "holds several pictures" if variable is None else f"has no array {variable!r}"
    choices = [f"{key!r} ({' × '.join(map(str, shapes[key]))})" for key in pictures]
    raise ValueError(f"{name} {problem}; choose with variable= among {listing(choices, 30)}.")


def _check_size(shape: Shape, name: str) -> None:
    check_pixels(sorted(shape, reverse=True), name)
    if math.prod(shape) > MAX_VALUES:
        raise ValueError(
            f"{name} holds {math.prod(shape):,} values, past the limit of {MAX_VALUES:,}; "
            "save its pictures as separate files."
        )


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


def _one_picture(array: np.ndarray, name: str, index: int | None, stack_axis: int) -> np.ndarray:
    array = array.squeeze()
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4) and index is None)
    if not is_picture and array.ndim not in (3, 4):
        raise ValueError(f"{name} has shape {array.shape}; save one (rows, columns) picture.")
    stack = array[None] if is_picture else np.moveaxis(array, stack_axis, 0)
    return stack[pick(len(stack), index, name, "pictures")]
