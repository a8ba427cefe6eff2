"""Undo and redo."""

from collections import deque
from typing import Generic, TypeVar

State = TypeVar("State")


class History(Generic[State]):
    """The states before the present one, up to ``depth`` of them, and those that were undone."""

    def __init__(self, depth: int) -> None:
        self._past: deque[State] = deque(maxlen=depth)
        self._future: deque[State] = deque()

    def record(self, present: State) -> None:
        """Keep the state that is about to be changed. What was undone can no longer be redone."""
        self._past.append(present)
        self._future.clear()

    def undo(self, present: State) -> State:
        """The state to go back to, or ``present`` if there is none."""
        return _step(present, self._past, self._future)

    def redo(self, present: State) -> State:
        """The state that was last undone, or ``present`` if there is none."""
        return _step(present, self._future, self._past)

    def clear(self) -> None:
        """Forget everything."""
        self._past.clear()
        self._future.clear()


def _step(present: State, source: deque[State], other: deque[State]) -> State:
    if not source:
        return present
    other.append(present)
    return source.pop()
