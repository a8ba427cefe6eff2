"""Widgets whose result follows from their traits."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .app import App
from .runner import SCREEN, Progress

_loaded_solvers: set[object] = set()


class Live(App):
    """A widget that keeps its result up to date.

    A change to a trait tagged ``solve`` calls `refresh`, and one to a trait tagged ``view`` calls
    `_redraw`. Each is called once, after any other changes that the first one sets off.
    """

    def __init__(self, title: str, **traits: Any) -> None:
        self._depth = 0
        self._due: dict[Callable[[], None], None] = {}
        self._begun = False
        super().__init__(title, **traits)
        self.add_class("sw-live")

    def refresh(self) -> None:
        """Compute the result again, as after Stop."""
        self.set_trait("result", None)
        self._solve()

    def stop(self) -> None:
        """Abandon the work in hand, and offer to resume it."""
        with SCREEN:
            if self._runner.busy:
                super().stop()
                self._header.resumable = True

    def notify_change(self, change: Any) -> None:
        with self._as_one_change():
            super().notify_change(change)
            for tag, action in (("solve", self.refresh), ("view", self._redraw)):
                if self.trait_metadata(change["name"], tag):
                    self._due[action] = None

    def _solve(self) -> None:
        """Start the job that leads to the result."""
        raise NotImplementedError

    def _draw(self) -> None:
        """Put the latest outcome on the canvases."""
        raise NotImplementedError

    def _resume(self) -> None:
        with SCREEN:
            self.refresh()

    def _idle_state(self) -> str:
        return "stopped" if self.result is None else "ready"

    def _begin(self) -> None:
        """Start work, once the subclass has laid itself out."""
        with self._as_one_change():
            self._begun = True
            # Drawing comes first, or it might queue behind the worker for Numba's compiler.
            self._due = dict.fromkeys([self._redraw, self.refresh])

    def _run_solver(self, solver: object, steps: Iterator[Any], *callbacks: Any) -> None:
        """`_run`, with a word of warning the first time that a solver is used."""
        self._run(steps if solver in _loaded_solvers else _announced(solver, steps), *callbacks)

    def _redraw(self) -> None:
        with self._showing_errors():
            self._draw()

    def _set(self, values: Mapping[str, Any], then: Callable[[], None] | None = None) -> None:
        """Change several traits as one, and see that ``then`` is called once afterwards."""
        with self._as_one_change():
            for name, value in values.items():
                setattr(self, name, value)
            if then is not None:
                self._due[then] = None

    @contextlib.contextmanager
    def _as_one_change(self) -> Iterator[None]:
        with SCREEN:
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                while self._due and not self._depth and self._begun and self.comm is not None:
                    action = next(iter(self._due))
                    del self._due[action]
                    action()


def _announced(solver: object, steps: Iterator[Any]) -> Iterator[Any]:
    yield Progress("Getting ready (the first run compiles)…")
    for step in steps:
        yield step
        _loaded_solvers.add(solver)
