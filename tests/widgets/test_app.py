"""What holds for every widget."""

import base64
import gc
import io
import subprocess
import sys
import weakref

import ipywidgets
import pytest
from ipywidgets.widgets.widget import _instances
from PIL import Image

import shapewidgets as sw
from shapewidgets.widgets.frame.cells import family


@pytest.fixture(params=["contour", "sample", "elastic prior", "kernel prior"])
def make(request, shadows, elastic, digits, kernel):
    return {
        "contour": lambda: sw.ContourExplorer(shadows, elastic),
        "sample": lambda: sw.SampleExplorer(digits, kernel, n_samples=50, method="published"),
        "elastic prior": lambda: sw.PriorExplorer(elastic),
        "kernel prior": lambda: sw.PriorExplorer(kernel),
    }[request.param]


def test_every_control_has_a_tooltip(make, opened):
    kinds = ipywidgets.Button, ipywidgets.ToggleButton, ipywidgets.ToggleButtons
    controls = [
        w for w in family(opened(make())) if isinstance(w, (*kinds, ipywidgets.SelectionSlider))
    ]
    assert controls
    assert all(control.tooltip for control in controls)


def test_a_png_stands_in_before_and_after_the_result(make, opened):
    widget = make()
    heights = []
    for _ in range(2):
        bundle = widget._repr_mimebundle_()
        heights.append(Image.open(io.BytesIO(base64.b64decode(bundle["image/png"]))).height)
        assert bundle["text/plain"] == f"{type(widget).__name__}()"
        opened(widget)
    assert heights[0] < 100 < heights[1]  # A title card, and then a figure.


@pytest.mark.parametrize("in_mid_run", [False, True])
def test_closing_leaves_nothing_behind(make, workers, in_mid_run):
    before = set(_instances)
    widget = make()
    if not in_mid_run:
        widget.wait()
        assert not hasattr(widget, "_chart") or widget._chart.axes.lines
    widget.close()
    widget.close()
    widget.wait()
    assert (widget.result is None) == in_mid_run
    assert set(_instances) == before
    assert workers() == 0
    reference = weakref.ref(widget)
    del widget
    gc.collect()
    assert reference() is None


def test_an_interrupt_stops_the_work_and_resume_does_it(make, opened, workers, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    widget = opened(make())
    widget.refresh()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(widget._runner, "wait", interrupt)
        widget.wait()
    assert widget.status.startswith("Stopped")
    assert workers() == 0
    assert widget._header.resumable
    assert (widget._header.state == "stopped") == (widget.result is None)
    widget._header._handle_custom_msg({"type": "resume"}, [])
    widget.wait()
    assert widget.result is not None
    assert not (widget._header.resumable or widget.status.startswith("Stopped"))


def test_a_script_keeps_its_backend_prints_nothing_and_exits_in_mid_run():
    script = """
import sys, matplotlib
matplotlib.use("svg")
import shapewidgets as sw
data = sw.datasets.aircraft(3)
explorer = sw.ContourExplorer(data.images[0])
explorer.wait()
assert explorer._chart.axes.lines
assert matplotlib.get_backend() == "svg"
assert "matplotlib.pyplot" not in sys.modules
explorer._run(iter(lambda: None, 1))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
