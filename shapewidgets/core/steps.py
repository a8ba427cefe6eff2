"""Work that goes in steps, and the state that every contour solver yields after each."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

State = TypeVar("State")

CONVERGED = "converged"
STEP_LIMIT = "step limit"
COLLAPSED = "collapsed"


@dataclass(frozen=True)
class Energies:
    """The terms of a contour's energy, each already multiplied by its weight."""

    image: float
    smooth: float
    prior: float
    placement: float = 0.0


@dataclass(frozen=True, eq=False)
class Step:
    """One state of an evolving boundary.

    Attributes
    ----------
    contours : tuple of (K, 2) arrays
        The outlines, in the image's pixels. There are none after a collapse.
    energies : Energies
    stop_reason : str or None
        None until the last step; then "converged", "step limit" or "collapsed".
    """

    contours: tuple[np.ndarray, ...]
    energies: Energies
    stop_reason: str | None = None


def last(states: Iterable[State]) -> State:
    """Run work to its end, and keep only its final state."""
    return collections.deque(states, maxlen=1)[0]
