import pytest

import shapewidgets as sw


@pytest.fixture(scope="session")
def radar():
    return sw.datasets.radar(12, rng=1)


@pytest.fixture(scope="session")
def model(radar):
    return sw.Model.fit(radar[:6])
