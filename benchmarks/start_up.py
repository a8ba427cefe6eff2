"""The time to import the package and to get a first result, each in a new process."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .report import Row, duration

FIRST_RESULTS = {
    "contour": """
data = sw.datasets.sonar(n=11)
prior = sw.ElasticPrior.fit(data.masks[:10])
sw.segment(data.images[10], prior, sw.Appearance.fit(data.images[:10], data.masks[:10])).mask
""",
    "samples": """
data = sw.datasets.aircraft(n=11)
sw.sample(data.images[10], sw.KernelPrior.fit(data.masks[:10])).mask
""",
}
_SCRIPT = """
import time
start = time.perf_counter()
import shapewidgets as sw
{}
print(time.perf_counter() - start)
"""


def rows(data: Path, quick: bool) -> Iterator[Row]:
    seconds = min(_run("") for _ in range(3))
    yield Row("`import shapewidgets`", duration(seconds), "", "≤ 0.3 s", seconds <= 0.3)
    for name, code in FIRST_RESULTS.items():
        with tempfile.TemporaryDirectory() as cache:
            for state, target in (("compiling", 20), ("cached", 4)):
                seconds = _run(code, NUMBA_CACHE_DIR=cache)
                work = f"First {name} in a new process, fitting included, {state}"
                yield Row(work, duration(seconds), "", f"≤ {target} s", seconds <= target)


def _run(code: str, **environment: str) -> float:
    command = [sys.executable, "-c", _SCRIPT.format(code)]
    return float(subprocess.check_output(command, env=os.environ | environment, text=True))
