"""What the parts of the Studio share: how it reacts to its traits, and keeps them."""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import traitlets

from ..frame import controls
from ..frame.app import App
from .session import Session

# A press that comes within this many seconds of the last is the second half of a double click.
_DOUBLE_CLICK = 0.5


class Base(App):
    """A change to the trait ``name`` calls ``_on_name``, and an error there shows in the header."""

    _session: Session
    _quiet = True
    _moved_on_at = -np.inf
    # The traits that are saved with a folder's work.
    _kept: tuple[str, ...] = ()

    def _draw(self) -> None:
        """Bring the page on show up to date."""
        raise NotImplementedError

    def _guarded(self, work: Callable[..., Any]) -> Callable[..., Any]:
        return self._showing_errors()(work)

    def _action(
        self, label: str, tooltip: str, work: Callable[[], Any], primary: bool = False
    ) -> Any:
        return controls.button(label, tooltip, self._guarded(work), primary)

    def _moving_on(self, work: Callable[[], Any]) -> Callable[[], None]:
        """For a button that brings up the next image, which a double click must not decide."""

        @functools.wraps(work)
        def press() -> None:
            if time.monotonic() > self._moved_on_at + _DOUBLE_CLICK:
                work()
                self._moved_on_at = time.monotonic()

        return press

    def _set_quietly(self, **values: Any) -> None:
        quiet, self._quiet = self._quiet, True
        try:
            for name, value in values.items():
                setattr(self, name, value)
        finally:
            self._quiet = quiet

    @traitlets.observe(traitlets.All)
    def _react(self, change: Any) -> None:
        if not self._quiet and (reaction := getattr(self, f"_on_{change.name}", None)):
            self._guarded(reaction)()
            if change.name in self._kept:
                self._guarded(self._keep)()

    def _keep(self) -> None:
        self._session.project.keep(**{name: getattr(self, name) for name in self._kept})

    def _renew_result(self) -> None:
        if self.result is not None:
            self.set_trait("result", self._session.batch())
