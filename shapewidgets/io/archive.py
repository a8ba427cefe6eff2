"""Saving and loading priors, appearances, models, results and data sets.

A saved file is a ZIP archive of one JSON manifest and some ``.npy`` arrays. Nothing is pickled,
and the manifest can name only the classes in `archive_types`, so loading never runs code.
"""

import functools
import json
import math
import os
import zipfile
from typing import Any

import numpy as np
from numpy.lib import format as npy

from .access import FilePath, as_path, reading, writing
from .encoding import ARRAY_KINDS, decode, encode
from .formats.arrays import array_header
from .migration import from_version_1

FORMAT = "shapewidgets"
VERSION = 2
MAX_BYTES = 4 * 2**30
MAX_MANIFEST_BYTES = 64 * 2**20

_MANIFEST = "shapewidgets.json"
_BEST_DEFLATE_RATIO = 1040


def save(obj: Any, path: FilePath) -> None:
    """Save a prior, an appearance, a model, a result or a data set, for `load`.

    The file appears whole or not at all: an interrupted save leaves any earlier file as it was.

    Parameters
    ----------
    obj
        One such object, or a tuple or a dict of them.
    path : str or path
        Used as given. The usual ending is ``.shapes``.
    """
    path = as_path(path)
    arrays: list[np.ndarray] = []
    content = encode(obj, arrays)
    manifest = json.dumps({"format": FORMAT, "version": VERSION, "content": content}).encode()
    _check_size(len(manifest), sum(array.nbytes + 256 for array in arrays), path.name)
    with writing(path) as file, zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        archive.writestr(_MANIFEST, manifest, zipfile.ZIP_DEFLATED)
        for position, array in enumerate(arrays):
            # Deflating measured values is slow and gains little.
            measured = array.dtype.kind in "fc"
            archive.compression = zipfile.ZIP_STORED if measured else zipfile.ZIP_DEFLATED
            with archive.open(f"{position}.npy", "w", force_zip64=array.nbytes > 2**30) as entry:
                npy.write_array(entry, array, allow_pickle=False)


def load(path: FilePath) -> Any:
    """Load what `save` wrote.

    Raises
    ------
    ValueError
        If the file is cut short, damaged, of another kind, from a newer version of
        shapewidgets, or past the limit on size.
    """
    path = as_path(path)
    with reading(path, "a saved shapewidgets file") as file:
        if file.read(2) != b"PK":
            raise _foreign(path.name)
        with zipfile.ZipFile(file) as archive:
            content, version = _read_manifest(archive, os.fstat(file.fileno()).st_size, path.name)
            arrays = functools.cache(functools.partial(_read_array, archive))
            return decode(content, arrays, from_version_1 if version == 1 else None)


def _read_manifest(archive: zipfile.ZipFile, file_size: int, name: str) -> tuple[Any, int]:
    if _MANIFEST not in archive.namelist():
        raise _foreign(name)
    total = sum(member.file_size for member in archive.infolist())
    _check_size(archive.getinfo(_MANIFEST).file_size, total, name)
    if total > _BEST_DEFLATE_RATIO * file_size:
        raise ValueError("it claims more data than it can hold")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != FORMAT:
        raise _foreign(name)
    if manifest["version"] > VERSION:
        raise ValueError(
            f"{name} has format version {manifest['version']}, and this shapewidgets reads up to "
            f"{VERSION}; install a newer shapewidgets."
        )
    return manifest["content"], manifest["version"]


def _read_array(archive: zipfile.ZipFile, position: int) -> np.ndarray:
    member = archive.getinfo(f"{position}.npy")
    with archive.open(member) as entry:
        shape, dtype = array_header(entry)
        size = math.prod(shape) * max(dtype.itemsize, 1)
        if dtype.kind not in ARRAY_KINDS or size > member.file_size:
            raise ValueError(f"its array {position} claims to be {shape} of {dtype}")
        array = npy.read_array(entry, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)


def _check_size(manifest_bytes: int, total_bytes: int, name: str) -> None:
    if manifest_bytes > MAX_MANIFEST_BYTES or total_bytes > MAX_BYTES:
        raise ValueError(
            f"{name} is past the limit for a saved file (4 GB of arrays, 64 MB of other values); "
            "save it in parts."
        )


def _foreign(name: str) -> ValueError:
    return ValueError(
        f"{name} was not written by shapewidgets.save; open images with read_image, and masks "
        "with read_mask."
    )
