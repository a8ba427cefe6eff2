"""The order of the files, and how nbval runs the course: with solutions, and no progress bars."""

import re

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

SOLUTION = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Long files start first, so that parallel workers finish together. The very first compiles for
# itself, which gives the second time to fill Numba's cache for the rest.
EARLY = ("tests/test_properties.py", "notebooks/", "tests/browser/", "tests/test_install.py")


def pytest_collection_modifyitems(items):
    """Put the early files first. Each file keeps its own order."""
    items.sort(key=lambda item: [not item.nodeid.startswith(start) for start in EARLY])


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """Add the solutions folded into a notebook's text as tests, in its kernel, after its cells."""
    if isinstance(collector, IPyNbFile):
        collector.skip_compare += ("text/html",)  # A widget's picture, which is not kept as HTML.
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        text = "\n".join(c.source for c in collector.nb.cells if c.cell_type == "markdown")
        for number, code in enumerate(SOLUTION.findall(text), 1):
            solution = IPyNbCell.from_parent(
                collector,
                name=f"Solution {number}",
                cell_num=len(report.result),
                cell=nbformat.v4.new_code_cell(code),
                options={"skip": False, "check": False, "check_exception": False},
            )
            report.result.append(solution)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """Start kernels without progress bars, which are an output that only slow machines give."""
    with pytest.MonkeyPatch.context() as patch:
        if isinstance(item, IPyNbCell):
            patch.setenv("TQDM_DISABLE", "1")
        return (yield)
