"""Head circumferences in millimetres, on the bundled ultrasound images."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import shapewidgets as sw

from .report import Row


def rows(data: Path, quick: bool) -> Iterator[Row]:
    heads, measured, listed = sw.datasets.ultrasound(), [], []
    for split in range(1 if quick else 3):
        order = np.random.default_rng(split).permutation(len(heads))
        test = heads[order[10:]]
        table = sw.segment_all(test, sw.Model.fit(heads[order[:10]]), progress=False).table
        measured += [[row[f"perimeter_mm{end}"] for end in ("", "_low", "_high")] for row in table]
        listed += list(test.metadata["circumference_mm"])
    value, low, high = np.array(measured, float).T
    error = np.abs(np.nan_to_num(value) - listed)  # A head that is not found measures 0.
    yield Row(
        f"Error of the head circumference, {len(error)} tests",
        f"median {np.median(error):.1f} mm, mean {error.mean():.1f} mm",
    )
    yield Row(
        "Its 90% interval holds the listed value",
        f"{np.mean((low <= listed) & (listed <= high)):.0%}",
    )
    yield Row("The interval's median width", f"{np.nanmedian(high - low):.0f} mm")
