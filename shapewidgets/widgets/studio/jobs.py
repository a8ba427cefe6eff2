"""The Studio's background work, as jobs for the runner."""

import contextlib
import io
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...datasets.dataset import Dataset
from ...io.archive import save
from ...io.encoding import fingerprint
from ...pipeline.batch import Batch
from ...pipeline.model import Model, iter_fit, suspects, with_objects
from ...pipeline.outcome import Outcome
from ...pipeline.results import ResultsFolder
from ...pipeline.running import iter_outcomes
from ...priors.kernel.prior import KernelPrior
from ..frame.app import App
from ..frame.runner import Progress
from .project import Project

MODEL_FILE = "model.shapes"

_FITTING = 0.3


@dataclass(frozen=True)
class Run:
    """A fitted model, what it was fitted to, and its outcomes so far."""

    model: Model
    examples: Dataset
    recipe: str
    summary: str
    suspects: list[str]
    outcomes: dict[str, Outcome] = field(default_factory=dict)


def segment_folder(
    project: Project, prior: str, tune: bool, earlier: Run | None
) -> Iterator[Progress | Run]:
    """Fit a model, unless an earlier run's still serves, and apply it to every image."""
    yield Progress("Reading the examples…", 0)
    examples = project.examples()
    recipe = fingerprint((examples, prior, tune))
    if earlier is not None and earlier.recipe == recipe:
        run = replace(earlier, outcomes={})
    else:
        yield Progress("Learning the shapes… The first time ever, this compiles for a while.", 0)
        for fitting in iter_fit(examples, prior, tune):
            yield Progress(fitting.summary, _FITTING * fitting.progress)
        used = with_objects(examples)
        run = Run(fitting.model, used, recipe, fitting.summary, suspects(fitting.model, used))
    save(run.model, project.workspace / MODEL_FILE)
    yield run
    total = len(project.sources)
    outcomes = iter_outcomes(project.sources, run.model, project.workspace / ".records")
    with contextlib.closing(outcomes):
        for done, (outcome, _) in enumerate(outcomes, 1):
            run = replace(run, outcomes=run.outcomes | {outcome.name: outcome})
            yield run
            yield Progress(f"Segmented {done} of {total}", _FITTING + (1 - _FITTING) * done / total)


def prepare_explorer(
    project: Project, name: str, run: Run, sampling: bool
) -> Iterator[Progress | Callable[[], App]]:
    """Gather what an explorer needs. The snapshot builds it, which a worker must not do."""
    from ..contour.explorer import ContourExplorer
    from ..sample.explorer import SampleExplorer

    yield Progress(f"Opening {name}…")
    model, examples = run.model, run.examples
    prior, settings = model.prior, model.settings if sampling == model.sampling else {}
    if sampling and not model.sampling:
        prior = KernelPrior.fit(examples.masks, examples.labels)
    explorer = SampleExplorer if sampling else ContourExplorer
    image = project.image(name)
    yield lambda: explorer(image, prior, appearance=model.appearance, examples=examples, **settings)


def export_results(batch: Batch, folder: Path, pack: bool) -> Iterator[Progress | bytes]:
    """Write a batch to a folder. The snapshot is that folder as a ZIP file, if one is wanted."""
    yield Progress("Writing the results…")
    ResultsFolder(folder).write(batch.outcomes)
    if pack:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]):
                archive.write(path, path.relative_to(folder))
        yield content.getvalue()
