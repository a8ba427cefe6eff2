"""Images with their true masks: the `Dataset` type, four simulators and four real sets.

Every simulator, and `digits`, takes ``(n, rng)``. With the same seed a smaller ``n`` gives the
leading items of a larger one, so take training and test items from different slices of one call.
"""

from .bundled import nuclei, ultrasound, worms
from .dataset import Dataset
from .degradation import degrade
from .mnist import digits
from .shadows import radar, sonar
from .silhouettes import aircraft, walkers

__all__ = [
    "Dataset",
    "aircraft",
    "degrade",
    "digits",
    "nuclei",
    "radar",
    "sonar",
    "ultrasound",
    "walkers",
    "worms",
]
