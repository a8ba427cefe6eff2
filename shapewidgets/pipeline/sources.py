"""The images of a batch: their names, their pixels, and what tells one from another."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.dataset import Dataset
from ..io.access import as_path, listing
from ..io.encoding import fingerprint
from ..io.images import read_image
from ..io.pairing import list_images

Source = Path | np.ndarray


def name_sources(images: Any) -> dict[str, Source]:
    """Unread files or arrays by name, from a folder, a file, a Dataset, a dict or a list."""
    if isinstance(images, str | os.PathLike):
        path = as_path(images)
        images = [path] if path.is_file() else list_images(path)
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
    return dict(zip(names, sources, strict=True))


def as_text(name: str) -> str:
    """Text with a file's name in it. A byte that is not UTF-8 is written as in a URL: %E9."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", name)


def open_source(source: Source) -> np.ndarray:
    """The image itself."""
    return read_image(source) if isinstance(source, Path) else source


def source_digest(source: Source) -> str:
    """A digest of an image as it is stored, which needs no decoding."""
    if not isinstance(source, Path):
        return fingerprint(np.asanyarray(source))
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


def _is_one_image(images: Any) -> bool:
    shape: tuple[int, ...] = getattr(images, "shape", ())
    return len(shape) == 2 or (len(shape) == 3 and shape[-1] in (1, 3))
