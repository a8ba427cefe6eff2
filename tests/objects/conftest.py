import numpy as np
import pytest

import shapewidgets as sw
from benchmarks.crowds import scene


@pytest.fixture(scope="session")
def worms():
    return sw.datasets.worms(10)


@pytest.fixture(scope="session")
def worm_model(worms):
    return sw.Model.fit(worms[:5])


@pytest.fixture(scope="session")
def mixed_model():
    """Fitted to one image in which discs are painted 1 and stars 2, and rods are left out."""
    image, labels, _, names = scene(["disc", "star", "rod"], 0, count=30, overlap=0)
    painted = np.array([0, *(["rod", "disc", "star"].index(name) for name in names)])[labels]
    return sw.Model.fit(sw.Dataset([image], [painted]))


@pytest.fixture(scope="session")
def disc_model():
    """Fitted to one image in which 4 discs of 20 are outlined, in a plain mask."""
    image, labels, _, _ = scene(["disc"], 0, overlap=0)
    return sw.Model.fit(sw.Dataset([image], [(labels > 0) & (labels <= 4)]))
