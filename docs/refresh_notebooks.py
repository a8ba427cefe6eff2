"""Run the course's notebooks in place, and keep only what a reader needs of the outputs.

Usage: python docs/refresh_notebooks.py [NOTEBOOK ...]
"""

import argparse
import base64
import io
import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

NOTEBOOKS = Path(__file__).resolve().parent.parent / "notebooks"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def refresh(path: Path) -> None:
    """Execute a notebook and save it. If a cell fails, the file is left as it was."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook, record_timing=False, store_widget_state=False, coalesce_streams=True
    )
    client.execute(cwd=path.parent, env=os.environ | {"TQDM_DISABLE": "1"})
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        cell.metadata = {key: value for key, value in cell.metadata.items() if key == "tags"}
        if "outputs" in cell:
            cell.outputs = [out for out in cell.outputs if WIDGET_VIEW not in out.get("data", {})]
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if "sw-stand-in" in data.get("text/html", ""):  # It only chooses between the two.
                del data["text/html"]
            if "image/png" in data:
                data["image/png"] = shrink(data["image/png"])
    # Escapes keep the text whole for programs that read files in the locale's encoding.
    nbformat.write(notebook, path, ensure_ascii=True)


def shrink(png: str) -> str:
    """A base64 PNG with a palette, which makes a noisy picture about a third of the size."""
    picture = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    file = io.BytesIO()
    flat.quantize(72, Image.Quantize.MAXCOVERAGE, kmeans=1).save(file, "png", optimize=True)
    return base64.b64encode(file.getvalue()).decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebooks", nargs="*", type=Path, help="all of them by default")
    for path in parser.parse_args().notebooks or sorted(NOTEBOOKS.glob("*.ipynb")):
        refresh(path)
        print(f"{path.name}: {path.stat().st_size // 1000} kB", flush=True)


if __name__ == "__main__":
    main()
