import pytest

import shapewidgets as sw


@pytest.fixture(scope="session")
def worms():
    return sw.datasets.worms(10)


@pytest.fixture(scope="session")
def worm_model(worms):
    return sw.Model.fit(worms[:5])
