"""The table that gives each image its class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from .access import listing, visible_files
from .pairing import ImageIndex
from .tables import find_table, fit_to_header, read_text, unguarded

_IMAGE_HEADINGS = ("image", "filename", "file name", "file", "name")
_LABEL_HEADINGS = ("label", "class")


def find_labels(path: Path) -> Path | None:
    """The file of this name, in any case."""
    files = [path] if path.exists() else visible_files(path.parent)
    return next((file for file in files if file.name.lower() == path.name.lower()), None)


def read_labels(path: Path, images: Sequence[Path]) -> dict[Path, str]:
    """The class that a table gives each image, as text. There are none if it does not exist."""
    table = find_labels(path)
    if table is None:
        return {}
    rows = find_table(read_text(table), table.name, _find_columns)
    if not rows:
        raise ValueError(f"{table.name} has no columns headed image and label; name them so.")
    header, index = rows[0][1], ImageIndex(images)
    columns = _find_columns(header)
    labels: dict[Path, str] = {}
    for line, cells in rows[1:]:
        cells = fit_to_header(cells, header, table.name, line)
        name, label = (unicodedata.normalize("NFC", unguarded(cells[k])) for k in columns)
        if "\ufffd" in name + label:
            raise ValueError(
                f"{table.name}, line {line} has letters in an old encoding; save it as CSV UTF-8."
            )
        image = index.of_cell(name, table.name)
        if image is not None and label and labels.setdefault(image, label) != label:
            raise ValueError(
                f"{table.name}, line {line}: {image.name} is {label!r} here but "
                f"{labels[image]!r} above; delete one of the lines."
            )
    return labels


def describe_lookalikes(labels: Iterable[str | None]) -> str:
    """Sentences that name classes which may be slips of typing, or "" if there are none."""
    spellings = defaultdict(list)
    for label in filter(None, dict.fromkeys(labels)):
        plain = re.sub(r"\s+|\.$", "", unicodedata.normalize("NFKC", label).casefold())
        spellings[plain].append(repr(label))
    return " ".join(
        f"The classes {listing(alike)} are kept apart; spell them alike if they are one."
        for alike in spellings.values()
        if len(alike) > 1
    )


def _find_columns(cells: list[str]) -> tuple[int, ...]:
    """Where the image and its label are, if these cells are a header."""
    headings = [cell.casefold() for cell in cells]
    image, label = (
        [headings.index(word) for word in words if word in headings]
        for words in (_IMAGE_HEADINGS, _LABEL_HEADINGS)
    )
    return (image[0], label[0]) if image and label else ()
