import numpy as np
import pytest


@pytest.fixture(scope="session")
def blob():
    """Makes a random smooth outline with three unequal lobes, of radius about 1."""

    def make(seed, points=120):
        rng = np.random.default_rng(seed)
        t = np.linspace(0, 2 * np.pi, points, endpoint=False)
        radius = 1 + 0.3 * np.cos(3 * t) + 0.12 * np.sin(2 * t)
        for k in range(1, 6):
            radius += 0.035 * rng.normal() * np.cos(k * t + rng.uniform(0, 7))
        return np.c_[radius * np.cos(t), radius * np.sin(t)]

    return make
