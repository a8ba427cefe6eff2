import numpy as np
import pytest

from shapewidgets.io.drawings import settle
from shapewidgets.io.examples import read_drawing


@pytest.fixture
def mask():
    """An off-centre ellipse with a hole, on a canvas that is not square."""
    rows, columns = np.mgrid[:48, :64]
    ellipse = np.hypot((rows - 20) / 12, (columns - 27) / 19) < 1
    return ellipse & (np.hypot(rows - 20, columns - 22) > 4)


@pytest.fixture
def grey():
    return np.random.default_rng(0).integers(0, 256, (24, 40), np.uint8)


@pytest.fixture
def read_region():
    """Reads the mask that a file gives to an image of some size."""
    return lambda path, size: settle([read_drawing(path, size)])[0] > 0
