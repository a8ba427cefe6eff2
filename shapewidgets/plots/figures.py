"""Figures that pyplot does not know about, their layout, and their text."""

import io
import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..core.checks import as_count
from .palette import INK

# Keywords for any text that may come from a user: a "$" in a label is a dollar sign.
TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "color": INK, "fontsize": 9}

_DPI = 110
_WIDEST = 9.0
_TITLE_LINE = 0.19


class Picture(Axes):
    """Axes whose figure shows when they are the last line of a notebook cell."""

    def _repr_png_(self) -> bytes:
        return as_png(self)

    def __repr__(self) -> str:
        return "<Picture>"


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    """The given axes, or axes on a new figure whose size is in inches."""
    if ax is not None:
        return ax
    figure = Figure((width, height), _DPI, facecolor="white", layout="constrained")
    FigureCanvasAgg(figure)
    return figure.add_subplot(axes_class=Picture, facecolor="white")


def as_png(ax: Axes) -> bytes:
    """The whole figure that holds some axes, as a PNG file's bytes."""
    return figure_as_png(ax.figure, _DPI)


def figure_as_png(figure: Any, dpi: float | None = None) -> bytes:
    """A figure as a PNG file's bytes, by default at its own resolution."""
    file = io.BytesIO()
    figure.canvas.print_figure(file, format="png", dpi=dpi or "figure", metadata={"Software": None})
    return file.getvalue()


def panels(
    ax: Axes | None,
    count: int,
    columns: int | None,
    *,
    width: float,
    aspect: float = 1.0,
    title_lines: int = 1,
) -> tuple[Axes, list[Axes]]:
    """Divide axes into a grid, and return them with the bare axes of each cell.

    On a new figure a cell is at most ``width`` inches wide and ``aspect`` times as high, with
    room for its title above it.
    """
    if count == 0:
        raise ValueError("there is nothing to draw; give at least one item.")
    if columns is None:
        columns = math.ceil(count / math.ceil(count * 0.7 * width / _WIDEST))
    columns = as_count(columns, "columns", 100)
    rows = math.ceil(count / columns)
    width = min(width, _WIDEST / columns)
    picture = 0.96 * width * min(max(aspect, 0.3), 1.6)
    height = picture + _TITLE_LINE * title_lines + 0.08
    if ax is None:
        ax = axes_or_new(None, columns * width, rows * height)
        ax.set_in_layout(False)
        ax.set_position((0, 0, 1, 1))
    ax.set_axis_off()
    cells = []
    for index in range(count):
        row, column = divmod(index, columns)
        left, bottom = (column + 0.02) / columns, (rows - 1 - row + 0.04 / height) / rows
        cells.append(ax.inset_axes((left, bottom, 0.96 / columns, picture / height / rows)))
        cells[-1].set_axis_off()
    return ax, cells


def set_title(ax: Axes, title: object) -> None:
    """Put plain text above axes."""
    ax.set_title(str(title), pad=4, y=1, **TEXT)


def add_legend(ax: Axes, entries: Sequence[tuple[object, Any]], beside: bool = False) -> None:
    """Name some artists in plain text, in a row above the axes or a column beside them."""
    names, artists = zip(*entries, strict=True)
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": len(names)}
    if beside:
        place = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "labelspacing": 0.3}
    # Names go in afterwards, since Matplotlib drops those that begin with an underscore.
    legend = ax.legend(
        artists, ["-"] * len(names), frameon=False, fontsize=9, borderaxespad=0, borderpad=0.2,
        handlelength=1.6, handletextpad=0.4, columnspacing=1.0, **place,
    )  # fmt: skip
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=str(name), **TEXT)


def chart(ax: Axes | None, xlabel: str, ylabel: str, width: float = 4.6) -> Axes:
    """Axes with quiet lines and labels, which read on a light page and on a dark one."""
    ax = axes_or_new(ax, width, 2.8)
    ax.set_xlabel(xlabel, **TEXT)
    ax.set_ylabel(ylabel, **TEXT)
    ax.tick_params(colors=INK, labelsize=8, length=0, pad=4)
    ax.grid(True, axis="y", color=INK, alpha=0.18, linewidth=0.7)
    ax.set_axisbelow(True)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set(color=INK, alpha=0.6)
    return ax
