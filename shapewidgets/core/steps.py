"""The state that every contour solver yields after each of its steps."""

from dataclasses import dataclass

import numpy as np

CONVERGED = "converged"
STEP_LIMIT = "step limit"
COLLAPSED = "collapsed"


@dataclass(frozen=True)
class Energies:
    """The three terms of a contour's energy, each already multiplied by its weight."""

    image: float
    smooth: float
    prior: float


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
