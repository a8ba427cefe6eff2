"""An image as the explorers hand it to a solver."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...appearance.evidence import Evidence
from ...appearance.gathering import gather_evidence
from ...appearance.pretrained.weights import fetch
from ...objects.isolation import isolate
from ...results.objects import Object
from ..frame.runner import Progress


@dataclass(frozen=True, eq=False)
class Subject:
    """An image whose evidence is gathered once, whatever the sliders do.

    ``one`` is the object that is meant, if the image has many. A copy that `dataclasses.replace`
    makes for another object shares what has been gathered.
    """

    image: Any
    appearance: Any
    hidden: Any
    one: Object | None = None
    _gathered: dict[int, Evidence] = field(default_factory=dict)
    _isolated: dict[Evidence, Evidence] = field(default_factory=dict, init=False)

    def prepare(self) -> Iterator[Progress]:
        """The first steps of a job: download the appearance's network, if it has one to fetch."""
        if not self._gathered and getattr(self.appearance, "pretrained", None) is not None:
            for step in fetch():
                yield Progress(step.summary, step.progress)
            yield Progress("Scoring the image…")

    def evidence(self, prior: Any) -> Evidence:
        """The evidence, which depends on the prior only if there is no appearance."""
        key = id(prior if self.appearance is None else None)
        if key not in self._gathered:
            self._gathered[key] = gather_evidence(self.image, self.appearance, self.hidden, prior)
        whole = gather_evidence(self._gathered[key], prior=prior)  # This checks the prior.
        if self.one is None:
            return whole
        if whole not in self._isolated:
            self._isolated[whole] = isolate(whole, self.one)
        return self._isolated[whole]
