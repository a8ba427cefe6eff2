"""Widgets and the notebook around them: the variables that name them, and re-run cells.

ipywidgets keeps every widget alive until it is closed. So when a cell is run again, the widgets
of its earlier run are closed, unless a variable still holds them.
"""

import itertools
import sys
import weakref
from collections.abc import Iterator
from typing import Any

import ipywidgets
from IPython import get_ipython

_new: weakref.WeakSet = weakref.WeakSet()
_made_by: dict[str, weakref.WeakSet] = {}


def close_on_rerun(widget: ipywidgets.Widget) -> None:
    """Close a widget once the running cell has been run again."""
    shell = get_ipython()
    if shell is not None:
        shell.events.register("pre_run_cell", _begin_cell)  # IPython ignores repeats.
        shell.events.register("post_run_cell", _end_cell)
        _new.add(widget)


def name_of(value: object) -> str | None:
    """The name of a notebook's or script's variable that holds this very object, if any."""
    return next((name for name, held in _variables().items() if held is value), None)


def free_name(name: str, value: object = None) -> str:
    """The first of ``name``, ``name_2`` and so on that is not in use, or else holds ``value``."""
    taken = {key for key, held in _variables().items() if value is None or held is not value}
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)


def family(widget: ipywidgets.Widget) -> Iterator[ipywidgets.Widget]:
    """A widget and all those inside it."""
    yield widget
    for child in getattr(widget, "children", ()):
        yield from family(child)


def close_family(widget: ipywidgets.Widget) -> None:
    """Close a widget, those inside it, and their layouts and styles."""
    for member in list(family(widget)):
        for part in (member, member.layout, getattr(member, "style", None)):
            if isinstance(part, ipywidgets.Widget):
                part.close()


def _variables() -> dict[str, Any]:
    shell = get_ipython()
    names = dict(vars(sys.modules["__main__"]) if shell is None else shell.user_ns)
    return {
        name: value
        for name, value in names.items()
        if not name.startswith("_") and name not in ("In", "Out")
    }


def _held_widgets() -> set[ipywidgets.Widget]:
    held: set[ipywidgets.Widget] = set()
    for value in _variables().values():
        items = value.values() if isinstance(value, dict) else value
        for item in items if isinstance(value, dict | list | tuple | set) else [value]:
            if isinstance(item, ipywidgets.Widget):
                held.update(family(item))
    return held


def _begin_cell(_: Any) -> None:
    _new.clear()


def _end_cell(outcome: Any) -> None:
    if outcome is None or outcome.info is None:
        return
    cell = outcome.info.cell_id or outcome.info.raw_cell
    earlier = set(_made_by.pop(cell, ()))
    kept = earlier & _held_widgets() if earlier else earlier
    for widget in earlier - kept:
        widget.close()
    if kept or _new:
        _made_by[cell] = weakref.WeakSet([*kept, *_new])
    _new.clear()
