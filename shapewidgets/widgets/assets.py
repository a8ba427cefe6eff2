"""The scripts and stylesheets that widgets send to the browser."""

from importlib import resources

from traitlets import Unicode


def asset(*names: str) -> Unicode:
    """A synced trait that holds some files of ``static/``, joined in order.

    Scripts joined this way are one ES module, so they see each other's names with no build.
    """
    folder = resources.files(__package__) / "static"
    return Unicode("\n".join((folder / name).read_text("utf-8") for name in names)).tag(sync=True)
