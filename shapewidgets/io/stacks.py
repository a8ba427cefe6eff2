"""Stacks: sequences of images that are read on demand, and the size of their pixels."""

import copy
import functools
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from .access import FilePath, as_path, explaining
from .formats import nifti
from .formats.dicom import dicom_series
from .formats.frames import MAX_FRAMES
from .images import image_of, read_image
from .pairing import list_images
from .pictures import TIFF_SUFFIXES, PictureFile, is_dicom_file, open_pictures, suffix_of
from .units import PixelSize


class Stack(Sequence):
    """Images that are read when they are asked for, as `read_stack` gives them.

    ``stack[3]`` is an image, as `read_image` returns it. A slice or a list of numbers gives
    another `Stack`, still unread.

    Attributes
    ----------
    path : Path
        The file or the folder.
    frames : (n,) int array
        Each image's number in the whole stack, from 0.
    pixel_size : (height, width, unit) or None
    """

    def __init__(self, path: Path, files: Sequence[Path], variable: str | None = None) -> None:
        self.path, self._files, self._variable = path, tuple(files), variable
        self._file: PictureFile | None = None
        self.frames = np.arange(len(files) if len(files) > 1 else len(self._open()))
        self.pixel_size = _size_in(files[0]) if len(files) > 1 else self._open().pixel_size()

    def __len__(self) -> int:
        return len(self.frames)

    @overload
    def __getitem__(self, key: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | np.ndarray) -> "Stack": ...
    def __getitem__(self, key: Any) -> "np.ndarray | Stack":
        chosen = self.frames[list(key) if isinstance(key, tuple) else key]
        if chosen.ndim:
            part = copy.copy(self)
            part.frames = chosen
            return part
        return self.frame(int(chosen))

    @functools.cached_property
    def grid(self) -> nifti.Grid | None:
        """The shape and the affine matrix of a NIfTI volume, or else None."""
        return nifti.read_grid(self.path) if suffix_of(self.path) in nifti.SUFFIXES else None

    def frame(self, number: int) -> np.ndarray:
        """The image that has this number in the whole stack."""
        if len(self._files) > 1:
            return read_image(self._files[number], variable=self._variable)
        return image_of(self._open().read(number))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_file": None}

    def __repr__(self) -> str:
        size = "" if self.pixel_size is None else ", pixels of {:g} × {:g} {}"
        count = f"{len(self)} frame{'' if len(self) == 1 else 's'}"
        return f"<Stack of {self.path.name}: {count}{size.format(*self.pixel_size or ())}>"

    def _open(self) -> PictureFile:
        if self._file is None:
            self._file = PictureFile(self._files[0], self._variable, as_stack=True)
            weakref.finalize(self, self._file.close)
        return self._file


def read_stack(path: FilePath, *, variable: str | None = None) -> Stack:
    """Open a stack as a sequence of images, each of which is read when it is asked for.

    Parameters
    ----------
    path : str or path
        A TIFF, NIfTI, DICOM, NumPy or MATLAB file, a video or an animation; any file of an OME
        data set; or a folder with a DICOM series, or with a file for each frame.
    variable : str, optional
        Which array to read from a ``.mat`` or ``.npz`` file that holds several.

    Returns
    -------
    Stack
        It has a length, can be indexed and sliced, and holds its ``pixel_size``.
    """
    path = as_path(path).absolute()
    if not path.is_dir():
        return Stack(path, _ome_files(path)[:1], variable)
    files = list_images(path)
    if len(files) > MAX_FRAMES:
        raise ValueError(f"{path.name} is past the limit of {MAX_FRAMES:,} frames; split it.")
    groups = _stacks_among(files)
    if len(groups) > 1:
        raise ValueError(
            f"{path.name} holds {len(groups)} DICOM series, which start with {groups[0][0].name} "
            f"and {groups[1][0].name}; put each in a folder of its own."
        )
    return Stack(path, groups[0] if groups else files, variable)


def read_pixel_size(path: FilePath) -> PixelSize | None:
    """Read the size of a pixel from an ImageJ or OME TIFF, a DICOM or a NIfTI file.

    Parameters
    ----------
    path : str or path
        A file, or a folder that `read_stack` opens.

    Returns
    -------
    (height, width, unit) or None
        The distances between rows and between columns, in "mm" or "um". None if the file
        states none: a dpi tag alone is no calibration.
    """
    path = as_path(path)
    return read_stack(path).pixel_size if path.is_dir() else _size_in(path)


def frame_name(stack: str, frame: int) -> str:
    """What one frame of a named stack is called among examples and results."""
    return f"{stack}[{frame}]"


def stack_among(folder: Path, files: Sequence[Path]) -> Stack | None:
    """The stack that a folder's files make, if they say that they are one."""
    groups = _stacks_among(files) if len(files) > 1 else []
    return Stack(folder.absolute(), groups[0]) if len(groups) == 1 else None


def _stacks_among(files: Sequence[Path]) -> list[list[Path]]:
    """The files to read for each DICOM series or OME data set, if all the files belong to one."""
    if all(map(is_dicom_file, files)):
        return dicom_series(files)
    members = _ome_files(files[0])
    return [members[:1]] if set(members) >= set(files) else []


def _ome_files(path: Path) -> list[Path]:
    from .formats.tiff import ome_files

    if not path.name.lower().removesuffix(suffix_of(path)).endswith(".ome"):
        return [path]
    if suffix_of(path) not in TIFF_SUFFIXES or not path.is_file():
        return [path]
    with explaining(path, "an image"):
        return ome_files(path)


def _size_in(path: Path) -> PixelSize | None:
    if suffix_of(path) in (".npz", ".mat") and path.is_file():  # Opening needs a variable.
        return None
    with open_pictures(path) as file:
        return file.pixel_size()
