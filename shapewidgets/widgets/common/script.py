"""Writing the code that reproduces a widget's result."""

import sys
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from ...io.archive import save
from ...io.encoding import encode
from ..frame.cells import free_name, name_of

INPUTS = Path("shapewidgets-inputs")


class Script:
    """Lines of Python that give the same result whenever they are run, and overwrite nothing.

    A variable may be given another value, and a widget goes with its kernel. So each input is
    saved in `INPUTS`, under a name made from its content, and the code loads it from there.
    """

    def __init__(self) -> None:
        self.package = free_name("sw", sys.modules["shapewidgets"])
        self._imports = [f"import shapewidgets as {self.package}"]
        self._lines: list[str] = []

    def input(self, role: str, value: Any) -> str:
        """An expression for a value as it is now. ``role`` begins the name of its file."""
        if value is None:
            return "None"
        if isinstance(value, list | tuple | np.ndarray):
            value = np.asarray(value)
            if value.ndim == 1:
                return repr(tuple(value.tolist()))
        arrays: list[np.ndarray] = []
        try:
            content = encode(value, arrays)
        except ValueError:  # It is of the user's own class, which only its variable can give.
            if name := name_of(value):
                return name
            raise ValueError(f"the {role} cannot be saved; keep it in a variable.") from None
        path = INPUTS / f"{role}-{joblib.hash((content, arrays))[:12]}.shapes"
        if not path.exists():
            save(value, path)
        return f'{self.package}.load("{path.as_posix()}")'

    def call(self, function: str, *arguments: str, **keywords: str) -> str:
        """A call of one of the package's functions. Keywords that are "None" are left out."""
        named = [f"{name}={value}" for name, value in keywords.items() if value != "None"]
        listed = "".join(f"    {argument},\n" for argument in (*arguments, *named))
        return f"{self.package}.{function}(\n{listed})"

    def assign(self, target: str, expression: str) -> str:
        """Append an assignment to a name like ``target`` that is not in use, and return it."""
        name = free_name(target)
        self._lines.append(f"{name} = {expression}")
        return name

    def __str__(self) -> str:
        return "\n".join([*self._imports, "", *self._lines, ""])
