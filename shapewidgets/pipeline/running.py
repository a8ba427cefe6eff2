"""Applying a model to many images through joblib, with records that let a run resume."""

import contextlib
import functools
import hashlib
from collections.abc import Collection, Generator, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.tasks import run_tasks
from ..io.archive import load, save
from ..io.encoding import fingerprint
from .model import Model
from .outcome import DRAWN, FAILED, Outcome
from .sources import (
    Frame,
    Source,
    as_text,
    close_stacks,
    open_source,
    origin_of,
    pixel_digest,
    source_digest,
)


def iter_outcomes(
    sources: Mapping[str, Source],
    model: Model,
    records: Path | None = None,
    n_jobs: int = -1,
    drawn: Collection[str] = (),
) -> Generator[tuple[Outcome, bool], None, None]:
    """Each image's outcome as it finishes, and whether it came from an earlier run's record.

    A record serves only while the image's content, the model and this package's code are all
    unchanged. Only the calling process touches the records, so workers need not see them.
    An image whose pixel digest is among ``drawn`` is not segmented, and its outcome is empty.
    """
    recipe = None if records is None else fingerprint((model, code_digest()))
    earlier = {name: read_record(records, name) for name in sources}
    origins = {}

    def tasks() -> Iterator[tuple[str, Source | Exception, str | None]]:
        for name, source in sources.items():
            origins[name] = origin_of(source)
            yield name, _decoded(source), earlier[name][0]
        close_stacks()

    work = functools.partial(_work, model, recipe, frozenset(drawn))
    with contextlib.closing(run_tasks(work, tasks(), len(sources), n_jobs)) as results:
        for name, key, outcome in results:
            placed = replace(outcome or earlier[name][1], **origins.pop(name))
            if records is not None and key is not None and outcome is not None:
                save((key, placed), _record_path(records, name))
            yield placed, outcome is None


def read_record(records: Path | None, name: str) -> tuple[Any, Any]:
    """A key and an outcome. A missing or damaged record just means the work is done again.

    The key is the digest of the model and the code, a space, and the source's digest.
    """
    try:
        return (None, None) if records is None else load(_record_path(records, name))
    except (OSError, ValueError):
        return None, None


def _decoded(source: Source) -> Source | Exception:
    """A frame's pixels. They are read here, in order, since compressed stacks seek slowly."""
    try:
        return open_source(source) if isinstance(source, Frame) else source
    except (OSError, ValueError) as error:
        return error


def _work(
    model: Model,
    recipe: str | None,
    drawn: Collection[str],
    name: str,
    source: Source | Exception,
    recorded: str | None,
) -> tuple[str, str | None, Outcome | None]:
    """An image's key, if it is to be recorded, and its outcome, unless the record still serves."""
    try:
        if isinstance(source, Exception):
            raise source
        key = recipe and f"{recipe} {source_digest(source)}"
        if key and key == recorded:
            return name, key, None
        image = open_source(source)
        if (digest := pixel_digest(image)) in drawn:
            return name, None, Outcome(name, DRAWN, digest=digest)
        outcome = Outcome.of(name, model.apply(image))
        if key and isinstance(source, Path) and key != f"{recipe} {source_digest(source)}":
            raise ValueError(f"{name} changed while it was being read; run again.")
        return name, key, replace(outcome, digest=digest)
    except Exception as error:
        plain = isinstance(error, ValueError | OSError)
        problem = str(error) if plain else f"{type(error).__name__}: {error}"
        return name, None, Outcome(name, FAILED, as_text(problem))


@functools.cache
def code_digest() -> str:
    """A digest of this package's source."""
    modules = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(module.read_bytes() for module in modules)).hexdigest()


def _record_path(records: Path, name: str) -> Path:
    return records / f"{fingerprint(name)[:32]}.shapes"
