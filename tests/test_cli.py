import os
import subprocess
import sys

import pytest
from PIL import Image

import shapewidgets as sw
from shapewidgets import cli


@pytest.fixture
def job(tmp_path, monkeypatch):
    """A working folder with six images, four of which have masks."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images").mkdir()
    for k, (image, mask) in enumerate(sw.datasets.radar(6)):
        Image.fromarray(image).save(f"images/{k}.png")
        if k < 4:
            sw.export(mask, f"masks/{k}_mask.png")
    return tmp_path


def test_fit_then_segment_then_resume(job, capsys):
    options = ["--prior", "similarity", "--features", "intensity"]
    assert cli.main(["fit", "images", "masks", *options]) == 0
    assert sw.load("model.shapes").appearance.features == "intensity"
    assert "no mask: 4.png, 5.png" in capsys.readouterr().err
    assert sw.load("model.shapes").prior.invariance == "similarity"
    assert cli.main(["segment", "images", "--model", "model.shapes"]) == 0
    assert (
        sw.region_distance(
            sw.read_mask("results/masks/0_mask.png"), sw.read_mask("masks/0_mask.png")
        )
        < 0.3
    )

    (job / "images/bad.png").write_text("no picture")
    assert cli.main(["segment", "images", "--model", "model.shapes", "-q"]) == 1
    printed = capsys.readouterr()
    assert "bad.png" in printed.err and "6 found, 1 failed (6 from an earlier run)" in printed.out


def test_one_command_does_the_whole_job(job, capsys):
    assert cli.main(["segment", "images", "--masks", "masks", "-o", "out"]) == 0
    assert "4 drawn, 2 found" in capsys.readouterr().out
    assert len(list((job / "out/masks").iterdir())) == 6


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit nowhere masks", "nowhere is not a folder"),
        ("fit images masks -o images/0.png", "exists and is no model"),
        ("segment images --model images/0.png", "was not written by"),
        ("segment images --model missing.shapes", "missing.shapes"),
        ("segment images --masks masks -o masks", "already holds other files"),
    ],
)
def test_bad_input_exits_with_2_and_changes_nothing(job, capsys, command, message):
    before = {path: path.is_file() and path.read_bytes() for path in job.rglob("*")}
    assert cli.main(command.split()) == 2
    assert message in capsys.readouterr().err
    assert {path: path.is_file() and path.read_bytes() for path in job.rglob("*")} == before


def test_help_imports_no_engine():
    script = (
        "import sys, shapewidgets.cli as c; c._parser().format_help();"
        "print({'numba', 'scipy', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"


@pytest.mark.skipif(os.name != "posix", reason="JupyterLab replaces the process only on POSIX")
def test_lab_keeps_an_edited_tutorial_and_starts_jupyterlab(tmp_path, monkeypatch, capsys):
    originals = [tmp_path / "1-tour.ipynb", tmp_path / "2-more.ipynb"]
    for original in originals:
        original.write_text("original")
    monkeypatch.setattr(cli.launcher, "find_tutorials", lambda: originals)
    monkeypatch.setattr(os, "execv", lambda _, command: sys.exit(" ".join(command)))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/1-tour.ipynb").write_text("edited")
    with pytest.raises(
        SystemExit, match=r"-m jupyterlab .*mine .*/lab/tree/ --port=8890 --no-browser$"
    ):
        cli.main(["lab", "--port", "8890", "--no-browser", str(tmp_path / "mine")])
    assert [path.read_text() for path in sorted((tmp_path / "mine").iterdir())] == [
        "edited",
        "original",
    ]
    assert "Kept your own" in capsys.readouterr().err
