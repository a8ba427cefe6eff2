"""Each notebook of the course on one CPU, as on Binder: its time, and its kernel's peak memory."""

import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from .report import PRINT_STATUS, Row, duration, one_core, peak_megabytes

NOTEBOOKS = Path(__file__).resolve().parent.parent / "notebooks"
MOST_SECONDS, MOST_MEGABYTES = 60, 600


def run(path: Path) -> tuple[float, float]:
    """Wall seconds from a new kernel to the last cell, and the kernel's peak megabytes."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PRINT_STATUS))
    start = time.perf_counter()
    with one_core():
        client = NotebookClient(notebook, store_widget_state=False, coalesce_streams=True)
        client.execute(cwd=path.parent)
    return time.perf_counter() - start, peak_megabytes(notebook.cells[-1].outputs[0].text)


def rows(data: Path, quick: bool) -> Iterator[Row]:
    """The course uses no real data sets. Run it once beforehand, or compiling is counted."""
    for path in sorted(NOTEBOOKS.glob("*.ipynb"))[: 1 if quick else None]:
        seconds, megabytes = run(path)
        yield Row(
            f"{path.name}, one CPU",
            duration(seconds),
            memory=f"{megabytes:.0f} MB",
            target=f"< {MOST_SECONDS} s, ≤ {MOST_MEGABYTES} MB",
            met=seconds < MOST_SECONDS and megabytes <= MOST_MEGABYTES,
        )
