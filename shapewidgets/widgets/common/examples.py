"""The built-in data on which widgets open when they are given none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ... import datasets
from ...appearance.model import Appearance
from ...datasets.dataset import Dataset
from ...datasets.medoids import medoids
from ...priors.elastic.prior import ElasticPrior
from ...priors.kernel.prior import KernelPrior
from ..frame.runner import Progress


@dataclass(frozen=True)
class Example:
    """A data set, split into examples and cases to try. Each part is made once, when needed.

    With ``per_class``, the examples are only that many medoids of each class's training cases.
    """

    subject: str
    dataset: Callable[..., Dataset]
    training: int
    cases: int
    kind: type[ElasticPrior] | type[KernelPrior]
    options: dict[str, Any] = field(default_factory=dict)
    per_class: int | None = None

    @cached_property
    def data(self) -> Dataset:
        return self.dataset(self.training + self.cases, **self.options)

    @cached_property
    def examples(self) -> Dataset:
        training = self.data[: self.training]
        return training if self.per_class is None else medoids(training, self.per_class)

    @cached_property
    def test(self) -> Dataset:
        return self.data[self.training :]

    @cached_property
    def prior(self) -> Any:
        if self.kind is KernelPrior:
            return KernelPrior.fit(self.examples.masks, self.examples.labels)
        return ElasticPrior.fit(list(self.examples.masks))

    @cached_property
    def appearance(self) -> Appearance:
        return Appearance.fit(list(self.examples.images), list(self.examples.masks), "intensity")

    def part_that_is(self, value: object) -> str | None:
        """The name of the part that is this very object, if there is one."""
        parts = ("test", "prior", "appearance")
        return next((part for part in parts if vars(self).get(part, self) is value), None)

    def load(self, *parts: str) -> Iterator[Any]:
        """A job that makes some parts in turn, and yields those that it has so far by name."""
        doing = {
            "test": f"Loading {self.subject}…",
            "prior": "Learning shapes from the examples (the first run compiles)…",
            "appearance": "Learning what the object looks like…",
        }
        made: dict[str, Any] = {}
        for part in parts:
            yield Progress(doing[part])
            made = made | {part: getattr(self, part)}
            yield made


SHADOWS = Example("simulated sonar images", datasets.sonar, 10, 12, ElasticPrior)
DIGITS = Example("MNIST digits", datasets.digits, 1170, 30, KernelPrior, {"noise": 12}, 40)
