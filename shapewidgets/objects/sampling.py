"""Samples of a whole crowd, from what is known of each object's error."""

import numpy as np
from scipy import ndimage

from ..core.checks import MAX_SAMPLES, Seed, as_count, as_generator
from ..geometry.boxes import corner_of
from ..geometry.stack import MaskStack
from ..results.objects import Object, Objects
from ..results.samples import Diagnostics, Samples

# A boundary errs partly in stretches of this length, in roots of the object's area, and partly
# all in one direction. The squares of the two shares add up to 1.
_STRETCH, _LOCAL, _WHOLE = 0.2, 0.8, 0.6
_BATCH = 50


def sample_objects(objects: Objects, n_samples: int = 200, rng: Seed = 0) -> Samples:
    """Masks of all the objects together, in which each may be absent and its boundary moves."""
    count, generator = as_count(n_samples, "n_samples", MAX_SAMPLES), as_generator(rng)
    size, stacks, energies = objects.masks.image_shape, [], []
    for first in range(0, count, _BATCH):
        n = min(_BATCH, count - first)
        draws = [_draw(one, n, generator) for one in objects]
        for k in range(n):
            own = MaskStack.join([MaskStack.of_runs([], size), *(d.select([k]) for d, _ in draws)])
            stacks.append(MaskStack.pack(own.coverage()[None] > 0, size))
        energies.append(sum((energy for _, energy in draws), np.zeros(n)))
    shapes, energy = MaskStack.join(stacks), np.concatenate(energies)
    return Samples(
        image=np.asarray(objects.image),
        method="posterior",
        classes=(0,),
        probabilities=np.ones(1),
        n_samples=count,
        shapes=shapes,
        shape_classes=np.zeros(count, int),
        shape_energies=energy,
        traces=np.full((1, 1), energy.mean()),
        frames=shapes.select(slice(_BATCH)),
        diagnostics=Diagnostics(1.0, float(count)),
        found=objects.found,
    )


def _draw(one: Object, count: int, rng: np.random.Generator) -> tuple[MaskStack, np.ndarray]:
    """Samples of one object, and how far each is from it: half its mean squared error, in sds."""
    box, depth = one.depth()
    length = _STRETCH * np.sqrt(np.count_nonzero(depth > 0))
    noise = rng.standard_normal((count, *depth.shape), np.float32)
    local = ndimage.gaussian_filter(noise, (0, length, length), mode="wrap")
    error = _LOCAL * local / local.std() + _WHOLE * rng.standard_normal((count, 1, 1))
    present = rng.random(count) < one.among.presences[one.index]
    masks = (depth + error > 0) & present[:, None, None]
    packed = MaskStack.pack(masks, one.among.masks.image_shape, corner_of(box))
    return packed, np.mean(error**2, axis=(1, 2)) / 2 + ~present
