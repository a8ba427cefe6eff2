"""Applying a model to many images through joblib, with records that let a run resume."""

import contextlib
import functools
import hashlib
import os
from collections import Counter
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.spreading import spread
from ..datasets.dataset import Dataset
from ..io.access import as_path, listing
from ..io.archive import load, save
from ..io.encoding import fingerprint
from ..io.images import read_image
from ..io.pairing import list_images
from .model import Model
from .outcome import FAILED, Outcome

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
    if twice := [name for name, count in Counter(map(str, names)).items() if count > 1]:
        raise ValueError(
            f"several images are named {listing(twice)}; give a dict with a name for each."
        )
    return dict(zip(map(str, names), sources, strict=True))


def open_source(source: Source) -> np.ndarray:
    """The image itself."""
    return read_image(source) if isinstance(source, Path) else source


def iter_outcomes(
    sources: Mapping[str, Source], model: Model, records: Path | None = None, n_jobs: int = -1
) -> Generator[tuple[Outcome, bool], None, None]:
    """Each image's outcome as it finishes, and whether it came from an earlier run's record.

    A record serves only while the image's content, the model and this package's code are all
    unchanged. Only the calling process touches the records, so workers need not see them.
    """
    recipe = None if records is None else fingerprint((model, _code_digest()))
    earlier = {name: _read_record(records, name) for name in sources}
    tasks = ((name, source, earlier[name][0]) for name, source in sources.items())
    work = functools.partial(_work, model, recipe)
    with contextlib.closing(spread(work, tasks, len(sources), n_jobs)) as results:
        for name, key, outcome in results:
            if records is not None and outcome is not None and outcome.status != FAILED:
                save((key, outcome), _record_path(records, name))
            yield outcome or earlier[name][1], outcome is None


def _is_one_image(images: Any) -> bool:
    shape: tuple[int, ...] = getattr(images, "shape", ())
    return len(shape) == 2 or (len(shape) == 3 and shape[-1] in (1, 3))


def _work(
    model: Model, recipe: str | None, name: str, source: Source, recorded: str | None
) -> tuple[str, str | None, Outcome | None]:
    """An image's key and outcome. There is no outcome if the recorded key is still right."""
    try:
        key = recipe and f"{recipe} {_digest(source)}"
        if key and key == recorded:
            return name, key, None
        outcome = Outcome.of(name, model.apply(open_source(source)), model.errors)
        if key and isinstance(source, Path) and key != f"{recipe} {_digest(source)}":
            raise ValueError(f"{name} changed while it was being read; run again.")
        return name, key, outcome
    except Exception as error:
        return name, None, Outcome(name, FAILED, str(error) or type(error).__name__)


def _digest(source: Source) -> str:
    if not isinstance(source, Path):
        return fingerprint(np.asanyarray(source))
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _code_digest() -> str:
    modules = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(module.read_bytes() for module in modules)).hexdigest()


def _record_path(records: Path, name: str) -> Path:
    return records / f"{fingerprint(name)[:32]}.shapes"


def _read_record(records: Path | None, name: str) -> tuple[Any, Any]:
    """A key and an outcome. A missing or damaged record just means the work is done again."""
    try:
        return (None, None) if records is None else load(_record_path(records, name))
    except (OSError, ValueError):
        return None, None
