"""Which image each file holds, remembered so that a folder need not be read again."""

import contextlib
import json
from collections.abc import Collection, Mapping
from pathlib import Path

from ...io.access import write_bytes
from ...pipeline.sources import Frame, Source, open_source, pixel_digest, source_digest


class Identities:
    """The digests of a folder's images' pixels. ``digests`` has those known so far, by name.

    A file is read again only if its size or times have changed, and decoded only if its bytes
    are new. So an image also keeps its digest when a later decoder rounds it differently.
    """

    def __init__(self, path: Path) -> None:
        self.digests: dict[str, str] = {}
        self._seen: dict[str, tuple[list[int], str]] = {}  # By name: a stamp, and a source digest.
        self._images: dict[str, tuple[int, str]] = {}  # By source digest: a size, and the pixels'.
        self._unsaved = False
        with contextlib.suppress(OSError, ValueError, TypeError):  # All of it can be found again.
            self._seen, self._images = json.loads(path.read_bytes())

    def identify(self, name: str, source: Source, pixels: str = "") -> str:
        """An image's digest, or "" if it cannot be read. Giving ``pixels`` saves decoding it."""
        if digest := self._look_up(name, source, pixels):
            self.digests[name] = digest
        return digest

    def is_still(self, name: str, source: Source, digest: str) -> bool:
        """Whether a file still holds the image with this digest. ``digests`` stays as it is."""
        return self._look_up(name, source) == digest

    def refresh(self, sources: Mapping[str, Source], also: Collection[str]) -> None:
        """Identify the images seen before, under these names or perhaps others, and ``also``."""
        self.digests = {}
        for name, source in sources.items():
            if name in self._seen or name in also:
                self.identify(name, source)
        present = set(self.digests.values())
        sizes = {size for size, pixels in list(self._images.values()) if pixels not in present}
        stems = {Path(name).stem for name in list(self._seen) if name not in sources}
        for name in sources.keys() - self.digests.keys() if sizes else ():
            with contextlib.suppress(OSError):
                if Path(name).stem in stems or sizes.intersection(_stamp(sources[name])[:1]):
                    self.identify(name, sources[name])

    def save(self, path: Path) -> None:
        """Write down whatever is new."""
        if self._unsaved:
            write_bytes(path, json.dumps([{**self._seen}, {**self._images}]).encode())
            self._unsaved = False

    def _look_up(self, name: str, source: Source, pixels: str = "") -> str:
        try:
            stamp = _stamp(source)
            earlier, stored = self._seen.get(name, (None, ""))
            if stamp != earlier or not stamp:
                stored = source_digest(source)
                if stored not in self._images:
                    pixels = pixels or pixel_digest(open_source(source))
                    self._images[stored] = (stamp or [0])[0], pixels
                self._unsaved |= self._seen.get(name) != (stamp, stored)
                self._seen[name] = stamp, stored
        except (ValueError, OSError):
            return ""
        return self._images[stored][1]


def _stamp(source: Source) -> list[int]:
    """The size and times of an image's file. An array has none."""
    if isinstance(source, Frame):
        return [*_stamp(source.path), source.number]
    if not isinstance(source, Path):
        return []
    status = source.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
