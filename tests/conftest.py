import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which cannot be distributed with the project."""
    folder = os.environ.get("SHAPEWIDGETS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set SHAPEWIDGETS_DATA to the folder of real data sets")
    return Path(folder)
