"""The usual picture of each kind of object."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes

from . import calibration, grids, models, objects, results
from .figures import as_png

# By name, so that drawing one kind imports no other's solver.
_PAINTERS: dict[str, Callable[..., Axes]] = {
    "Appearance": models.appearance,
    "Dataset": grids.dataset,
    "ElasticPrior": models.elastic_prior,
    "KernelPrior": models.kernel_prior,
    "Object": objects.one_object,
    "Objects": objects.objects,
    "Reliability": calibration.reliability,
    "Samples": results.bounds,
    "Segmentation": results.segmentation,
}


def plot(obj: Any, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw a result, a prior, an appearance or a data set. ``obj.plot()`` calls this.

    Parameters
    ----------
    obj : Segmentation, Samples, Objects, ElasticPrior, KernelPrior, Appearance or Dataset
    ax : matplotlib.axes.Axes, optional
        By default, axes on a new figure.
    **options
        ``truth`` for a Segmentation; ``truth``, ``label`` and ``levels`` for Samples; ``image``
        for an Appearance, to see its log-ratio map; ``n`` images for a Dataset.
    """
    for kind in type(obj).__mro__:
        if kind.__name__ in _PAINTERS:
            return _PAINTERS[kind.__name__](obj, ax=ax, **options)
    raise ValueError(f"cannot plot a {type(obj).__name__}; give one of {', '.join(_PAINTERS)}.")


def png(obj: Any, **options: Any) -> bytes:
    """What `plot` draws, as the bytes of a PNG file."""
    return as_png(plot(obj, **options))
