"""The pixels of an image file, whatever its format."""

import dataclasses
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from .access import explaining, open_file, pick
from .formats import dicom, mstar, nifti, video
from .formats.arrays import open_npy, open_npz
from .formats.frames import MAX_FRAMES, Frames, Picture
from .formats.matlab import open_mat
from .units import PixelSize

LOSSY_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".webp", *video.SUFFIXES)
TIFF_SUFFIXES = (".tif", ".tiff")
_ARRAY_SUFFIXES = (".npy", ".npz", ".mat", *nifti.SUFFIXES)
_LOSSLESS_SUFFIXES = (".png", ".apng", *TIFF_SUFFIXES, ".bmp", ".gif", ".pgm", ".ppm", ".dcm")
SUFFIXES = (*_LOSSLESS_SUFFIXES, *LOSSY_SUFFIXES, *_ARRAY_SUFFIXES)


def suffix_of(path: Path) -> str:
    """A file's ending in lower case, with both parts of ``.nii.gz``."""
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def stem_of(path: Path) -> str:
    """A file's name without its `suffix_of`."""
    return path.name[: len(path.name) - len(suffix_of(path))]


def is_picture(path: Path) -> bool:
    """Whether a file is named like a picture, or is DICOM, which often has no ending."""
    return suffix_of(path) in SUFFIXES or is_chip(path) or is_dicom_file(path)


def is_chip(path: Path) -> bool:
    """Whether a file is named like an MSTAR chip, which ends in three digits."""
    return re.fullmatch(r"\.\d{3}", path.suffix) is not None


def is_dicom_file(path: Path) -> bool:
    """Whether a file is a DICOM image, and not their index."""
    if re.fullmatch(r"(\.(\d+|dcm|dicom|ima))?", path.suffix.lower()) and path.name != "DICOMDIR":
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    return dicom.is_dicom(file.read(132))
    return False


class PictureFile:
    """An open file, whose pictures are read one at a time, from any thread.

    ``as_stack`` says that the caller expects several pictures, and ``variable`` names an array.
    """

    def __init__(self, path: Path, variable: str | None = None, as_stack: bool = False) -> None:
        self.path = path
        self._lock = threading.Lock()
        with ExitStack() as closing:
            self._frames = _open_frames(path, variable, as_stack, closing)
            if self._frames.count > MAX_FRAMES:
                raise ValueError(
                    f"{path.name} is past the limit of {MAX_FRAMES:,} frames; split it."
                )
            self.close = closing.pop_all().close

    def __len__(self) -> int:
        return self._frames.count

    def read(self, index: int) -> Picture:
        """An upright picture, whose colours are real and have the shape (H, W, C)."""
        with self._lock, explaining(self.path, "an image"):
            picture = self._frames.read(index)
        colours = picture.colours
        colours = np.atleast_3d(np.abs(colours) if colours.dtype.kind == "c" else colours)
        if colours.ndim != 3 or colours.size == 0:
            raise ValueError(
                f"{self.path.name} has shape {colours.shape}; save (rows, columns) pictures."
            )
        layers = {"colours": colours, "alpha": picture.alpha, "indices": picture.indices}
        turned: dict = {
            key: upright(layer, picture.orientation)
            for key, layer in layers.items()
            if layer is not None
        }
        return dataclasses.replace(picture, **turned)

    def choose(self, index: int | None) -> Picture:
        """The only picture, or the chosen one. In a file of one picture, a channel is chosen."""
        if len(self) == 1 and index is not None:
            picture = self.read(0)
            if not picture.is_rgb and (channels := picture.colours.shape[2]) > 1:
                k = pick(channels, index, self.path.name, "channels")
                return dataclasses.replace(picture, colours=picture.colours[..., k : k + 1])
            pick(1, index, self.path.name, "pictures")
            return picture
        return self.read(pick(len(self), index, self.path.name, "pictures"))

    def pixel_size(self) -> PixelSize | None:
        """The calibration that the file states."""
        with self._lock, explaining(self.path, "an image"):
            return self._frames.pixel_size()


@contextmanager
def open_pictures(
    path: Path, variable: str | None = None, as_stack: bool = False
) -> Iterator[PictureFile]:
    """A `PictureFile` that is closed afterwards."""
    file = PictureFile(path, variable, as_stack)
    try:
        yield file
    finally:
        file.close()


def read_picture(path: Path, variable: str | None = None, index: int | None = None) -> Picture:
    """One picture of a file, as `PictureFile.choose` gives it."""
    with open_pictures(path, variable, as_stack=index is not None) as file:
        return file.choose(index)


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Undo one of the eight orientations that EXIF and TIFF share."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def _open_frames(path: Path, variable: str | None, as_stack: bool, closing: ExitStack) -> Frames:
    from .formats.common import open_common
    from .formats.tiff import open_tiff

    file, name, suffix = closing.enter_context(open_file(path)), path.name, suffix_of(path)
    with explaining(path, "an image"):
        start = file.read(132)
        file.seek(0)
        if dicom.is_dicom(start):
            return dicom.open_dicom(file, name)
        if start.startswith(b"\x93NUMPY"):
            return open_npy(path)
        if start.startswith(b"PK"):
            return open_npz(file, name, variable)
        if start.startswith(b"MATLAB") or suffix == ".mat":
            return open_mat(file, name, variable, as_stack)
        if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
            return open_tiff(path, closing, as_stack)
        if mstar.MARK in start[:32]:
            return mstar.open_mstar(file, name)
        if suffix in nifti.SUFFIXES:
            return nifti.open_nifti(path)
        if suffix in video.SUFFIXES:
            return video.open_video(file, name, closing)
        if (frames := open_common(file, name)) is not None:
            return frames
    if suffix in SUFFIXES:
        raise ValueError(
            f"{name} is not a {suffix[1:].upper()} file, despite its name; export it again."
        )
    raise ValueError(f"{name} has a format that is not supported; export it as PNG or TIFF.")
