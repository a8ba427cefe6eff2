"""The wheel, installed away from the checkout and read-only, with the dependencies already here."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import yaml
from PIL import Image

import shapewidgets as sw
from shapewidgets import launcher

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX paths and permissions")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
    subprocess.run(build, cwd=ROOT, check=True)
    prefix = home / "env"
    venv.create(prefix, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin/python", "install", "-q"]
    subprocess.run(
        [*pip, "--no-index", "--no-deps", "--no-compile", *home.glob("*.whl")], check=True
    )
    packages = next(prefix.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    folders = [path for path in (packages / "shapewidgets").glob("**") if path.is_dir()]
    for folder in folders:
        (folder / "__pycache__").touch()  # Permissions alone would not stop root from caching here.
        folder.chmod(0o555)
    yield prefix
    for folder in folders:
        folder.chmod(0o755)


def run(prefix, folder, *command):
    home = {"HOME": str(folder), "PATH": os.environ["PATH"]}
    program = prefix / "bin" / command[0]
    return subprocess.check_output([program, *command[1:]], cwd=folder, env=home, text=True)


def test_the_installed_package_does_the_job_and_stays_unchanged(prefix, tmp_path):
    before = set(prefix.rglob("*"))
    (tmp_path / "images").mkdir()
    for k, (image, mask) in enumerate(sw.datasets.radar(3)):
        Image.fromarray(image).save(tmp_path / f"images/{k}.png")
        if k < 2:
            sw.export(mask, tmp_path / f"masks/{k}.png")
    printed = run(prefix, tmp_path, "shapewidgets", "segment", "images", "--masks", "masks", "-q")
    assert "2 drawn, 1 found" in printed
    script = "import shapewidgets as sw; sw.Studio(); sw.datasets.digits(1); print(sw.__file__)"
    assert run(prefix, tmp_path, "python", "-c", script).startswith(str(prefix))
    assert set(prefix.rglob("*")) == before


def test_the_tiles_and_the_command_offer_the_checkouts_tutorials(prefix, tmp_path):
    tutorials = {path.name: path.read_bytes() for path in ROOT.glob("notebooks/[0-9]-*.ipynb")}
    tiles = prefix / "share/jupyter/jupyter_app_launcher"
    listed = yaml.safe_load((tiles / "jp_app_launcher_shapewidgets.yaml").read_text())
    opened = {tile["source"][0]["args"]["path"] for tile in listed}
    assert opened == {launcher.STUDIO, *(f"{launcher.TUTORIALS}/{name}" for name in tutorials)}
    assert (tiles / "shapewidgets/studio.ipynb").is_file()
    assert (prefix / "etc/jupyter/jupyter_server_config.d/shapewidgets.json").is_file()

    run(prefix, tmp_path, "shapewidgets", "lab", "--copy-only")
    copies = (tmp_path / "shapewidgets-tutorials").iterdir()
    assert {path.name: path.read_bytes() for path in copies} == tutorials
