"""How `PriorExplorer` shows a prior: sheets of shapes, and a strip to choose from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.labels import class_index
from ...geometry.masks import bounding_box, outlines_of
from ...plots import palette
from ...priors.elastic.distance import elastic_distance, elastic_geodesic
from ...priors.elastic.prior import ElasticPrior
from ...priors.kernel.prior import KernelPrior
from ..display import scene
from ..display.scene import Layer, Outlines, Panel, Sheet

RANDOM_SHAPES = 12
GEODESIC_STEPS = 7
_MOST_OVERLAID = 100
_SUSPECT = 2.0


def example_strip(prior: ElasticPrior) -> Sheet:
    """The training outlines as they were given, with the suspect ones marked."""
    panels = [
        Panel(
            [_shape([outline], palette.MEAN if score > _SUSPECT else palette.SHAPE)],
            caption=f"{index} outlier?" if score > _SUSPECT else str(index),
            key=index,
            tooltip=f"Example {index}: {score:.1f} times the usual distance from the mean",
        )
        for index, (outline, score) in enumerate(
            zip(prior.examples, prior.outlier_scores, strict=True)
        )
    ]
    return Sheet("Training shapes", panels, None)


def aligned(prior: ElasticPrior, chosen: int | None) -> Sheet:
    """The aligned examples under their mean, with one picked out."""
    layers = [
        _shape(list(prior.aligned[:_MOST_OVERLAID]), width=1, fill=0, opacity=0.55),
        _shape([prior.mean], palette.MEAN, width=3, fill=0.08),
    ]
    legend = {"Examples": palette.SHAPE, "Mean": palette.MEAN}
    if chosen is not None:
        layers.append(_shape([prior.aligned[chosen]], palette.GREEN, width=2.5, dash=(7, 5)))
        legend[f"Example {chosen}"] = palette.GREEN
    return Sheet(_space(prior), [Panel(layers)], legend=legend)


def modes(prior: ElasticPrior, coefficients: Sequence[float]) -> Sheet:
    """The shape at some coefficients, over the mean."""
    shape = prior.shape_at(coefficients[: len(prior.mode_sd)])
    layers = [
        _shape([prior.mean], palette.MEAN, fill=0, dash=(4, 5)),
        _shape([shape], width=2.5),
    ]
    box = scene.box_around(prior.aligned, margin=0.15)
    title = f"{_space(prior)} · {len(prior.mode_sd)} modes"
    return Sheet(title, [Panel(layers, box)], legend={"Shape": palette.SHAPE, "Mean": palette.MEAN})


def random_outlines(prior: ElasticPrior, rng: int) -> Sheet:
    """Draws from an elastic prior."""
    return Sheet(_space(prior), _at_one_scale(prior.sample(RANDOM_SHAPES, rng)), columns=4)


def geodesic(prior: ElasticPrior, ends: tuple[int, int]) -> Sheet:
    """The shortest path from one example to another."""
    first, last = (prior.examples[end] for end in ends)
    path = elastic_geodesic(first, last, GEODESIC_STEPS, prior.invariance)
    panels = _at_one_scale(path)
    for step in (0, -1):
        panels[step] = Panel([_shape([path[step]], palette.MEAN)], panels[step].box)
    distance = elastic_distance(first, last, prior.invariance)
    return Sheet(f"{_space(prior)} · distance {distance:.2f}", panels, columns=GEODESIC_STEPS)


def class_strip(prior: KernelPrior) -> Sheet:
    """The mean of each class."""
    masks, box = prior.masks, _usual_box(prior)
    panels = [
        Panel(
            [scene.wash(masks[members].mean(axis=0), palette.SHAPE, 1)],
            box,
            caption=str(label),
            key=(label,),
            tooltip=f"Class {label}: {len(members)} examples",
        )
        for label, members in zip(prior.classes, prior.members, strict=True)
    ]
    return Sheet("Classes", panels, None)


def aligned_masks(prior: KernelPrior, label: Any) -> Sheet:
    """Some aligned examples of one class or of all, under the borders of the patches."""
    ranks = prior.members if label is None else [prior.members[class_index(prior.classes, label)]]
    turns = sorted((turn, index) for members in ranks for turn, index in enumerate(members))
    masks = prior.masks[[index for _, index in turns[:RANDOM_SHAPES]]]
    return Sheet(f"Aligned examples · {len(masks)} of {len(turns)}", _cells(prior, masks), 4)


def random_masks(prior: KernelPrior, label: Any, rng: int) -> Sheet:
    """Draws from a kernel prior."""
    masks = prior.sample(RANDOM_SHAPES, rng, label)
    return Sheet(f"Random shapes · kernel {prior.kernel_size:.3g} px", _cells(prior, masks), 4)


def summary(prior: ElasticPrior | KernelPrior) -> str:
    """What a prior was learnt from, in a line."""
    parts = {"example": len(prior.examples)}
    if isinstance(prior, ElasticPrior):
        parts["principal mode"] = len(prior.mode_sd)
    else:
        parts["class"] = len(prior.classes)
        if prior.patches is not None:
            parts["patch"] = len(prior.patch_weights)
    plurals = {noun: noun + ("es" if noun in ("class", "patch") else "s") for noun in parts}
    return " · ".join(f"{n} {noun if n == 1 else plurals[noun]}" for noun, n in parts.items())


def _cells(prior: KernelPrior, masks: np.ndarray) -> list[Panel]:
    parts = prior.patch_weights.argmax(axis=0)
    borders = [line for part in np.unique(parts) for line in outlines_of(parts == part)]
    grid = scene.lines(borders, palette.INK, width=0.75, opacity=0.7, halo=False)
    box = _usual_box(prior)
    local = len(prior.patch_weights) > 1
    return [Panel([*[grid] * local, _shape(outlines_of(mask), fill=0.5)], box) for mask in masks]


def _usual_box(prior: KernelPrior) -> list[float]:
    """The part of the frame that examples commonly reach."""
    rows, columns = bounding_box(prior.masks.mean(axis=0) > 0.02, 3)
    sides = rows.start, columns.start, rows.stop - rows.start, columns.stop - columns.start
    return [float(side) for side in sides]


def _at_one_scale(outlines: np.ndarray) -> list[Panel]:
    box = scene.box_around(outlines)
    return [Panel([_shape([outline])], box) for outline in outlines]


def _shape(outlines: Outlines, color: str = palette.SHAPE, **style: Any) -> Layer:
    return scene.lines(outlines, color, **{"width": 1.5, "fill": 0.18, "halo": False} | style)


def _space(prior: ElasticPrior) -> str:
    return prior.invariance.capitalize()
