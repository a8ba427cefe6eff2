"""Work that goes in steps, and the state that every contour solver yields after each."""

import collections
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from .progress import progress_bar
from .threads import parallel_map, worker_count

State = TypeVar("State")

CONVERGED = "converged"
STEP_LIMIT = "step limit"
COLLAPSED = "collapsed"


@dataclass(frozen=True)
class Energies:
    """The terms of a contour's energy, each already multiplied by its weight."""

    image: float
    smooth: float
    prior: float
    placement: float = 0.0


@dataclass(frozen=True, eq=False)
class Step:
    """One state of an evolving boundary.

    Attributes
    ----------
    contours : tuple of (K, 2) arrays
        The outlines, in the image's pixels. There are none after a collapse.
    energies : Energies
    stop_reason : str or None
        None until the last step; then "converged", "step limit" or "collapsed".
    """

    contours: tuple[np.ndarray, ...]
    energies: Energies
    stop_reason: str | None = None


def evenly(count: int, most: int) -> np.ndarray:
    """At most ``most`` of the indices below ``count``, evenly spread."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def last(states: Iterable[State]) -> State:
    """Run work to its end, and keep only its final state."""
    return collections.deque(states, maxlen=1)[0]


@dataclass(frozen=True)
class Progress:
    """How far long work has come, from 0 to 1, and what it is doing."""

    progress: float
    summary: str


def in_steps(
    function: Callable[[Any], State], items: Iterable[Any], doing: str, start: float, end: float
) -> Generator[Progress, None, list[State]]:
    """`parallel_map`, with progress from ``start`` to ``end`` after each few items."""
    items, results, few = list(items), list[State](), worker_count()
    for first in range(0, len(items), few):
        yield Progress(start + (end - start) * first / len(items), doing)
        results += parallel_map(function, items[first : first + few])
    return results


def retold(
    work: Generator[Any, None, State], tell: Callable[[Any], Any]
) -> Generator[Any, None, State]:
    """The same work, which yields what ``tell`` makes of each of its steps."""
    while True:
        try:
            step = next(work)
        except StopIteration as finished:
            return finished.value
        yield tell(step)


def within(
    work: Generator[Any, None, State], start: float, end: float
) -> Generator[Progress, None, State]:
    """Work as one part of a larger job, which it takes from ``start`` to ``end``."""
    return retold(work, lambda step: Progress(start + (end - start) * step.progress, step.summary))


def with_bar(work: Generator[Any, None, State], delay: float = 4) -> State:
    """Do work, and show a progress bar once it has taken ``delay`` seconds."""
    layout = "{desc} {percentage:3.0f}%|{bar}|"
    with progress_bar(total=1, delay=delay, bar_format=layout, miniters=0) as bar:
        while True:
            try:
                step = next(work)
            except StopIteration as finished:
                return finished.value
            if step.progress < 1:
                bar.set_description_str(step.summary, refresh=False)
                bar.update(step.progress - bar.n)
