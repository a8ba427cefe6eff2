"""The boxes that arrange a widget's parts."""

import ipywidgets

from .cells import close_family


def note(text: str = "") -> ipywidgets.Label:
    """Quiet plain text, which wraps."""
    return ipywidgets.Label(text).add_class("sw-note")


def box(css_class: str, *children: ipywidgets.Widget) -> ipywidgets.Box:
    """A box laid out by a class of ``static/app.css``."""
    return ipywidgets.Box(children, _dom_classes=[css_class])


def row(*children: ipywidgets.Widget) -> ipywidgets.Box:
    """Controls side by side."""
    return box("sw-row", *children)


def section(
    title: str, *children: ipywidgets.Widget, beside: ipywidgets.Widget | None = None
) -> ipywidgets.Box:
    """Controls under a heading, which may have one more control beside it."""
    heading = [ipywidgets.Label(title), *([] if beside is None else [beside])]
    return box("sw-section", box("sw-heading", *heading), *children)


def stage(*children: ipywidgets.Widget) -> ipywidgets.Box:
    """The column that takes whatever width is left, for canvases."""
    return box("sw-stage", *children)


def sidebar(*children: ipywidgets.Widget) -> ipywidgets.Box:
    """A narrow column, for sections."""
    return box("sw-sidebar", *children)


def refill(container: ipywidgets.Box, *children: ipywidgets.Widget) -> None:
    """Replace what a box holds, and close what it held."""
    earlier, container.children = container.children, children
    for child in earlier:
        close_family(child)


def set_visible(control: ipywidgets.DOMWidget, visible: bool) -> None:
    """Show or hide a control."""
    control.layout.display = None if visible else "none"
