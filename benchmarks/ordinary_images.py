"""Overlap on eight real sets, beside frozen features under a logistic head."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .report import Row
from .trials import RING, SETS, mean, trials

_TARGETS = dict(zip(SETS, (0.83, 0.76, 0.83, 0.88, 0.89, 0.85, 0.91, 0.88), strict=True))
_TARGETS[RING] = 0.70


def rows(data: Path, quick: bool) -> Iterator[Row]:
    results = trials(data, quick)
    groups = {name: [name] for name in SETS} | {"Mean of the eight": SETS, RING: [RING]}

    def of(names: object, measure: str) -> float:
        return float(np.mean([mean(results[name], measure) for name in names]))

    for title, names in groups.items():
        ours, target = of(names, "iou"), _TARGETS.get(title, 0.85)
        peers = f"{of(names, 'peer'):.3f}; mean mask {of(names, 'mean mask'):.2f}"
        yield Row(f"{title}: IoU", f"{ours:.3f}", peers, f"≥ {target:.2f}", ours >= target)
    clean = [mean(results[name], "iou") - mean(results[name], "alone") for name in SETS]
    covered = [mean(results[name], "covered gain") for name in SETS]
    for title, gains, target in (("clean", clean, 0.01), ("covered", covered, 0.06)):
        figures = f"{np.mean(gains):.3f} (sets: {min(gains):.3f} to {max(gains):.3f})"
        met = bool(np.mean(gains) >= target and min(gains) >= -0.005)
        yield Row(f"IoU gained by the prior, {title} images", figures, "", f"≥ {target}", met)


def draw(data: Path, folder: Path) -> None:
    """The table as a chart."""
    from matplotlib.figure import Figure

    results, figure = trials(data, False), Figure((7, 3.4), layout="constrained")
    ax, names = figure.subplots(), [*SETS, RING][::-1]
    for measure, label, style in (
        ("mean mask", "the examples' mean mask", {"color": "0.6", "marker": "x"}),
        ("peer", "frozen features, logistic head", {"color": "#e08a1e", "marker": "s"}),
        ("iou", "shapewidgets", {"color": "#1f6fd0", "marker": "o"}),
    ):
        ax.plot(
            [mean(results[name], measure) for name in names], names, ls="", label=label, **style
        )
    ax.set(xlim=(0, 1), xlabel="IoU on new images, from ten examples")
    ax.grid(axis="y", alpha=0.3)
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, reverse=True)
    figure.savefig(folder / "overlap.png", dpi=110)
