"""Readers, writers, batches and commands, small and large; and how often intervals hold."""

import functools
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skimage.io
from PIL import Image

import shapewidgets as sw
from shapewidgets.evaluation.measurements import measure
from shapewidgets.geometry.masks import largest_component

from .report import Row, duration, timed

COMMAND = Path(sys.executable).with_name("shapewidgets")
REAL_SETS = ("mstar_btr70", "mstar_t72", "sonar_bottle")


def rows(data: Path, quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for zoom in (1, 16):
            yield from _pictures(folder, zoom)
        yield from _outlines(folder)
        yield from _job(folder, 30 if quick else 200)
    yield from _coverage(data, 1 if quick else 3)


def _time(work: str, function, *arguments, repeats: int = 5, **options) -> Row:
    call = functools.partial(function, *arguments, **options)
    return Row(work, duration(timed(call, repeats, warm=repeats > 1)))


def _pictures(folder: Path, zoom: int) -> Iterator[Row]:
    image, mask = sw.datasets.radar(1)[0]
    image, mask = np.tile(image, (zoom, zoom)), mask.repeat(zoom, 0).repeat(zoom, 1)
    size = f"{len(image)}×{len(image)}"
    for name, pixels in (("a.png", image), ("a.jpg", image), ("a.tif", image * np.uint16(257))):
        path = folder / name
        Image.fromarray(pixels).save(path)
        row = _time(f"`read_image`, {path.suffix}, {size}", sw.read_image, path)
        peer = timed(functools.partial(skimage.io.imread, path))
        yield Row(row.work, row.ours, f"`skimage.io.imread`, {duration(peer)}")
    yield _time(f"`export` a mask, {size}", sw.export, mask, folder / "mask.png")
    Image.fromarray(mask).convert("L").save(folder / "mask.jpg")
    for suffix in (".png", ".jpg"):
        yield _time(f"`read_mask`, {suffix}, {size}", sw.read_mask, folder / f"mask{suffix}")
    examples, path = sw.Dataset([image / np.float32(255)] * 10, [mask] * 10), folder / "a.shapes"
    yield _time(f"`save` 10 examples, {size}", sw.save, examples, path, repeats=2)
    yield _time(f"`load` 10 examples, {size}", sw.load, path, repeats=2)


def _outlines(folder: Path) -> Iterator[Row]:
    for count, suffix in itertools.product((100, 10_000), (".csv", ".roi")):
        angles, path = np.linspace(0, 6.28, count), folder / f"outline{suffix}"
        outline = 500 + 400 * np.column_stack([np.sin(angles), np.cos(angles)])
        yield _time(f"`export` {count:,} points, {suffix}", sw.export, outline, path)
        yield _time(f"`read_outline`, {count:,} points, {suffix}", sw.read_outline, path)


def _job(folder: Path, count: int) -> Iterator[Row]:
    radar, images, masks = sw.datasets.radar(count), folder / "images", folder / "masks"
    images.mkdir()
    for k, (image, mask) in enumerate(radar):
        Image.fromarray(image).save(images / f"{k}.png")
        if k < 10:
            sw.export(mask, masks / f"{k}.png")
    model = sw.Model.fit(radar[:10])
    parts = model.prior, radar[:10], model.appearance
    yield _time("`Model.fit`, 10 simulated radar examples", sw.Model.fit, radar[:10], repeats=1)
    yield _time("`tune`, contours, 10 examples", sw.tune, *parts, repeats=1)
    planes = sw.datasets.aircraft(10)
    kernel = sw.KernelPrior.fit(planes.masks)
    yield _time("`tune`, samples, 10 examples", sw.tune, kernel, planes, sampling=True, repeats=2)
    quiet = {"repeats": 1, "progress": False}
    yield _time("`cross_validate`, 3 × 10 test images", sw.cross_validate, radar[:20], **quiet)
    yield _time("`export` a GIF", sw.export, model.apply(radar.images[10]), folder / "a.gif")
    for work, out, jobs in (
        ("one core", "one", 1),
        ("all cores", "all", -1),
        ("resumed", "all", -1),
    ):
        work = f"`segment_all`, {count} files, {work}"
        yield _time(work, sw.segment_all, images, model, folder / out, n_jobs=jobs, **quiet)
    yield _time(f"`Studio`, opening {count} files", lambda: sw.Studio(images).close(), repeats=3)
    for words in ("--help", "fit images masks", "segment images --model model.shapes"):
        options = {"cwd": folder, "check": True, "capture_output": True}
        command = [COMMAND, *words.split()]
        yield _time(f"`shapewidgets {words}`", subprocess.run, command, repeats=1, **options)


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
