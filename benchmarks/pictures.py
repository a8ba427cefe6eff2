"""The built-in data sets, and each figure, drawn as a PNG."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import shapewidgets as sw

from .report import Row, cost, costs


def rows(data: Path, quick: bool) -> Iterator[Row]:
    for name in ("sonar", "radar", "aircraft", "walkers", "digits"):
        make = getattr(sw.datasets, name)
        yield cost(lambda make=make: make(100)).row(f"`datasets.{name}`, 100 images")
    digits, radar = sw.datasets.digits(101), sw.datasets.radar(11)
    image, truth = digits[100]
    large = np.kron(truth, np.ones((24, 32), bool))
    yield cost(lambda: sw.datasets.degrade(large)).row("`datasets.degrade`, 1536 × 2048")

    elastic = sw.ElasticPrior.fit(radar.masks[:10])
    appearance = sw.Appearance.fit(radar.images[:10], radar.masks[:10])
    result = sw.segment(radar.images[10], elastic, appearance)
    kernel = sw.KernelPrior.fit(digits.masks[:100], digits.labels[:100])
    few, many = (sw.sample(image, kernel, count) for count in (100, 10_000))
    figures: dict[str, Callable[[], Any]] = {
        "`Dataset.plot`": radar.plot,
        "`Appearance.plot`": appearance.plot,
        "`ElasticPrior.plot`": elastic.plot,
        "`KernelPrior.plot`": kernel.plot,
        "`Segmentation.plot`, 128 × 128": result.plot,
        "`Segmentation.plot`, 1536 × 2048": sw.segment(sw.datasets.degrade(large)).plot,
        "`plots.compare`, 4 results": lambda: sw.plots.compare([result] * 4),
        "`plots.shapes`, 10 masks": lambda: sw.plots.shapes(radar.masks[:10]),
        "`plots.energies`": lambda: sw.plots.energies(result),
        "`Samples.plot`, 100 samples": few.plot,
        "`Samples.plot`, 10,000 samples": many.plot,
        "`plots.precision_recall`, 10,000 samples": lambda: sw.plots.precision_recall(many, truth),
    }
    for name in ("bounds", "marginal", "gallery", "energy_by_class", "class_probabilities"):
        figures[f"`plots.{name}`, 10,000 samples"] = lambda n=name: getattr(sw.plots, n)(many)
    yield from costs(
        {name: lambda f=f: f().figure.savefig(io.BytesIO()) for name, f in figures.items()}
    )
