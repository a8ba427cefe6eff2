"""Folders to offer: those nearby that hold images, and the one that was open last."""

import contextlib
import itertools
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ...io.access import write_bytes
from ...io.pictures import is_picture
from .project import WORKSPACE

_LAST_OPENED = Path(".shapewidgets-last-folder")
_MOST_FOLDERS, _MOST_ENTRIES = 100, 200


def nearby_folders(root: Path) -> list[str]:
    """Folders under a root that hold pictures, nearest first. The search is kept short."""
    return [shorten(folder) for folder in itertools.islice(_search(root), 30)]


def shorten(path: Path) -> str:
    """A path from the working folder, if it lies inside that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def last_opened() -> str | None:
    """The folder last chosen in a Studio that ran in this working folder, if it is still there."""
    with contextlib.suppress(OSError, ValueError):
        folder = os.fsdecode(_LAST_OPENED.read_bytes())
        return folder if Path(folder).exists() else None
    return None


def remember(folder: Path) -> None:
    """Note a folder for `last_opened`, where that is possible."""
    with contextlib.suppress(OSError):
        write_bytes(_LAST_OPENED, os.fsencode(shorten(folder)))


def _search(root: Path) -> Iterator[Path]:
    queue = deque([root])
    for _ in range(_MOST_FOLDERS):
        with (
            contextlib.suppress(OSError, IndexError),
            os.scandir(folder := queue.popleft()) as scan,
        ):
            entries = [e for e in itertools.islice(scan, _MOST_ENTRIES) if e.name[0] != "."]
            queue += sorted(Path(e) for e in entries if e.is_dir() and e.name != WORKSPACE)
            if any(is_picture(Path(entry)) for entry in entries):
                yield folder
