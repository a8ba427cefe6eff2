"""What every reader and writer shares: errors that name the file, and atomic writes."""

import importlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, TypeAlias

from ..core.checks import as_count

FilePath: TypeAlias = str | os.PathLike[str]

_CLUTTER = re.compile(r"\.|~\$|__MACOSX$|thumbs\.db$|desktop\.ini$", re.IGNORECASE)


def as_path(path: FilePath) -> Path:
    """A path, with ``~`` expanded."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the path is a {type(path).__name__}; give a file or folder name.")
    return Path(path).expanduser()


def open_file(path: Path) -> BinaryIO:
    """Open a file to read its bytes."""
    if path.is_dir():
        raise ValueError(f"{path.name} is a folder; give one file inside it.")
    return path.open("rb")


@contextmanager
def explaining(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises into a ValueError that names the file.

    A ValueError whose message starts with the file's name passes as it is.
    """
    try:
        yield
    except NotImplementedError as error:
        raise ValueError(
            f"{path.name} has a form that is not supported ({error}); export it another way."
        ) from error
    except Exception as error:
        if isinstance(error, ValueError) and str(error).startswith(path.name):
            raise
        raise ValueError(
            f"{path.name} cannot be read as {kind} ({error}). It may be cut short, damaged "
            "or another kind of file; copy or export it again."
        ) from error


@contextmanager
def reading(path: Path, kind: str) -> Iterator[BinaryIO]:
    """Open a file, `explaining` any error in decoding it."""
    with open_file(path) as file, explaining(path, kind):
        yield file


def optional_module(module: str, name: str) -> ModuleType:
    """A library of the ``formats`` extra, which the named file needs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ValueError(
            f"{name} needs the library {module}; install the formats extra, with "
            'pip install "shapewidgets[formats]".'
        ) from error


@contextmanager
def writing(path: FilePath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of ``path`` only once it is whole and on the disk."""
    target = as_path(path).resolve()
    if target.is_dir():
        raise ValueError(f"{target.name} is a folder; give the name of a file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: FilePath, content: bytes) -> None:
    """Write a whole file atomically."""
    with writing(path) as file:
        file.write(content)


def visible_files(folder: Path) -> list[Path]:
    """What a folder holds, apart from hidden and system files. A missing one holds nothing."""
    paths = folder.iterdir() if folder.exists() else ()
    return [path for path in paths if not _CLUTTER.match(path.name)]


def free_name(path: Path) -> Path:
    """The path itself if nothing is there, or else the first of ``name (2)``, ... that is free."""
    candidate, number = path, 1
    while os.path.lexists(candidate):
        number += 1
        candidate = path.with_stem(f"{path.stem} ({number})")
    return candidate


def pick(count: int, index: int | None, name: str, things: str) -> int:
    """Which of the things in a file is meant. With several, the caller has to say."""
    if count == 0:
        raise ValueError(f"{name} holds no {things}.")
    if index is None and count > 1:
        raise ValueError(f"{name} holds {count} {things}; choose with index=0 to {count - 1}.")
    return as_count(index or 0, f"{name}: index", count - 1, least=0)


def listing(names: Sequence[object], most: int = 12) -> str:
    """Names for a message, cut short if there are many."""
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
