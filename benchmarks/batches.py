"""Models, tuning, batches and commands; and how often a batch's intervals hold."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import shapewidgets as sw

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
