"""What every widget shares: its frame, its background work and its place in a notebook."""

import base64
import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import ipywidgets
import traitlets
from IPython.display import display

from .cells import close_family, close_on_rerun
from .header import Header
from .layout import box
from .runner import SCREEN, Progress, Runner
from .stand_in import StandIn, title_card

# Seconds for which display waits for a result, so that a saved notebook has its picture at once.
_DISPLAY_WAIT = 0.25


class App(ipywidgets.VBox):
    """A framed widget that works in the background.

    A subclass declares its controls as traits, lays itself out with `_arrange`, and does its work
    through `_run`. It says how to reproduce its result in `code`, and draws itself in `_picture`.
    """

    children: tuple[ipywidgets.Widget, ...]
    result = traitlets.Any(read_only=True, help="The outcome, or None while it is being computed.")

    _stand_in: StandIn | None = None
    _awaits_picture = False

    def __init__(self, title: str, **traits: Any) -> None:
        for name, value in traits.items():
            if not self.has_trait(name):
                raise TypeError(f"{type(self).__name__} has no argument {name!r}.")
            setattr(self, name, value)
        self._runner = Runner(self._progress, self._fail)
        actions = {"stop": self.stop, "dismiss": self._dismiss, "code": self._send_code}
        self._header = Header(title, actions | {"resume": self._resume})
        self._header.observe(self._renew_picture, ["state", "text", "seen"])
        super().__init__([self._header])
        self.add_class("sw-app")
        close_on_rerun(self)

    @property
    def status(self) -> str:
        """The words in the header: what is happening, the outcome, or an error."""
        return self._header.text

    @property
    def code(self) -> str:
        """Python that reproduces the result, as "Copy as code" gives it."""
        raise NotImplementedError

    def wait(self, timeout: float | None = None) -> None:
        """Block until `result` is that of the present settings, and raise any error on the way.

        An interrupt stops the work. After ``timeout`` seconds, TimeoutError is raised and the
        work goes on.
        """
        try:
            self._runner.wait(timeout)
        except KeyboardInterrupt:
            self.stop()
            raise

    def stop(self) -> None:
        """Abandon the work in hand."""
        with SCREEN:
            if self._runner.busy:
                self._runner.stop()
                self._say("Stopped")

    def close(self) -> None:
        """Stop work, leave the page and free everything but `result`."""
        if self.comm is not None:
            self._runner.close()
            if self._stand_in is not None:
                self._stand_in.cancel()
                self._stand_in = None
            with SCREEN:
                super().close()
                close_family(self)
                self.children = ()

    def notify_change(self, change: Any) -> None:
        with SCREEN:
            super().notify_change(change)
            self._renew_picture()

    def _arrange(self, *columns: ipywidgets.Widget) -> None:
        """Put the widget's columns, such as a `stage` and a `sidebar`, under the header."""
        self.children = (self._header, box("sw-body", *columns))

    def _run(
        self,
        steps: Iterator[Any],
        show: Callable[[Any], None] | None = None,
        finish: Callable[[Any], None] | None = None,
    ) -> None:
        """Start a job in place of any other; see `Runner.submit`."""

        def conclude(snapshot: Any) -> None:
            if finish is not None:
                finish(snapshot)
            if not self._runner.busy and self._header.state == "busy":
                self._header.report("ready")

        with SCREEN:
            if self.comm is not None:
                self._header.report("busy")
                self._runner.submit(steps, show, conclude)

    def _say(self, text: str) -> None:
        """Put plain words in the header."""
        self._header.report("busy" if self._runner.busy else self._idle_state(), text)

    def _idle_state(self) -> str:
        """The header's state while no work is in hand."""
        return "ready"

    def _resume(self) -> None:
        """Go on after Stop. A subclass that has this sets the header's ``resumable``."""

    def _dismiss(self) -> None:
        with SCREEN:
            if self._header.state == "error":
                self._say("")

    def _send_code(self) -> None:
        code = None
        with SCREEN, self._showing_errors():
            code = self.code
        self._header.send({"code": code})

    def _progress(self, progress: Progress) -> None:
        self._header.report("busy", progress.text, progress.fraction)

    def _fail(self, error: Exception) -> None:
        """Show an error. A ValueError or an OSError is in plain words already."""
        plain = isinstance(error, ValueError | OSError)
        text = str(error) if plain else f"something went wrong ({type(error).__name__}: {error})."
        self._header.report("error", text)

    @contextlib.contextmanager
    def _showing_errors(self) -> Iterator[None]:
        """For callbacks, whose errors would otherwise be lost in the log."""
        try:
            yield
        except Exception as error:
            self._fail(error)

    def _picture(self) -> bytes:
        """The PNG that stands in for the widget in a saved notebook."""
        return title_card(self._header.title)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        picture = base64.b64encode(self._picture()).decode()
        return super()._repr_mimebundle_(**options) | {"image/png": picture}

    def _ipython_display_(self) -> None:
        if self.comm is None:
            display({"text/plain": f"{self!r}, closed"}, raw=True)
            return
        with contextlib.suppress(Exception):  # An error is on show in the header.
            self._runner.wait(_DISPLAY_WAIT)
        with SCREEN:
            view = super()._repr_mimebundle_()
            del view["text/plain"]
            self._stand_in = self._stand_in or StandIn(repr(self), self._picture)
            self._stand_in.display(view)
            self._awaits_picture = self._runner.busy

    def _renew_picture(self, _: Any = None) -> None:
        """Keep the saved picture that of what is on screen.

        With no browser, as when a program runs the notebook, it stays that of the first result.
        """
        if self._stand_in is None:
            return
        self._stand_in.cancel()
        if self._awaits_picture and self.result is not None:
            self._awaits_picture = False
            self._stand_in.update()
        elif self._header.seen and self._header.state != "busy":
            self._stand_in.update_when_still()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
