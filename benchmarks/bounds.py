"""Whether bounds, intervals and confidence hold on real images, and what clicks gain."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from .report import Row
from .trials import SETS, mean, trials

# Each measure's name, and the least and the most that its mean over the sets should be.
_MEASURES = (
    ("Boundary within the bounds", 0.80, 0.93),
    ("90% area interval holds the truth", 0.85, 1),
    ("Its width over the area", 0, 0.45),
    ("Brier score over that of the single mask", 0, 0.80),
    ("Rank correlation of confidence with IoU", 0.70, 1),
    ("Mean gap between confidence and IoU", 0, 0.07),
    ("Images of another kind with confidence ≤ 0.4", 0.9, 1),
    ("Share of the error that three clicks remove", 0.30, 1),
)


def rows(data: Path, quick: bool) -> Iterator[Row]:
    table = np.array([_measures(trials(data, quick)[name]) for name in SETS])
    for (title, least, most), values in zip(_MEASURES, table.T, strict=True):
        each = " ".join(f"{value:.2f}" for value in values)
        target = f"≥ {least}" if most == 1 else f"{least} to {most}" if least else f"≤ {most}"
        met = bool(least <= values.mean() <= most)
        yield Row(title, f"**{values.mean():.2f}** ({each})", "", target, met)


def _measures(splits: list[dict[str, np.ndarray]]) -> list[float]:
    return [
        mean(splits, "band"),
        mean(splits, "held"),
        mean(splits, "width"),
        mean(splits, "brier") / mean(splits, "hard"),
        np.mean([spearmanr(each["confidence"], each["iou"])[0] for each in splits]),
        np.mean([np.abs(each["confidence"] - each["iou"]) for each in splits]),
        np.mean(np.concatenate([each["foreign"] for each in splits]) <= 0.4),
        1 - (1 - mean(splits, "clicked")) / (1 - mean(splits, "before clicks")),
    ]
