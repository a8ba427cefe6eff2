import pytest

import shapewidgets as sw


@pytest.fixture(scope="session")
def planes():
    return sw.datasets.aircraft(12)


@pytest.fixture(scope="session")
def plane_prior(planes):
    return sw.KernelPrior.fit(planes.masks[:10])


@pytest.fixture(scope="session")
def three_digits():
    """Eight each of the digits 0, 1 and 7."""
    data = sw.datasets.digits(80)
    return data[(data.labels == 0) | (data.labels == 1) | (data.labels == 7)]


@pytest.fixture(scope="session")
def three_digit_prior(three_digits):
    return sw.KernelPrior.fit(three_digits.masks[:21], three_digits.labels[:21])
