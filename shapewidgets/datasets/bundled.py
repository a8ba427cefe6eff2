"""Real images that come with the package. ``CREDITS.md`` gives their makers and licences."""

from importlib import resources

import numpy as np

from ..core.checks import as_count
from .dataset import Dataset


def ultrasound(n: int = 30) -> Dataset:
    """Real ultrasound images of fetal heads, with the sonographer's ellipses filled.

    A reduced copy of part of HC18, by van den Heuvel, de Bruijn, de Korte and van Ginneken
    (2018), doi:10.5281/zenodo.1327317, under CC BY 4.0.

    Parameters
    ----------
    n : int
        Number of images, at most 30. Each is 173×256.

    Returns
    -------
    Dataset
        With ``pixel_sizes``, and the listed head circumferences in
        ``metadata["circumference_mm"]``.
    """
    data = _leading("ultrasound", n)
    return Dataset(
        data["images"],
        data["masks"],
        names=data["names"].tolist(),
        pixel_sizes=[(side, side, "mm") for side in data["pixel_mm"].tolist()],
        metadata={"circumference_mm": data["circumference_mm"]},
    )


def nuclei(n: int = 40) -> Dataset:
    """Real micrographs with many nuclei each. The masks are label images.

    A reduced copy of part of BBBC038 (Caicedo et al. 2019), from the Broad Bioimage Benchmark
    Collection (Ljosa et al. 2012), under CC0.

    Parameters
    ----------
    n : int
        Number of images, at most 40. Each is 256×256.
    """
    data = _leading("nuclei", n)
    return Dataset(data["images"], data["instances"])


def worms(n: int = 30) -> Dataset:
    """Real micrographs of worms that touch and cross. The masks are label images.

    A reduced copy of part of BBBC010, provided by Fred Ausubel, from the Broad Bioimage
    Benchmark Collection (Ljosa et al. 2012), under CC0.

    Parameters
    ----------
    n : int
        Number of images, at most 30. Each is 224×224.

    Returns
    -------
    Dataset
        Where worms cross, the mask holds the later label, and ``metadata["overlap"]`` is True.
    """
    data = _leading("worms", n)
    return Dataset(
        data["images"],
        data["instances"],
        names=data["names"].tolist(),
        metadata={"overlap": data["overlap"]},
    )


def read_bundled(name: str) -> dict[str, np.ndarray]:
    """The arrays of one of the package's data files."""
    with resources.files(__package__).joinpath(f"{name}.npz").open("rb") as file:
        return dict(np.load(file))


def _leading(name: str, n: int) -> dict[str, np.ndarray]:
    arrays = read_bundled(name)
    count = as_count(n, "n", len(arrays["images"]))
    return {key: array[:count] for key, array in arrays.items()}
