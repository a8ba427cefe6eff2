"""The Studio's "Copy as code"."""

from ...io.archive import save
from ...io.encoding import fingerprint
from ...pipeline.batch import Batch
from ...pipeline.outcome import DRAWN
from .session import Session


def as_code(session: Session, settings: dict) -> str:
    """Python that gives a session's batch, from a copy of the model and outlines made now."""
    folder, workspace = str(session.project.path), session.project.workspace
    units = [f"pixel_size={session.given_size[:2]}"] if session.given_size else []
    units += [f"unit={session.unit!r}"] * (session.unit != "mm")
    if session.run is None:
        masks = str(session.project.annotations.masks)
        arguments = "".join(f", {key}={value!r}" for key, value in settings.items())
        return (
            f"import shapewidgets as sw\n\nimages = {folder!r}\n"
            f"examples = sw.read_dataset(images, {masks!r})\n"
            f"model = sw.Model.fit(examples{arguments})\n"
            f"result = sw.segment_all(images, model, {', '.join(['drawn=examples', *units])})\n"
        )
    drawn = Batch(tuple(outcome for outcome in session.batch() if outcome.status == DRAWN))
    pinned = {"model": session.run.model, "drawn": drawn}
    path = workspace / "copied" / f"{fingerprint(pinned)[:12]}.shapes"
    if not path.exists():
        save(pinned, path)
    return (
        f"import shapewidgets as sw\n\nresult = sw.segment_all(\n    {folder!r},\n"
        + "".join(f"    {argument},\n" for argument in units)
        + "    # The model and your outlines, as they were when this was copied.\n"
        f"    **sw.load({str(path)!r}),\n)\n"
    )
