"""What the Studio knows of one folder: the model's outcomes, with the user's masks over them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...io.access import listing
from ...io.encoding import fingerprint
from ...io.labels import describe_lookalikes
from ...io.paint import without_specks
from ...io.units import PixelSize
from ...pipeline.batch import Batch, area_text, calibrated
from ...pipeline.outcome import DRAWN, FAILED, FOUND, UNFAMILIAR, Outcome
from ...plots import palette
from .editor import EXAMPLE
from .edits import Edits
from .gallery import Card
from .project import Project
from .run import load_run, save_run

_LONGEST_CAPTION = 10


class Session:
    """A project, its latest run, and the outcome that now stands for each image."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.edits = Edits(project)
        self.notice = ""
        self.given_size: PixelSize | None = None  # It takes the place of the files' own.
        self.unit = "mm"
        try:
            self.run = load_run(project)
        except ValueError as error:
            self.run, self.notice = None, f" Segment again: {error}"
        for outcome in self.run.outcomes.values() if self.run else ():
            project.identify(outcome.name)
        self._kept = self.run
        self.begun = self.run is not None  # A run may be asked for, and have no model yet.
        self.reload()

    def reload(self, only: str | None = None) -> None:
        """Read again which images are outlined, and their masks, or ``only`` one image's."""
        self.outlined, labels = self.project.outlined(), self.project.annotations.labels()
        self.labels = {n: labels[holder] for n, holder in self.outlined.items() if holder in labels}
        if only is None:
            self._drawn: dict[str, tuple[Outcome, str]] = {}
        else:
            for name in {only, self.outlined.get(only, only)}:
                self._drawn.pop(name, None)

    def keep_run(self) -> None:
        """Save the run, if it has changed."""
        if self.run is not None and self.run is not self._kept:
            save_run(self.run, self.project)
            self._kept = self.run

    def proposal(self, name: str) -> Outcome | None:
        """The model's outcome for an image, if it has one."""
        key = self.project.digests.get(name, "")
        outcome = self.run.outcomes.get(key or name) if self.run else None
        return outcome and replace(outcome, name=name, digest=key)

    def outcome(self, name: str) -> Outcome | None:
        """The image's own mask if it has one, and otherwise the model's outcome."""
        if name not in self.outlined:
            return self.proposal(name)
        return replace(self._read(self.outlined[name])[0], name=name)

    def label(self, name: str) -> str | None:
        """The class that an image has, or None if it has no object to give one to."""
        if (outcome := self.outcome(name)) is None or not outcome.contours:
            return None
        if name in self.outlined:
            return self.labels.get(name, "")
        classes = set(self.labels.values())
        sole = classes.pop() if len(classes) == 1 else ""
        return sole if outcome.label is None else str(outcome.label)

    def spelling(self, label: str, name: str) -> str:
        """A class as other images have it, if it differs from theirs only in case or spacing."""
        others = sorted({each for other, each in self.labels.items() if other != name})
        alike = (each for each in others if describe_lookalikes([each, label]))
        return label if label in others else next(alike, label)

    def stamps(self) -> dict[str, str]:
        """A digest of each example's mask and class, by the digest of its image."""
        holders = set(self.outlined.values())
        return {self.project.identify(name): self._read(name)[1] for name in holders}

    def check_examples(self) -> None:
        """Say what has to be done before a model can be fitted, if anything."""
        if not self.outlined:
            raise ValueError(
                "Outline the object in a few images first; five to ten is a good start."
            )
        missing = [
            name
            for name in self.project.names
            if name in self.outlined and name not in self.labels
            if self._read(self.outlined[name])[0].contours
        ]
        if self.labels and missing:
            raise ValueError(f"Give a class to {listing(missing)}, as the other examples have one.")

    @property
    def edited(self) -> list[str]:
        """The images whose masks or classes are not those that the model learnt from."""
        if self.run is None or (learnt := self.run.learnt) is None:
            return []
        stamps = self.stamps()
        return self._names(key for key in {*stamps, *learnt} if stamps.get(key) != learnt.get(key))

    @property
    def outdated(self) -> list[str]:
        """The images whose results are still an earlier model's."""
        names = self._names(self.run.outdated) if self.run else []
        return [name for name in names if name not in self.outlined]

    def is_suspect(self, name: str) -> bool:
        """Whether the fit found an example unlike the others, and it is still as it was."""
        key = self.project.digests.get(name, "")
        if self.run is None or key not in self.run.suspects or name not in self.outlined:
            return False
        return self._read(self.outlined[name])[1] == (self.run.learnt or {}).get(key)

    def vouch_for(self, name: str) -> None:
        """Stop flagging an example as unusual."""
        if self.run is not None and self.is_suspect(name):
            others = (key for key in self.run.suspects if key != self.project.digests[name])
            self.run = replace(self.run, suspects=tuple(others))
            self.keep_run()

    def batch(self) -> Batch:
        """The outcomes that there are, in the folder's order."""
        outcomes = filter(None, map(self.outcome, self.project.names))
        return Batch(self._placed(list(outcomes)))

    def pixel_size(self, name: str) -> PixelSize | None:
        """The size of an image's pixels, if it is known."""
        size = self._placed([Outcome(name, FAILED)])[0].pixel_size
        return size and PixelSize(*size)

    def to_review(self) -> list[str]:
        """Unusual examples, and then the results from the least trusted up."""
        names = self.project.names
        results = filter(None, (self.proposal(name) for name in names if name not in self.outlined))
        order = sorted((outcome.confidence, outcome.name) for outcome in results)
        return [*filter(self.is_suspect, names), *(name for _, name in order)]

    def ranked(self) -> list[str]:
        """The images to review, and then the other examples."""
        examples = [name for name in self.project.names if name in self.outlined]
        return list(dict.fromkeys(self.to_review() + examples))

    def after(self, name: str) -> str:
        """The image to review after this one, which is itself if no other is left."""
        names = self.to_review()
        place = names.index(name) + 1 if name in names else 0
        return names[place % len(names)] if names else name

    def image_card(self, name: str) -> Card:
        """An image's thumbnail among those to outline."""
        outcome = self.outcome(name) if name in self.outlined else None
        if outcome is None:
            return Card(_short(name))
        return Card(
            f"{'⚠' if self.is_suspect(name) else '✓'} {_short(name)}", outcome.contours, EXAMPLE
        )

    def result_card(self, name: str) -> Card:
        """An image's thumbnail among the results."""
        outcome = self.outcome(name)
        if outcome is None:
            return Card(name)
        label = "" if outcome.label is None else str(outcome.label)
        if outcome.status == DRAWN:
            caption = f"✓ {label or 'example'}" if outcome.contours else "✓ no object"
            if self.is_suspect(name):
                caption = f"⚠ unusual {label or 'example'}"
            return Card(caption, outcome.contours, EXAMPLE)
        if outcome.status != FOUND:
            return Card(f"⚠ {outcome.status}")
        caption = f"{outcome.confidence:.2f} · {label or _short(name)}"
        return Card(caption, outcome.contours, palette.CONTOUR)

    def details(self, name: str) -> str:
        """A sentence or two on an image's outcome."""
        outcome = self.outcome(name)
        if outcome is None or outcome.status == FAILED:
            return "" if outcome is None else outcome.problem
        if outcome.status == DRAWN and not outcome.contours:
            return "You marked this image as having no object."
        if outcome.status not in (FOUND, UNFAMILIAR, DRAWN):
            return "Nothing was found. If there is an object, outline it."
        parts = [f"Area {area_text(outcome, self.pixel_size(name))}"]
        if outcome.label is not None:
            chance = "" if outcome.probability is None else f" ({outcome.probability:.0%})"
            parts.append(f"class {outcome.label}{chance}")
        if self.is_suspect(name):
            parts.append("unlike the other examples, so check it")
        return " · ".join(parts)

    def _read(self, holder: str) -> tuple[Outcome, str]:
        """The outcome that the mask under a name gives, and a digest of it."""
        if holder not in self._drawn:
            try:
                if (annotation := self.project.read(holder)) is None:
                    raise ValueError(f"The mask of {holder} has gone; outline it again.")
                mask, label = without_specks(annotation.mask), self.labels.get(holder)
                outcome = Outcome.drawn(holder, mask, label, self.project.identify(holder))
            except ValueError as error:
                outcome = Outcome(holder, FAILED, str(error))
            self._drawn[holder] = outcome, fingerprint((outcome.region, outcome.label))
        return self._drawn[holder]

    def _placed(self, outcomes: list[Outcome]) -> tuple[Outcome, ...]:
        """Outcomes with the frames and the pixel sizes of their images."""
        placed = [replace(outcome, **self.project.origin(outcome.name)) for outcome in outcomes]
        given = {outcome.name: self.given_size for outcome in placed if self.given_size}
        return calibrated(placed, given, self.unit)

    def _names(self, digests: Iterable[str]) -> list[str]:
        wanted = set(digests)
        return [name for name in self.project.names if self.project.digests.get(name) in wanted]


def _short(name: str) -> str:
    """A name to fit under a thumbnail. Numbered files differ at the end, so that is kept."""
    stem = name[name.rindex("[") :] if re.search(r"\[\d+]$", name) else Path(name).stem
    return stem if len(stem) <= _LONGEST_CAPTION else "…" + stem[1 - _LONGEST_CAPTION :]
