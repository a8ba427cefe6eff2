"""The model's help with outlining: an offer for the image on show, and answers to clicks."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from ...appearance.evidence import Evidence
from ...geometry.marks import Marks
from ...pipeline.model import Model
from ...pipeline.outcome import Outcome
from ..frame.runner import Progress, Runner
from . import clicks, jobs
from .run import Run
from .session import Session

# A fit waits this many seconds after a change, so that it does not slow the next stroke.
_STILL = 1.5
_NO_MODEL = Model()


class Assistant:
    """Fits a draft model in the background until there is a run, and applies the latest model.

    ``changed`` is called when there is a new offer, and ``tell`` with words on how it is going.
    """

    _looked: tuple[str, Model] | None

    def __init__(self, changed: Callable[[], None], tell: Callable[[str], None]) -> None:
        self._changed, self._tell = changed, tell
        self._fitter = Runner(lambda step: tell(step.text), lambda error: tell(str(error)))
        # Choosing an image that cannot be read shows the reason already.
        self._looker = Runner(lambda _: None, lambda _: None)
        self._session: Session | None = None
        self._forget()

    def follow(self, session: Session, name: str, settings: dict, active: bool) -> None:
        """Work for an image. Unless ``active``, answer clicks and do nothing of its own accord."""
        if session is not self._session:
            self.close()
            self._session = session
            self._forget()
        self._name, self._subject = name, session.project.subject(name)
        run = session.run or self.draft
        fits = run is not None and (run.model.finder is not None) == session.many
        self.model = run.model if run and fits else _NO_MODEL
        if not active:
            self.stop()
            return
        if session.run is None:
            self._fit(session, settings)
        if self._looked != (self._subject, self.model):
            self._looked = self._subject, self.model
            wanted = name not in session.outlined and session.proposal(name) is None
            self._looker.submit(self._look(session, name, *self._looked, wanted), self._take_offer)

    @property
    def offer(self) -> Outcome | None:
        """The model's outcome for the image, once it is ready, unless it was declined."""
        subject, outcome = self._offer
        return outcome if subject == self._subject and subject not in self._declined else None

    def decline(self) -> None:
        """Offer nothing more for the image."""
        self._declined.add(self._subject)

    def solve(self, image: np.ndarray, marks: Marks) -> np.ndarray:
        """The image's one object, given some clicks."""
        evidence = self._evidence(image, self._subject, self.model)
        return clicks.solve(evidence, self.model, marks, image.shape[:2])

    def wait(self, timeout: float | None = None) -> None:
        """Block until the draft and the offer are up to date."""
        self._fitter.wait(timeout)
        self._looker.wait(timeout)

    def stop(self) -> None:
        """Abandon the work in hand. Following an image takes it up again."""
        if self._fitter.busy:
            self._fitter.stop()
            self._recipe = ""
            self._tell("")
        if self._looker.busy:
            self._looker.stop()
            self._looked = None

    def close(self) -> None:
        """Stop, and let the workers leave."""
        self._fitter.close()
        self._looker.close()

    def _forget(self) -> None:
        self.draft: Run | None = None
        self.model = _NO_MODEL
        self._name = self._subject = self._recipe = ""
        self._looked = None
        self._offer: tuple[str, Outcome | None] = "", None
        self._kept: tuple[str, Model, Evidence] | None = None
        self._declined: set[str] = set()
        self._tell("")

    def _fit(self, session: Session, settings: dict) -> None:
        learnt = session.stamps()
        settings = settings | {"tune": False}
        if (recipe := jobs.recipe_of(settings, learnt)) == self._recipe:
            return
        self.stop()
        self._recipe = recipe
        try:
            session.check_examples()
        except ValueError:  # Segmenting says what is missing.
            self.draft, self.model, self._offer = None, _NO_MODEL, ("", None)
            self._tell("")
            return

        def steps(name: str = self._name) -> Iterator[Progress | Run | None]:
            end = time.monotonic() + _STILL
            while time.monotonic() < end and self._name == name and name in session.outlined:
                time.sleep(0.05)
                yield None
            yield (yield from jobs.fit(session.project, settings, learnt))

        self._fitter.submit(steps(), finish=self._take_draft)

    def _take_draft(self, draft: Run) -> None:
        self.draft = draft
        self._tell(" ".join(draft.cautions) or draft.summary)
        self._changed()

    def _look(
        self, session: Session, name: str, subject: str, model: Model, wanted: bool
    ) -> Iterator[tuple[str, Outcome] | None]:
        """Get ready for clicks on an image, and work out an offer if one is ``wanted``."""
        image = session.project.image(name)
        yield None
        seen = image if model.finder else self._evidence(image, subject, model)
        yield None
        if wanted and model is not _NO_MODEL:
            yield subject, Outcome.of(name, model.apply(seen))

    def _take_offer(self, offer: tuple[str, Outcome]) -> None:
        self._offer = offer
        self._changed()

    def _evidence(self, image: np.ndarray, subject: str, model: Model) -> Evidence:
        kept = self._kept
        if kept is None or kept[:2] != (subject, model):
            evidence = clicks.evidence_for(image, model)
            kept = self._kept = subject, model, evidence
        return kept[2]
