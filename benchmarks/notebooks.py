"""Each notebook of the course on one CPU, as on Binder: its time, and its kernel's peak memory."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from .report import Row, duration

NOTEBOOKS = Path(__file__).resolve().parent.parent / "notebooks"
MOST_SECONDS, MOST_MEGABYTES = 60, 600

# Linux only. The peak comes from /proc because getrusage's is inherited from the parent process.
_ONE_CPU = "import os; os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])"
_USAGE = """
import pathlib, re, time
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
print(time.process_time())
"""


def run(path: Path) -> tuple[float, float, float]:
    """Wall seconds from a new kernel to the last cell, its CPU seconds, and its peak megabytes."""
    notebook = nbformat.read(path, as_version=4)
    first, last = map(nbformat.v4.new_code_cell, (_ONE_CPU, _USAGE))
    notebook.cells = [first, *notebook.cells, last]
    start = time.perf_counter()
    NotebookClient(notebook, store_widget_state=False, coalesce_streams=True).execute(
        cwd=path.parent, env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    )
    seconds = time.perf_counter() - start
    kibibytes, cpu = map(float, notebook.cells[-1].outputs[0].text.split())
    return seconds, cpu, kibibytes * 1024 / 1e6


def rows(data: Path, quick: bool) -> Iterator[Row]:
    """The course uses no real data sets. Run it once beforehand, or compiling is counted."""
    for path in sorted(NOTEBOOKS.glob("*.ipynb"))[: 1 if quick else None]:
        seconds, cpu, megabytes = run(path)
        yield Row(
            f"{path.name}, one CPU",
            f"{duration(seconds)} ({duration(cpu)} of CPU), {megabytes:.0f} MB",
            target=f"< {MOST_SECONDS} s, ≤ {MOST_MEGABYTES} MB",
            met=seconds < MOST_SECONDS and megabytes <= MOST_MEGABYTES,
        )
