import pytest

import shapewidgets as sw

LABELS = ["$\\broken{$", "_hidden", "<b>"]


@pytest.fixture(scope="session")
def data():
    digits = sw.datasets.digits(50)
    digits = digits[digits.labels < 3]
    return sw.Dataset(digits.images, digits.masks, [LABELS[label] for label in digits.labels])


@pytest.fixture(scope="session")
def prior(data):
    return sw.KernelPrior.fit(data.masks[3:], data.labels[3:])


@pytest.fixture(scope="session")
def samples(data, prior):
    return sw.sample(data.images[0], prior, 40, method="published")


@pytest.fixture(scope="session")
def result(data, prior):
    return sw.segment(data.images[0], prior)
