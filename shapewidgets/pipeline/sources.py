"""The images of a batch: their names, their pixels, and what tells one from another."""

import contextlib
import functools
import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.dataset import Dataset
from ..io.access import as_path, listing
from ..io.encoding import fingerprint
from ..io.formats.frames import MAX_FRAMES
from ..io.images import read_image
from ..io.pairing import list_images
from ..io.pictures import SUFFIXES, TIFF_SUFFIXES, is_chip, open_pictures, stem_of, suffix_of
from ..io.stacks import Stack, frame_name, read_pixel_size, read_stack, stack_among
from ..io.units import PixelSize

# Files with these endings are not opened to count their frames, or to look for a pixel's size.
_PLAIN_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".pgm", ".ppm")
_OPEN_STACKS = 2


@dataclass(frozen=True)
class Frame:
    """One unread image of a stack.

    ``opened`` is the stack if the caller opened it. Otherwise it is opened when it is needed, so
    that a folder may hold any number of stacks.
    """

    path: Path
    stack_name: str
    number: int
    opened: Stack | None = field(default=None, compare=False)

    @property
    def stack(self) -> Stack:
        """The stack, opened."""
        return _open_stack(self.path, _version(self.path)) if self.opened is None else self.opened


Source = Path | np.ndarray | Frame


def name_sources(images: Any) -> dict[str, Source]:
    """Unread images by name, from a folder, a file, a stack, a Dataset, a dict or a list.

    Each frame of a stack is an image, named like ``a.tif[0]``.
    """
    if isinstance(images, str | os.PathLike):
        path = as_path(images).absolute()
        images = [path] if path.is_file() else list_images(path)
        if count := _count_in_folder(path, tuple(images), _version(path)):
            return _frames(path, path.resolve().name, range(count))
    if isinstance(images, Stack):
        return _frames(images.path, images.path.resolve().name, images.frames.tolist(), images)
    names = None
    if isinstance(images, Dataset):
        images, names = images.images, images.names
    elif isinstance(images, Mapping):
        images, names = images.values(), list(images)
    elif not isinstance(images, Iterable) or _is_one_image(images):
        raise ValueError("images is not a folder or a list of images; for one, give [image].")
    sources = [
        as_path(item).absolute() if isinstance(item, str | os.PathLike) else item for item in images
    ]
    if names is None:
        names = [item.name if isinstance(item, Path) else k for k, item in enumerate(sources)]
    names = [as_text(str(name)) for name in names]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"several images are named {listing(twice)}; give a dict with a name for each."
        )
    named: dict[str, Source] = {}
    for name, source in zip(names, sources, strict=True):
        count = _count_frames(source, len(sources) == 1) if isinstance(source, Path) else 1
        named |= _frames(source, name, range(count)) if count > 1 else {name: source}
        if count > 1 and len(named) > 10 * MAX_FRAMES:
            raise ValueError(f"the stacks are past the limit of {10 * MAX_FRAMES:,} frames in all.")
    return named


def file_stems(names: Sequence[str]) -> dict[str, str]:
    """A distinct stem for each image's files: its name, less the ending if that is enough."""
    safe = [re.sub(r'[\x00-\x1f<>:"/\\|?*]|^\.', "_", name) for name in names]
    short = [stem_of(Path(name)) if suffix_of(Path(name)) in SUFFIXES else name for name in safe]
    counts = Counter(stem.casefold() for stem in short)
    stems, taken = {}, set()
    for name, whole, stem in zip(names, safe, short, strict=True):
        stem = stem if counts[stem.casefold()] == 1 else whole
        while stem.casefold() in taken:
            stem += "+"
        taken.add(stem.casefold())
        stems[name] = stem
    return stems


def as_text(name: str) -> str:
    """Text with a file's name in it. A byte that is not UTF-8 is written as in a URL: %E9."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", name)


def open_source(source: Source) -> np.ndarray:
    """The image itself."""
    if isinstance(source, Frame):
        return source.stack.frame(source.number)
    return read_image(source) if isinstance(source, Path) else source


def origin_of(source: Source) -> dict[str, Any]:
    """The fields of an outcome that say where its image lies, and how large its pixels are."""
    origin: dict[str, Any] = dict.fromkeys(("stack", "frame", "grid", "pixel_size"))
    size: PixelSize | None = None
    with contextlib.suppress(OSError, ValueError):  # Reading the image gives the reason.
        if isinstance(source, Frame):
            origin |= {"stack": source.stack_name, "frame": source.number}
            origin["grid"], size = source.stack.grid, source.stack.pixel_size
        elif isinstance(source, Path) and suffix_of(source) not in _PLAIN_SUFFIXES:
            size = read_pixel_size(source)
    return origin | {"pixel_size": size and tuple(size)}


def close_stacks() -> None:
    """Let go of the files that reading frames has left open."""
    _open_stack.cache_clear()


def source_digest(source: Source) -> str:
    """A digest of an image as it is stored, which for a whole file needs no decoding."""
    if not isinstance(source, Path):
        return fingerprint(np.asanyarray(open_source(source)))
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pixel_digest(image: np.ndarray) -> str:
    """A digest of an image's content, the same for an array and for any lossless file of it."""
    image = np.atleast_3d(np.asarray(image))
    if (image == image[..., :1]).all():
        image = image[..., :1]
    with np.errstate(over="ignore"):
        values = np.array(np.abs(image) if image.dtype.kind == "c" else image, "<f4", order="C")
    if image.dtype.kind in "iu" and image.itemsize <= 2:
        values /= np.iinfo(image.dtype).max
    digest = hashlib.sha256(str(values.shape).encode())
    digest.update(values.data)
    return digest.hexdigest()[:32]


def _frames(
    path: Path, name: str, numbers: Iterable[int], opened: Stack | None = None
) -> dict[str, Source]:
    name = as_text(name)
    return {frame_name(name, number): Frame(path, name, number, opened) for number in numbers}


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


@functools.lru_cache(_OPEN_STACKS)
def _open_stack(path: Path, version: tuple[int, int]) -> Stack:
    return read_stack(path)


@functools.lru_cache(16)
def _count_in_folder(folder: Path, files: tuple[Path, ...], version: tuple[int, int]) -> int:
    """The number of frames if the files are one DICOM series or OME data set, or else 0."""
    try:
        return len(stack_among(folder, files) or ())
    except ValueError:  # Each file is then read alone, and the bad one is named.
        return 0


def _count_frames(path: Path, is_alone: bool) -> int:
    """The pictures in a file. One that cannot be opened counts as one, and fails in its turn."""
    if not is_alone and (suffix_of(path) in _PLAIN_SUFFIXES or is_chip(path)):
        return 1
    try:
        return _count_pictures(path, _version(path), is_alone)
    except (OSError, ValueError):
        return 1


@functools.lru_cache(2**16)
def _count_pictures(path: Path, version: tuple[int, int], is_alone: bool) -> int:
    # Given alone, the first file of an OME data set stands for all its files.
    with open_pictures(path, as_stack=is_alone and suffix_of(path) in TIFF_SUFFIXES) as file:
        return len(file)


def _is_one_image(images: Any) -> bool:
    shape: tuple[int, ...] = getattr(images, "shape", ())
    return len(shape) == 2 or (len(shape) == 3 and shape[-1] in (1, 3))
