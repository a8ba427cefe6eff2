"""Background work in which the latest request wins.

A job is an iterator, stepped on a worker thread. It yields None where it may be abandoned, a
`Progress` to say what it is doing, and anything else as a snapshot to be shown. The worker never
touches a widget: what it yields is delivered on the event loop that asked for it, or by `wait`.
"""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

# Held while any widget changes. With comms over subshells, two threads may try at once.
SCREEN = threading.RLock()

# While a slider is dragged, each request would cancel the one before and nothing would ever be
# shown. So a job that follows a fruitless one gets this many seconds to reach a snapshot.
_PATIENCE = 0.35


@dataclass(frozen=True)
class Progress:
    """What a job is doing, and how much of it is done if that is known."""

    text: str
    fraction: float | None = None


@dataclass(eq=False)
class _Job:
    steps: Iterator[Any]
    show: Callable[[Any], None] | None
    finish: Callable[[Any], None] | None
    loop: asyncio.AbstractEventLoop | None
    snapshot: Any = None


def running_loop() -> asyncio.AbstractEventLoop | None:
    """This thread's event loop. A plain script has none."""
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class Runner:
    """Runs one job at a time, on a thread that lives only while there is work.

    Parameters
    ----------
    on_progress, on_error : callable
        Called with each `Progress` of the latest job, and with the error that ends it.
    """

    def __init__(
        self, on_progress: Callable[[Progress], None], on_error: Callable[[Exception], None]
    ) -> None:
        self._on_progress, self._on_error = on_progress, on_error
        self._changed = threading.Condition()
        self._wanted: _Job | None = None
        self._queued: _Job | None = None
        self._mail: dict[str, tuple[_Job, Any]] = {}
        self._thread: threading.Thread | None = None
        self._loop = running_loop()
        self._error: Exception | None = None

    @property
    def busy(self) -> bool:
        """Whether the latest job has yet to be finished."""
        return self._wanted is not None

    @property
    def snapshot(self) -> Any:
        """The newest snapshot of the job in hand, if there is one."""
        return None if self._wanted is None else self._wanted.snapshot

    def submit(
        self,
        steps: Iterator[Any],
        show: Callable[[Any], None] | None = None,
        finish: Callable[[Any], None] | None = None,
    ) -> None:
        """Start a job in place of any other.

        ``show`` gets snapshots as they come, skipping any that a newer one has overtaken.
        ``finish`` gets the last snapshot, and only if no other job has been submitted since.
        """
        job = _Job(steps, show, finish, running_loop() or self._loop)
        with SCREEN, self._changed:
            self._wanted = self._queued = job
            self._error = None
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="shapewidgets runner")
                self._thread.start()

    def stop(self) -> None:
        """Abandon the job at its next step, and deliver nothing more from it."""
        with SCREEN, self._changed:
            self._wanted = self._queued = None
            self._mail.clear()
            self._changed.notify_all()

    def fail(self, error: Exception) -> None:
        """Stop, report an error, and keep it for `wait` to raise."""
        self.stop()
        self._error = error
        self._on_error(error)

    def close(self) -> None:
        """Stop, and give the worker a moment to leave."""
        self.stop()
        thread, self._error = self._thread, None
        if thread is not None and thread is not threading.current_thread():
            thread.join(0.5)

    def wait(self, timeout: float | None = None) -> None:
        """Deliver until the latest job, and any that it leads to, has ended; raise its error."""
        start = time.monotonic()
        while self._deliver():
            left = None if timeout is None else start + timeout - time.monotonic()
            if left is not None and left <= 0:
                raise TimeoutError(f"The work is still running after {timeout:g} s.")
            with self._changed:
                self._changed.wait_for(lambda: self._mail or not self.busy, left)
        if self._error is not None:
            raise self._error

    def _work(self) -> None:
        patience = 0.0
        while job := self._take():
            self._step_through(job, time.monotonic() + patience)
            patience = _PATIENCE if job.snapshot is None else 0.0

    def _take(self) -> _Job | None:
        with self._changed:
            job, self._queued = self._queued, None
            if job is None:
                self._thread = None
            return job

    def _step_through(self, job: _Job, deadline: float) -> None:
        try:
            for step in job.steps:
                if isinstance(step, Progress):
                    self._post("progress", job, step)
                elif step is not None:
                    job.snapshot = step
                    self._post("snapshot", job, step)
                spared = self.busy and job.snapshot is None and time.monotonic() < deadline
                if not (job is self._wanted or spared) or not threading.main_thread().is_alive():
                    return
        except Exception as error:
            self._post("end", job, error)
        else:
            self._post("end", job, None)
        finally:
            if isinstance(job.steps, Generator):
                job.steps.close()

    def _post(self, kind: str, job: _Job, content: Any) -> None:
        with self._changed:
            if not self.busy:
                return
            self._mail.pop(kind, None)
            self._mail[kind] = job, content
            self._changed.notify_all()
        if job.loop is not None:
            with contextlib.suppress(RuntimeError):  # The loop has closed; `wait` still delivers.
                job.loop.call_soon_threadsafe(self._deliver)

    def _deliver(self) -> bool:
        """Hand over whatever has arrived, and return whether more is to come."""
        with SCREEN:
            with self._changed:
                mail, self._mail = self._mail, {}
            try:
                for kind, (job, content) in mail.items():
                    self._open(kind, job, content)
            except Exception as error:
                self.fail(error)
            return self.busy

    def _open(self, kind: str, job: _Job, content: Any) -> None:
        if kind == "snapshot" and job.show is not None:
            job.show(content)
        elif kind == "progress" and job is self._wanted:
            self._on_progress(content)
        elif kind == "end" and job is self._wanted:
            if content is not None:
                raise content
            self.stop()
            if job.finish is not None:
                job.finish(job.snapshot)
