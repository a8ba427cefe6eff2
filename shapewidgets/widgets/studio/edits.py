"""Undo and redo across the images of a folder."""

from collections import deque

from .annotations import Annotation
from .project import Project

_DEPTH = 1000

_Entry = tuple[str, Annotation | None]


class Edits:
    """Changes to a project's annotations. They can be undone for one image, or in their order."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.done: deque[_Entry] = deque(maxlen=_DEPTH)
        self.undone: deque[_Entry] = deque()

    def make(self, name: str, annotation: Annotation | None) -> None:
        """Save an image's annotation, or remove it."""
        self.done.append(self._exchange(name, annotation))
        self.undone.clear()

    def step(self, back: bool, only: str | None = None) -> str | None:
        """Undo or redo the latest change, of any image or ``only`` one; return the image's name."""
        source, other = (self.done, self.undone) if back else (self.undone, self.done)
        digests = list(self._project.digests.items())
        names = {digest: name for name, digest in digests if only in (None, name)}
        for place, (digest, annotation) in reversed(list(enumerate(source))):
            if digest in names:
                other.append(self._exchange(names[digest], annotation))
                del source[place]
                return names[digest]
        return None

    def _exchange(self, name: str, annotation: Annotation | None) -> _Entry:
        earlier = self._project.identify(name), self._project.annotation(name)
        self._project.annotate(name, annotation)
        return earlier
