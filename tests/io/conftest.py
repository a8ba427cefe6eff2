import numpy as np
import pytest


@pytest.fixture
def mask():
    """An off-centre ellipse with a hole, on a canvas that is not square."""
    rows, columns = np.mgrid[:48, :64]
    ellipse = np.hypot((rows - 20) / 12, (columns - 27) / 19) < 1
    return ellipse & (np.hypot(rows - 20, columns - 22) > 4)


@pytest.fixture
def grey():
    return np.random.default_rng(0).integers(0, 256, (24, 40), np.uint8)
