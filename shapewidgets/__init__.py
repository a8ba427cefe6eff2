"""Segment images with shape priors, live in JupyterLab.

Fit a prior (``ElasticPrior`` or ``KernelPrior``) and an ``Appearance`` on about ten examples.
Then ``segment`` finds one boundary, ``sample`` finds every plausible one, and
``ContourExplorer``, ``SampleExplorer``, ``PriorExplorer`` and ``Studio`` do the same under sliders.
Coordinates are (row, column) throughout.
"""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
