"""Writing the code that reproduces a widget's result."""

import textwrap
from typing import Any

import numpy as np

from ..frame.cells import name_of
from .examples import Example

_WIDTH = 88


class Script:
    """Lines of Python that use the notebook's own names for things, where it has any."""

    def __init__(self, widget: object, example: Example) -> None:
        self._widget, self._example = widget, example
        self._lines: list[str] = []

    def add(self, *lines: str) -> None:
        """Append some lines, but none twice."""
        self._lines += [line for line in lines if line not in self._lines]

    def known_name(self, value: object) -> str | None:
        """The name of a part of the built-in example, whose code is added, or of a variable."""
        if part := self._example.part_that_is(value):
            self.add(*self._example.source(part))
            return part
        return "None" if value is None else name_of(value)

    def trait(self, name: str, value: object = None) -> str:
        """An expression for one of the widget's traits, or for a value that it came from."""
        owner = name_of(self._widget)
        known = self.known_name(getattr(self._widget, name) if value is None else value)
        return known or (f"{owner}.{name}" if owner else name)

    def array(self, name: str, value: Any) -> str:
        """An expression for None, a point, an outline or a mask, written out if it has no name."""
        if value is None or (np.ndim(value) > 1 and name_of(value)):
            return str(self.known_name(value))
        array = np.asarray(value)
        if array.ndim == 1:
            return repr(tuple(array.tolist()))
        if array.shape[1] == 2 and array.dtype != bool:
            self.add(_wrap(f"{name} = np.array(", [repr(array.tolist())], ")"))
            return name
        edges = np.flatnonzero(np.diff(array.ravel() > 0, prepend=False, append=False))
        self.add(f"{name} = np.zeros({array.shape}, bool)")
        if len(edges):
            runs = [f"{start}:{stop}" for start, stop in edges.reshape(-1, 2)]
            self.add(_wrap(f"{name}.flat[np.r_[", runs, "]] = True"))
        return name

    def call(self, target: str, function: str, *arguments: str, **keywords: str) -> None:
        """Append an assignment of a call. Keywords that are "None" are left out."""
        named = [f"{name}={value}" for name, value in keywords.items() if value != "None"]
        listed = "".join(f"    {argument},\n" for argument in (*arguments, *named))
        self.add(f"{target} = {function}(\n{listed})")

    def __str__(self) -> str:
        body = "\n".join(self._lines)
        imports = ["import numpy as np"] * ("np." in body) + ["import shapewidgets as sw"]
        return "\n".join([*imports, "", body, ""])


def _wrap(opening: str, items: list[str], closing: str) -> str:
    inside = ", ".join(items)
    if len(opening + inside + closing) <= _WIDTH:
        return opening + inside + closing
    lines = textwrap.wrap(inside, _WIDTH - 4, break_long_words=False, break_on_hyphens=False)
    return "\n    ".join([opening, *lines]) + "\n" + closing
