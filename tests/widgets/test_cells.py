"""Widgets in an IPython shell, where cells are run again and variables have names."""

import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config


@pytest.fixture
def shell(shadows, elastic, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # The shell replaces it.
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.push({"scan": shadows.images[6], "shadows": shadows, "learnt": elastic})
    shell.run_cell("import shapewidgets as sw")
    yield shell
    shell.reset()
    InteractiveShell.clear_instance()


def run(shell, code, cell="cell"):
    shell.run_cell(code, cell_id=cell).raise_error()
    return shell.user_ns.get("w")


def test_running_a_cell_again_closes_its_earlier_widget(shell):
    first = run(shell, "w = sw.ContourExplorer(scan, learnt); w.wait()")
    run(shell, "w.wait()", cell="another")
    assert first.comm is not None
    second = run(shell, "w = sw.ContourExplorer(scan)")
    assert first.comm is None
    assert first.result.found
    assert second.comm is not None
    second.close()


def test_a_widget_that_a_variable_still_holds_stays_open(shell):
    run(shell, "kept = []", cell="another")
    first = run(shell, "w = sw.ContourExplorer(scan); kept.append(w)")
    run(shell, "w = None")
    assert first.comm is not None
    run(shell, "kept.clear()")
    assert first.comm is None


def test_the_code_uses_the_names_in_the_notebook(shell):
    for given, expected in [
        ("scan", "scan"),
        ("shadows", "shadows.images[0]"),
        ("scan[1:]", "w.image"),
    ]:
        explorer = run(shell, f"w = sw.ContourExplorer({given}, learnt); w.wait()")
        assert f"    {expected},\n    learnt,\n" in explorer.code
        run(shell, explorer.code, cell="pasted")
        assert (shell.user_ns["result"].mask == explorer.result.mask).all()
    explorer.close()


def test_a_widget_displays_once_with_its_picture(shell):
    with capture_output() as captured:
        run(shell, "w = sw.ContourExplorer(scan, learnt); w.wait(); display(w)").close()
    (output,) = captured.outputs
    assert {"image/png", "application/vnd.jupyter.widget-view+json"} <= set(output.data)
