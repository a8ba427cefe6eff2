"""A folder of exported results, in which nothing of the user's is ever overwritten."""

import contextlib
import hashlib
import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..core.threads import parallel_map
from ..io.access import FilePath, as_path, free_name, visible_files, write_bytes
from ..io.exports import encode_picture
from ..io.points import encode_objects, encode_points
from .exports import encode_batch, encode_masks, have_one_size, pixels_of, regions_of
from .outcome import FAILED, Outcome
from .sources import file_stems

TABLE = "measurements.csv"
EARLIER = "earlier"

_ROI_SET = "RoiSet.zip"


class ResultsFolder:
    """A folder that is new, empty, or already holds our results.

    It holds the files of its table's rows and no others. A new result replaces that of the same
    image. If an image would lose its result, the whole of the last export moves to ``earlier/``.

    A ledger keeps the digest of each file written. A file that no longer matches it has been
    edited, and is moved to ``edited/`` before a new one takes its place.
    """

    def __init__(self, folder: FilePath) -> None:
        self.path = as_path(folder)
        self.records = self.path / ".shapewidgets"
        self._ledger = self.records / "written.jsonl"
        self._images = self.records / "images.json"
        self._lock = threading.Lock()
        if self.path.is_file() or (not self.records.is_dir() and visible_files(self.path)):
            raise ValueError(
                f"{self.path} already holds other files; choose a new or empty folder for results."
            )

    def write(self, outcomes: Sequence[Outcome]) -> Path | None:
        """Write the outcomes, and return where the last export went if it was moved aside."""
        self.records.mkdir(parents=True, exist_ok=True)
        self._ledger.touch()
        images = [
            outcome.digest or outcome.name for outcome in outcomes if outcome.status != FAILED
        ]
        earlier = None if self._is_superseded_by(images) else self._move_aside()
        write_bytes(self._images, json.dumps(images).encode())
        written = self._read_ledger()
        stacks = _stacks(outcomes)
        stems = file_stems([*(outcome.name for outcome in outcomes), *stacks])
        stale = set(self.files())

        def write_files(files: Iterable[tuple[str, bytes]]) -> None:
            for relative, content in files:
                self._replace(relative, content, written)
                stale.discard(relative)

        files = [_files(stems[o.name], o, with_mask=o.stack not in stacks) for o in outcomes]
        files += [_stack_files(stems[stack], frames) for stack, frames in stacks.items()]
        parallel_map(write_files, files)
        for name in (_ROI_SET, TABLE):
            write_files([(name, encode_batch(outcomes, Path(name).suffix, name))])
        for relative in stale:
            self._replace(relative, None, written)
        return earlier

    def files(self) -> list[str]:
        """The files of the last export, as paths from the folder."""
        ours = set()
        for line in self._read_ledger():
            with contextlib.suppress(ValueError):  # A crash can cut the last line short.
                ours.add(json.loads(line)[0])
        present = [*self.path.glob("*"), *self.path.glob("*/*")]
        return sorted(ours.intersection(p.relative_to(self.path).as_posix() for p in present))

    def _read_ledger(self) -> set[str]:
        return set(self._ledger.read_text(encoding="ascii").splitlines())

    def _is_superseded_by(self, images: Sequence[str]) -> bool:
        """Whether these are all the images of the last export. Version 0.1 did not note them."""
        try:
            return set(json.loads(self._images.read_bytes())) <= set(images)
        except (FileNotFoundError, ValueError):
            return False

    def _move_aside(self) -> Path | None:
        if not (files := self.files()):
            return None
        written_at = time.localtime(max((self.path / file).lstat().st_mtime for file in files))
        target = free_name(self.path / EARLIER / time.strftime("%Y-%m-%d_%H-%M-%S", written_at))
        for file in files:
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            (self.path / file).rename(target / file)
        return target

    def _replace(self, relative: str, content: bytes | None, written: set[str]) -> None:
        path = self.path / relative
        if path.is_file():
            present = path.read_bytes()
            if present == content:
                return
            if path.is_symlink() or _entry(relative, present) not in written:
                (self.path / "edited").mkdir(exist_ok=True)
                with self._lock:
                    path.rename(free_name(self.path / "edited" / path.name))
        if content is None:
            path.unlink(missing_ok=True)
            return
        with self._lock, self._ledger.open("a", encoding="ascii") as ledger:
            ledger.write(_entry(relative, content) + "\n")
        write_bytes(path, content)


def _stacks(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    """The frames of each stack whose masks fit in one file."""
    frames = defaultdict(list)
    for outcome in outcomes:
        if outcome.stack is not None:
            frames[outcome.stack].append(outcome)
    return {stack: each for stack, each in frames.items() if have_one_size(each)}


def _stack_files(stem: str, frames: Sequence[Outcome]) -> Iterator[tuple[str, bytes]]:
    suffix = ".tif" if frames[0].grid is None else ".nii.gz"
    yield f"masks/{stem}_mask{suffix}", encode_masks(frames, suffix, stem)


def _files(stem: str, outcome: Outcome, with_mask: bool) -> Iterator[tuple[str, bytes]]:
    """Each of an image's files, with its content."""
    many = outcome.objects is not None
    if with_mask and outcome.status != FAILED:
        yield f"masks/{stem}_mask.png", encode_picture(pixels_of(outcome), ".png", many)
    if outcome.objects:
        yield f"outlines/{stem}.csv", encode_objects(regions_of(outcome, stem))
    elif outcome.contours:
        yield f"outlines/{stem}.csv", encode_points(outcome.contours)
    if outcome.samples is not None:
        yield f"marginals/{stem}_H.tif", encode_picture(outcome.samples.coverage(), ".tif")


def _entry(relative: str, content: bytes) -> str:
    return json.dumps([relative, hashlib.sha256(content).hexdigest()])
