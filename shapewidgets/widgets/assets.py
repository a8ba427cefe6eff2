"""The scripts and stylesheets that widgets send to the browser."""

import uuid
from importlib import resources
from typing import Any

import anywidget
from traitlets import Unicode


class Scripted(anywidget.AnyWidget):
    """A widget with a script. The script finds its model by ``_id``; see ``static/startup.js``."""

    _id = Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        identity = uuid.uuid4().hex
        super().__init__(model_id=identity, _id=identity, **traits)


def asset(*names: str) -> Unicode:
    """A synced trait that holds some files of ``static/``, joined in order.

    Scripts joined this way are one ES module, so they see each other's names with no build.
    """
    folder = resources.files(__package__) / "static"
    return Unicode("\n".join((folder / name).read_text("utf-8") for name in names)).tag(sync=True)
