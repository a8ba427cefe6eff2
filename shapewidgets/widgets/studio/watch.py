"""Noticing that files have come into a folder, or left it."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from ..frame.runner import SCREEN, running_loop

_SECONDS = 1.0


class Watch:
    """Calls back after a folder changes, and again each second until the answer is True.

    It needs an event loop, so in a plain script it never calls.
    """

    def __init__(self, folder: Path, changed: Callable[[], bool]) -> None:
        self._folder = folder
        self._changed: Callable[[], bool] | None = changed
        self._seen: int | None = None
        self._look_later()

    def close(self) -> None:
        """Stop watching."""
        self._changed = None

    def _look_later(self) -> None:
        if loop := running_loop():
            loop.call_later(_SECONDS, self._look)

    def _look(self) -> None:
        with SCREEN, contextlib.suppress(OSError):
            if self._changed is not None:
                self._look_later()
                stamp = self._folder.stat().st_mtime_ns
                if stamp != self._seen and self._changed():
                    self._seen = stamp
