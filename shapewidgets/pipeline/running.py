"""Applying a model to many images through joblib, with records that let a run resume."""

import contextlib
import functools
import hashlib
from collections.abc import Collection, Generator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.tasks import run_tasks
from ..io.archive import load, save
from ..io.encoding import fingerprint
from .model import Model
from .outcome import DRAWN, FAILED, Outcome
from .sources import Source, as_text, open_source, pixel_digest, source_digest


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
    tasks = ((name, source, earlier[name][0]) for name, source in sources.items())
    work = functools.partial(_work, model, recipe, frozenset(drawn))
    with contextlib.closing(run_tasks(work, tasks, len(sources), n_jobs)) as results:
        for name, key, outcome in results:
            if records is not None and key is not None and outcome is not None:
                save((key, outcome), _record_path(records, name))
            yield outcome or earlier[name][1], outcome is None


def read_record(records: Path | None, name: str) -> tuple[Any, Any]:
    """A key and an outcome. A missing or damaged record just means the work is done again.

    The key is the digest of the model and the code, a space, and the source's digest.
    """
    try:
        return (None, None) if records is None else load(_record_path(records, name))
    except (OSError, ValueError):
        return None, None


def _work(
    model: Model,
    recipe: str | None,
    drawn: Collection[str],
    name: str,
    source: Source,
    recorded: str | None,
) -> tuple[str, str | None, Outcome | None]:
    """An image's key, if it is to be recorded, and its outcome, unless the record still serves."""
    try:
        key = recipe and f"{recipe} {source_digest(source)}"
        if key and key == recorded:
            return name, key, None
        image = open_source(source)
        if (digest := pixel_digest(image)) in drawn:
            return name, None, Outcome(name, DRAWN, digest=digest)
        outcome = Outcome.of(name, model.apply(image), model.errors)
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
