"""Sets of uploaded images. These folders are the Studio's own, so it may change them."""

import itertools
import os
import re
from pathlib import Path

from ...io.access import free_name, write_bytes
from ...io.pairing import ImageIndex, list_masks
from .project import Project

_NAME = "shapewidgets-uploads"


def is_set(folder: Path) -> bool:
    """Whether a folder is a set of uploads."""
    return re.fullmatch(rf"{_NAME}(-\d+)?", folder.name) is not None


def new_set() -> Path:
    """A place for a set, in the working folder."""
    names = itertools.chain([_NAME], (f"{_NAME}-{number}" for number in itertools.count(2)))
    return Path(next(name for name in names if not os.path.lexists(name)))


def keep(folder: Path, name: str, content: bytes) -> None:
    """Write an uploaded file into a set, beside any different file of the same name."""
    path = folder / Path(name).name
    if not (path.is_file() and path.read_bytes() == content):
        write_bytes(free_name(path), content)


def remove(project: Project, name: str) -> None:
    """Move an image to the workspace's ``removed``, with any mask that was uploaded for it."""
    if not is_set(project.folder):
        raise ValueError(f"{name} was not uploaded; move it out of {project.folder} yourself.")
    files = {name: file for name, file in project.sources.items() if isinstance(file, Path)}
    if name not in files:
        raise ValueError(f"{name} is one frame of a stack; upload the others as a new set.")
    index = ImageIndex(list(files.values()))
    masks = list_masks(project.folder, project.folder)
    for path in [files[name], *(mask for mask in masks if index.of_mask(mask) == files[name])]:
        project.annotations.discard(path)
