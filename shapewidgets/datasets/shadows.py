"""Simulated sonar and radar images, in which the thing to segment is a target's shadow."""

import numpy as np

from ..core.checks import Seed
from .dataset import Dataset, Pair, simulate
from .echoes import SIZE, body_axes, cast_shadow, echo_power, smooth_noise, speckle


def sonar(n: int = 100, rng: Seed = 0) -> Dataset:
    """Simulated side-looking sonar images of a cylinder on the sea floor.

    Aspect and range vary, which shears and stretches the shadow. The floor has sand ripples,
    dark patches of mud, and rocks with shadows of their own.

    Parameters
    ----------
    n : int
        Number of 128×128 images. The masks are the cylinder's shadows.
    rng : int or numpy.random.Generator
        Seed of the scenes and the speckle.
    """
    return simulate(_sonar_pair, n, rng)


def radar(n: int = 100, rng: Seed = 0) -> Dataset:
    """Simulated synthetic aperture radar images of a vehicle with a turret, on grass.

    The vehicle takes any aspect. Range and gain vary, and bushes cast shadows of their own.

    Parameters
    ----------
    n : int
        Number of 128×128 images. The masks are the vehicle's shadows.
    rng : int or numpy.random.Generator
        Seed of the scenes and the speckle.
    """
    return simulate(_radar_pair, n, rng)


def _sonar_pair(rng: np.random.Generator) -> Pair:
    slope = 1 / rng.uniform(3.0, 4.8)  # the sensor's altitude over its range
    aspect = np.radians(rng.uniform(-52, 52))
    cylinder = _cylinder(*body_axes(rng.uniform(78, 88), rng.uniform(54, 74), aspect))
    rocks = _mounds(rng.integers(5, 10), 5.0, rng)
    floor = _ripples(slope, rng) + rocks
    mud = 1 / (1 + np.exp(-4 * (smooth_noise(7, rng) - 0.9)))
    sediment = (1 - 0.68 * mud) * np.exp(0.3 * smooth_noise(1.5, rng))
    reflectivity = np.where(cylinder > 0, 1.6, np.where(rocks > 0, 1.0, sediment))
    power = echo_power(np.maximum(cylinder, floor), reflectivity, slope)
    reverberation = 0.06 / slope  # fills the shadow in, and more so at long range
    amplitude = speckle(power + reverberation, 0.6, rng)
    return _as_bytes(rng.uniform(66, 80) * amplitude), cast_shadow(cylinder, slope)


def _radar_pair(rng: np.random.Generator) -> Pair:
    slope = np.tan(np.radians(rng.uniform(12, 15)))
    aspect = rng.uniform(0, 2 * np.pi)
    vehicle = _vehicle(*body_axes(rng.uniform(78, 86), rng.uniform(59, 69), aspect))
    bushes = _mounds(rng.integers(1, 5), 4.0, rng)
    grass = np.exp(0.18 * smooth_noise(1.2, rng) + 0.16 * smooth_noise(7, rng))
    glints = 3.2 * np.exp(1.1 * smooth_noise(0.9, rng))
    reflectivity = np.where(vehicle > 0, glints, np.where(bushes > 0, 0.5, grass))
    power = echo_power(np.maximum(vehicle, bushes), reflectivity, slope)
    amplitude = speckle(power + rng.uniform(0.16, 0.28), 0.65, rng)
    # Published chips are stretched in contrast, each by its own gain.
    return _as_bytes(6 + rng.uniform(38, 62) * amplitude**1.35), cast_shadow(vehicle, slope)


def _cylinder(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Heights of a cylinder that lies on its side, a little sunk into the sediment."""
    radius, half_length = 6.0, 21.0
    top = 0.6 * radius + np.sqrt(np.maximum(radius**2 - across**2, 0))
    return top * ((np.abs(along) < half_length) & (np.abs(across) < radius))


def _vehicle(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Heights of a hull with a sloping nose and sides, under a round turret."""
    nose, sides = 3.5 + 0.4 * (20 - along), 5.0 + 0.8 * (9 - np.abs(across))
    hull = np.minimum(np.minimum(nose, sides), 7.0)
    turret = np.minimum(7.0 + 2.0 * (7 - np.hypot(along - 1, across)), 10.0)
    return np.maximum(hull, turret) * ((np.abs(along) < 20) & (np.abs(across) < 9))


def _ripples(slope: float, rng: np.random.Generator) -> np.ndarray:
    """Heights of wandering sand ripples, at most just steep enough to shade their troughs."""
    _, across = body_axes(0, 0, rng.uniform(-0.7, 0.7))
    wavenumber = 2 * np.pi / rng.uniform(8, 14)
    phase = wavenumber * across + 1.4 * smooth_noise(8, rng)
    return rng.uniform(0.3, 0.9) * slope / wavenumber * np.sin(phase)


def _mounds(count: np.integer, largest: float, rng: np.random.Generator) -> np.ndarray:
    """Heights of rocks or bushes, as half ellipsoids scattered at random."""
    height = np.zeros((SIZE, SIZE))
    for _ in range(count):
        along, across = body_axes(rng.uniform(0, SIZE), rng.uniform(0, SIZE), rng.uniform(0, np.pi))
        radius = rng.uniform(0.4, 1) * largest
        squared = radius**2 - (along / 1.4) ** 2 - across**2
        height = np.maximum(height, 0.8 * np.sqrt(np.maximum(squared, 0)))
    return height


def _as_bytes(image: np.ndarray) -> np.ndarray:
    return np.minimum(image, 255).astype(np.uint8)
