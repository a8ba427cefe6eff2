"""Folders that hold a subfolder for each case."""

from pathlib import Path

from .paint import looks_like_mask
from .pairing import (
    Pairing,
    files_of,
    is_named_as_mask,
    may_be_mask,
    pair_files,
    without_masks,
)
from .pictures import is_picture

_DEPTH = 2  # As in case/masks/nucleus.png.


def has_cases(folder: Path) -> bool:
    """Whether a folder holds no pictures of its own, but subfolders that do."""
    if not folder.is_dir() or any(map(is_picture, _files(folder, 1))):
        return False
    return any(map(is_picture, _files(folder, _DEPTH + 1)))


def pair_cases(folder: Path, masks_dir: Path) -> Pairing:
    """Pair the files of each case. ``masks_dir`` is the folder itself, or has the same cases.

    A folder with the subfolders ``images`` and ``masks`` is one case.
    """
    pairings = []
    is_shared = folder.resolve() == masks_dir.resolve()
    for case in _cases(folder):
        images, masks = _sort_out(case)
        if not is_shared:
            other = masks_dir / case.relative_to(folder)
            masks = list(filter(may_be_mask, _files(other, _DEPTH))) if other.is_dir() else []
            masks = masks or _named_after(case, masks_dir)
        if len(images) == 1 and masks:
            first, *further = masks
            pairings.append(Pairing({images[0]: first}, [], [], {images[0]: further}))
        else:
            pairings.append(pair_files(images, masks))
    return Pairing(
        {image: mask for pairing in pairings for image, mask in pairing.masks.items()},
        [image for pairing in pairings for image in pairing.lone_images],
        [mask for pairing in pairings for mask in pairing.lone_masks],
        {image: masks for pairing in pairings for image, masks in pairing.further.items()},
    )


def list_case_images(folder: Path) -> list[Path]:
    """The images of every case."""
    return [image for case in _cases(folder) for image in _sort_out(case)[0]]


def _subfolders(folder: Path) -> list[Path]:
    """The inner folders, apart from those that shapewidgets writes its own work to."""
    inner = [path for path in files_of(folder) if path.is_dir()]
    return [
        path
        for path in inner
        if not path.name.startswith("shapewidgets-") and not (path / ".shapewidgets").exists()
    ]


def _cases(folder: Path) -> list[Path]:
    inner = _subfolders(folder)
    return [folder] if len(inner) < 5 and any(map(is_named_as_mask, inner)) else inner


def _files(folder: Path, depth: int) -> list[Path]:
    files = [path for path in files_of(folder) if not path.is_dir()]
    inner = _subfolders(folder) if depth > 1 else []
    return files + [file for path in inner for file in _files(path, depth - 1)]


def _named_after(case: Path, masks_dir: Path) -> list[Path]:
    masks = filter(may_be_mask, _files(masks_dir, 1))
    return list(pair_files([case.with_name(f"{case.name}.png")], list(masks)).masks.values())


def _sort_out(case: Path) -> tuple[list[Path], list[Path]]:
    """A case's images and its masks, by their names or else by their look."""
    files = list(filter(may_be_mask, _files(case, _DEPTH)))
    pictures = [
        path
        for path in files
        if is_picture(path)
        and not is_named_as_mask(path)
        and (path.parent == case or not is_named_as_mask(path.parent))
    ]
    images = without_masks(pictures)
    if len(images) == len(files) and 1 < len(files) < 10:
        images = [path for path in images if not looks_like_mask(path)] or images
    kept = set(images)
    return images, [path for path in files if path not in kept]
