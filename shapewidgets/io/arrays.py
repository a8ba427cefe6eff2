"""Pictures kept as arrays, as in NumPy's files."""

import math
import zipfile
from typing import IO, BinaryIO

import numpy as np
from numpy.lib import format as npy

from ..core.checks import MAX_PIXELS, check_pixels
from .access import listing, pick

Shape = tuple[int, ...]

# A stack is read whole, so its size is limited too: that of the largest RGBA image.
MAX_VALUES = 4 * MAX_PIXELS


def array_header(file: IO[bytes]) -> tuple[Shape, np.dtype]:
    """The shape and type of the ``.npy`` array in a file, which is then rewound."""
    first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    file.seek(0)
    return shape, dtype


def decode_npy(file: IO[bytes], name: str, index: int | None) -> np.ndarray:
    """One picture from a ``.npy`` file."""
    shape, dtype = array_header(file)
    if dtype.kind not in "biufc":
        raise ValueError(f"{name} holds {dtype} values; save a plain array of numbers.")
    check_size(shape, name)
    return one_picture(npy.read_array(file, allow_pickle=False), name, index, stack_axis=0)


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
        with archive.open(choose_variable(shapes, variable, name) + ".npy") as entry:
            return decode_npy(entry, name, index)


def choose_variable(shapes: dict[str, Shape], variable: str | None, name: str) -> str:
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


def check_size(shape: Shape, name: str) -> None:
    """Refuse a picture or a stack that is past the limits."""
    check_pixels(sorted(shape, reverse=True), name)
    if math.prod(shape) > MAX_VALUES:
        raise ValueError(
            f"{name} holds {math.prod(shape):,} values, past the limit of {MAX_VALUES:,}; "
            "save its pictures as separate files."
        )


def one_picture(array: np.ndarray, name: str, index: int | None, stack_axis: int) -> np.ndarray:
    """The array itself if it is a picture, or else the chosen one of its stack."""
    array = array.squeeze()
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4) and index is None)
    if not is_picture and array.ndim not in (3, 4):
        raise ValueError(f"{name} has shape {array.shape}; save one (rows, columns) picture.")
    stack = array[None] if is_picture else np.moveaxis(array, stack_axis, 0)
    return stack[pick(len(stack), index, name, "pictures")]
