"""The Studio's background work, as jobs for the runner."""

import contextlib
import io
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ...io.encoding import fingerprint
from ...pipeline.batch import Batch
from ...pipeline.model import iter_fit, suspects, with_objects
from ...pipeline.results import ResultsFolder
from ...pipeline.running import code_digest, iter_outcomes
from ...priors.kernel.prior import KernelPrior
from ..frame.app import App
from ..frame.runner import Progress
from .project import Project
from .run import RECORDS, Run

_FITTING = 0.3


def segment_folder(
    project: Project, settings: dict, learnt: dict[str, str], earlier: Run | None
) -> Iterator[Progress | Run]:
    """Fit a model, unless an earlier run's still serves, and apply it to every image."""
    recipe = fingerprint((sorted(learnt.items()), settings, code_digest()))
    if earlier is not None and earlier.recipe == recipe:
        run = earlier
    else:
        yield Progress("Reading the examples…", 0)
        examples = project.examples()
        yield Progress("Learning the shapes… The first time ever, this compiles for a while.", 0)
        for fitting in iter_fit(examples, **settings):
            yield Progress(fitting.summary, _FITTING * fitting.progress)
        used = with_objects(examples)
        unusual = tuple(map(project.identify, suspects(fitting.model, used)))
        summary = f"{len(used)} examples. {fitting.summary}"
        standing = {} if earlier is None else earlier.outcomes
        run = Run(fitting.model, summary, recipe, settings, learnt, unusual, standing, (*standing,))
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
    project: Project, name: str, run: Run, sampling: bool
) -> Iterator[Progress | Callable[[], App]]:
    """Gather what an explorer needs. The snapshot builds it, which a worker must not do."""
    from ..contour.explorer import ContourExplorer
    from ..sample.explorer import SampleExplorer

    yield Progress(f"Opening {name}…")
    model, examples = run.model, with_objects(project.examples())
    prior, settings = model.prior, model.settings if sampling == model.sampling else {}
    if sampling and not model.sampling:
        prior = KernelPrior.fit(examples.masks, examples.labels)
    explorer = SampleExplorer if sampling else ContourExplorer
    image = project.image(name)
    yield lambda: explorer(image, prior, appearance=model.appearance, examples=examples, **settings)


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
