"""Models, tuning, batches and commands; and how often a batch's intervals hold."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import shapewidgets as sw
from shapewidgets.geometry.masks import largest_component
from shapewidgets.results.measurements import measure

from .files import write_folders
from .report import Row, cost, costs, process_cost

REAL_SETS = ("mstar_btr70", "mstar_t72", "sonar_bottle")

_COMMANDS = {
    "--help": "",
    "lab --copy-only": "",
    "fit images masks": "",
    "segment images --model model.shapes": ", {} files",
}
# Each run writes to a new folder, so that none resumes.
_COMMAND = """
import sys, tempfile
from shapewidgets.cli import main
words = {!r}.split()
sys.exit(main(words + ["--out", tempfile.mkdtemp(dir=".")] * ("segment" in words)))
"""


def rows(data: Path, quick: bool) -> Iterator[Row]:
    count = 30 if quick else 200
    radar, planes = sw.datasets.radar(count), sw.datasets.aircraft(20)
    model, sampler = sw.Model.fit(radar[:10]), sw.Model.fit(planes[:10], "kernel")
    with tempfile.TemporaryDirectory() as scratch:
        images, _ = write_folders(radar, Path(scratch), outlined=10)

        def run(images: object, model: sw.Model, out: Path | None = None) -> None:
            sw.segment_all(images, model, out or tempfile.mkdtemp(dir=scratch), progress=False)

        works = {
            "`Model.fit`, 10 simulated radar examples": partial(sw.Model.fit, radar[:10]),
            f"`Model.fit`, {count} of them": partial(sw.Model.fit, radar),
            "`tune`, contours, 10 examples": partial(
                sw.tune, model.prior, radar[:10], model.appearance
            ),
            "`tune`, samples, 10 examples": partial(
                sw.tune, sampler.prior, planes[:10], sampling=True
            ),
            "`cross_validate`, 3 × 10 test images": partial(
                sw.cross_validate, radar[:20], progress=False
            ),
            "`segment_all`, 10 aircraft, 200 samples each": partial(run, planes[10:], sampler),
            "`segment_all`, 10 images of 128 × 128": partial(run, radar[10:20], model),
            f"`segment_all`, {count} files of 128 × 128": partial(run, images, model),
        }
        yield from costs(works, warm=False)
        yield cost(partial(run, images, model, Path(scratch) / "out")).row("The same, resumed")
        yield cost(lambda: sw.Studio(images).close()).row(f"`Studio`, opening {count} files")
        for words, size in _COMMANDS.items():
            spent = process_cost(_COMMAND.format(words), Path(scratch))
            yield spent.row(f"`shapewidgets {words}`{size.format(count)}")
    yield from _coverage(data, 1 if quick else 3)


def _coverage(data: Path, splits: int) -> Iterator[Row]:
    """How often the table's intervals hold the truth, with 10 examples and 30 test images."""
    for name in REAL_SETS:
        with np.load(data / f"{name}.npz") as arrays:
            truths = [largest_component(mask > 0) for mask in arrays["masks"]]
            real = sw.Dataset(arrays["images"], truths)
        held = []
        for seed in range(splits):
            order = np.random.default_rng(seed).permutation(len(real))
            test = real[order[10:40]]
            batch = sw.segment_all(test, sw.Model.fit(real[order[:10]]), progress=False)
            for outcome, truth in zip(batch, map(measure, test.masks), strict=True):
                _, low, high = outcome.measurements
                held.append((low <= truth) & (truth <= high))
        shares = f"area {np.mean(held, axis=0)[0]:.0%}, mean of all six {np.mean(held):.0%}"
        yield Row(f"90% intervals that hold the truth, {name}", shares)
