"""Files to and from the browser."""

from collections.abc import Callable
from typing import Any

from traitlets import Bool

from ..assets import Scripted, asset
from ..frame.runner import SCREEN


class Transfer(Scripted):
    """An Upload button, which can also hand the browser a file. It brings the Studio's styles.

    Files arrive in pieces, since a Jupyter server drops the connection on a message of 10 MB.

    Parameters
    ----------
    on_file : callable
        Called with each file's name and content, whether it starts a new set, and whether it is
        the last of those chosen.
    """

    _esm = asset("dom.js", "startup.js", "transfer.js")
    _css = asset("studio.css")

    adding = Bool(False, help="Whether uploads are added to the open set.").tag(sync=True)

    def __init__(self, on_file: Callable[[str, bytes, bool, bool], None]) -> None:
        super().__init__()
        self._on_file = on_file
        self._content = bytearray()
        self.on_msg(self._receive)

    def download(self, name: str, content: bytes) -> None:
        """Have the browser save a file."""
        self.send({"download": name}, [content])

    def _receive(self, _: Any, piece: dict[str, Any], buffers: list[memoryview]) -> None:
        del self._content[piece["offset"] :]
        self._content += b"".join(buffers)
        try:
            if len(self._content) == piece["size"]:
                content, self._content = bytes(self._content), bytearray()
                with SCREEN:
                    self._on_file(piece["name"], content, piece.get("fresh", False), piece["last"])
        finally:
            self.send({"received": True})
