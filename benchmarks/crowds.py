"""Simulated scenes of many objects, of kinds that the real data sets lack."""

import numpy as np
from scipy import ndimage

# Each shape is a test of z, the place in the object's own frame, in units of its radius.
SHAPES = {
    "disc": lambda z: abs(z) < 1,
    "oval": lambda z: np.hypot(z.real, 1.25 * z.imag) < 1,
    "star": lambda z: abs(z) < 0.7 + 0.3 * np.cos(5 * np.angle(z)),
    "rod": lambda z: np.hypot((abs(z.real) - 1.2).clip(0), z.imag) < 0.4,
    "ring": lambda z: (abs(z) < 1) & (abs(z) > 0.55),
}


def scene(shapes, seed, count=20, radius=14, overlap=0.1, size=256):
    """An image, its label image, and each object's whole mask and the name of its shape.

    An object may cover others by a share ``overlap`` of its own area, and may leave the frame.
    """
    rng = np.random.default_rng(seed)
    image = 0.2 + 3 * ndimage.gaussian_filter(rng.standard_normal((size, size)), 12)
    places = np.arange(size)[:, None] + 1j * np.arange(size)
    labels, masks, names = np.zeros((size, size), int), [], []
    for _ in range(8 * count):
        name = shapes[rng.integers(len(shapes))]
        frame = radius * np.exp(0.1 * rng.standard_normal() + 2j * np.pi * rng.random())
        z = (places - complex(*rng.uniform(0, size - 1, 2))) / frame
        mask = SHAPES[name](z)
        if len(masks) < count and np.mean(labels[mask] > 0) <= overlap:
            image[mask] = rng.uniform(0.7, 1) * (1 - 0.25 * abs(z[mask]).clip(0, 1) ** 2)
            masks.append(mask)
            names.append(name)
            labels[mask] = len(masks)
    image = ndimage.gaussian_filter(image, 0.8) + 0.07 * rng.standard_normal(image.shape)
    return image, labels, np.array(masks), np.array(names)
