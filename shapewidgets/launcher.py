"""The notebooks behind the launcher's tiles, and a Jupyter Server extension that supplies them.

A tile opens a fixed path. The extension copies the notebook there the first time that it is asked
for, so every later click opens the user's own copy. JupyterLab has no command that waits for a
kernel, so the Studio's tile asks for a path that the extension answers once the kernel is there.
"""

import asyncio
import json
import re
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import Any

TUTORIALS = "shapewidgets-tutorials"
STUDIO = "shapewidgets-studio.ipynb"

_STUDIO_READY = "shapewidgets-studio.ready"
_POLL_SECONDS, _MOST_POLLS = 0.2, 300


def find_tutorials() -> list[Path]:
    """The tutorials' files, in order."""
    return _find("notebooks", "[0-9]-*.ipynb")


def _find(folder: str, pattern: str) -> list[Path]:
    """Notebooks in a folder of a checkout, or else among those that the wheel installed."""
    checkout = Path(__file__).parents[1]
    if (checkout / "pyproject.toml").is_file():
        found = list((checkout / folder).glob(pattern))
    else:
        files = metadata.files("shapewidgets") or []
        found = [Path(str(file.locate())) for file in files if file.match(pattern)]
    if not found:
        raise ValueError("this installation has no tutorials; install shapewidgets again.")
    return sorted(found)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    from jupyter_core.utils import ensure_async
    from jupyter_server.auth.decorator import authorized
    from jupyter_server.services.contents.handlers import ContentsHandler
    from jupyter_server.utils import url_path_join
    from tornado.web import authenticated

    originals = {f"{TUTORIALS}/{path.name}": path for path in find_tutorials()}
    originals[STUDIO] = _find("launcher/shapewidgets", "studio.ipynb")[0]

    class CopyOnFirstUse(ContentsHandler):
        @authenticated
        async def get(self, path: str = "") -> None:
            if not await ensure_async(self.contents_manager.exists(path)):
                await self._supply(path)
            await ensure_async(super().get(path))

        @authorized(action="write")
        async def _supply(self, path: str) -> None:
            for folder in PurePosixPath(path).parts[:-1]:
                await ensure_async(self.contents_manager.save({"type": "directory"}, folder))
            notebook = {"type": "notebook", "content": json.loads(originals[path].read_bytes())}
            await ensure_async(self.contents_manager.save(notebook, path))

    class WaitForStudio(ContentsHandler):
        @authenticated
        async def get(self, path: str = "") -> None:
            for _ in range(_MOST_POLLS):
                await asyncio.sleep(_POLL_SECONDS)
                sessions = await self.session_manager.list_sessions()
                if any(s["path"] == STUDIO and s["kernel"]["connections"] for s in sessions):
                    break
            await ensure_async(super().get(STUDIO))

    for paths, handler in ((originals, CopyOnFirstUse), ([_STUDIO_READY], WaitForStudio)):
        route = f"api/contents/(?P<path>{'|'.join(map(re.escape, paths))})"
        server.web_app.add_handlers(".*$", [(url_path_join(server.base_url, route), handler)])
