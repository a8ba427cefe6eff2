"""Controls that are bound to a widget's traits.

Each takes its tooltip from its trait's help.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import ipywidgets
import numpy as np
from traitlets import HasTraits, link


def evenly(first: float, last: float, step: float) -> list[float]:
    """Stops for a slider, free of rounding noise."""
    return (np.arange(first, last + step / 2, step).round(6) + 0.0).tolist()


WEIGHTS = [*evenly(0, 1.95, 0.05), *evenly(2, 4, 0.25), 5, 6, 7, 8, 10, 12, 15, 20, 30, 40]


def slider(
    owner: HasTraits,
    name: str,
    label: str,
    stops: Sequence[Any],
    readout: Callable[[Any], str] = "{:.2f}".format,
) -> ipywidgets.SelectionSlider:
    """A slider over some stops. A value set from Python takes the place of the nearest stop.

    A FloatSlider would round such a value in the browser, and send it back changed.
    """
    values = list(stops)
    control = ipywidgets.SelectionSlider(
        options=_numbered(map(readout, values)), description=label, tooltip=_help(owner, name)
    )

    def place(value: Any) -> None:
        index = _nearest(stops, value)
        wanted = [*stops[:index], value, *stops[index + 1 :]]
        if wanted != values:
            values[:] = wanted
            control.options = _numbered(map(readout, values))
        control.index = index

    return _bind(owner, name, control, values, place)


def counter(owner: HasTraits, name: str, label: str, count: int) -> ipywidgets.SelectionSlider:
    """A slider over an index from 0, which it shows from 1."""
    control = ipywidgets.SelectionSlider(
        options=_numbered(f"{index + 1} / {count}" for index in range(count)),
        description=label,
        tooltip=_help(owner, name),
    )

    def place(index: int | None) -> None:
        control.index = index or 0

    return _bind(owner, name, control, list(range(count)), place)


def choice(
    owner: HasTraits, name: str, options: Mapping[str, Any], tooltips: Sequence[str] = ()
) -> ipywidgets.ToggleButtons:
    """A row of buttons, one of which is down. ``options`` maps their labels to values."""
    values = list(options.values())
    control = ipywidgets.ToggleButtons(
        options=_numbered(options),
        tooltip=_help(owner, name),
        tooltips=list(tooltips) or [_help(owner, name)] * len(options),
    )

    def place(value: Any) -> None:
        matches = (place for place, each in enumerate(values) if np.array_equal(each, value))
        control.index = next(matches, None)

    return _bind(owner, name, control, values, place)


def toggle(owner: HasTraits, name: str, label: str) -> ipywidgets.ToggleButton:
    """A chip that switches a Boolean trait."""
    control = ipywidgets.ToggleButton(description=label, tooltip=_help(owner, name))
    binding = link((owner, name), (control, "value"))
    control.observe(lambda _: binding.unlink(), "comm")
    return control.add_class("sw-chip")


def button(
    label: str, tooltip: str, action: Callable[[], object], primary: bool = False
) -> ipywidgets.Button:
    """A button that calls ``action``."""
    control = ipywidgets.Button(description=label, tooltip=tooltip)
    control.on_click(lambda _: action())
    return control.add_class("sw-primary" if primary else "sw-button")


def _help(owner: HasTraits, name: str) -> str:
    return getattr(type(owner), name).help


def _numbered(labels: Iterable[str]) -> list[tuple[str, int]]:
    """Options whose values are their places, since ipywidgets takes None for no selection."""
    return [(label, place) for place, label in enumerate(labels)]


def _nearest(stops: Sequence[Any], value: Any) -> int:
    if value in stops:
        return stops.index(value)
    return int(np.nanargmin(np.abs(np.array(stops, float) - value)))


def _bind(
    owner: HasTraits, name: str, control: Any, values: list[Any], place: Callable[[Any], None]
) -> Any:
    """Keep a trait and a selection among values in step; ``place`` moves it to a value."""
    placing = False

    def to_control(_: Any = None) -> None:
        nonlocal placing
        placing = True
        try:
            with control.hold_sync():
                place(getattr(owner, name))
        finally:
            placing = False

    def to_trait(change: Any) -> None:
        if not placing and change.new is not None:
            setattr(owner, name, values[change.new])

    def unbind(_: Any) -> None:
        owner.unobserve(to_control, name)

    to_control()
    owner.observe(to_control, name)
    control.observe(to_trait, "index")
    control.observe(unbind, "comm")
    return control
