"""A folder of images and the outlines drawn for it. The files are the only state."""

import contextlib
import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ...datasets.dataset import Dataset
from ...datasets.shadows import radar
from ...io.access import FilePath, as_path, free_name, listing, write_bytes
from ...io.encoding import fingerprint
from ...io.exports import export
from ...io.folders import read_examples, read_region
from ...io.images import read_image
from ...io.labels import read_labels
from ...io.pairing import LABELS_FILE, Pairing, describe_unpaired, list_masks, pair_files
from ...pipeline.sources import Source, name_sources, open_source

WORKSPACE = "shapewidgets-studio"
PRACTICE = "shapewidgets-practice"

_MASK_ENDING = "_mask.png"


class Project:
    """Images, which are only ever read, and a workspace for everything that the Studio makes.

    The workspace is a folder inside the images' own, or inside the working folder if theirs is
    read-only. Its ``masks`` are what `read_dataset` reads. It appears at the first write.
    """

    def __init__(self, folder: FilePath, sources: Mapping[str, Source] | None = None) -> None:
        self.folder = as_path(folder).resolve()
        if self.folder.is_file():
            self.folder = self.folder.parent
        self.sources = sources or name_sources(self.folder)
        self.names = list(self.sources)
        self.workspace = self.folder / WORKSPACE
        if self.folder.exists() and not os.access(self.folder, os.W_OK):
            key = fingerprint(str(self.folder))[:8]
            self.workspace = Path.cwd() / WORKSPACE / f"{self.folder.name}-{key}"
        self.masks = self.workspace / "masks"

    @property
    def summary(self) -> str:
        """What the folder holds, in a few words."""
        return f"{len(self.names)} image{'s' * (len(self.names) > 1)}"

    def rescan(self) -> bool:
        """List the images again, and return whether any have come or gone."""
        with contextlib.suppress(ValueError, OSError):  # Choosing an image shows the reason.
            if (sources := name_sources(self.folder)) != self.sources:
                self.sources, self.names = sources, list(sources)
                return True
        return False

    def subject(self, name: str) -> str:
        """What tells an image from all others, those of other folders too."""
        return fingerprint(str(self.folder / name))

    def image(self, name: str) -> np.ndarray:
        """Read one image."""
        return open_source(self.sources[name])

    def outlined(self) -> list[str]:
        """The names of the images that have a mask."""
        present = {path.name for path in self.masks.glob(f"*{_MASK_ENDING}")}
        return [name for name in self.names if name + _MASK_ENDING in present]

    def mask(self, name: str) -> np.ndarray | None:
        """An image's mask exactly as it was drawn, if it has one."""
        path = self.masks / (name + _MASK_ENDING)
        return np.atleast_3d(read_image(path)).max(axis=2) > 0 if path.exists() else None

    def labels(self) -> dict[str, str]:
        """The class of each image that has been given one."""
        labels = read_labels(self.masks / LABELS_FILE, [Path(name) for name in self.names])
        return {path.name: label for path, label in labels.items()}

    def set_mask(self, name: str, mask: np.ndarray | None) -> None:
        """Save a mask; a blank one says that there is no object. None moves it to ``removed``."""
        path = self.masks / (name + _MASK_ENDING)
        if mask is not None:
            self.prepare()
            export(mask, path)
        elif name in self.outlined():
            self.prepare()
            (self.workspace / "removed").mkdir(exist_ok=True)
            path.rename(free_name(self.workspace / "removed" / path.name))

    def set_labels(self, changes: Mapping[str, str]) -> None:
        """Save the classes of some images; "" is no class."""
        labels = self.labels()
        if any(labels.get(name, "") != label for name, label in changes.items()):
            self.prepare()
            rows = [
                {"image": name, "label": label} for name, label in (labels | {**changes}).items()
            ]
            export(rows, self.masks / LABELS_FILE)

    def prepare(self) -> None:
        """Make the workspace."""
        self.masks.mkdir(parents=True, exist_ok=True)

    def check_examples(self) -> None:
        """Say what has to be done before a model can be fitted, if anything."""
        outlined, labels = self.outlined(), self.labels()
        if not outlined:
            raise ValueError(
                "Outline the object in a few images first; five to ten is a good start."
            )
        unlabelled = [name for name in outlined if name not in labels]
        if len(unlabelled) == len(outlined):
            return
        if missing := [name for name in unlabelled if np.any(self.mask(name))]:
            raise ValueError(f"Give a class to {listing(missing)}, as the other examples have one.")

    def examples(self) -> Dataset:
        """The outlined images, as `read_dataset` gives them."""
        self.prepare()
        return read_examples(self.folder, self.masks)[0]

    def load_masks(self, folder: FilePath) -> Iterator[str]:
        """Copy in a folder's masks and classes, except where an image is outlined already.

        Each step yields an account of the work so far.
        """
        images = [self.folder / name for name in self.names]
        pairing = pair_files(images, list_masks(folder, self.folder))
        strays = describe_unpaired(Pairing({}, [], pairing.lone_masks))
        if not pairing.masks:
            raise ValueError(
                f"No file in {folder} is named after an image, as a_mask.png. {strays}"
            )
        outlined = set(self.outlined())
        wanted = {
            image: mask for image, mask in pairing.masks.items() if image.name not in outlined
        }
        labels = read_labels(as_path(folder) / LABELS_FILE, list(wanted))
        self.set_labels({image.name: label for image, label in labels.items()})
        loaded, kept = 0, len(pairing.masks) - len(wanted)
        notes = [f"Kept the {kept} outlined here."] * bool(kept) + [strays] * bool(strays)
        for image, path in wanted.items():
            try:
                mask = read_region(path, self.image(image.name).shape)
                if mask.all():
                    raise ValueError(f"{path.name} is all one colour, and was left out.")
                if self.mask(image.name) is None:  # It may have been outlined meanwhile.
                    self.set_mask(image.name, mask)
                    loaded += 1
            except ValueError as error:
                notes.append(str(error))
            yield f"Loaded {loaded} masks…"
        yield " ".join([f"Loaded {loaded} masks.", *notes])


class Practice(Project):
    """Simulated radar images, some outlined. They become files when there is work to keep."""

    def __init__(self) -> None:
        super().__init__(PRACTICE, {name: image for name, (image, _) in _practice().items()})
        self._starters = {name: mask for name, (_, mask) in list(_practice().items())[1:7]}

    @property
    def summary(self) -> str:
        return f"{len(self.names)} simulated radar images, to practise on"

    def rescan(self) -> bool:
        return False

    def outlined(self) -> list[str]:
        return super().outlined() if self.masks.exists() else list(self._starters)

    def mask(self, name: str) -> np.ndarray | None:
        return super().mask(name) if self.masks.exists() else self._starters.get(name)

    def prepare(self) -> None:
        from imagecodecs import png_encode

        for name, (image, _) in _practice().items():
            if not (self.folder / name).exists():
                write_bytes(self.folder / name, bytes(png_encode(np.uint8(np.rint(255 * image)))))
        if not self.masks.exists():
            for name, mask in self._starters.items():
                export(mask, self.masks / (name + _MASK_ENDING))


@functools.cache
def _practice() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    pairs: Sequence = list(radar(24, rng=3))
    return {
        f"radar-{k + 1}.png": (image / np.float32(255), mask)
        for k, (image, mask) in enumerate(pairs)
    }
