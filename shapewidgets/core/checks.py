"""Limits on the size of a job, and checks on arguments."""

import math
import numbers
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Seed: TypeAlias = int | np.random.Generator | None

MAX_PIXELS = 8192 * 8192
MAX_EXAMPLES = 10_000
MAX_SAMPLES = 100_000


def as_weight(value: float, name: str) -> float:
    """A finite number that is 0 or more."""
    if not isinstance(value, numbers.Real) or not 0 <= value < math.inf:
        raise ValueError(f"{name} is {value!r}; give a finite number, 0 or more.")
    return float(value)


def as_count(value: int, name: str, limit: int, least: int = 1) -> int:
    """A whole number from ``least`` to ``limit``."""
    if not isinstance(value, numbers.Integral) or not least <= value <= limit:
        raise ValueError(f"{name} is {value!r}; give a whole number from {least} to {limit:,}.")
    return int(value)


def as_generator(rng: Seed) -> np.random.Generator:
    """The generator itself, or a new one from a seed."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(
            f"rng is {rng!r}; give a whole number, 0 or more, or a numpy.random.Generator."
        ) from None


def as_array(value: ArrayLike, name: str) -> np.ndarray:
    """An array of any type, which is not a copy."""
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths; give them one length.") from None


def check_choice(value: str, name: str, choices: Sequence[str]) -> None:
    """Refuse a value that is not one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}; choose {' or '.join(map(repr, choices))}.")


def check_pixels(shape: Sequence[int], name: str) -> None:
    """Refuse an image of this shape if it has more than ``MAX_PIXELS`` pixels."""
    if math.prod(shape[:2]) > MAX_PIXELS:
        raise ValueError(
            f"{name} is {shape[0]} × {shape[1]} pixels, past the limit of {MAX_PIXELS:,}; "
            "crop or shrink it."
        )


def check_levels(levels: Sequence[float]) -> list[float]:
    """Probabilities at which to draw bounds, each between 0 and 1."""
    if np.ndim(levels) != 1 or not all(0 < level < 1 for level in levels):
        raise ValueError(f"levels is {levels!r}; give a sequence of numbers between 0 and 1.")
    return [float(level) for level in levels]
