import re
from pathlib import Path

import ipywidgets
import pytest

import shapewidgets

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in examples(page):
        exec(compile(code, page.name, "exec"), names)
    for widget in [value for value in names.values() if isinstance(value, ipywidgets.Widget)]:
        widget.wait()
        widget.close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_names_everything_public():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in shapewidgets.__all__ if f"`{name}" not in text] == []
