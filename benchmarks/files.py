"""Readers and writers, on small files and large."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import skimage.io
from PIL import Image

import shapewidgets as sw

from .report import Row, cost, costs, duration, timed


def rows(data: Path, quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for size in ((32, 48), (1536, 2048)):
            yield from _pictures(folder, size)
        yield from _outlines(folder)
        yield from _results(folder)
        for count in (3, 100 if quick else 1000):
            images, masks = write_folders(sw.datasets.digits(count), folder / str(count))
            yield cost(partial(sw.read_dataset, images, masks)).row(
                f"`read_dataset`, {count:,} examples of 64 × 64"
            )


def write_folders(data: sw.Dataset, folder: Path, outlined: int | None = None) -> tuple[Path, Path]:
    """Write a data set's images, and its first masks, as PNG files in two folders."""
    for name, items in (("images", data.images), ("masks", data.masks[:outlined] * 255)):
        (folder / name).mkdir(parents=True)
        for k, item in enumerate(items):
            Image.fromarray(item.clip(0, 255).astype(np.uint8)).save(folder / name / f"{k}.png")
    return folder / "images", folder / "masks"


def _pictures(folder: Path, size: tuple[int, int]) -> Iterator[Row]:
    image, mask = sw.datasets.radar(1)[0]
    image = np.tile(image, (16, 16))[: size[0], : size[1]]
    mask = np.asarray(Image.fromarray(mask).resize(size[::-1]))
    sides = f"{size[0]} × {size[1]}"
    for name, pixels in (("a.png", image), ("a.jpg", image), ("a.tif", image * np.uint16(257))):
        path = folder / name
        Image.fromarray(pixels).save(path)
        peer = f"`skimage.io.imread`, {duration(timed(partial(skimage.io.imread, path)))}"
        spent = cost(partial(sw.read_image, path))
        yield spent.row(f"`read_image`, {path.suffix}, {sides}", peer=peer)
    scipy.io.savemat(folder / "a.mat", {"image": image}, do_compression=True)
    Image.fromarray(mask).convert("L").save(folder / "mask.jpg")
    examples = sw.Dataset([image / np.float32(255)] * 10, [mask] * 10)
    works = {
        "`read_image`, .mat": partial(sw.read_image, folder / "a.mat"),
        "`export` a mask": partial(sw.export, mask, folder / "mask.png"),
        "`read_mask`, .png": partial(sw.read_mask, folder / "mask.png"),
        "`read_mask`, .jpg": partial(sw.read_mask, folder / "mask.jpg"),
        "`save` 10 examples": partial(sw.save, examples, folder / "a.shapes"),
        "`load` 10 examples": partial(sw.load, folder / "a.shapes"),
    }
    yield from costs({f"{name}, {sides}": work for name, work in works.items()})


def _outlines(folder: Path) -> Iterator[Row]:
    for count, suffix in itertools.product((100, 10_000), (".csv", ".roi")):
        angles, path = np.linspace(0, 6.28, count), folder / f"outline{suffix}"
        outline = 500 + 400 * np.column_stack([np.sin(angles), np.cos(angles)])
        yield cost(partial(sw.export, outline, path)).row(f"`export` {count:,} points, {suffix}")
        yield cost(partial(sw.read_outline, path)).row(
            f"`read_outline`, {count:,} points, {suffix}"
        )


def _results(folder: Path) -> Iterator[Row]:
    planes, path = sw.datasets.aircraft(11), folder / "samples.shapes"
    samples = sw.sample(planes.images[10], sw.KernelPrior.fit(planes.masks[:10]), 10_000)
    contour = sw.segment(planes.images[10])
    works = {
        "`save` 10,000 samples": partial(sw.save, samples, path),
        "`load` 10,000 samples": partial(sw.load, path),
        "`export` an evolution, .gif": partial(sw.export, contour, folder / "a.gif"),
    }
    yield from costs(works)
