"""An image as the explorers hand it to a solver."""

from dataclasses import dataclass, field
from typing import Any

from ...appearance.evidence import Evidence
from ...appearance.gathering import gather_evidence


@dataclass(frozen=True, eq=False)
class Subject:
    """An image whose evidence is gathered once, whatever the sliders do."""

    image: Any
    appearance: Any
    hidden: Any
    _gathered: dict[int, Evidence] = field(default_factory=dict)

    def evidence(self, prior: Any) -> Evidence:
        """The evidence, which depends on the prior only if there is no appearance."""
        key = id(prior if self.appearance is None else None)
        if key not in self._gathered:
            self._gathered[key] = gather_evidence(self.image, self.appearance, self.hidden, prior)
        return self._gathered[key]
