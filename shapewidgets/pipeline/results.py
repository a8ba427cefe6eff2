"""A folder of exported results, in which nothing of the user's is ever overwritten."""

import hashlib
import json
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.threads import parallel_map
from ..io.access import FilePath, as_path, free_name, visible_files, write_bytes
from ..io.exports import encode_picture
from ..io.pictures import SUFFIXES
from ..io.points import encode_points
from ..io.rois import encode_roi_set
from ..io.tables import encode_table
from .outcome import FAILED, Outcome

TABLE = "measurements.csv"


class ResultsFolder:
    """A folder that is new, empty, or already holds our results.

    A ledger keeps the digest of each file written. A file that no longer matches it has been
    edited, and is moved to ``edited/`` before a new one takes its place.
    """

    def __init__(self, folder: FilePath) -> None:
        self.path = as_path(folder)
        self.records = self.path / ".shapewidgets"
        self._ledger = self.records / "written.jsonl"
        self._lock = threading.Lock()
        if self.path.is_file() or (not self.records.is_dir() and visible_files(self.path)):
            raise ValueError(
                f"{self.path} already holds other files; choose a new or empty folder for results."
            )

    def write(self, outcomes: Sequence[Outcome], names: Sequence[str]) -> None:
        """Write the outcomes, and withdraw older files of the ``names`` that now have none."""
        self.records.mkdir(parents=True, exist_ok=True)
        self._ledger.touch()
        written = set(self._ledger.read_text(encoding="ascii").splitlines())
        by_name = {outcome.name: outcome for outcome in outcomes}
        stems = file_stems(names)

        def write_files(name: str) -> None:
            for relative, content in _files(stems[name], by_name.get(name)):
                self._replace(relative, content, written)

        parallel_map(write_files, stems)
        regions = {stems[outcome.name]: outcome.contours for outcome in outcomes}
        self._replace("RoiSet.zip", encode_roi_set(regions), written)
        self._replace(TABLE, encode_table([outcome.row for outcome in outcomes]), written)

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


def file_stems(names: Sequence[str]) -> dict[str, str]:
    """A distinct stem for each image's files: its name, less the ending if that is enough."""
    safe = [re.sub(r'[\x00-\x1f<>:"/\\|?*]|^\.', "_", name) for name in names]
    short = [Path(name).stem if Path(name).suffix.lower() in SUFFIXES else name for name in safe]
    counts = Counter(stem.casefold() for stem in short)
    stems, taken = {}, set()
    for name, whole, stem in zip(names, safe, short, strict=True):
        stem = stem if counts[stem.casefold()] == 1 else whole
        while stem.casefold() in taken:
            stem += "+"
        taken.add(stem.casefold())
        stems[name] = stem
    return stems


def _files(stem: str, outcome: Outcome | None) -> Iterator[tuple[str, bytes | None]]:
    """Each file that an image can have, with its content, or None if it should not exist."""
    mask = outline = marginal = None
    if outcome is not None and outcome.status != FAILED:
        mask = encode_picture(outcome.mask, ".png")
        outline = encode_points(outcome.contours) if outcome.contours else None
        if outcome.samples is not None:
            marginal = encode_picture(outcome.samples.coverage(), ".tif")
    yield f"masks/{stem}_mask.png", mask
    yield f"outlines/{stem}.csv", outline
    yield f"marginals/{stem}_H.tif", marginal


def _entry(relative: str, content: bytes) -> str:
    return json.dumps([relative, hashlib.sha256(content).hexdigest()])
