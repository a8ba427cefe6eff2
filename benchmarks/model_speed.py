"""The time that a model takes to fit and to answer, with the pretrained features."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import shapewidgets as sw
from shapewidgets.appearance.gathering import gather_evidence
from shapewidgets.appearance.pretrained import views
from shapewidgets.solvers.sampling import iter_sample

from .other_sizes import zoomed
from .report import Cost, Row, cost, duration, timed, yardstick


def rows(data: Path, quick: bool) -> Iterator[Row]:
    heads = sw.datasets.ultrasound()
    examples, image = heads[:10], heads.images[20]
    model = sw.Model.fit(examples)

    def afresh(work: object) -> object:
        return lambda: (views.forget(), work())

    def row(title: str, spent: Cost, most: float) -> Row:
        ratio = spent.seconds / yardstick()
        return spent.row(title, f"{ratio:.1f} Y", target=f"≤ {most} Y", met=ratio <= most)

    yield row("A new ultrasound image", cost(afresh(lambda: model.apply(image).confidence)), 7)
    evidence = gather_evidence(image, model.appearance)
    click = cost(lambda: model.apply(evidence, outside=[(30, 128)], inside=[(86, 60)]).mask)
    yield click.row("Two clicks on it")
    yield row("200 samples of it", cost(lambda: model.sample(evidence)), 20)
    first = cost(lambda: next(iter_sample(evidence, model.prior, 200)))
    yield first.row("The first of them", target="≤ 300 ms", met=first.seconds <= 0.3)
    small = cost(afresh(lambda: sw.Model.fit(examples)), warm=False)
    yield row("`Model.fit`, ten ultrasound images", small, 250)
    again = timed(lambda: sw.Model.fit(heads[:11]), warm=False)
    ratio = again / yardstick()
    yield Row(
        "Again, with one more", f"{duration(again)}, {ratio:.1f} Y", "", "≤ 55 Y", ratio <= 55
    )
    if not quick:
        huge = zoomed(examples, np.sqrt(12e6 / image.size))
        spent = cost(afresh(lambda: sw.Model.fit(huge)), warm=False)
        ratio = spent.seconds / small.seconds
        met = ratio <= 3 and spent.megabytes <= 1200
        title = "The same ten at 12 megapixels"
        yield spent.row(title, f"{ratio:.1f}× the time", target="≤ 3×, ≤ 1.2 GB", met=met)
