"""The Studio's background work, as jobs for the runner."""

import contextlib
import io
import zipfile
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...io.access import FilePath
from ...io.encoding import fingerprint
from ...io.folders import read_examples
from ...io.pairing import Pairing, describe_unpaired
from ...pipeline.batch import Batch
from ...pipeline.model import Model, iter_fit, suspects, with_objects
from ...pipeline.results import ResultsFolder
from ...pipeline.running import code_digest, iter_outcomes
from ...pipeline.sources import as_text
from ...results.objects import Object
from ..frame.app import App
from ..frame.runner import Progress
from .annotations import Annotation
from .project import Project
from .run import RECORDS, Run

_FITTING = 0.3


def load_masks(project: Project, masks: FilePath) -> Iterator[Progress | str]:
    """Copy in masks and classes, except where an image is outlined already, and say how it went."""
    yield Progress("Reading the masks…")
    project.prepare()
    problems: list[str] = []
    examples, pairing = read_examples(project.path, masks, problems)
    names = [as_text(str(name)) for name in examples.names or ()]
    labels = [None] * len(names) if examples.labels is None else examples.labels
    outlined, loaded = project.outlined(), {}
    try:
        for name, mask, label in zip(names, examples.masks, labels, strict=True):
            if np.all(mask):
                problems.append(f"The mask of {name} is all one colour, and was left out.")
            elif name in project.sources and name not in outlined and not project.read(name):
                project.annotations.write_mask(name, project.identify(name), Annotation.of(mask))
                loaded[name] = label or ""
            yield Progress(f"Loaded {len(loaded)} masks…")
    finally:
        project.annotations.write_labels(loaded)
    if kept := sum(name in outlined for name in names):
        problems.insert(0, f"Kept the {kept} outlined here.")
    strays = describe_unpaired(Pairing({}, [], pairing.lone_masks))
    yield as_text(" ".join([f"Loaded {len(loaded)} masks.", *problems, strays]).strip())


def recipe_of(settings: dict, learnt: dict[str, str]) -> str:
    """A digest of all that a fit depends on."""
    return fingerprint((sorted(learnt.items()), settings, code_digest()))


def fit(project: Project, settings: dict, learnt: dict[str, str]) -> Generator[Progress, None, Run]:
    """Fit a model, and return it as a run with no results yet."""
    yield Progress("Reading the examples…", 0)
    examples = project.examples(settings["objects"] == "many")
    yield Progress("Learning the shapes… The first time ever, this compiles for a while.", 0)
    for fitting in iter_fit(examples, **settings):
        if fitting.progress < 1:
            yield Progress(fitting.summary, _FITTING * fitting.progress)
    used = with_objects(examples)
    unusual = tuple(map(project.identify, suspects(fitting.model, used)))
    summary = f"{len(used)} example{'s' * (len(used) > 1)}. {fitting.summary}"
    summary = summary.removesuffix(" ".join(fitting.cautions)).strip()
    recipe = recipe_of(settings, learnt)
    return Run(fitting.model, summary, recipe, settings, learnt, unusual, cautions=fitting.cautions)


def segment_folder(
    project: Project, settings: dict, learnt: dict[str, str], earlier: Run | None, draft: Run | None
) -> Iterator[Progress | Run]:
    """Fit a model, unless an earlier run's or a draft still serves, and apply it to every image."""
    recipe = recipe_of(settings, learnt)
    if earlier is not None and earlier.recipe == recipe:
        run = earlier
    else:
        serves = draft is not None and draft.recipe == recipe
        run = draft if draft and serves else (yield from fit(project, settings, learnt))
        standing = {} if earlier is None else earlier.outcomes
        run = replace(run, outcomes=standing, outdated=(*standing,))
    yield run
    total = len(project.sources)
    outcomes = iter_outcomes(project.sources, run.model, project.workspace / RECORDS)
    with contextlib.closing(outcomes):
        for done, (outcome, _) in enumerate(outcomes, 1):
            key = project.identify(outcome.name, outcome.digest) or outcome.name
            outdated = tuple(other for other in run.outdated if other != key)
            run = replace(run, outcomes=run.outcomes | {key: outcome}, outdated=outdated)
            yield run
            yield Progress(f"Segmented {done} of {total}", _FITTING + (1 - _FITTING) * done / total)
    present = {*project.digests.values(), *project.names}
    yield replace(
        run, outcomes={k: o for k, o in run.outcomes.items() if k in present}, outdated=()
    )


def prepare_explorer(
    project: Project, name: str, model: Model, sampling: bool, one: Object | None
) -> Iterator[Progress | Callable[[], App]]:
    """Gather what an explorer needs. The snapshot builds it, which a worker must not do."""
    from ..contour.explorer import ContourExplorer
    from ..sample.explorer import SampleExplorer

    yield Progress(f"Opening {name}…")
    explorer, image = SampleExplorer if sampling else ContourExplorer, project.image(name)
    if one is None:
        examples = with_objects(project.examples(many=False))
        yield lambda: explorer(image, model=model, examples=examples)
    else:
        yield lambda: explorer(replace(one.among, image=image)[one.index], model=model)


def export_results(
    batch: Batch, folder: Path, pack: bool
) -> Iterator[Progress | tuple[Path | None, bytes | None]]:
    """Write a batch to a folder.

    The snapshot is where the last export went, if it was moved, and a ZIP file, if one is wanted.
    """
    yield Progress("Writing the results…")
    results, content = ResultsFolder(folder), io.BytesIO()
    earlier = results.write(batch.outcomes)
    if pack:
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in results.files():
                archive.write(folder / file, file)
    yield earlier, content.getvalue() or None
