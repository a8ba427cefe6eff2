"""Pictures of priors and results, without the engine importing Matplotlib."""

import importlib
from typing import Any


class Displayable:
    """Gives a class ``plot`` and a picture in notebooks, both drawn by ``shapewidgets.plots``."""

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw on a Matplotlib axes, or on a new figure, as ``shapewidgets.plots.plot`` does."""
        return importlib.import_module("shapewidgets.plots").plot(self, ax, **options)

    def _repr_png_(self) -> bytes:
        return importlib.import_module("shapewidgets.plots").png(self)
