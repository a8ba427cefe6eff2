"""Real JupyterLab in Chromium, for browser tests, the benchmarks and the manual's pictures."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

LAPTOP = {"width": 1366, "height": 768}
# Milliseconds for anything to happen. A first run compiles the engine.
TIMEOUT = 120_000

_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
_KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
_EXECUTE = f"""async code => {{
    const future = {_KERNEL}.requestExecute({{code, store_history: false}});
    let printed = "";
    future.onIOPub = ({{content}}) => (printed += content.name === "stdout" ? content.text : "");
    return {{...(await future.done).content, printed}};
}}"""
_CLEAR = """async () => {
    if (!window.jupyterapp) return;
    for (const open of [...jupyterapp.shell.widgets("main")]) open.dispose();
    await jupyterapp.serviceManager.sessions.shutdownAll();
}"""
_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_numbers = itertools.count(1)


def find_chromium() -> str | None:
    """The path of a Chromium on PATH, if there is one."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextlib.contextmanager
def chromium() -> Iterator[Any]:
    """A headless Playwright browser."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@dataclass(frozen=True)
class Server:
    """A running JupyterLab, which serves ``folder``."""

    url: str
    token: str
    folder: Path
    settings: Path

    def configure(self, dark: bool, subshells: bool) -> None:
        """Set the preferences that the next page will load."""
        preferences = {
            "apputils-extension/notification": {"fetchNews": "false"},
            "apputils-extension/themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"},
            "apputils-extension/kernels-settings": {
                "commsOverSubshells": "perCommTarget" if subshells else "disabled"
            },
            "notebook-extension/tracker": {"windowingMode": "none"},
        }
        for plugin, values in preferences.items():
            path = self.settings / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))


@contextlib.contextmanager
def serve(home: Path, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Run JupyterLab on a free loopback port, with all its files under ``home``."""
    folder = home / "notebooks"
    folder.mkdir(parents=True, exist_ok=True)
    places = ("JUPYTER_CONFIG", "JUPYTER_RUNTIME", "JUPYTERLAB_SETTINGS", "JUPYTERLAB_WORKSPACES")
    private = {f"{place}_DIR": str(home / place.lower()) for place in places}
    with (home / "server.log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *_OPTIONS],
            cwd=folder,
            env={**os.environ, **private, "IPYTHONDIR": str(home / "ipython"), **(env or {})},
            stdout=log,
            stderr=log,
        )
    try:
        announcement = home / "jupyter_runtime" / f"jpserver-{process.pid}.json"
        deadline = time.monotonic() + TIMEOUT / 1000
        while not (announcement.exists() and announcement.stat().st_size):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{Path(log.name).read_text()}")
            time.sleep(0.1)
        info = json.loads(announcement.read_text())
        yield Server(info["url"], info["token"], folder, home / "jupyterlab_settings")
    finally:
        process.terminate()
        process.wait()


def on_page(panel: Any, points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The (x, y) of some (down, across) fractions of the largest square in a locator."""
    box = panel.bounding_box()
    side = min(box["width"], box["height"])
    left, top = box["x"] + (box["width"] - side) / 2, box["y"] + (box["height"] - side) / 2
    return [(left + across * side, top + down * side) for down, across in points]


class Tab:
    """A browser tab on JupyterLab. ``page`` is its Playwright page.

    ``errors`` collects the page's uncaught JavaScript errors.
    """

    def __init__(
        self, server: Server, browser: Any, dark: bool = False, subshells: bool = False
    ) -> None:
        server.configure(dark, subshells)
        self.server = server
        self.errors: list[str] = []
        self.page = browser.new_page(
            viewport=LAPTOP, permissions=["clipboard-read", "clipboard-write"]
        )
        self.page.set_default_timeout(TIMEOUT)
        self.page.on("pageerror", lambda error: self.errors.append(str(error.stack)))

    def visit(self, path: Path | None = None) -> None:
        """Show the launcher, or a notebook in the server's folder. JupyterLab is loaded once."""
        if not self.page.url.startswith(self.server.url):
            workspace = f"lab/workspaces/tab{next(_numbers)}"
            self.page.goto(f"{self.server.url}{workspace}?token={self.server.token}")
        self.page.locator(".jp-Launcher:visible").wait_for()
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        if path is not None:
            self.command("docmanager:open", path=path.relative_to(self.server.folder).as_posix())
            self.wait_for_kernel()
        self.errors.clear()

    def clear(self) -> None:
        """Go back to the launcher, and discard the open notebooks and their kernels."""
        self.page.evaluate(_CLEAR)

    def open(self, *cells: str, folder: Path | None = None) -> None:
        """Write a notebook of code cells, open it and run them all."""
        path = (folder or self.server.folder) / f"notebook{next(_numbers)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, path)
        self.visit(path)
        self.command("notebook:run-all-cells")
        failures = self.page.locator("[data-mime-type$=stderr]", has_text="Traceback")
        if tracebacks := failures.all_inner_texts():
            raise RuntimeError(tracebacks[0])

    def wait_for_kernel(self) -> None:
        """Wait until the current notebook's kernel is idle."""
        self.page.wait_for_function(f"{_KERNEL}?.status === 'idle'", polling=50)

    def command(self, name: str, **arguments: str) -> None:
        """Run a JupyterLab command to its end."""
        script = "async call => { await jupyterapp.commands.execute(...call) }"
        self.page.evaluate(script, [name, arguments])

    def run(self, code: str) -> str:
        """Run code in the notebook's kernel, and return what it prints."""
        reply = self.page.evaluate(_EXECUTE, code)
        if reply["status"] != "ok":
            raise RuntimeError("\n".join(reply.get("traceback", [reply["status"]])))
        return reply["printed"]

    def value(self, expression: str) -> Any:
        """The value in the kernel of an expression that JSON can hold."""
        return json.loads(self.run(f"print(__import__('json').dumps({expression}))"))

    def wait_until(self, expression: str) -> None:
        """Wait until an expression is true in the kernel. Input on a subshell can lag behind."""
        deadline = time.monotonic() + TIMEOUT / 1000
        while not self.value(f"bool({expression})"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"It never came true that {expression}")
            self.page.wait_for_timeout(50)

    def app(self, index: int = 0) -> Any:
        """The locator of one of the page's widgets."""
        return self.page.locator(".sw-app").nth(index)

    def settle(self, index: int = 0) -> None:
        """Wait until a widget has done its work and its film has played."""
        self.run("")  # The kernel has now seen all earlier input.
        self.app(index).locator(".sw-header:not([data-state=busy])").first.wait_for()
        self.run("")  # And it has sent whatever follows a result, such as the cue to play.
        self.page.evaluate(_TWO_FRAMES)
        self.app(index).locator("[data-playing=true]").first.wait_for(state="detached")
        self.page.evaluate(_TWO_FRAMES)

    def slider(self, label: str, index: int = 0) -> Any:
        """The handle of the slider whose label holds some text. Arrow keys move it."""
        sliders = self.app(index).locator(".widget-slider:visible", has_text=label)
        return sliders.first.locator(".noUi-handle")

    def button(self, name: str, index: int = 0) -> Any:
        """The visible button with this text or this tooltip."""
        buttons = self.app(index).locator("button:visible")
        named = buttons.and_(self.page.locator(f"[aria-label={json.dumps(name)}]"))
        return named.or_(buttons.filter(has_text=name)).first

    def pixels(self, canvas: Any) -> list[str]:
        """What is drawn in each panel under a locator, as data URLs."""
        return canvas.locator(".sw-view canvas").evaluate_all("all => all.map(c => c.toDataURL())")

    def drag(self, panel: Any, points: list[tuple[float, float]], steps: int = 4) -> None:
        """Drag through points of a locator, given as for `on_page`."""
        path = on_page(panel, points)
        self.page.mouse.move(*path[0])
        self.page.mouse.down()
        for position in path[1:]:
            self.page.mouse.move(*position, steps=steps)
        self.page.mouse.up()

    def close(self) -> None:
        """Close the tab, and shut down the server's kernels."""
        self.clear()
        self.page.context.close()
