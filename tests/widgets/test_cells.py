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


@pytest.mark.parametrize("given", ["shadows[6:], learnt", "scan[1:], learnt", ""])
def test_copied_code_gives_its_result_later_and_overwrites_nothing(shell, given):
    explorer = run(shell, f"w = sw.ContourExplorer({given}); w.wait()")
    theirs = dict.fromkeys(["image", "data", "prior", "appearance", "result", "np"], "theirs")
    shell.push(theirs)
    shown, code = explorer.result, explorer.code
    explorer.image = explorer.image[::-1]
    run(shell, "w.close(); w = scan = shadows = learnt = None", cell="later")
    before = dict(shell.user_ns)
    run(shell, code, cell="pasted")
    assert (shell.user_ns["result_2"].mask == shown.mask).all()
    assert {name for name in shell.user_ns.keys() - before if name[0] != "_"} == {"result_2"}
    assert theirs.items() <= shell.user_ns.items()


def test_a_widget_displays_its_view_and_then_its_picture(shell):
    with capture_output() as captured:
        run(shell, "w = sw.ContourExplorer(scan, learnt); w.wait(); display(w)").close()
    view, picture = captured.outputs
    assert "application/vnd.jupyter.widget-view+json" in view.data
    assert picture.data["text/plain"] == "ContourExplorer()"
    assert picture.data["image/png"] in picture.data["text/html"]
