"""The time to import the package and to get a first result, each in a new process."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from .report import PRINT_STATUS, Row, duration, in_new_process, process_cost

FIRST_RESULTS = {
    "contour": """
import shapewidgets as sw
data = sw.datasets.sonar(n=11)
prior = sw.ElasticPrior.fit(data.masks[:10])
sw.segment(data.images[10], prior, sw.Appearance.fit(data.images[:10], data.masks[:10])).mask
""",
    "samples": """
import shapewidgets as sw
data = sw.datasets.aircraft(n=11)
sw.sample(data.images[10], sw.KernelPrior.fit(data.masks[:10])).mask
""",
}


def rows(data: Path, quick: bool) -> Iterator[Row]:
    """Times include Python's own start, but not its exit."""
    spent = process_cost("import shapewidgets")
    yield spent.row("Python, and `import shapewidgets`", target="≤ 0.3 s", met=spent.seconds <= 0.3)
    for name, code in FIRST_RESULTS.items():
        code += f"import os; {PRINT_STATUS}; os._exit(0)"
        work = f"First {name} in a new process, fitting included"
        with tempfile.TemporaryDirectory() as cache:
            seconds, megabytes = in_new_process(code, NUMBA_CACHE_DIR=cache)
            cells = {"target": "≤ 20 s", "met": seconds <= 20, "memory": f"{megabytes:.0f} MB"}
            yield Row(f"{work}, compiling", duration(seconds), **cells)
            spent = process_cost(code, NUMBA_CACHE_DIR=cache)
            yield spent.row(f"{work}, cached", target="≤ 4 s", met=spent.seconds <= 4)
