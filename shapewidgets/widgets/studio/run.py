"""A fitted model with its results, and their place in the workspace."""

from dataclasses import dataclass, field, replace

from ...io.archive import load, save
from ...pipeline.model import Model
from ...pipeline.outcome import Outcome
from ...pipeline.running import read_record
from ...pipeline.sources import source_digest
from .project import Project

MODEL_FILE = "model.shapes"
RECORDS = ".records"

_RUN_FILE = "run.shapes"


@dataclass(frozen=True)
class Run:
    """A fitted model, what it was fitted to, and the results. Images are named by their digests.

    Attributes
    ----------
    model : Model
    summary : str
        A sentence on the fit.
    recipe : str
        A digest of all that the fit depended on.
    settings : dict
        The arguments of the fit.
    learnt : dict or None
        A digest of each example's mask and class at the time, if that is known.
    suspects : tuple
        The examples that are unlike the others, and that the user has not vouched for.
    outcomes : dict
        An image that could not be read is here under its name.
    outdated : tuple
        The outcomes that an earlier model gave. Each stands until this one has replaced it.
    cautions : tuple
        A sentence for each sign that the model is not as good as it could be.
    """

    model: Model
    summary: str = ""
    recipe: str = ""
    settings: dict = field(default_factory=dict)
    learnt: dict[str, str] | None = None
    suspects: tuple[str, ...] = ()
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    outdated: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()


def save_run(run: Run, project: Project) -> None:
    """Keep a run, and beside it the model alone, for use in Python."""
    save(vars(run), project.workspace / _RUN_FILE)
    save(run.model, project.workspace / MODEL_FILE)


def load_run(project: Project) -> Run | None:
    """The run that was last kept, if there is one."""
    if project.find(_RUN_FILE).exists():
        return Run(**load(project.find(_RUN_FILE)))
    if not project.find(MODEL_FILE).exists():
        return None
    run = _from_version_1(project)
    save(vars(run), project.workspace / _RUN_FILE)
    return run


def _from_version_1(project: Project) -> Run:
    """Version 1 kept the model, and a record under each image's name with its file's digest."""
    outcomes = {}
    for name, source in project.sources.items():
        key, outcome = read_record(project.find(RECORDS), name)
        if key and key.endswith(source_digest(source)) and (digest := project.identify(name)):
            outcomes[digest] = replace(outcome, digest=digest)
    return Run(load(project.find(MODEL_FILE)), "As it was last fitted.", outcomes=outcomes)
