"""Simulated silhouettes: aircraft seen from above, and walkers seen from the side."""

import numpy as np

from ..core.checks import Seed
from ..geometry.masks import rasterize
from .dataset import Dataset, Pair, simulate
from .degradation import degrade

_AIRCRAFT_SIZE = (64, 64)
_WALKER_SIZE = (128, 88)


def aircraft(n: int = 100, rng: Seed = 0) -> Dataset:
    """Simulated aircraft planforms, from straight wings to deltas, with the left wing missing.

    In the images the background is 100, the aircraft 160 and the noise's standard deviation 25.
    The masks are the whole aircraft.

    Parameters
    ----------
    n : int
        Number of 64×64 images.
    rng : int or numpy.random.Generator
        Seed of the planforms and the noise.
    """
    return simulate(_aircraft_pair, n, rng)


def walkers(n: int = 100, rng: Seed = 0) -> Dataset:
    """Simulated walkers in heavy noise, whose arms and legs each move independently.

    A few examples cannot show every combination of limbs, which is what local priors are for.
    In the images the background is 100, the figure 140 and the noise's standard deviation 40.

    Parameters
    ----------
    n : int
        Number of 128×88 images.
    rng : int or numpy.random.Generator
        Seed of the postures and the noise.
    """
    return simulate(_walker_pair, n, rng)


def _aircraft_pair(rng: np.random.Generator) -> Pair:
    """Each part is the right half of a polygon, as (row, distance from the centre line)."""
    sweep = rng.uniform()
    nose, tail, girth = rng.uniform(4, 7), rng.uniform(56, 59), rng.uniform(3.2, 4.6)
    fuselage = [(nose, 0.6), (nose + 5, 0.65 * girth), (nose + 13, girth), (tail - 12, girth)]
    fuselage += [(tail, 0.55 * girth)]

    span = 26 - 7 * sweep + rng.uniform(-1.5, 1.5)
    root, root_chord = 24 - 5 * sweep + rng.uniform(-2, 2), 13 + 10 * sweep + rng.uniform(-1, 1)
    tip, tip_chord = root + 3 + 19 * sweep, rng.uniform(5, 7) - 2 * sweep
    wing = [(root, 0), (tip, span), (tip + tip_chord, span), (root + root_chord, 0)]

    tail_span, tail_tip = rng.uniform(9, 13), tail - 5 + 2 * sweep
    tailplane = [(tail - 11, 0), (tail_tip, tail_span), (tail_tip + 4, tail_span), (tail - 2, 0)]

    body, wings = _mirrored(fuselage) | _mirrored(tailplane), _mirrored(wing)
    left_wing = wings & ~body
    left_wing[:, _AIRCRAFT_SIZE[1] // 2 :] = False
    return degrade(body | wings, occlusion=left_wing, rng=rng), body | wings


def _mirrored(half: list[tuple[float, float]]) -> np.ndarray:
    right = np.array(half)
    centre_line = (0, (_AIRCRAFT_SIZE[1] - 1) / 2)
    return rasterize([np.vstack([right, right[::-1] * (1, -1)]) + centre_line], _AIRCRAFT_SIZE)


def _walker_pair(rng: np.random.Generator) -> Pair:
    """Bones are (length, degrees forward from straight down, radius at the far end)."""
    hip = np.array([66.0, 43.0]) + rng.uniform(-2, 2, 2)
    lean = 180 - rng.uniform(0, 6)
    shoulder = hip + 29 * _direction(lean)
    mask = _limb(hip, 7.5, [(28, lean, 7.5), (8, lean, 3.2)])
    mask |= _limb(shoulder + 12 * _direction(lean - 6), 5.5, [(3, lean, 6.0)])
    for thigh, knee in [(rng.uniform(2, 32), 25), (rng.uniform(-22, 2), 40)]:
        shin = thigh - rng.uniform(0, knee)
        mask |= _limb(hip, 6.5, [(24, thigh, 4.6), (24, shin, 3.0), (7, shin + 85, 2.2)])
    for arm, elbow in [(rng.uniform(5, 40), 55), (rng.uniform(-42, -8), 25)]:
        mask |= _limb(shoulder, 4.2, [(17, arm, 3.4), (17, arm + rng.uniform(5, elbow), 2.6)])
    return degrade(mask, noise=40, foreground=140, rng=rng), mask


def _direction(degrees: float) -> np.ndarray:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def _limb(joint: np.ndarray, radius: float, bones: list[tuple[float, float, float]]) -> np.ndarray:
    """A chain of tapering bones with round ends."""
    rows, columns = np.indices(_WALKER_SIZE, sparse=True)
    mask = np.zeros(_WALKER_SIZE, bool)
    for length, degrees, end_radius in bones:
        bone = length * _direction(degrees)
        down, right = rows - joint[0], columns - joint[1]
        along = np.clip((down * bone[0] + right * bone[1]) / length**2, 0, 1)
        squared = (down - along * bone[0]) ** 2 + (right - along * bone[1]) ** 2
        mask |= squared < (radius + along * (end_radius - radius)) ** 2
        joint, radius = joint + bone, end_radius
    return mask
