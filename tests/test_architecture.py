import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import shapewidgets

PACKAGE = Path(shapewidgets.__file__).parent
ENGINE = ["core", "geometry", "appearance", "priors", "detection", "results", "solvers"]
ENGINE += ["objects", "datasets", "io", "pipeline", "evaluation"]
LAYERS = [*ENGINE, "plots", "widgets", "launcher", "cli"]
FRONT_END = {"matplotlib", "IPython", "ipywidgets", "ipympl", "anywidget", "traitlets"}


def imports(path, annotations=True):
    """The dotted name, as a tuple, of everything that a file imports."""
    here = path.relative_to(PACKAGE.parent).parts
    tree = ast.parse(path.read_text(encoding="utf-8"))
    if not annotations:
        tree.body = [node for node in tree.body if "if TYPE_CHECKING" not in ast.unparse(node)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = tuple(node.module.split(".")) if node.module else ()
            base = here[: -node.level] if node.level else ()
            yield from ((*base, *module, alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_above_it(layer):
    files = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    assert files
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], "__version__"}
    for path in files:
        for name in imports(path):
            assert name[0] != "shapewidgets" or name[1] in allowed, f"{path.name} imports {name}"
            assert layer not in ENGINE or name[0] not in FRONT_END, f"{path.name} imports {name}"


def test_every_module_belongs_to_a_layer():
    found = {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    }
    assert found - {"__init__", "__main__"} == set(LAYERS)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, shapewidgets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "scipy", *FRONT_END} & set(loaded)


def test_a_package_of_widgets_imports_only_from_those_before_it():
    order = ["assets", "frame", "display", "common", "contour", "sample", "prior", "studio"]
    for path in PACKAGE.glob("widgets/*/*.py"):
        allowed = order[: order.index(path.parent.name) + 1]
        for name in imports(path):
            inside = name[:2] == ("shapewidgets", "widgets")
            assert not inside or name[2] in allowed, f"{path} imports {name}"


def test_no_modules_import_each_other_in_a_circle():
    paths = {
        path.relative_to(PACKAGE.parent).with_suffix("").parts: path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {
        module: {
            part for name in imports(path, False) for part in (name, name[:-1]) if part in paths
        }
        for module, path in paths.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(paths)
