"""A folder of images, and the workspace that holds the work done on them."""

import contextlib
import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...datasets.dataset import Dataset
from ...datasets.shadows import radar
from ...io.access import FilePath, as_path, listing, write_bytes
from ...io.encoding import fingerprint
from ...pipeline.sources import Source, name_sources, open_source, origin_of
from .annotations import Annotation, Annotations
from .crowd import as_one_set
from .identities import Identities
from .notes import read_note, write_note

WORKSPACE = "shapewidgets-studio"
PRACTICE = "shapewidgets-practice"

# Of the workspace's layout. Version 1 had no file of settings, which is where this is kept.
_VERSION = 2
_SETTINGS = "studio.json"
_IDENTITIES = ".images.json"


class Project:
    """Images, which are only ever read, and a workspace for everything that the Studio makes.

    The workspace is a folder inside the images' own, and appears at the first write. If that is
    read-only, the work goes on in the working folder, from whatever had been done before.

    ``path`` is the folder, or else one stack in it, which has a workspace of its own.
    """

    def __init__(self, folder: FilePath, sources: Mapping[str, Source] | None = None) -> None:
        self.path = self.folder = as_path(folder).resolve()
        if self.path.is_file():
            self.folder = self.path.parent
            if len(name_sources(self.path)) == 1:
                self.path = self.folder
        self.sources = sources or name_sources(self.path)
        self.names = list(self.sources)
        self.workspace = self._inner = self.folder / WORKSPACE
        if self.path != self.folder:
            self.workspace = self._inner = self._inner / "stacks" / self.path.name
        outer = Path.cwd() / WORKSPACE / f"{self.path.name}-{fingerprint(str(self.path))[:8]}"
        place = next(path for path in (self._inner, *self._inner.parents) if path.exists())
        if outer.exists() or not os.access(place, os.W_OK):
            self.workspace = outer
        if self.settings().get("version", 1) > _VERSION:
            raise ValueError(f"{self.workspace} is from a newer shapewidgets; install that one.")
        self.annotations = Annotations(self.workspace)
        if self.workspace != self._inner:
            self.annotations.take_from(Annotations(self._inner))
        self._identities = Identities(self.find(_IDENTITIES))
        self._strayed: list[str] = []
        self.changes = 0  # How often the images have been seen to change.
        self._match()

    @property
    def summary(self) -> str:
        """What the folder holds, and which outlines lost their images at the last look."""
        text = f"{len(self.names)} image{'s' * (len(self.names) > 1)}."
        if self._strayed:
            text += f" {listing(self._strayed, 3)} changed or left; the outlines are set aside."
        return text

    @property
    def digests(self) -> Mapping[str, str]:
        """The digest of each image that has been worked on or looked at, by name."""
        return self._identities.digests

    def identify(self, name: str, pixels: str = "") -> str:
        """An image's digest, as it was at the last `rescan` if it was known then."""
        if name in self.digests or name not in self.sources:
            return self.digests.get(name, "")
        return self._identities.identify(name, self.sources[name], pixels)

    def has_changed(self, name: str) -> bool:
        """Whether an image has been replaced since it was identified."""
        known = self.identify(name)
        return not self._identities.is_still(name, self.sources[name], known)

    def rescan(self) -> bool:
        """Look at the images again, and return whether any have come, gone or changed."""
        before = self.names, {**self.digests}
        with contextlib.suppress(ValueError, OSError):  # Choosing an image shows the reason.
            self.sources = self._list()
            self.names = list(self.sources)
        self._match()
        changed = before != (self.names, self.digests)
        self.changes += changed
        return changed

    def subject(self, name: str) -> str:
        """What tells an image from all others, those of other folders too."""
        return fingerprint((str(self.folder / name), self.digests.get(name)))

    def image(self, name: str) -> np.ndarray:
        """Read one image."""
        return open_source(self.sources[name])

    def origin(self, name: str) -> dict[str, Any]:
        """The fields of an image's outcome that give its frame and its file's pixel size."""
        if name not in self._origins:
            self._origins[name] = origin_of(self.sources[name])
        return self._origins[name]

    def find(self, file: str) -> Path:
        """Where to read a file of the workspace. It may date from before the folder was locked."""
        return (self.workspace if (self.workspace / file).exists() else self._inner) / file

    def settings(self) -> dict[str, Any]:
        """The Studio's controls, as they were left."""
        return read_note(self.find(_SETTINGS))

    def keep(self, **settings: Any) -> None:
        """Save the Studio's controls, if there is work for them to go with."""
        if self.workspace.exists():
            self._identities.save(self.workspace / _IDENTITIES)
            earlier = self.settings()
            if (settings := earlier | settings | {"version": _VERSION}) != earlier:
                write_note(self.workspace / _SETTINGS, settings)

    def prepare(self) -> None:
        """Make the workspace."""
        self.annotations.masks.mkdir(parents=True, exist_ok=True)

    def outlined(self) -> dict[str, str]:
        """The name that each outlined image's mask is under: its own, or that of an exact copy."""
        own = {name: name for name in self._masked() if name in self.sources}
        holders = {self.digests[name]: name for name in sorted(own) if name in self.digests}
        known = list(self.digests.items())
        return {name: holders[digest] for name, digest in known if digest in holders} | own

    def read(self, holder: str, label: str = "") -> Annotation | None:
        """The annotation that is under a name."""
        return self.annotations.read(holder, label)

    def annotation(self, name: str) -> Annotation | None:
        """An image's mask and class as they are on disk, if it has been outlined."""
        holder = self.outlined().get(name, name)
        return self.read(holder, self.annotations.labels().get(holder, ""))

    def annotate(self, name: str, annotation: Annotation | None) -> None:
        """Save an image's mask and class, or move its mask to ``removed``."""
        self.prepare()
        holder = self.outlined().get(name, name)
        if annotation is None:
            self.annotations.remove(holder)
        else:
            self.annotations.write_mask(holder, self.identify(name), annotation)
            self.annotations.write_labels({holder: annotation.label})

    def examples(self, many: bool) -> Dataset:
        """The outlined images, each once, with plain masks unless they have ``many`` objects."""
        holders, labels = set(self.outlined().values()), self.annotations.labels()
        found = {name: self.read(name) for name in self.names if name in holders}
        kept = {name: each.cleaned() for name, each in found.items() if each}
        masks = as_one_set(list(kept.values())) if many else [each.mask for each in kept.values()]
        classes = [labels.get(name) for name in kept]
        images = [self.image(name) for name in kept]
        return Dataset(images, masks, classes if any(classes) else None, list(kept))

    def _list(self) -> Mapping[str, Source]:
        return name_sources(self.path)

    def _masked(self) -> set[str]:
        return self.annotations.names()

    def _match(self) -> None:
        """Give each mask to the image that it was drawn on."""
        self._origins: dict[str, dict[str, Any]] = {}
        masked = self.annotations.names()
        self._identities.refresh(self.sources, masked)
        misfits = []
        for name in sorted(masked & self.digests.keys()):
            if not self.annotations.image_digest(name) and not self._adopt(name):
                misfits.append(name)
        self._strayed = misfits + self.annotations.follow(self.digests)

    def _adopt(self, name: str) -> bool:
        """Give a mask that names no image to the image of its name, if it fits that."""
        with contextlib.suppress(ValueError):  # Choosing the image shows what is wrong with it.
            annotation = self.annotations.read(name, "")
            if annotation and annotation.region.image_shape != self.image(name).shape[:2]:
                self.annotations.remove(name)
                return False
            self.annotations.bind(name, self.digests[name])
        return True


class Practice(Project):
    """Simulated radar images, some outlined. They become files when there is work to keep."""

    def __init__(self) -> None:
        self._starters = {name: mask for name, (_, mask) in list(_practice().items())[1:7]}
        super().__init__(PRACTICE, self._list())
        for name in self.names:
            self.identify(name)

    @property
    def summary(self) -> str:
        return f"{len(self.names)} simulated radar images, to practise on."

    def read(self, holder: str, label: str = "") -> Annotation | None:
        if self.annotations.masks.exists():
            return super().read(holder, label)
        return Annotation.of(self._starters[holder]) if holder in self._starters else None

    def prepare(self) -> None:
        from imagecodecs import png_encode

        for name, (image, _) in _practice().items():
            if not (self.folder / name).exists():
                write_bytes(self.folder / name, bytes(png_encode(np.uint8(np.rint(255 * image)))))
        if not self.annotations.masks.exists():
            for name, mask in self._starters.items():
                self.annotations.write_mask(name, self.identify(name), Annotation.of(mask))

    def _list(self) -> Mapping[str, Source]:
        return {name: image for name, (image, _) in _practice().items()}

    def _masked(self) -> set[str]:
        return super()._masked() if self.annotations.masks.exists() else set(self._starters)


@functools.cache
def _practice() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    pairs: Sequence = list(radar(24, rng=3))
    return {
        f"radar-{k + 1}.png": (image / np.float32(255), mask)
        for k, (image, mask) in enumerate(pairs)
    }
