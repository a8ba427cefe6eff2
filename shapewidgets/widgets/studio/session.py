"""What the Studio knows of one folder: the model's outcomes, with the user's masks over them."""

import contextlib
from pathlib import Path

from ...appearance.images import as_image
from ...io.paint import without_specks
from ...pipeline.batch import Batch, area_text
from ...pipeline.outcome import DRAWN, FAILED, FOUND, Outcome
from ...plots import palette
from .editor import EXAMPLE
from .gallery import Card
from .jobs import MODEL_FILE, Run
from .project import Project

_LONGEST_CAPTION = 10


class Session:
    """A project, its latest run, and the outcome that now stands for each image."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.run: Run | None = None
        self.begun = False  # Whether a run has been asked for, even if it has no model yet.
        self.edited: set[str] = set()
        self.reload()

    def reload(self) -> None:
        """Read again which images are outlined, and their classes."""
        self.outlined, self.labels = set(self.project.outlined()), self.project.labels()
        self._drawn: dict[str, Outcome] = {}

    def note_edit(self, name: str) -> None:
        """Take account of a change to one image's mask or class."""
        kept = {other: outcome for other, outcome in self._drawn.items() if other != name}
        self.reload()
        self._drawn = kept
        self.edited.add(name)

    def proposal(self, name: str) -> Outcome | None:
        """The model's outcome for an image, if it has one."""
        return None if self.run is None else self.run.outcomes.get(name)

    def outcome(self, name: str) -> Outcome | None:
        """The image's own mask if it has one, and otherwise the model's outcome."""
        if name in self.outlined and name not in self._drawn:
            try:
                if (mask := self.project.mask(name)) is not None:
                    label = self.labels.get(name)
                    self._drawn[name] = Outcome.drawn(name, without_specks(mask), label)
            except ValueError as error:
                self._drawn[name] = Outcome(name, FAILED, str(error))
        return self._drawn.get(name) or self.proposal(name)

    def batch(self) -> Batch:
        """The outcomes that there are, in the folder's order."""
        return Batch(tuple(filter(None, map(self.outcome, self.project.names))))

    @property
    def suspects(self) -> list[str]:
        """The examples that the fit found unlike the others, and that are still as they were."""
        return [name for name in self.run.suspects if name not in self.edited] if self.run else []

    def ranked(self) -> list[str]:
        """The images to review: unusual examples, results from least trusted up, other examples."""
        results = [] if self.run is None else self.run.outcomes.values()
        order = sorted((o.confidence, o.name) for o in results if o.name not in self.outlined)
        examples = [name for name in self.project.names if name in self.outlined]
        names = dict.fromkeys([*self.suspects, *(name for _, name in order), *examples])
        return [name for name in names if name in self.project.sources]

    def after(self, name: str) -> str:
        """The image to review after this one."""
        ranked = self.ranked()
        return ranked[(ranked.index(name) + 1) % len(ranked)] if name in ranked else name

    def image_card(self, name: str) -> Card:
        """An image's thumbnail among those to outline."""
        outcome = self.outcome(name) if name in self.outlined else None
        if outcome is None:
            return Card(_short(name))
        return Card(
            f"{'⚠' if name in self.suspects else '✓'} {_short(name)}", outcome.contours, EXAMPLE
        )

    def result_card(self, name: str) -> Card:
        """An image's thumbnail among the results."""
        outcome = self.outcome(name)
        if outcome is None:
            return Card(name)
        if outcome.status == DRAWN:
            caption = "⚠ unusual example" if name in self.suspects else "✓ example"
            return Card(caption if outcome.contours else "✓ no object", outcome.contours, EXAMPLE)
        if outcome.status != FOUND:
            return Card(f"⚠ {outcome.status}")
        return Card(f"{outcome.confidence:.2f} · {_short(name)}", outcome.contours, palette.CONTOUR)

    def details(self, name: str) -> str:
        """A sentence or two on an image's outcome."""
        outcome = self.outcome(name)
        if outcome is None or outcome.status == FAILED:
            return "" if outcome is None else outcome.problem
        if outcome.status not in (FOUND, DRAWN):
            return "Nothing was found. If there is an object, outline it."
        parts = [f"Area {area_text(outcome)} px"]
        if outcome.label is not None:
            chance = "" if outcome.probability is None else f" ({outcome.probability:.0%})"
            parts.append(f"class {outcome.label}{chance}")
        if name in self.suspects:
            parts.append("unlike the other examples, so check it")
        return " · ".join(parts)

    def picture(self) -> bytes:
        """A PNG of the first few images to review, for a saved notebook."""
        from ...plots.figures import as_png, panels, set_title
        from ...plots.layers import draw_image, draw_outlines

        shown = {}
        for name in (self.ranked() or self.project.names)[:4]:
            with contextlib.suppress(ValueError, OSError):
                shown[name] = as_image(self.project.image(name))
        ax, cells = panels(None, max(len(shown), 1), None, width=1.8, title_lines=1)
        for cell, (name, image) in zip(cells, shown.items(), strict=False):
            card = self.result_card(name)
            draw_image(cell, image)
            draw_outlines(cell, card.outlines, card.color)
            set_title(cell, card.caption.lstrip("⚠✓ "))
        return as_png(ax)

    def code(self, prior: str, tune: bool) -> str:
        """Python that gives `batch`."""
        folder, masks = str(self.project.folder), str(self.project.masks)
        model = f"sw.Model.fit(examples, prior={prior!r}, tune={tune})"
        if self.run is not None and self.edited:
            saved = str(self.project.workspace / MODEL_FILE)
            model = f"sw.load({saved!r})  # As fitted before the latest outlines."
        return (
            f"import shapewidgets as sw\n\nimages = {folder!r}\n"
            f"examples = sw.read_dataset(images, {masks!r})\nmodel = {model}\n"
            "result = sw.segment_all(images, model, drawn=examples)\n"
        )


def _short(name: str) -> str:
    """A name to fit under a thumbnail. Numbered files differ at the end, so that is kept."""
    stem = Path(name).stem
    return stem if len(stem) <= _LONGEST_CAPTION else "…" + stem[1 - _LONGEST_CAPTION :]
