"""Files to and from the browser."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...io.access import free_name, write_bytes
from ..assets import Scripted, asset
from ..frame.runner import SCREEN


class Transfer(Scripted):
    """An Upload button, which can also hand the browser a file. It brings the Studio's styles.

    Files arrive in pieces, since a Jupyter server drops the connection on a message of 10 MB.

    Parameters
    ----------
    on_file : callable
        Called with each file's name and content, and whether it is the last of those chosen.
    """

    _esm = asset("dom.js", "startup.js", "transfer.js")
    _css = asset("studio.css")

    def __init__(self, on_file: Callable[[str, bytes, bool], None]) -> None:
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
                    self._on_file(piece["name"], content, piece["last"])
        finally:
            self.send({"received": True})


def keep_upload(folder: Path, name: str, content: bytes) -> None:
    """Write an uploaded file into a folder, beside any different file of the same name."""
    path = folder / Path(name).name
    if not (path.is_file() and path.read_bytes() == content):
        write_bytes(free_name(path), content)
