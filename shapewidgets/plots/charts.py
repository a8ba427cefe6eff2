"""Charts of energies, class probabilities, precision against recall, and areas."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from ..geometry.overlap import overlap_scores
from . import palette
from .figures import TEXT, add_legend, chart

if TYPE_CHECKING:
    from ..pipeline.batch import Batch
    from ..results.samples import Samples
    from ..solvers.segmentation import Segmentation

_DASHES: tuple[Any, ...] = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (4, 1.2, 1, 1.2)))
_MOST_BARS, _MOST_LINES = 16, 10


def energies(result: Segmentation, step: int | None = None, ax: Axes | None = None) -> Axes:
    """The weighted energies of a contour and their total, as changes since the start.

    The placement energy is left out if it is always 0, as it is without an elastic prior.

    Parameters
    ----------
    result : Segmentation
    step : int, optional
        A step to mark with a vertical line.
    ax : matplotlib.axes.Axes, optional
    """
    ax = chart(ax, "step", "energy change")
    # A contour that has collapsed has no energy to speak of.
    values = result.energy_terms if result.found else result.energy_terms[:-1]
    changes = values - values[:1]
    entries = [
        (name, ax.plot(change, color=colour, linestyle=dashes, linewidth=1.8)[0])
        for (name, colour), change, dashes in zip(
            palette.ENERGIES.items(), changes.T, _DASHES, strict=True
        )
        if name != "placement" or values[:, -1].any()
    ]
    (total,) = ax.plot(changes.sum(axis=1), color=palette.INK, linewidth=3.2, zorder=1)
    if step is not None:
        ax.axvline(step, color=palette.CONTOUR, linewidth=1.2)
    _count_along(ax, len(result.history))
    add_legend(ax, [*entries, ("total", total)])
    return ax


def energy_by_class(samples: Samples, ax: Axes | None = None, *, label: Hashable = None) -> Axes:
    """The mean energy of each class by iteration, for the ten likeliest classes.

    This is Figure 6 of Erdil et al. Given a ``label``, that class stands out from the others.
    """
    ax = chart(ax, "iteration", "mean energy")
    traces = samples.energy_by_class
    ranked = [each for each in samples.ranking() if each in traces]
    if label in ranked[_MOST_LINES:]:
        ranked[_MOST_LINES - 1] = label
    entries = []
    for rank, each in enumerate(ranked[:_MOST_LINES]):
        turn, hue = divmod(rank, len(palette.SERIES))
        leads = rank == 0 if label is None else each == label
        (line,) = ax.plot(traces[each], color=palette.SERIES[hue], linestyle=_DASHES[turn])
        line.set(linewidth=2.6 if leads else 1.2, zorder=21 if leads else 20 - rank)
        line.set_alpha(1 if leads or label is None else 0.3)
        entries.append((each, line))
    _count_along(ax, samples.traces.shape[1])
    if len(entries) > 1:
        add_legend(ax, entries, beside=True)
    return ax


def class_probabilities(samples: Samples | Mapping[str, Samples], ax: Axes | None = None) -> Axes:
    """A bar for the probability of each class, or of the likeliest 16.

    Parameters
    ----------
    samples : Samples, or {name: Samples}
        Several runs with the same classes are drawn side by side.
    ax : matplotlib.axes.Axes, optional
    """
    runs = _named(samples)
    ax = chart(ax, "class", "probability")
    tables = [run.class_probabilities for run in runs.values()]
    labels = list(dict.fromkeys(label for table in tables for label in table))
    heights = np.array([[table.get(label, 0) for label in labels] for table in tables])
    shown = np.sort(np.argsort(-heights.max(axis=0), kind="stable")[:_MOST_BARS])
    width, entries = 0.76 / len(runs), []
    for number, name in enumerate(runs):
        places = np.arange(len(shown)) + (number - (len(runs) - 1) / 2) * width
        bars = ax.bar(places, heights[number, shown], width, color=_series(number))
        entries.append((name, bars))
    if len(runs) == 1:
        shares = [f"{height:.0%}" if height >= 0.02 else "" for height in heights[0, shown]]
        ax.bar_label(bars, shares, padding=2, fontsize=8, color=palette.INK)
    else:
        add_legend(ax, entries)
    names = [str(labels[index]) for index in shown]
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 40 else {}
    ax.set_xticks(range(len(shown)), names, **TEXT, **slant)
    ax.set(ylim=(0, 1.1), yticks=[0, 0.25, 0.5, 0.75, 1])
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def areas(samples: Samples, ax: Axes | None = None, *, label: Hashable = None) -> Axes:
    """A histogram of the samples' areas, or of one class's, with their central 90% interval."""
    ax = chart(ax, "area (pixels)", "samples")
    low, high = samples.area_interval(label)
    band, _ = (ax.axvline(end, color=palette.MEAN, linestyle=_DASHES[1]) for end in (low, high))
    ax.stairs(*np.histogram(samples.areas(label), _MOST_BARS), fill=True, color=palette.SHAPE)
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    add_legend(ax, [(f"90% interval: {low:,.0f} to {high:,.0f}", band)])
    return ax


def precision_recall(
    samples: Samples | Mapping[str, Samples],
    truth: ArrayLike,
    point_estimate: Segmentation | ArrayLike | None = None,
    ax: Axes | None = None,
    *,
    label: Hashable = None,
) -> Axes:
    """A dot for each sample's precision and recall, over lines of equal F.

    These are Figures 4 and 9 of Erdil et al.

    Parameters
    ----------
    samples : Samples, or {name: Samples}
    truth : mask or outline
    point_estimate : Segmentation or mask, optional
        Marked as Kim et al.'s result: what `segment` gives with the same prior.
    ax : matplotlib.axes.Axes, optional
    label : optional
        Use the samples of this class alone.
    """
    ax = chart(ax, "recall", "precision", width=3.8)
    entries: list[tuple[object, Any]] = []
    for number, (name, run) in enumerate(_named(samples).items()):
        precision, recall = run.precision_recall(truth, label)
        marker = "o^s"[number % 3]
        dots = ax.scatter(recall, precision, 13, _series(number), marker=marker, alpha=0.5, lw=0)
        entries.append((name if label is None else f"{name} of {label}", dots))
    if point_estimate is not None:
        mask: Any = getattr(point_estimate, "mask", point_estimate)
        scores = overlap_scores(mask, truth)
        star = ax.scatter(
            scores.recall, scores.precision, 150, palette.ORANGE,
            marker="*", edgecolors=palette.HALO, lw=0.6,
        )  # fmt: skip
        entries.append(("Kim et al.", star))
    low = float(np.clip(min(ax.dataLim.x0, ax.dataLim.y0) - 0.03, 0, 0.88))
    _equal_f_lines(ax, low)
    top = 1 + 0.03 * (1 - low)
    ax.set(xlim=(low, top), ylim=(low, top))
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    ax.grid(False)
    add_legend(ax, entries)
    return ax


def _equal_f_lines(ax: Axes, low: float) -> None:
    for f in MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(low, 1):
        if low + 0.08 * (1 - low) < f / (2 - f) < 0.999:
            recall = np.linspace(f / (2 - f), 1, 50)
            ax.plot(recall, f * recall / (2 * recall - f), color=palette.INK, lw=0.7, alpha=0.4)
            ax.text(1, f / (2 - f), f"F {f:g}", ha="right", va="top", size=7.5, color=palette.INK)


def _named(samples: Samples | Mapping[str, Samples]) -> Mapping[str, Samples]:
    runs = samples if isinstance(samples, Mapping) else {"samples": samples}
    if not runs:
        raise ValueError("samples is empty; give at least one result of sample.")
    return runs


def _series(number: int) -> str:
    return palette.SERIES[number % len(palette.SERIES)]


def area_by_frame(batch: Batch, ax: Axes | None = None) -> Axes:
    """The area in each frame with its 90% interval, in physical units if they are known.

    Each stack is a line, and dots mark the frames that were drawn. Images that are not frames
    count in the batch's order.
    """
    stacks: dict[str | None, list[dict[str, Any]]] = {}
    for position, outcome in enumerate(batch):
        stacks.setdefault(outcome.stack, []).append({"frame": position} | outcome.row)
    rows = [row for each in stacks.values() for row in each if row["area"] is not None]
    units = {"area_mm2": "mm²", "area_um2": "µm²", "area": "pixels"}
    column = next(column for column in units if all(column in row for row in rows))
    ax = chart(ax, "frame", f"area ({units[column]})")
    entries = []
    for k, (stack, each) in enumerate(stacks.items()):
        keys = ("frame", column, f"{column}_low", f"{column}_high")
        frames, area, low, high = np.array([[row.get(key) for row in each] for key in keys], float)
        colour = palette.SERIES[k % len(palette.SERIES)]
        drawn = np.array([row["status"] == "drawn" for row in each])
        low, high = np.where(drawn, area, [low, high])
        band = ax.fill_between(frames, low, high, color=colour, alpha=0.2, linewidth=0)
        (line,) = ax.plot(frames, area, color=colour, linewidth=1.8)
        (dots,) = ax.plot(frames[drawn], area[drawn], "o", color=colour, markersize=5)
        entries.append((stack or "images", line))
    if len(entries) > 1:
        add_legend(ax, entries[: len(palette.SERIES)], beside=True)
    elif entries:
        add_legend(ax, [("area", line), ("90% interval", band), ("drawn", dots)][: 2 + drawn.any()])
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set_ylim(bottom=0)
    return ax


def _count_along(ax: Axes, count: int) -> None:
    ax.set_xlim(0, max(count - 1, 1))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.locator_params(axis="y", nbins=5)
