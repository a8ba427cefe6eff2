"""Pictures kept as arrays, as in NumPy's files."""

import math
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, BinaryIO

import numpy as np
from numpy.lib import format as npy

from ...core.checks import check_pixels
from ..access import listing
from .frames import Frames, Picture, check_size

Shape = tuple[int, ...]

_MOST_CHANNELS = 16


def array_header(file: IO[bytes]) -> tuple[Shape, np.dtype]:
    """The shape and type of the ``.npy`` array in a file, which is then rewound."""
    first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    file.seek(0)
    return shape, dtype


def open_npy(path: Path) -> Frames:
    """The pictures in a ``.npy`` file, which is mapped anew for each, so that none stays held."""
    with path.open("rb") as file:
        shape, dtype = array_header(file)
    if dtype.kind not in "biufc":
        raise ValueError(f"{path.name} holds {dtype} values; save a plain array of numbers.")
    return array_frames(lambda: np.load(path, mmap_mode="r"), shape, path.name)


def open_npz(file: BinaryIO, name: str, variable: str | None) -> Frames:
    """The pictures in one array of a ``.npz`` file."""
    with zipfile.ZipFile(file) as archive:
        shapes = {}
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as entry:
                    shape, dtype = array_header(entry)
                if dtype.kind in "biufc":
                    shapes[member.removesuffix(".npy")] = shape
        chosen = choose_variable(shapes, variable, name)
        check_size(shapes[chosen], name)
        with archive.open(f"{chosen}.npy") as entry:
            array = npy.read_array(entry, allow_pickle=False)
    return array_frames(lambda: array, array.shape, name)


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


def array_frames(load: Callable[[], np.ndarray], shape: Shape, name: str) -> Frames:
    """The pictures in an array. A short last axis holds channels, and leading axes a stack."""
    shape = tuple(side for side in shape if side != 1)
    if not 2 <= len(shape) <= 4:
        raise ValueError(f"{name} has shape {shape}; save (rows, columns) pictures.")
    has_channels = len(shape) > 2 and (
        shape[-1] <= 4 or shape[-1] <= min(_MOST_CHANNELS, shape[-2] // 2, shape[-3] // 2)
    )
    stack, picture = np.split(shape, [len(shape) - 2 - has_channels])
    check_pixels(picture.tolist(), name)
    check_size(tuple(picture.tolist()), name)

    def read(index: int) -> Picture:
        pixels = np.array(load().squeeze()[np.unravel_index(index, stack) if len(stack) else ()])
        # Nothing marks a fourth channel as transparency but eight bits, or being opaque.
        if pixels.shape[2:] == (4,) and (pixels.dtype == np.uint8 or (pixels[..., 3] == 1).all()):
            return Picture(pixels[..., :3], pixels[..., 3])
        return Picture(pixels)

    return Frames(math.prod(stack.tolist()), read)
