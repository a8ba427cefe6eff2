"""Matplotlib figures of priors, results and data sets.

Every function draws on the axes given as ``ax``, or else on a new figure that pyplot knows
nothing about, and returns those axes. New axes show themselves as the last line of a notebook
cell; save them with ``ax.figure.savefig``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
