"""Images with their true masks: the `Dataset` type, four simulators and real digits.

Every maker takes ``(n, rng)``. With the same seed a smaller ``n`` gives the leading items of a
larger one, so take training and test items from different slices of one call.
"""

from .dataset import Dataset
from .degradation import degrade
from .mnist import digits
from .shadows import radar, sonar
from .silhouettes import aircraft, walkers

__all__ = ["Dataset", "aircraft", "degrade", "digits", "radar", "sonar", "walkers"]
