"""What the Studio knows of one folder: the model's outcomes, with the user's masks over them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ...core.steps import evenly
from ...datasets.dataset import Dataset
from ...io.access import listing
from ...io.encoding import fingerprint
from ...io.labels import describe_lookalikes
from ...io.units import PixelSize
from ...objects.doubts import with_skipped
from ...objects.instances import read_instances
from ...pipeline.batch import Batch, calibrated
from ...pipeline.many import holds_many
from ...pipeline.outcome import DRAWN, FAILED, UNFAMILIAR, Outcome
from ...results.objects import Objects
from .annotations import Annotation
from .crowd import as_one_set
from .edits import Edits
from .project import Project
from .run import load_run, save_run

_JUDGED = 8  # So many examples say whether the images have many objects.


class _Example(NamedTuple):
    """An annotation if it can be read, its outcome as one object, and a digest of it."""

    annotation: Annotation | None
    outcome: Outcome
    stamp: str


class Session:
    """A project, its latest run, and the outcome that now stands for each image."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.edits = Edits(project)
        self.notice = ""
        self.given_size: PixelSize | None = None  # It takes the place of the files' own.
        self.unit, self.objects = "mm", "auto"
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
        self._many: bool | None = None
        if only is None:
            self._examples: dict[str, _Example] = {}
            self._crowds: dict[str, tuple[Objects | None, Outcome]] = {}
        else:
            for name in {only, self.outlined.get(only, only)}:
                self._examples.pop(name, None)
                self._crowds.pop(name, None)

    @property
    def many(self) -> bool:
        """Whether an image has many objects: as the user says, or else as the examples show."""
        if self.objects != "auto":
            return self.objects == "many"
        if self._many is None:
            holders = sorted(set(self.outlined.values()))
            some = [self._read(holders[k]) for k in evenly(len(holders), _JUDGED) if holders]
            saved = [each.annotation for each in some if each.annotation and each.outcome.contours]
            self._many = any(each.is_numbered for each in saved)
            if self._many or any(len(each.outcome.contours) > 1 for each in some):
                masks = as_one_set(saved)
                self._many = holds_many(Dataset(masks, masks))
        return self._many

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
        holder = self.outlined[name]
        saved, outcome, _ = self._read(holder)
        if saved is None:
            return replace(outcome, name=name)
        outcome = self._crowded(holder, saved) if self.many else outcome
        return replace(outcome, name=name, digest=self.project.identify(holder))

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
        return {self.project.identify(name): self._read(name).stamp for name in holders}

    def check_examples(self) -> None:
        """Say what has to be done before a model can be fitted, if anything."""
        if not any(self._read(holder).outcome.contours for holder in self.outlined.values()):
            raise ValueError(
                "Outline the object in a few images first; five to ten is a good start."
            )
        missing = [
            name
            for name in self.project.names
            if name in self.outlined and name not in self.labels
            if self._read(self.outlined[name]).outcome.contours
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
        return self._read(self.outlined[name]).stamp == (self.run.learnt or {}).get(key)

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
        """Unusual examples, images unlike the examples, and then from the least trusted up."""
        names = self.project.names
        results = filter(None, (self.proposal(name) for name in names if name not in self.outlined))
        order = sorted(
            (o.status not in (FAILED, UNFAMILIAR), o.confidence, o.name) for o in results
        )
        return [*filter(self.is_suspect, names), *(name for *_, name in order)]

    def ranked(self) -> list[str]:
        """The images to review, and then the other examples."""
        examples = [name for name in self.project.names if name in self.outlined]
        return list(dict.fromkeys(self.to_review() + examples))

    def after(self, name: str) -> str:
        """The image to review after this one, which is itself if no other is left."""
        names = self.to_review()
        place = names.index(name) + 1 if name in names else 0
        return names[place % len(names)] if names else name

    def skipped(self, name: str) -> Objects | None:
        """The model's objects that complete an image which is only partly outlined."""
        objects = outcome.objects if (outcome := self.outcome(name)) else None
        return objects[objects.confidences < 1] if objects else None

    def _read(self, holder: str) -> _Example:
        """The annotation under a name."""
        if holder not in self._examples:
            try:
                if not (saved := self.project.read(holder, self.labels.get(holder, ""))):
                    raise ValueError(f"The mask of {holder} has gone; outline it again.")
                saved = saved.cleaned()
                outcome = Outcome.drawn(holder, saved.mask, saved.label or None)
                region = saved.region if saved.is_numbered else outcome.region
                example = _Example(saved, outcome, fingerprint((region, outcome.label)))
            except ValueError as error:
                example = _Example(None, Outcome(holder, FAILED, str(error)), "")
            self._examples[holder] = example
        return self._examples[holder]

    def _crowded(self, holder: str, saved: Annotation) -> Outcome:
        """The outcome of an example's own objects, with those of the model that were skipped."""
        proposal = None if saved.from_result else self.proposal(holder)
        found = proposal.objects if proposal else None
        if holder not in self._crowds or self._crowds[holder][0] is not found:
            own = read_instances([saved.label_image], [saved.label] if saved.label else None)[0]
            objects = Objects.drawn(own.labels, own.classes)
            objects = objects if found is None else with_skipped(objects, found)
            outcome = replace(Outcome.of(holder, objects), status=DRAWN, label=saved.label or None)
            self._crowds[holder] = found, outcome
        return self._crowds[holder][1]

    def _placed(self, outcomes: list[Outcome]) -> tuple[Outcome, ...]:
        """Outcomes with the frames and the pixel sizes of their images."""
        placed = [replace(outcome, **self.project.origin(outcome.name)) for outcome in outcomes]
        given = {outcome.name: self.given_size for outcome in placed if self.given_size}
        return calibrated(placed, given, self.unit)

    def _names(self, digests: Iterable[str]) -> list[str]:
        wanted = set(digests)
        return [name for name in self.project.names if self.project.digests.get(name) in wanted]
