"""The course as it is saved. nbval runs its cells and, through ../conftest.py, its solutions."""

import ast
import json
import os
import re
import subprocess
from pathlib import Path

import nbformat
import pytest

import shapewidgets as sw

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
EXERCISE = re.compile(
    r"\*\*\d\. .+<details>\n<summary>Solution</summary>.+\n```python\n(.+)```\s+</details>",
    re.DOTALL,
)


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def notebook(path):
    return nbformat.read(path, as_version=4)


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def solutions(notebook):
    texts = [cell.source for cell in notebook.cells]
    start = next(k for k, text in enumerate(texts) if "## Exercises" in text)
    return [EXERCISE.fullmatch(text)[1] for text in texts[start + 1 :]]


def test_there_are_seven_numbered_notebooks():
    assert [path.name[0] for path in NOTEBOOKS] == list("1234567")


def test_it_is_small_and_holds_no_widget_state_or_times(path, notebook):
    nbformat.validate(notebook)
    assert path.stat().st_size < 450_000
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    assert all(set(cell.metadata) <= {"tags"} for cell in notebook.cells)
    assert "application/vnd.jupyter.widget" not in path.read_text(encoding="utf-8")


def test_it_reads_the_same_in_any_encoding(path):
    assert path.read_bytes().isascii()


def test_it_was_saved_from_one_clean_run(notebook):
    code = cells(notebook, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for output in (output for cell in code for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"


def test_every_widget_and_figure_has_its_picture(notebook):
    shown = [out.data for cell in cells(notebook, "code") for out in cell.outputs if "data" in out]
    drawn = [d for d in shown if re.match(r"<Picture|<Figure|\w+\(\)", d["text/plain"])]
    assert len(drawn) >= 4 and all("image/png" in data for data in drawn)


def test_it_teaches(notebook):
    text = "\n".join(cell.source for cell in cells(notebook, "markdown")).lower()
    for part in ("you will learn", "**try it**", "*notice*"):
        assert part in text


def test_it_ends_with_folded_solutions_that_check_themselves(notebook):
    assert len(solutions(notebook)) >= 2
    for code in solutions(notebook):
        assert any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(code)))


def test_code_is_short_and_uses_public_names(notebook):
    for code in [cell.source for cell in cells(notebook, "code")] + solutions(notebook):
        assert len(code.splitlines()) <= 16
        assert not re.search(r"from shapewidgets|import shapewidgets\.|\w\._", code)
        assert set(re.findall(r"\bsw\.(\w+)", code)) <= set(sw.__all__)


def test_no_cell_depends_on_what_a_reader_did_in_an_explorer(notebook):
    code = [cell.source for cell in cells(notebook, "code")] + solutions(notebook)
    for k, source in enumerate(code):
        for name in re.findall(r"(\w+) :?= sw\.\w+Explorer\(", source):
            assert not re.search(rf"\b{name}\.", "\n".join(code[k + 1 :]))


def test_links_lead_to_files(path, notebook):
    for cell in cells(notebook, "markdown"):
        for target in re.findall(r"\]\((\S+\.(?:ipynb|md))\)", cell.source):
            assert (path.parent / target).is_file()


def test_binder_opens_on_the_tour():
    workspace = json.loads((ROOT / "binder" / "workspace.json").read_text())["data"]
    current = workspace["layout-restorer:data"]["main"]["current"]
    assert ROOT / workspace[current]["data"]["path"] == NOTEBOOKS[0]


@pytest.mark.skipif(os.name != "posix", reason="Binder's scripts are for Bash")
def test_binder_runs_its_command_with_a_portable_numba_cache():
    command = [ROOT / "binder" / "start", "printenv", "NUMBA_CPU_NAME"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "generic\n"
