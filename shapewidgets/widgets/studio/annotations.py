"""What the user has said of each image, as files that follow the image's content.

``masks/a.png_mask.png`` is 0 on the background, and 255 or the objects' numbers. ``labels.csv`` has
its class, and the hidden ``.a.png.json`` the digest of the image that it was drawn on. When no
image has that digest, all three wait in ``unmatched/`` until one does.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from ...geometry.stack import MaskStack
from ...io.access import free_name, write_bytes
from ...io.exports import as_numbers, export
from ...io.labels import read_labels
from ...io.paint import is_label_map, without_specks
from ...io.pairing import LABELS_FILE
from ...io.pictures import read_picture
from ...results.objects import pack_crops
from .notes import read_note, write_note

_ENDING = "_mask.png"


# A row, a column, and whether that pixel is inside the object.
Click = tuple[int, int, bool]


@dataclass(frozen=True, eq=False)
class Annotation:
    """An image's mask or label image, and its class. A blank one says that there is no object.

    Attributes
    ----------
    region, numbers
        The pixels of each number of the label image, and those numbers.
    label : str
    from_result : bool
        Whether it began as the model's result. It then has no skipped objects.
    clicks : tuple
        Those that have been made since anything was last drawn.
    solved : bool
        Whether the mask is the model's answer to the clicks, with nothing drawn by hand.
    """

    region: MaskStack
    numbers: tuple[int, ...]
    label: str = ""
    from_result: bool = False
    clicks: tuple[Click, ...] = ()
    solved: bool = False

    @classmethod
    def of(cls, pixels: np.ndarray, label: str = "", **details: Any) -> "Annotation":
        """Pack a mask or a label image. Where there is no object there is no class."""
        pixels = as_numbers(pixels)
        boxes = {k: box for k, box in enumerate(ndimage.find_objects(pixels), 1) if box}
        region = pack_crops([(box, pixels[box] == k) for k, box in boxes.items()], pixels.shape)
        numbers = (1,) if len(boxes) == 1 else tuple(boxes)
        return cls(region, numbers, label * bool(boxes), **details)

    @property
    def label_image(self) -> np.ndarray:
        """The (H, W) numbers. A plain mask has only 1."""
        region = self.region
        steps = np.zeros(np.prod(region.image_shape) + 1, np.uint16)
        numbers = np.repeat(np.array(self.numbers, np.uint16), np.diff(region.offsets))
        steps[region.runs[:, 0]] += numbers
        steps[region.runs[:, 1]] -= numbers
        return steps[:-1].cumsum(dtype=np.uint16).reshape(region.image_shape)

    @property
    def mask(self) -> np.ndarray:
        """The (H, W) mask of all the objects together."""
        return self.label_image > 0

    @property
    def is_numbered(self) -> bool:
        """Whether this is a label image, and not a plain mask."""
        return len(self.numbers) > 1

    def cleaned(self) -> "Annotation":
        """What a model learns from: a plain mask loses the specks that an eraser leaves."""
        if self.is_numbered:
            return self
        return Annotation.of(without_specks(self.mask), self.label, from_result=self.from_result)


class Annotations:
    """The annotations in a workspace, by the names of their images."""

    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.masks = workspace / "masks"
        self._unmatched = workspace / "unmatched"

    def names(self) -> set[str]:
        """The names that have a mask, whether or not their images are there."""
        return {path.name.removesuffix(_ENDING) for path in self.masks.glob(f"[!.]*{_ENDING}")}

    def labels(self) -> dict[str, str]:
        """The class of each mask that has one."""
        labels = read_labels(self.masks / LABELS_FILE, [Path(name) for name in self.names()])
        return {path.name: label for path, label in labels.items()}

    def image_digest(self, name: str) -> str:
        """The digest of a mask's image, or "" if it was put there by hand or by version 0.1."""
        return read_note(self._note(name)).get("image", "")

    def read(self, name: str, label: str) -> Annotation | None:
        """A mask exactly as it was drawn, if there is one."""
        if not self._mask(name).exists():
            return None
        pixels = read_picture(self._mask(name)).colours.max(axis=2)
        numbered = pixels.dtype == np.uint16 or (pixels.dtype == np.uint8 and is_label_map(pixels))
        note = read_note(self._note(name))
        return Annotation.of(
            pixels if numbered else pixels > 0,
            label,
            from_result=note.get("from_result", False),
            clicks=tuple(map(tuple, note.get("clicks", ()))),
            solved=note.get("solved", False),
        )

    def write_mask(self, name: str, digest: str, annotation: Annotation) -> None:
        """Save all but the class."""
        clicks = {"clicks": annotation.clicks, "solved": annotation.solved}
        self.bind(name, digest, annotation.from_result, **(clicks if annotation.clicks else {}))
        export(annotation if annotation.is_numbered else annotation.mask, self._mask(name))

    def bind(self, name: str, digest: str, from_result: bool = False, **details: Any) -> None:
        """Say which image a mask is of."""
        note = {"image": digest, "from_result": from_result, **details}
        if note != read_note(self._note(name)):
            write_note(self._note(name), note)

    def write_labels(self, changes: Mapping[str, str]) -> None:
        """Save the classes of some masks; "" is no class."""
        labels = self.labels()
        if any(labels.get(name, "") != label for name, label in changes.items()):
            rows = [
                {"image": name, "label": label} for name, label in {**labels, **changes}.items()
            ]
            export(rows, self.masks / LABELS_FILE)

    def remove(self, name: str) -> None:
        """Move a mask to ``removed``, and forget its class."""
        if self._mask(name).exists():
            self.write_labels({name: ""})
            self.discard(self._mask(name))
        self._note(name).unlink(missing_ok=True)

    def discard(self, path: Path) -> None:
        """Move a file to ``removed``."""
        (self.workspace / "removed").mkdir(parents=True, exist_ok=True)
        path.rename(free_name(self.workspace / "removed" / path.name))

    def follow(self, digests: Mapping[str, str]) -> list[str]:
        """Name each mask after the image with its digest. Return the names of those left over."""
        labels, held, strayed = self.labels(), set(), {}
        for name in sorted(self.names()):
            if (digest := self.image_digest(name)) in ("", digests.get(name)):
                held.add(digest)
            else:
                self._set_aside(name, digest, labels.get(name, ""))
                strayed[digest] = name
        waiting = {path.stem for path in self._unmatched.glob("*.png")} - held
        for name, digest in digests.items():
            if digest in waiting and not self._mask(name).exists():
                self._bring_back(name, digest)
                waiting.remove(digest)
        return [name for digest, name in strayed.items() if digest in waiting]

    def take_from(self, other: "Annotations") -> None:
        """Copy in, once, each of another workspace's annotations that this one lacks."""
        record = self.workspace / ".taken.json"
        taken: Collection[str] = read_note(record).get("names", [])
        if new := other.names().difference(taken):
            labels, lacking = other.labels(), new - self.names()
            for name in lacking:
                write_note(self._note(name), read_note(other._note(name)))
                write_bytes(self._mask(name), other._mask(name).read_bytes())
            self.write_labels({name: labels.get(name, "") for name in lacking})
            write_note(record, {"names": [*taken, *new]})

    def _set_aside(self, name: str, digest: str, label: str) -> None:
        mask = self._unmatched / f"{digest}.png"
        if mask.exists():
            self.discard(mask)
        details = {"name": name, "label": label}
        write_note(mask.with_suffix(".json"), read_note(self._note(name)) | details)
        self._mask(name).rename(mask)
        self._note(name).unlink()

    def _bring_back(self, name: str, digest: str) -> None:
        mask = self._unmatched / f"{digest}.png"
        note = read_note(mask.with_suffix(".json"))
        self.bind(name, digest, note.get("from_result", False))
        mask.rename(self._mask(name))
        self.write_labels({name: note.get("label", "")})
        mask.with_suffix(".json").unlink(missing_ok=True)

    def _mask(self, name: str) -> Path:
        return self.masks / (name + _ENDING)

    def _note(self, name: str) -> Path:
        return self.masks / f".{name}.json"
